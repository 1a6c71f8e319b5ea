"""The jobs that the commands spread. Each takes files, and the keyword arguments of `spread`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from qnlpc.compiler import Compiler
from qnlpc.frontend import BATCH, Sentence
from qnlpc.grammars.readers import Parse
from qnlpc.ir.diagram import Diagram
from qnlpc.parallel.corpus import spread
from qnlpc.parallel.workers import Workers, in_worker
from qnlpc.textfiles import FilePath

if TYPE_CHECKING:
    from qnlpc.artefacts import Emitted
    from qnlpc.emitters import Format
    from qnlpc.evaluation import Result
    from qnlpc.model.prediction import Prediction

_NO_PARSE, _NO_DIAGRAM = Parse(()), Diagram((), (), (), ())


def emitted(
    compiler: Compiler,
    paths: Iterable[FilePath],
    emit: str = "qasm2",
    target: str | None = None,
    workers: Workers | None = None,
    **reading: Any,
) -> Iterator[Emitted]:
    """Compiled sentences, ready for `write_folder` or `write_stream`."""
    return spread(compiler, paths, partial(_emit, emit, target), workers, **reading)


def evaluated(
    compiler: Compiler,
    paths: Iterable[FilePath],
    backend: str | None = None,
    threads: int | None = None,
    workers: Workers | None = None,
    **reading: Any,
) -> Iterator[Result]:
    """Exact results. Their sentences keep only their text, place and label."""
    return spread(compiler, paths, partial(_evaluate, backend, threads), workers, piece=BATCH, **reading)


def predicted(
    compiler: Compiler,
    paths: Iterable[FilePath],
    backend: str | None = None,
    threads: int | None = None,
    workers: Workers | None = None,
    **reading: Any,
) -> Iterator[Prediction]:
    """Exact predictions. Their sentences keep only their text, place and label."""
    return spread(compiler, paths, partial(_predict, backend, threads), workers, piece=BATCH, **reading)


@lru_cache(maxsize=1)
def _format(emit: str, target: str | None, compiler: Compiler) -> Format:
    """Looking up a device is slow, so it is done once for each job: the compiler tells jobs apart."""
    from qnlpc.emitters import find_format

    return find_format(emit, target)


def _emit(emit: str, target: str | None, compiler: Compiler, sentences: Iterable[Sentence]) -> Iterator[Emitted]:
    from qnlpc.artefacts import emit_each

    return emit_each(compiler, sentences, _format(emit, target, compiler))


def _evaluate(
    backend: str | None, threads: int | None, compiler: Compiler, sentences: Iterable[Sentence]
) -> Iterator[Result]:
    for result in compiler.run(sentences, backend, threads=_threads(threads)):
        yield result._replace(sentence=_bare(result.sentence))


def _predict(
    backend: str | None, threads: int | None, compiler: Compiler, sentences: Iterable[Sentence]
) -> Iterator[Prediction]:
    from qnlpc.model.prediction import predict

    for prediction in predict(compiler, sentences, backend, threads=_threads(threads)):
        yield prediction._replace(sentence=_bare(prediction.sentence), result=None)


def _threads(asked: int | None) -> int | None:
    return 1 if asked is None and in_worker() else asked


def _bare(sentence: Sentence) -> Sentence:
    return sentence._replace(parse=_NO_PARSE, ir=_NO_DIAGRAM)
