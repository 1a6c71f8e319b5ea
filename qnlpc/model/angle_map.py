"""The trained map from a word to its angles. It is linear in its weights, so its pullback is exact."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qnlpc.frontend.context import WordInContext, side_of
from qnlpc.ir.diagram import Box
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.passes.ansatz import Ansatz

# Stored models rely on these.
_STEM_LETTERS, STEM_SHARE, _RARITY_POWER = 4, 0.4, 0.5
# Over a text of the corpus, the words' squared scales sum to this on average, however long its texts are.
_USUAL_LENGTH = 20
_CONTEXT_LENGTH = 0.7


class Family(NamedTuple):
    """Boxes whose first `slots` angles mean the same, and so come from the same weights.

    The words that only one text of a pair has are a family of their own for each `side`.
    """

    is_process: bool
    slots: int
    side: str = ""

    @staticmethod
    def of(box: Box, ansatz: Ansatz) -> Family:
        return Family(bool(box.dom), ansatz.word_slots(box), side_of(box.name))


def _keys(word: str) -> tuple[str, str]:
    """The names of a word's two rows of weights. No word holds a space. One side of a pair shares a row."""
    return word, side_of(word) or f"{word[:_STEM_LETTERS]} "


def _vectors(names: Sequence[str], width: int | None) -> NDArray[np.float32]:
    """An encoder's vectors of this `width`, or else the offline ones. A box that is no word of the text gets zeros."""
    if width is None:
        from qnlpc.grammars.english.embeddings import word_vectors

        return word_vectors([name.removesuffix(side_of(name)) for name in names])
    nothing = np.zeros(width, np.float16)
    return np.array([name.vector if isinstance(name, WordInContext) else nothing for name in names], np.float32)


@dataclass(frozen=True, eq=False)
class AngleMap:
    """A word's angles are scale · (its own row + 0.4 · its stem's row + its vector @ a matrix), in its family.

    Rare words have a larger scale. Each family has one block of `weights`: a row of zeros for what training never
    saw, a row for each of its `keys`, and the matrix. `frequencies` counts the `texts` that hold each word.
    Where the words' rotations add up, `lengths` has the mean and the greatest number of boxes of a training text.
    """

    keys: dict[Family, list[str]]
    frequencies: dict[str, int]
    texts: int
    gain: float
    vector_gain: float
    in_context: bool
    mean: NDArray[np.float32]
    weights: NDArray[np.float32]
    lengths: tuple[float, int] | None = None

    @classmethod
    def of_corpus(
        cls, boxes: Sequence[Box], families: Sequence[Family], uses: Indices, users: Indices, texts: int
    ) -> tuple[AngleMap, Features]:
        """An untrained map for these boxes, and their features. Text number `users[i]` has box number `uses[i]`."""
        width = next((len(box.name.vector) for box in boxes if isinstance(box.name, WordInContext)), None)
        words = [box.name.lower() for box in boxes]
        numbers = dict(zip(dict.fromkeys(words), count()))
        word_of = np.fromiter(map(numbers.__getitem__, words), np.intp)
        pairs = np.sort(word_of[uses] * texts + users)
        frequencies = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // texts, minlength=len(numbers))
        keys: dict[Family, dict[str, int]] = defaultdict(lambda: defaultdict(count(1).__next__))
        rows = np.array([keys[family][key] for family, word in zip(families, words) for key in _keys(word)], np.intp)
        counts, rarity = np.bincount(uses, minlength=len(boxes)), _rarity(frequencies[word_of], texts)
        vectors = _vectors([box.name for box in boxes], width)
        mean = (counts * rarity / (counts @ rarity)).astype(np.float32) @ vectors
        length = 1.0 if width is None else math.sqrt(vectors.var(0).sum()) / _CONTEXT_LENGTH or 1.0
        size = sum((1 + len(own) + len(mean)) * family.slots for family, own in keys.items())
        angle_map = cls(
            {family: list(own) for family, own in keys.items()},
            dict(zip(numbers, frequencies.tolist())),
            texts,
            math.sqrt(_USUAL_LENGTH * texts / (counts @ rarity**2)),
            1 / length,
            width is not None,
            mean,
            np.zeros(size, np.float32),
        )
        return angle_map, angle_map._features(rarity, rows, vectors)

    @classmethod
    def restored(cls, stored: dict[str, Any], mean: NDArray[Any], weights: NDArray[Any]) -> AngleMap:
        keys = {Family(*family): rows for *family, rows in stored["keys"]}
        lengths = (float(stored["lengths"][0]), int(stored["lengths"][1])) if stored["lengths"] else None
        numbers = int(stored["texts"]), float(stored["gain"]), float(stored["vector_gain"])
        restored = cls(keys, dict(stored["frequencies"]), *numbers, bool(stored["in_context"]), mean, weights, lengths)
        restored.blocks(weights)
        return restored

    def stored(self) -> dict[str, Any]:
        """All but the arrays, as JSON."""
        plain = {
            name: getattr(self, name)
            for name in ("frequencies", "texts", "gain", "vector_gain", "in_context", "lengths")
        }
        return plain | {"keys": [[*family, rows] for family, rows in self.keys.items()]}

    def knows(self, box: Box) -> bool:
        return self.in_context or box.name.lower() in self.frequencies

    def damping(self, boxes: int) -> float:
        """What each word of a text longer than any in training turns by, or the sum would turn right round."""
        if self.lengths is None or boxes <= self.lengths[1]:
            return 1.0
        usual, longest = self.lengths
        return max(usual / boxes, (longest / boxes) ** 2)

    def blocks(self, weights: NDArray[np.float32]) -> dict[Family, NDArray[np.float32]]:
        """Each family's view of an array that is laid out like the weights."""
        shapes = [(1 + len(rows) + len(self.mean), family.slots) for family, rows in self.keys.items()]
        parts = np.split(weights, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return {family: part.reshape(shape) for family, part, shape in zip(self.keys, parts, shapes)}

    def features(self, boxes: Sequence[Box], family: Family) -> Features:
        words, rows = [box.name.lower() for box in boxes], self._rows[family]
        vectors = _vectors([box.name for box in boxes], len(self.mean) if self.in_context else None)
        rarity = _rarity([self.frequencies.get(word, 0) for word in words], self.texts)
        return self._features(rarity, np.array([rows.get(key, 0) for word in words for key in _keys(word)]), vectors)

    def _features(self, rarity: Floats, rows: Indices, vectors: NDArray[np.float32]) -> Features:
        """`rows` has each word's two rows in turn. The `vectors` are changed in place."""
        vectors -= self.mean
        vectors *= self.vector_gain
        return Features((self.gain * rarity).astype(np.float32)[:, None], rows[::2], rows[1::2], vectors)

    def angles(self, box: Box, ansatz: Ansatz) -> NDArray[np.float32]:
        """What the map adds to the box's first angles. A family that training never saw gets nothing."""
        family = Family.of(box, ansatz)
        return (
            self.features([box], family).angles(self._own[family])[0]
            if family in self.keys
            else np.zeros(0, np.float32)
        )

    @cached_property
    def _own(self) -> dict[Family, NDArray[np.float32]]:
        return self.blocks(self.weights)

    @cached_property
    def _rows(self) -> dict[Family, dict[str, int]]:
        return {family: {key: row for row, key in enumerate(keys, 1)} for family, keys in self.keys.items()}


class Features(NamedTuple):
    """What the map needs of some boxes, with an entry for each. Their rows are those of their own family's block."""

    scales: NDArray[np.float32]
    word_rows: Indices
    stem_rows: Indices
    vectors: NDArray[np.float32]

    def angles(self, block: NDArray[np.float32]) -> NDArray[np.float32]:
        matrix = block[-self.vectors.shape[1] :]
        return self.scales * (block[self.word_rows] + STEM_SHARE * block[self.stem_rows] + self.vectors @ matrix)


def _rarity(frequencies: ArrayLike, texts: int) -> Floats:
    """A power of the smoothed inverse document frequency."""
    return (1 + np.log((1 + texts) / np.add(1, frequencies))) ** _RARITY_POWER
