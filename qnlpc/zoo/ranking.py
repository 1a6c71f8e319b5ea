"""Rank with a trained model or with a retriever: each query's own candidates, or a whole collection."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TypeAlias

import numpy as np

from qnlpc.corpus import Example
from qnlpc.ir.errors import LimitError, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import KINDS, Model
from qnlpc.passes.settings import configure_one
from qnlpc.reporting import Reporter
from qnlpc.zoo import runs
from qnlpc.zoo.collection import Collection, Indices, Retriever, best

_Found: TypeAlias = tuple[Example, tuple[Indices, Floats]]
_PAIRS_PER_CALL = 1 << 18


def retriever(kind: str) -> Retriever:
    found = configure_one(KINDS, kind)
    if not isinstance(found, Retriever):
        raise UsageError(f"{found.name} must be trained first: `qnlpc train --kind {found.name}`, then give --model")
    return found


def score_pairs(ranker: Model | Retriever, pairs: Sequence[tuple[str, str]]) -> list[float]:
    """A retriever takes all the different candidates as its collection."""
    if isinstance(ranker, Model):
        return ranker.score(pairs)
    numbers = {text: number for number, text in enumerate(sorted({candidate for _, candidate in pairs}))}
    collection, scores = Collection(list(numbers), ranker.language), [0.0] * len(pairs)
    for query, places in runs.grouped(query for query, _ in pairs).items():
        among = np.unique([numbers[pairs[place][1]] for place in places])
        found = dict(zip(*ranker.search(collection, collection.query(query), among, len(among))))
        for place in places:
            scores[place] = float(found[numbers[pairs[place][1]]])
    return scores


def search(
    ranker: Model | Retriever,
    queries: Sequence[Example],
    documents: Mapping[str, str],
    depth: int = 1000,
    reporter: Reporter | None = None,
    *,
    first: Retriever | None = None,
) -> Iterator[tuple[str, dict[str, float]]]:
    """Yield each query's label, which is its name, and the scores of its best `depth` documents.

    A model scores every document, or only the `depth` that the `first` retriever finds.
    """
    names, texts = list(documents), list(documents.values())
    if first:
        found = _rerank(ranker, _retrieve(first, queries, texts, depth, reporter or Reporter()), texts, depth)
    elif isinstance(ranker, Model):
        found = _score_all(ranker, queries, texts, depth)
    else:
        found = _retrieve(ranker, queries, texts, depth, reporter or Reporter())
    for query, (numbers, scores) in found:
        yield str(query.label), {names[number]: score for number, score in zip(numbers.tolist(), scores.tolist())}


def _score_all(model: Model, queries: Sequence[Example], texts: list[str], depth: int) -> Iterator[_Found]:
    """Many queries go together, so that a model can read each document once for all of them."""
    step = max(1, _PAIRS_PER_CALL // len(texts))
    for start in range(0, len(queries), step):
        some = queries[start : start + step]
        scores = np.reshape(model.score((query.text, text) for query in some for text in texts), (len(some), -1))
        yield from ((query, best(row, np.arange(len(texts)), depth)) for query, row in zip(some, scores))


def _rerank(ranker: Model | Retriever, found: Iterator[_Found], texts: list[str], depth: int) -> Iterator[_Found]:
    while some := list(islice(found, max(1, _PAIRS_PER_CALL // depth))):
        pairs = [(query.text, texts[number]) for query, (numbers, _) in some for number in numbers]
        scores = np.reshape(score_pairs(ranker, pairs), (len(some), -1))
        yield from ((query, best(row, numbers, depth)) for (query, (numbers, _)), row in zip(some, scores))


def _retrieve(
    ranker: Retriever, queries: Sequence[Example], texts: list[str], depth: int, reporter: Reporter
) -> Iterator[_Found]:
    collection, everything = Collection(texts, ranker.language), np.arange(len(texts))
    for query in queries:
        try:
            yield query, ranker.search(collection, collection.query(query.text), everything, depth)
        except LimitError as error:
            reporter.fail(error, query.place)
