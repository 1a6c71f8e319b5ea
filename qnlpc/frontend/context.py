"""Words that carry something of their text to the angles: a vector in context, a side of a pair, or a damping."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnlpc.ir.diagram import Box

# These end the name of a word that only one text of a pair has. With their space, no word of a text can.
SIDES = (":only first", ":only second")


class MarkedWord(str):
    """A word as one text uses it. It prints as the word, but equals only a word with the same marks."""

    marks: tuple[object, ...]

    def __hash__(self) -> int:
        return hash(self.marks)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MarkedWord) and self.marks == other.marks

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.marks


class WordInContext(MarkedWord):
    """A word with the vector that an encoder gave it, as the bytes of half-precision numbers."""

    _vector: bytes

    def __new__(cls, word: str, vector: bytes) -> WordInContext:
        self = super().__new__(cls, word)
        self.marks, self._vector = (word, vector), vector
        return self

    @property
    def vector(self) -> NDArray[np.float16]:
        return np.frombuffer(self._vector, np.float16)


class DampedWord(MarkedWord):
    """A word of a very long text, whose angles are those of `word` times `damping`."""

    word: str
    damping: float

    def __new__(cls, word: str, damping: float) -> DampedWord:
        self = super().__new__(cls, word)
        self.marks = self.word, self.damping = word, damping
        return self


def on_side(box: Box, side: str) -> Box:
    name = box.name
    return box._replace(
        name=WordInContext(name + side, name._vector) if isinstance(name, WordInContext) else name + side
    )


def side_of(name: str) -> str:
    """The one of `SIDES` that ends a name, or else nothing."""
    return name[name.rindex(":") :] if name.endswith(SIDES) else ""


def spellings(word: str) -> set[str]:
    """The names that a word's box may have."""
    return {word, plain := word.replace("’", "'"), plain.lower()}


def sources(box: Box) -> tuple[str, str]:
    """The words that a box may come from: a part of a word is named like `knows:open`."""
    name = box.name.removesuffix(side_of(box.name))
    return str(name), name.rpartition(":")[0]


def word_places(boxes: Sequence[Box], words: Sequence[str]) -> list[int | None]:
    """The number of the word that each box comes from, if any. A word that recurs is matched in order."""
    places: dict[str, list[int]] = defaultdict(list)
    for place, word in enumerate(words):
        for spelling in spellings(word):
            places[spelling].append(place)
    turns: dict[str, Iterator[int]] = {}

    def place_of(box: Box) -> int | None:
        found = next(filter(None, map(places.get, sources(box))), None)
        return next(turns.setdefault(str(box.name), cycle(found))) if found else None

    return list(map(place_of, boxes))


def in_context(boxes: Sequence[Box], words: Sequence[str], vectors: NDArray[np.float16]) -> tuple[Box, ...]:
    """The boxes, with the vector of the word that each comes from. A box that is no word stays as it is."""
    return tuple(
        box if place is None else box._replace(name=WordInContext(box.name, vectors[place].tobytes()))
        for box, place in zip(boxes, word_places(boxes, words))
    )
