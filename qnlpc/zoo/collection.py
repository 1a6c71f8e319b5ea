"""A collection of documents to search, and BM25, the baseline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from qnlpc.ir.errors import UsageError, require
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.ir.support.cache import cache_read, cache_write
from qnlpc.zoo.kind import BoundedKind, bounded, words_of


class Collection:
    """`tokens` holds the terms of all documents, end to end, and `owners` the document of each.

    `places` lists where in them each term occurs.
    """

    def __init__(self, documents: Sequence[str], language: str = "english") -> None:
        self.language, self._stem = language, stemmer(language)
        self.index: dict[str, int] = {}
        texts = [[self.index.setdefault(term, len(self.index)) for term in self._terms(text)] for text in documents]
        self.lengths = np.array(list(map(len, texts)))
        self.mean_length = self.lengths.mean() or 1
        self.starts = np.concatenate([[0], self.lengths.cumsum()])
        self.tokens = np.array([term for text in texts for term in text], np.intp)
        self.owners = np.repeat(np.arange(len(texts)), self.lengths)
        self.frequencies = np.bincount(self.tokens, minlength=len(self.index))
        self.places = np.split(np.argsort(self.tokens, kind="stable"), self.frequencies.cumsum())
        holders = np.bincount([term for text in texts for term in set(text)], minlength=len(self.index))
        self.idf = np.log1p((len(texts) - holders + 0.5) / (holders + 0.5))

    def _terms(self, text: str) -> list[str]:
        return self._stem(content_words(text, self.language))

    def query(self, text: str) -> list[int]:
        """Its terms, less those that no document has."""
        return [self.index[term] for term in self._terms(text) if term in self.index]

    def document(self, number: int) -> Indices:
        return self.tokens[self.starts[number] : self.starts[number + 1]]

    def counts(self, terms: Sequence[int], among: Indices) -> Floats:
        """These documents × terms."""
        counts = np.zeros((len(among), len(terms)))
        for column, term in enumerate(terms):
            places = self.places[term]
            counts[:, column] = places.searchsorted(self.starts[among + 1]) - places.searchsorted(self.starts[among])
        return counts


def content_words(text: str, language: str) -> list[str]:
    """A text's words, with compounds split, and without punctuation or stop words."""
    pieces, stop_words = words_of(text.replace("-", " ").replace("/", " ")), _stop_words(language)
    return [word for word in pieces if word not in stop_words and any(map(str.isalnum, word))]


@cache
def stemmer(language: str) -> Callable[[Sequence[str]], list[str]]:
    """The function from words to their stems."""
    if language == "none":
        return list
    stemmers = require("Stemmer", "rank")
    if language not in stemmers.algorithms():
        raise UsageError(f"language is none or one of {', '.join(stemmers.algorithms())}, not {language!r}")
    return stemmers.Stemmer(language).stemWords


@cache
def _stop_words(language: str) -> frozenset[str]:
    return frozenset(_english_stop_words() if language == "english" else ())


def _english_stop_words() -> list[str]:
    """scikit-learn's. Importing it takes seconds, so the list is kept in the cache."""
    words = cache_read("stop-words", "english")
    if words is None:
        words = " ".join(sorted(require("sklearn.feature_extraction.text", "rank").ENGLISH_STOP_WORDS)).encode()
        cache_write("stop-words", "english", words)
    return words.decode().split()


@dataclass(frozen=True)
class Retriever(BoundedKind):
    """A ranker that learns from the collection alone, so there is no model file."""

    usage = "has nothing to train; use `qnlpc rank --kind`"

    language: str = "english"
    """The stemmer's language, or `none`. English also loses its stop words."""

    def search(self, collection: Collection, query: list[int], among: Indices, depth: int) -> tuple[Indices, Floats]:
        """The best `depth` of these documents, and their scores."""
        raise NotImplementedError


def best(scores: Floats, among: Indices, depth: int) -> tuple[Indices, Floats]:
    chosen = np.argsort(-scores, kind="stable")[:depth]
    return among[chosen], scores[chosen]


@dataclass(frozen=True)
class BM25(Retriever):
    name = "bm25"

    k1: float = bounded(1.2, 1e-6, 1e6)
    b: float = bounded(0.75, 0, 0.999)

    def search(self, collection: Collection, query: list[int], among: Indices, depth: int) -> tuple[Indices, Floats]:
        asked = Counter(query)
        counts = collection.counts(list(asked), among)
        norms = self.k1 * (1 - self.b + self.b * collection.lengths[among] / collection.mean_length)
        weights = collection.idf[list(asked)] * list(asked.values())
        return best(counts * (self.k1 + 1) / (counts + norms[:, None]) @ weights, among, depth)
