"""The words that a model knows, and what stands in for those that it does not."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qnlpc.angles import parse_box
from qnlpc.frontend.context import DampedWord, MarkedWord
from qnlpc.ir.diagram import Box, Diagram
from qnlpc.ir.errors import InputError
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.model.angle_map import AngleMap, Family
from qnlpc.passes.ansatz import Ansatz

STAND_IN = "<unseen>"
UNSEEN_WORDS, UNSEEN_TYPES, UNSEEN_BUT_MAPPED = "unseen words", "unseen types", "mapped words"


def stand_in(box: Box) -> Box:
    return Box(STAND_IN, box.dom, box.cod)


def _mismatch(box: Box, trained: int, asked: int) -> InputError:
    return InputError(
        f"the model has {trained} angle(s) for {box.name!r} of type `{box.signature}`, but this needs {asked}; "
        "it was made with another ansatz, or other options"
    )


class Lookup(NamedTuple):
    """Whose angles a word takes, and why if they are not its own. `box` is None if no word's suit it."""

    box: Box | None
    unseen: str | None


class Vocabulary:
    """Each word's run of slots in one vector of angles."""

    def __init__(self, words: Iterable[tuple[Box, int]]) -> None:
        self.slots: dict[Box, range] = {}
        self.size = 0
        for box, count in words:
            self.slots[box] = range(self.size, self.size + count)
            self.size += count
        self._stand_ins = [box for box, slots in self.slots.items() if box.name == STAND_IN and slots]
        self._nearest: dict[tuple[Box, int], Box | None] = {}

    @classmethod
    def with_stand_ins(cls, words: Sequence[tuple[Box, int]]) -> Vocabulary:
        """These words in their order, and then a stand-in for each of their types."""
        return cls((dict(words) | {stand_in(box): slots for box, slots in words}).items())

    @classmethod
    def restored(cls, stored: Iterable[Sequence[Any]]) -> Vocabulary:
        return cls((parse_box(word, signature), count) for word, signature, count in stored)

    def stored(self) -> list[list[str | int]]:
        """Each word, its type and its number of angles, as JSON."""
        return [[box.name, box.signature, count] for box, count in self.words]

    @property
    def words(self) -> list[tuple[Box, int]]:
        return [(box, len(slots)) for box, slots in self.slots.items()]

    @property
    def atoms(self) -> list[str]:
        """The basic types that the words are made of."""
        types = {box.dom + box.cod for box in self.slots}
        return sorted({wire.atom for type_ in types for wire in type_})

    def find(self, box: Box) -> Lookup:
        """Try the word, then its other cases, then the stand-in of its type."""
        if box in self.slots:
            return Lookup(box, None)
        for name in (box.name.lower(), box.name.capitalize(), STAND_IN):
            if (other := Box(name, box.dom, box.cod)) in self.slots:
                return Lookup(other, UNSEEN_WORDS if name == STAND_IN else None)
        return Lookup(None, UNSEEN_TYPES)

    def indices(self, box: Box, count: int) -> Indices:
        """Where the box's `count` angles lie. A type that training never saw borrows from the nearest one."""
        if (found := self.find(box).box) is not None:
            slots = self.slots[found]
            if len(slots) != count:
                raise _mismatch(found, len(slots), count)
            return np.arange(slots.start, slots.stop)
        if count and not (box.dom or box.cod):
            raise InputError(f"the angle {box.name!r} belongs to no word, so the model has no value for it")
        key = (stand_in(box), count)
        if key not in self._nearest:
            self._nearest[key] = self._nearest_stand_in(box, count)
        nearest = self._nearest[key]
        return np.resize(self.slots[nearest] if nearest else range(self.size), count).astype(np.intp)

    def gather(self, words: Iterable[tuple[Box, int]]) -> Indices:
        """Indices that turn this vocabulary's angles into those of other words."""
        return np.concatenate([np.arange(0), *(self.indices(box, count) for box, count in words)])

    def _nearest_stand_in(self, box: Box, count: int) -> Box | None:
        """A state for a state and a process for a process; then as many slots; then the most similar wires."""
        from difflib import SequenceMatcher

        fits = {other: (bool(box.dom) == bool(other.dom), len(self.slots[other]) == count) for other in self._stand_ins}
        best = max(fits.values(), default=None)
        return max(
            (other for other, fit in fits.items() if fit == best),
            key=lambda other: SequenceMatcher(None, box.dom + box.cod, other.dom + other.cod).ratio(),
            default=None,
        )


class TrainedAngles:
    """A model's angles. A word that it does not list takes its type's stand-in's, plus any that the map gives."""

    def __init__(
        self, vocabulary: Vocabulary, values: Floats, angle_map: AngleMap | None = None, ansatz: Ansatz | None = None
    ) -> None:
        self.vocabulary, self.values, self.map, self.ansatz = vocabulary, values, angle_map, ansatz
        self._known: dict[Box, list[float]] = {}

    def of(self, box: Box, slots: int) -> Sequence[float]:
        angles = self._known.get(box)
        if angles is None or len(angles) != slots:
            own = self.vocabulary.slots.get(box)
            if own is not None and len(own) == slots:
                angles = self.values[own.start : own.stop].tolist()
            else:
                places, mapped, damping = self.terms(box, slots)
                angles = ((self.values[places] + mapped) * damping).tolist()
            if not isinstance(box.name, MarkedWord):
                self._known[box] = angles
        return angles

    def terms(self, box: Box, slots: int) -> tuple[Indices, Floats, float]:
        """What a box's angles are made of: where among the values, what the map adds, and a factor on the sum."""
        box, damping = (
            (box._replace(name=box.name.word), box.name.damping) if isinstance(box.name, DampedWord) else (box, 1.0)
        )
        mapped = np.zeros(slots)
        if not (self.map and self.ansatz and (box.dom or box.cod)) or box in self.vocabulary.slots:
            return self.vocabulary.indices(box, slots), mapped, damping
        if slots != (needed := self.ansatz.slots_of(box)):
            raise _mismatch(box, needed, slots)
        own = self.map.angles(box, self.ansatz)
        mapped[: len(own)] = own
        return self.vocabulary.indices(stand_in(box), slots), mapped, damping

    def damped(self, diagram: Diagram) -> Diagram:
        """The diagram, with its gates turning less if it is longer than any that the model was trained on."""
        damping = self.map.damping(len(diagram.boxes)) if self.map else 1.0
        if damping == 1:
            return diagram
        plain = [box._replace(name=box.name.word) if isinstance(box.name, DampedWord) else box for box in diagram.boxes]
        boxes = [box._replace(name=DampedWord(box.name, damping)) if box.dom == box.cod else box for box in plain]
        return replace(diagram, boxes=tuple(boxes))

    def unseen(self, box: Box) -> str | None:
        """Why the box has no angles that were trained for it, if it has none."""
        if not (self.map and self.ansatz) or box in self.vocabulary.slots:
            return self.vocabulary.find(box).unseen
        if Family.of(box, self.ansatz) not in self.map.keys:
            return UNSEEN_TYPES
        return None if self.map.knows(box) else UNSEEN_BUT_MAPPED
