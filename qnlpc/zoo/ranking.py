"""Rank with a trained model or with a retriever: each query's own candidates, or a whole collection."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from qnlpc.corpus import Example
from qnlpc.ir.errors import LimitError, UsageError
from qnlpc.model import KINDS, Model
from qnlpc.passes.settings import configure_one
from qnlpc.reporting import Reporter
from qnlpc.zoo import runs
from qnlpc.zoo.collection import Collection, Retriever, best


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
) -> Iterator[tuple[str, dict[str, float]]]:
    """Yield each query's label, which is its name, and the scores of its best `depth` documents."""
    names, texts, everything = list(documents), list(documents.values()), np.arange(len(documents))
    collection = None if isinstance(ranker, Model) else Collection(texts, ranker.language)
    for query in queries:
        try:
            if isinstance(ranker, Model):
                found = best(np.array(ranker.score([(query.text, text) for text in texts])), everything, depth)
            elif collection:
                found = ranker.search(collection, collection.query(query.text), everything, depth)
        except LimitError as error:
            (reporter or Reporter()).fail(error, query.place)
        else:
            yield str(query.label), {names[number]: float(score) for number, score in zip(*found)}
