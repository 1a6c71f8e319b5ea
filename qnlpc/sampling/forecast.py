"""Exact results for the sentences that a sampler is about to run."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from qnlpc.backends.engine import Engine
from qnlpc.backends.tape import Tape
from qnlpc.compiler import Compiler
from qnlpc.evaluation import Result
from qnlpc.frontend import Sentence
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import LimitError, QnlpcError, UsageError

_REMEMBERED_SENTENCES = 20_000


class Forecast:
    """Keeps its tape between calls, since training asks about the same sentences again and again."""

    def __init__(self, compiler: Compiler, backend: str | None) -> None:
        self.compiler, self.backend = compiler, backend
        self.clear()

    def clear(self) -> None:
        self._tape = Tape()
        self._engine: Engine | None = None
        # By identity, as hashing a sentence walks its whole diagram. Holding the sentence keeps its id its own.
        self._rows: dict[int, tuple[Sentence, int, dict[Box, int]]] = {}

    def __call__(self, sentences: Sequence[Sentence]) -> list[Result | QnlpcError]:
        """Each sentence's result, or why it has none. Where every amplitude is zero, `log_norm` is -inf."""
        if len(self._rows) > _REMEMBERED_SENTENCES:
            self.clear()
        try:
            return list(self._evaluate(sentences))
        except UsageError:
            raise
        except QnlpcError as error:
            self.clear()
            if len(sentences) == 1:
                return [error]
        half = len(sentences) // 2
        return self(sentences[:half]) + self(sentences[half:])

    def _evaluate(self, sentences: Sequence[Sentence]) -> list[Result]:
        tape, boxes, rows = self._tape, dict[Box, int](), {}
        for sentence in sentences:
            if id(sentence) not in self._rows:
                network = self.compiler.network(sentence)
                self._rows[id(sentence)] = sentence, tape.add(network), dict(zip(network.boxes, network.slots))
                self._engine = None
            _, rows[id(sentence)], used = self._rows[id(sentence)]
            boxes.update(used)
        if self._engine is None:
            self._engine = Engine(tape, self.backend)
        angles = np.zeros(tape.slot_count)
        for box, slots in boxes.items():
            first = tape.slots_of(box).start
            angles[first : first + slots] = self.compiler.angles.of(box, slots)
        self._engine.angles = angles
        probabilities, log_norms = self._engine.evaluate(list(rows.values()))
        if not (log_norms < math.inf).all():
            raise LimitError("the amplitudes overflow with these angles")
        found = {
            key: (weights[: tape.sentences[row].outcomes], log_norm)
            for (key, row), weights, log_norm in zip(rows.items(), probabilities, log_norms.tolist())
        }
        return [Result(sentence, *found[id(sentence)]) for sentence in sentences]
