"""The angles from which training starts."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from qnlpc.angles import AngleTable
from qnlpc.compiler import Compiler
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError, Location
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import Model
from qnlpc.model.vocabulary import STAND_IN, Vocabulary
from qnlpc.passes.ansatz import CircuitAnsatz
from qnlpc.training.neutral import neutral_angles, neutral_weights, zero_centre
from qnlpc.training.settings import Settings

DEFAULT_SPREAD = 0.1
_SPREAD_OF_VECTORS = 0.3


class Start:
    """Call with a generator to draw first angles. `given` holds those that `settings.start` fixes.

    Words of one type start close together, so that a rare word behaves like a typical one. A word with a
    pretrained vector lies in that vector's direction from its type's centre, and any other in a random one.
    """

    def __init__(
        self,
        compiler: Compiler,
        vocabulary: Vocabulary,
        settings: Settings,
        shares: Floats | None = None,
        *,
        neutral: bool = False,
    ) -> None:
        self.vocabulary, self.ansatz, self.shares = vocabulary, compiler.ansatz, shares
        self.neutral = neutral or compiler.definition.reader.starts_neutral
        self.given = given_angles(settings.start, vocabulary, map(type, compiler.definition.parts))
        self.vectors: dict[str, Floats] = {}
        if settings.vectors:
            words = {box.name for box in vocabulary.slots if box.name != STAND_IN}
            self.vectors = principal_vectors(settings.vectors, words)
            compiler.reporter.note(f"{len(self.vectors):,} of {len(words):,} words start from {settings.vectors}")
        self.spread = DEFAULT_SPREAD if settings.spread is None else settings.spread
        self.reach = _SPREAD_OF_VECTORS if settings.spread is None else settings.spread

    def __call__(self, random: np.random.Generator) -> Floats:
        classical = not isinstance(self.ansatz, CircuitAnsatz)
        angles = random.uniform(-self.spread, self.spread, self.vocabulary.size)
        centres: dict[object, Floats] = {}
        for box, slots in self.vocabulary.slots.items():
            if (type_ := (box.dom, box.cod, len(slots))) not in centres:
                centres[type_] = self._centre(box, len(slots), random)
            own, centre = angles[slots.start : slots.stop], centres[type_]
            if box.name in self.vectors and slots:
                # In a tensor the vector weights the spider's entries; in a circuit it moves every angle.
                places = centre.nonzero()[0] if classical else np.arange(len(slots))
                vector = np.resize(self.vectors[box.name], len(places))
                own[places] = self.reach * vector / (np.sqrt(np.mean(vector**2)) or 1.0)
            own += centre
        for box, values in self.given.items():
            angles[self.vocabulary.slots[box]] = values
        return angles

    def identity(self) -> list[object]:
        """What the files that it starts from hold."""
        return [self.given, list(self.vectors), np.array(list(self.vectors.values())).round(6) + 0.0]

    def _centre(self, box: Box, slots: int, random: np.random.Generator) -> Floats:
        if self.ansatz.neutral_at_zero and slots == self.ansatz.slots_of(box):
            return zero_centre(box, self.ansatz, self.shares)
        quantum = isinstance(self.ansatz, CircuitAnsatz)
        # Input that was IR already may have slots that are not this ansatz's.
        if (quantum and not self.neutral) or slots != self.ansatz.slots_of(box):
            # The margin keeps words within one turn. Wrapping would not do, as CRz has a period of two.
            margin = min(self.spread, math.pi)
            return random.uniform(margin, math.tau - margin, slots)
        return neutral_angles(box, self.ansatz, random) if quantum else neutral_weights(box, self.ansatz)


def principal_vectors(source: str, words: Iterable[str]) -> dict[str, Floats]:
    """The words' vectors on their principal axes, so that the first few entries keep the most."""
    from qnlpc.model.vectors import load_vectors

    found = load_vectors(source, sorted(words))
    if not found:
        raise InputError("has a vector for none of the corpus's words", Location(source))
    matrix = np.array(list(found.values()), float)
    matrix /= np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-300)
    matrix -= matrix.mean(0)
    axes = np.linalg.eigh(matrix.T @ matrix)[1][:, ::-1]
    # An eigenvector's sign is arbitrary, and must not depend on the linear algebra library.
    axes = axes * np.sign(axes[abs(axes).argmax(0), np.arange(len(axes))])
    return dict(zip(found, matrix @ axes))


def given_angles(path: str | None, vocabulary: Vocabulary, classes: Iterable[type]) -> dict[Box, Sequence[float]]:
    """The angles that a model or a JSON file has for words of this vocabulary."""
    if path is None:
        return {}
    if Path(path).suffix.lower() == ".json":
        table = AngleTable.load(path)
    else:
        model = Model.load(path, classes)
        table = AngleTable(
            {box: model.arrays["angles"][slots].tolist() for box, slots in model.vocabulary.slots.items()}, path
        )
    given = {box: table.of(box, len(slots)) for box, slots in vocabulary.slots.items() if box in table.table}
    if not given:
        raise InputError("has none of the corpus's words, with their types, to start from", Location(path))
    return given
