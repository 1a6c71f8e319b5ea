"""Exact results for a stream of sentences."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qnlpc.backends.engine import Engine
from qnlpc.backends.tape import Tape
from qnlpc.frontend import Sentence
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError, LimitError, QnlpcError, VerificationError
from qnlpc.ir.support.arrays import Floats

if TYPE_CHECKING:
    from qnlpc.compiler import Compiler

# A tape is run and dropped once it holds this much, so that memory does not grow with the corpus.
_SENTENCES_PER_TAPE = 2048
_FLOATS_PER_TAPE = 1 << 27


class Result(NamedTuple):
    """`probabilities` is |v|² normalised, first output qubit most significant; `log_norm` is ln Σ|v|²."""

    sentence: Sentence
    probabilities: Floats
    log_norm: float


def evaluate(
    compiler: Compiler, sentences: Iterable[Sentence], backend: str | None = None, threads: int | None = None
) -> Iterator[Result]:
    batch = _Batch(compiler, backend, threads)
    for sentence in sentences:
        try:
            try:
                batch.add(sentence)
            except (LimitError, VerificationError):
                # It may fit, or not clash, once the other sentences' words are out of the way.
                yield from batch.finish()
                batch.add(sentence)
        except QnlpcError as error:
            compiler.reporter.fail(error, sentence.place)
        if batch.is_full():
            yield from batch.finish()
    yield from batch.finish()


class _Batch:
    def __init__(self, compiler: Compiler, backend: str | None, threads: int | None) -> None:
        self.compiler, self.backend, self.threads = compiler, backend, threads
        self._clear()

    def _clear(self) -> None:
        self.tape = Tape()
        self.sentences: list[Sentence] = []
        self.angles: dict[Box, Sequence[float]] = {}
        self.widest = 0

    def add(self, sentence: Sentence) -> None:
        network = self.compiler.network(sentence)
        angles = {box: self.compiler.angles.of(box, slots) for box, slots in zip(network.boxes, network.slots)}
        self.widest = max(self.widest, self.tape.sentences[self.tape.add(network)].outcomes)
        self.angles.update(angles)
        self.sentences.append(sentence)

    def is_full(self) -> bool:
        floats = self.tape.table_size + len(self.tape) * self.widest
        return len(self.tape) >= _SENTENCES_PER_TAPE or floats >= _FLOATS_PER_TAPE

    def finish(self) -> Iterator[Result]:
        tape, sentences, angles = self.tape, self.sentences, self.angles
        self._clear()
        if not sentences:
            return
        engine = Engine(tape, self.backend, threads=self.threads, single_use=True)
        engine.angles = np.array([angle for box in tape.boxes for angle in angles[box]])
        probabilities, log_norms = engine.evaluate()
        for sentence, planned, row, log_norm in zip(sentences, tape.sentences, probabilities, log_norms.tolist()):
            if math.isfinite(log_norm):
                yield Result(sentence, row[: planned.outcomes], log_norm)
            else:
                cause = "every amplitude is zero" if log_norm < 0 else "the amplitudes overflow"
                self.compiler.reporter.fail(
                    InputError(f"{cause} with these angles, so there is no result"), sentence.place
                )
