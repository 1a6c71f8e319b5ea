"""The quantum language model for retrieval (Sordoni, Nie and Bengio, 2013), and its query expansion."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from qnlpc.ir.errors import LimitError
from qnlpc.ir.support.arrays import Floats
from qnlpc.zoo import density
from qnlpc.zoo.collection import Collection, Indices, Retriever, best
from qnlpc.zoo.kind import bounded, choice

MAX_TERMS = 128
_BASE = MAX_TERMS + 1


@dataclass(frozen=True)
class QLM(Retriever):
    """The space has an axis for each query term, and one for all other words.

    A token is observed as its axis. Query terms that occur together are observed as their superposition.
    """

    name = "qlm"

    mu: float = bounded(300.0, 1e-6, 1e12)
    """Dirichlet smoothing towards the collection."""
    subsets: int = bounded(3, 1, 4)
    """The most terms in one superposition. With 1, this is the Dirichlet unigram model."""
    window: int = bounded(2, 1, 8)
    """Terms are together when they lie within this many positions for each of them."""
    weights: str = choice("uniform", "idf")
    rounds: int = bounded(15, 0, 10_000)

    def search(self, collection: Collection, query: list[int], among: Indices, depth: int) -> tuple[Indices, Floats]:
        return self._search(collection, query, {}, among, depth)

    def _search(
        self, collection: Collection, query: list[int], extra: dict[int, float], among: Indices, depth: int
    ) -> tuple[Indices, Floats]:
        """`extra` adds observations of single terms to the query. The unigram model picks the documents to score."""
        asked: Counter[int] = Counter(query)
        asked.update(extra)
        terms = list(asked)
        if len(terms) > MAX_TERMS:
            raise LimitError(f"the query has {len(terms)} different terms; {self.name} takes {MAX_TERMS}")
        if not terms:
            return best(np.zeros(len(among)), among, depth)
        singles, overall = collection.counts(terms, among), collection.frequencies[terms]
        singles = np.column_stack([singles, collection.lengths[among] - singles.sum(1)])
        overall = np.append(overall, len(collection.tokens) - overall.sum())
        smoothed = singles + self.mu * overall / len(collection.tokens)
        unigram = np.log(smoothed[:, :-1] / smoothed.sum(1, keepdims=True)) @ list(asked.values())
        kept = best(unigram, np.arange(len(among)), depth)[0]
        among = among[kept]

        # The rows are the documents, then the whole collection, then the query.
        states, together = self._dependencies(collection, query, terms, among)
        counts = np.hstack([np.vstack([singles[kept], overall, [*asked.values(), 0]]), together])
        rho = self._estimate(states, counts)
        share = (self.mu / (self.mu + counts[:-2].sum(1)))[:, None, None]
        return best(density.log_likelihood(rho[-1], (1 - share) * rho[:-2] + share * rho[-2]), among, depth)

    def _dependencies(
        self, collection: Collection, query: list[int], terms: list[int], among: Indices
    ) -> tuple[Floats, Floats]:
        """The axes followed by each superposition that was seen, and how often each row saw the latter."""
        occurrences = [collection.places[term] if term in query else np.arange(0) for term in terms]
        places, axes = np.concatenate(occurrences), np.repeat(np.arange(len(terms)), list(map(len, occurrences)))
        order = places.argsort()
        places, axes = places[order], axes[order]
        owners = collection.owners[places]
        # Spacing the documents out keeps a window from spanning two.
        firsts, seen = self._together(places + owners * self.window * self.subsets, axes)
        _, asked = self._together(np.arange(len(query)), np.array(list(map(terms.index, query))))
        sets, columns = np.unique(np.concatenate([seen, asked]), return_inverse=True)
        # Documents that are not scored count towards the collection's row alone.
        rows = np.full(len(collection.lengths), len(among))
        rows[among] = np.arange(len(among))
        counts = np.zeros((len(among) + 2, len(sets)))
        np.add.at(counts, (rows[owners[firsts]], columns[: len(seen)]), 1)
        counts[-2] += counts[:-2].sum(0)
        np.add.at(counts[-1], columns[len(seen) :], 1)

        members = np.zeros((len(sets), len(terms) + 1))
        for digits in np.unravel_index(sets, [_BASE] * self.subsets):
            members[np.flatnonzero(digits), digits[digits > 0] - 1] = 1
        if self.weights == "idf":
            members[:, :-1] *= collection.idf[terms]
        return np.vstack([np.eye(len(terms) + 1), np.sqrt(members / members.sum(1, keepdims=True))]), counts

    def _together(self, places: Indices, axes: Indices) -> tuple[Indices, Indices]:
        """Each set of different terms that lie within their window: the token that opens it, and its code.

        The code's digits, in base `_BASE`, are the terms' axes in order, counted from 1.
        """
        # A window counts a term only where it first occurs.
        order, previous = axes.argsort(kind="stable"), np.full(len(axes), -1)
        repeats = axes[order[1:]] == axes[order[:-1]]
        previous[order[1:][repeats]] = order[:-1][repeats]
        firsts, codes = [np.arange(0)], [np.arange(0)]
        for size in range(2, self.subsets + 1):
            ends = np.searchsorted(places, places + self.window * size)
            # Each row is a set of tokens, and grows by every later one in the window of its first.
            chosen = np.arange(len(places))[:, None]
            for _ in range(1, size):
                room = ends[chosen[:, 0]] - chosen[:, -1]
                sets, steps = np.nonzero(np.arange(1, self.window * size) < room[:, None])
                chosen = np.column_stack([chosen[sets], chosen[sets, -1] + 1 + steps])
                chosen = chosen[previous[chosen[:, -1]] < chosen[:, 0]]
            firsts.append(chosen[:, 0])
            codes.append((np.sort(axes[chosen]) + 1) @ _BASE ** np.arange(size))
        return np.concatenate(firsts), np.concatenate(codes)

    def _estimate(self, states: Floats, counts: Floats) -> Floats:
        """Start from the unigram diagonal, which is already the best where nothing else was observed."""
        axes = states.shape[1]
        singles = counts[:, :axes]
        rho = np.eye(axes) * (singles / np.maximum(singles.sum(1, keepdims=True), 1e-300))[:, None]
        for rows, size in density.by_size((counts > 0).sum(1) * counts[:, axes:].any(1)):
            seen = np.argsort(counts[rows] == 0, kind="stable")[:, :size]
            rho[rows] = density.most_likely(states[seen], counts[rows[:, None], seen], rho[rows], self.rounds)
        return rho


@dataclass(frozen=True)
class ExpandedQLM(QLM):
    """Rank, take new terms from the diagonal of the best documents' mixture, and rank again."""

    name = "qlm-qe"

    documents: int = bounded(10, 1, 10_000)
    terms: int = bounded(20, 1, 100)
    share: float = bounded(0.5, 0.001, 0.999)
    """The part of the longer query that the new terms make up."""

    def search(self, collection: Collection, query: list[int], among: Indices, depth: int) -> tuple[Indices, Floats]:
        if not query:
            return super().search(collection, query, among, depth)
        found, scores = super().search(collection, query, among, 10 * self.documents)
        diagonal = np.zeros(len(collection.index))
        for document, weight in zip(found[: self.documents], np.exp(len(query) * (scores - scores[0]))):
            np.add.at(diagonal, collection.document(document), weight / max(1, collection.lengths[document]))
        chosen = np.argsort(-diagonal * collection.idf, kind="stable")[: min(self.terms, np.count_nonzero(diagonal))]
        counts = diagonal[chosen] / diagonal[chosen].sum() * len(query) * self.share / (1 - self.share)
        return self._search(collection, query, dict(zip(chosen.tolist(), counts.tolist())), among, depth)
