"""The words that a model knows, and what stands in for those that it does not."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnlpc.ir.diagram import Box
from qnlpc.reporting import Reporter

if TYPE_CHECKING:
    from qnlpc.backends.tape import Tape
    from qnlpc.ir.support.arrays import Floats

STAND_IN = "<unseen>"
UNSEEN_WORDS, UNSEEN_TYPES = "unseen words", "unseen types"


def stand_in(box: Box) -> Box:
    return Box(STAND_IN, box.dom, box.cod)


class Entry(NamedTuple):
    """Where a word's angles lie in the model's vector; `unseen` says why they are not its own."""

    slots: NDArray[np.intp]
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
    def of_tape(cls, tape: Tape) -> Vocabulary:
        return cls((box, word.slots) for box, word in zip(tape.boxes, tape.words))

    def look_up(self, box: Box, count: int) -> Entry:
        """Try the word, then its other cases, then its type's stand-in, then that of the likest type."""
        if not count:
            return Entry(np.arange(0), None)
        for name in (box.name, box.name.lower(), box.name.capitalize(), STAND_IN):
            slots = self.slots.get(Box(name, box.dom, box.cod))
            if slots is not None and len(slots) == count:
                return Entry(np.arange(slots.start, slots.stop), UNSEEN_WORDS if name == STAND_IN else None)
        key = (stand_in(box), count)
        if key not in self._nearest:
            self._nearest[key] = self._likest(box, count)
        likest = self._nearest[key]
        return Entry(np.resize(self.slots[likest] if likest else range(self.size), count), UNSEEN_TYPES)

    def gather(self, tape: Tape) -> NDArray[np.intp]:
        """Indices that turn this vocabulary's angles into those of another tape."""
        entries = [self.look_up(box, word.slots).slots for box, word in zip(tape.boxes, tape.words)]
        return np.concatenate([np.arange(0), *entries])

    def _likest(self, box: Box, count: int) -> Box | None:
        """A state for a state and a process for a process; then as many slots; then the likest wires."""
        from difflib import SequenceMatcher

        fits = {other: (bool(box.dom) == bool(other.dom), len(self.slots[other]) == count) for other in self._stand_ins}
        best = max(fits.values(), default=None)
        return max(
            (other for other, fit in fits.items() if fit == best),
            key=lambda other: SequenceMatcher(None, box.dom + box.cod, other.dom + other.cod).ratio(),
            default=None,
        )


class TrainedAngles:
    """A model's angles. Every word gets an answer, and each use of a stand-in is counted."""

    def __init__(self, vocabulary: Vocabulary, values: Floats, reporter: Reporter | None = None) -> None:
        self.vocabulary, self.values, self.reporter = vocabulary, values, reporter or Reporter()
        self._known: dict[Box, tuple[list[float], str | None]] = {}

    def of(self, box: Box, slots: int) -> Sequence[float]:
        if box not in self._known:
            entry = self.vocabulary.look_up(box, slots)
            self._known[box] = self.values[entry.slots].tolist(), entry.unseen
        angles, unseen = self._known[box]
        if unseen:
            self.reporter.counts[unseen] += 1
        return angles

    def unseen(self, boxes: Iterable[Box]) -> list[str]:
        """The names of those boxes, already asked for, that took a stand-in."""
        return [box.name for box in boxes if box in self._known and self._known[box][1]]
