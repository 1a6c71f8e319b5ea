"""How good predictions are, beside the baseline that ignores the text."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from qnlpc.ir.errors import InputError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.task import Labelled, Task
from qnlpc.reporting import Reporter

Scores: TypeAlias = dict[str, Any]


def score(task: Task, wanted: Floats, found: Floats) -> Scores:
    """Compare class numbers or real values. A row of the confusion matrix is one true label."""
    if not task.labels:
        varied = wanted.std() > 0 and found.std() > 0
        return {
            "examples": len(wanted),
            "mean_squared_error": float(np.mean((wanted - found) ** 2)),
            "mean_absolute_error": float(np.mean(abs(wanted - found))),
            "correlation": float(np.corrcoef(wanted, found)[0, 1]) if varied else None,
            "mean_baseline": float(wanted.var()),
        }
    confusion = np.zeros((task.outcomes, task.outcomes), int)
    np.add.at(confusion, (wanted.astype(int), found.astype(int)), 1)
    mentions = confusion.sum(0) + confusion.sum(1)
    return {
        "examples": len(wanted),
        "accuracy": float(confusion.trace() / len(wanted)),
        "macro_f1": float(np.mean(2 * confusion.diagonal()[mentions > 0] / mentions[mentions > 0])),
        "majority_baseline": float(confusion.sum(1).max() / len(wanted)),
        "labels": list(task.labels),
        "confusion": confusion.tolist(),
    }


class Scorecard:
    """Gathers the answers to those examples of a stream that have a label."""

    def __init__(self, task: Task, reporter: Reporter) -> None:
        self.task, self.reporter = task, reporter
        self._pairs: list[tuple[float, float]] = []

    def add(self, example: Labelled, answer: str | float) -> None:
        if example.label is None:
            return
        found = self.task.labels.index(answer) if isinstance(answer, str) else answer
        try:
            self._pairs.append((self.task.value(example), found))
        except InputError as error:
            self.reporter.note(f"{error.location}: not scored: {error.message}")

    def scores(self) -> Scores | None:
        return score(self.task, *np.array(self._pairs).T) if self._pairs else None


def spearman(ours: ArrayLike, theirs: ArrayLike) -> float:
    """Rank correlation, with ties at their mean rank; NaN if either side is constant."""
    ranks = []
    for values in (ours, theirs):
        _, places, counts = np.unique(np.asarray(values), return_inverse=True, return_counts=True)
        ranks.append((counts.cumsum() - counts / 2)[places])
    return float(np.corrcoef(*ranks)[0, 1]) if all(rank.std() for rank in ranks) else math.nan


def main_metric(scores: Scores) -> str:
    """The figure by which models are compared."""
    return next(name for name in ("accuracy", "map", "mean_squared_error") if name in scores)


def format_score(name: str, scores: Scores) -> str:
    """For the scores of classes, of real values, or of a ranking."""
    describe = {"accuracy": _of_classes, "map": _of_ranking, "mean_squared_error": _of_values}[main_metric(scores)]
    return describe(name, scores)


def aligned(rows: Sequence[Sequence[str]], pad: Callable[[str, int], str] = str.ljust) -> list[str]:
    """The lines of a table."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(pad, row, widths)).rstrip() for row in rows]


def _of_classes(name: str, scores: Scores) -> str:
    summary = (
        f"{name} ({scores['examples']:,} examples): accuracy {scores['accuracy']:.1%}, "
        f"macro F1 {scores['macro_f1']:.3f}, majority baseline {scores['majority_baseline']:.1%}"
    )
    table = [["true \\ predicted", *scores["labels"]]]
    table += [[label, *map(str, row)] for label, row in zip(scores["labels"], scores["confusion"])]
    return "\n  ".join([summary, *aligned(table, str.rjust)])


def _of_values(name: str, scores: Scores) -> str:
    correlation = "undefined" if scores["correlation"] is None else f"{scores['correlation']:.3f}"
    return (
        f"{name} ({scores['examples']:,} examples): "
        f"mean squared error {scores['mean_squared_error']:.4g} (always the mean: {scores['mean_baseline']:.4g}), "
        f"mean absolute error {scores['mean_absolute_error']:.4g}, correlation {correlation}"
    )


def _of_ranking(name: str, scores: Scores) -> str:
    groups = {"a right answer": scores, "right and wrong answers": scores.get("contested")}
    return "\n".join(
        f"{name} ({some['queries']:,} queries with {which}): MAP {some['map']:.4f}, MRR {some['mrr']:.4f}"
        for which, some in groups.items()
        if some
    )
