"""Rankings: their order, their TREC files, and MAP and MRR from trec_eval."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from qnlpc.ir.errors import InputError, Location, require
from qnlpc.textfiles import FilePath, read_text

Key = TypeVar("Key", bound=Hashable)
Run: TypeAlias = dict[str, dict[str, float]]
Judgements: TypeAlias = dict[str, dict[str, int]]


def grouped(keys: Iterable[Key]) -> dict[Key, list[int]]:
    """The places where each key occurs."""
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return dict(places)


def names(texts: Iterable[object]) -> list[str]:
    """Name one query's candidates by their content. Names break ties, and must not tell a file's order.

    TREC-QA lists right answers first, so that a model with one score for everything would be perfect.
    """
    digests = [hashlib.blake2s(repr(text).encode(), digest_size=6).hexdigest() for text in texts]
    for digest, places in grouped(digests).items():
        for copy, place in enumerate(places[1:], 2):
            digests[place] = f"{digest}-{copy}"
    return digests


def ordered(scores: Mapping[str, float]) -> list[tuple[str, float]]:
    """Best first, with ties broken as trec_eval breaks them."""
    return sorted(scores.items(), key=lambda entry: entry[::-1], reverse=True)


def of_pairs(
    pairs: Sequence[tuple[Hashable, object]], scores: Iterable[float], relevance: Sequence[float]
) -> tuple[Run, Judgements]:
    """Queries are numbered from 1 as they first appear."""
    values, run, judgements = list(map(float, scores)), {}, {}
    for number, places in enumerate(grouped(query for query, _ in pairs).values(), 1):
        named = list(zip(names(pairs[place][1] for place in places), places))
        run[str(number)] = {name: values[place] for name, place in named}
        judgements[str(number)] = {name: int(relevance[place] > 0) for name, place in named}
    return run, judgements


def measure(run: Run, judgements: Judgements, *, both: bool = False) -> dict[str, float]:
    """Means over the queries with a right answer; with `both`, over those that have a wrong one too."""
    kept = {
        query: grades
        for query, grades in judgements.items()
        if query in run and max(grades.values()) > 0 and not (both and min(grades.values()) > 0)
    }
    if not kept:
        raise InputError("no query has a right answer" + " and a wrong one" * both)
    evaluator = require("pytrec_eval", "rank").RelevanceEvaluator(kept, {"map", "recip_rank"})
    # trec_eval keeps scores in single precision, which would make ties of its own; ranks survive that.
    ranks = {query: {name: -float(rank) for rank, (name, _) in enumerate(ordered(run[query]))} for query in kept}
    results = evaluator.evaluate(ranks).values()
    return {
        "queries": len(kept),
        "map": sum(result["map"] for result in results) / len(kept),
        "mrr": sum(result["recip_rank"] for result in results) / len(kept),
    }


def score(run: Run, judgements: Judgements) -> dict[str, Any]:
    """`measure`. If some queries have only right answers, which flatter any model, "contested" leaves them out."""
    answered = [grades.values() for grades in judgements.values() if max(grades.values()) > 0]
    all_right = sum(min(grades) > 0 for grades in answered)
    judged_whole = all(judgements.get(query, {}).keys() == scores.keys() for query, scores in run.items())
    contested = (
        {"contested": measure(run, judgements, both=True)} if judged_whole and 0 < all_right < len(answered) else {}
    )
    return measure(run, judgements) | contested


def run_lines(run: Run, tag: str) -> Iterator[str]:
    for query, scores in run.items():
        for rank, (name, score) in enumerate(ordered(scores), 1):
            yield f"{query} Q0 {name} {rank} {score!r} {tag}\n"


def judgement_lines(judgements: Judgements) -> Iterator[str]:
    return (f"{query} 0 {name} {grade}\n" for query, grades in judgements.items() for name, grade in grades.items())


def read_judgements(path: FilePath) -> Judgements:
    judgements: Judgements = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                query, _, name, grade = line.split()
                judgements.setdefault(query, {})[name] = int(int(grade) > 0)
        except ValueError:
            raise InputError("expected `QUERY 0 DOCUMENT GRADE`", Location(str(path), number, 1, line)) from None
    return judgements
