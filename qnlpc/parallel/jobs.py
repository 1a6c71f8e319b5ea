"""The jobs that the commands spread. Each takes files, and the keyword arguments of `spread`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from qnlpc.compiler import Compiler
from qnlpc.frontend import BATCH, Sentence
from qnlpc.grammars.readers import Parse
from qnlpc.ir.derivation import Derivation
from qnlpc.ir.diagram import Diagram
from qnlpc.parallel.corpus import spread
from qnlpc.parallel.workers import Workers, in_worker
from qnlpc.textfiles import FilePath

if TYPE_CHECKING:
    from qnlpc.emitters import Format
    from qnlpc.emitters.folder import Emitted
    from qnlpc.model.base import Prediction

_NO_DIAGRAM = Diagram((), (), (), ())


def emitted(
    compiler: Compiler,
    paths: Iterable[FilePath],
    emit: str = "qasm2",
    target: str | None = None,
    workers: Workers | None = None,
    *,
    stats: bool = False,
    **reading: Any,
) -> Iterator[Emitted]:
    """Compiled sentences, ready for `write_folder` or `write_stream`."""
    from qnlpc.emitters.folder import emit_each

    def work(compiler: Compiler, sentences: Iterable[Sentence]) -> Iterator[Emitted]:
        return emit_each(compiler, sentences, _format(emit, target, stats, compiler))

    return spread(compiler, paths, work, workers, **reading)


@lru_cache(maxsize=1)
def _format(emit: str, target: str | None, stats: bool, compiler: Compiler) -> Format:
    """Looking up a device is slow, so it is done once for each job: the compiler tells jobs apart."""
    from qnlpc.emitters.catalogue import find_format

    return find_format(emit, target, stats=stats)


def evaluated(
    compiler: Compiler,
    paths: Iterable[FilePath],
    backend: str | None = None,
    threads: int | None = None,
    workers: Workers | None = None,
    *,
    job: Callable[..., Iterator[Any]] = Compiler.run,
    **reading: Any,
) -> Iterator[Any]:
    """The exact results of a `job`. Their sentences keep only their text, place, label and confidence."""

    def work(compiler: Compiler, sentences: Iterable[Sentence]) -> Iterator[Any]:
        for outcome in job(compiler, sentences, backend, threads=1 if threads is None and in_worker() else threads):
            yield outcome._replace(sentence=_light(outcome.sentence))

    return spread(compiler, paths, work, workers, piece=BATCH, **reading)


def _light(sentence: Sentence) -> Sentence:
    """Parses and diagrams would cost more to send than to make. Only the parser's confidence is kept."""
    parse = Parse((), Derivation((), (), confidence=sentence.parse.confidence))
    return sentence._replace(parse=parse, ir=_NO_DIAGRAM, given=None, sides=tuple(map(_light, sentence.sides)))


def _predict(*arguments: Any, threads: int | None) -> Iterator[Prediction]:
    from qnlpc.model.prediction import predict

    return (prediction._replace(result=None) for prediction in predict(*arguments, threads=threads))


predicted = partial(evaluated, job=_predict)
