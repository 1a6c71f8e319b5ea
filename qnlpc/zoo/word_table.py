"""The word vectors that a model file carries, so that predicting needs nothing else."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from qnlpc.ir.errors import InputError, Location
from qnlpc.model import Model
from qnlpc.model.container import Arrays
from qnlpc.model.vectors import load_vectors
from qnlpc.zoo.kind import Fitted, Lesson, Words

# Words outside the training set that keep their pretrained vector.
_COMMON_WORDS = 30_000


def spelt_vectors(words: Sequence[str], dimension: int) -> NDArray[np.float32]:
    """Nearly orthogonal unit vectors that follow from spelling alone, so an unknown name still matches itself."""
    stream = b"".join(hashlib.shake_128(word.encode(errors="replace")).digest(dimension) for word in words)
    vectors = np.frombuffer(stream, np.int8).reshape(-1, dimension) + np.float32(0.5)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class WordTable:
    """The training words come first, and `rarity` is the inverse document frequency of each of those."""

    words: list[str]
    vectors: NDArray[np.floating]
    rarity: NDArray[np.float32]

    @classmethod
    def of_lesson(cls, lesson: Lesson, dimension: int) -> WordTable:
        """Pretrained vectors keep their `dimension` principal components over the training words."""
        texts = dict.fromkeys(text for item in lesson.items for text in item.pair if text)
        counts = Counter(word for text in texts for word in dict.fromkeys(text))
        rarity = np.log((len(texts) + 1) / np.array(list(counts.values()), np.float32))
        source = lesson.settings.vectors
        if source is None:
            lesson.reporter.note("no --vectors: each word starts from a random vector")
            return cls(list(counts), _rounded(spelt_vectors(list(counts), dimension)), rarity)
        found = load_vectors(source, counts, common=_COMMON_WORDS)
        words = list(dict.fromkeys([*counts, *(word for word in found if word == word.lower())]))
        known = np.array([word in found for word in words])
        covered = int(known[: len(counts)].sum())
        if not covered:
            raise InputError("has a vector for none of the training words", Location(str(source)))
        lesson.reporter.note(f"{source} has vectors for {covered:,} of {len(counts):,} training words")
        pretrained = np.stack([found[word] for word in words if word in found])
        pretrained -= pretrained.mean(0)
        axes = np.linalg.eigh(pretrained[:covered].T @ pretrained[:covered])[1][:, ::-1][:, :dimension]
        pretrained = pretrained @ axes
        vectors = spelt_vectors(words, axes.shape[1])
        vectors[known] = pretrained / (np.linalg.norm(pretrained[:covered], axis=1).mean() or 1)
        return cls(words, _rounded(vectors), rarity)

    @staticmethod
    @lru_cache(maxsize=1)
    def of_model(model: Model) -> WordTable:
        return WordTable(model.details["words"], model.arrays["vectors"].astype(np.float32), model.arrays["rarity"])

    def stored(self, arrays: Arrays, **details: object) -> Fitted:
        table: Arrays = {"vectors": self.vectors.astype(np.float16), "rarity": self.rarity}
        return Fitted({**arrays, **table}, details | {"words": self.words})

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def states(self) -> NDArray[np.float64]:
        """Unit vectors. A zero vector has no direction, so it takes one from its spelling."""
        vectors, empty = self.vectors.astype(float), np.flatnonzero(~self.vectors.any(1))
        vectors[empty] = spelt_vectors([self.words[row] for row in empty], vectors.shape[1])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def covering(self, texts: Iterable[Words]) -> WordTable:
        """This table, with a row for every word of the texts."""
        new = [word for word in dict.fromkeys(chain.from_iterable(texts)) if word not in self.index]
        if not new:
            return self
        vectors = np.vstack([self.vectors, spelt_vectors(new, self.vectors.shape[1])])
        return WordTable(self.words + new, vectors, self.rarity)

    def rows(self, words: Words) -> list[int]:
        index = self.index
        return [index[word] for word in words]


def _rounded(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """As the model file will round them, so that a saved model gives what training saw."""
    return vectors.astype(np.float16).astype(np.float32)
