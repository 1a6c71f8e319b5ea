"""How good predictions are, beside the baseline that ignores the text."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from qnlpc.corpus.labels import class_of
from qnlpc.ir.errors import InputError, Location
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.support.printable import printable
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
    """Gathers the answers to a stream of examples. A label that the model lacks counts as a wrong answer."""

    def __init__(self, task: Task, reporter: Reporter) -> None:
        self.task, self.reporter = task, reporter
        self._pairs: list[tuple[float, float]] = []
        self._classes = {class_of(label): number for number, label in enumerate(task.labels)}
        self._left_out: list[tuple[Location, str]] = []

    def add(self, example: Labelled, answer: str | float) -> None:
        if example.label is None:
            self._left_out.append((Location(example.place.source, example.place.line), "it has no label"))
        elif isinstance(answer, str):
            self._pairs.append((self._class(example.label, example.place), self.task.labels.index(answer)))
        else:
            try:
                self._pairs.append((self.task.value(example), answer))
            except InputError as error:
                self.reporter.note(f"{error.location}: not scored: {error.message}")
                self._left_out.append((example.place, error.message))

    def scores(self, failures: Iterable[tuple[Location | None, str]] = ()) -> Scores | None:
        """`left_out` lists the rows that the figures do not cover, among them the `failures` that got no answer."""
        if not self._pairs:
            return None
        labels = self.task.labels + tuple(self._classes)[len(self.task.labels) :]
        rows = sorted((place or Location(""), cause) for place, cause in [*self._left_out, *failures])
        left_out = [{"source": place.source, "line": place.line, "cause": cause} for place, cause in rows]
        return score(replace(self.task, labels=labels), *np.array(self._pairs).T) | {"left_out": left_out}

    def _class(self, label: str, place: Location) -> int:
        if class_of(label) not in self._classes:
            self._classes[class_of(label)] = len(self._classes)
            self.reporter.note(f"{place}: the model has no label {label!r}, so each row with it counts as wrong")
        return self._classes[class_of(label)]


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
    return printable(describe(name, scores))


def aligned(rows: Sequence[Sequence[str]], pad: Callable[[str, int], str] = str.ljust) -> list[str]:
    """The lines of a table."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(pad, row, widths)).rstrip() for row in rows]


def _coverage(scores: Scores) -> str:
    left_out = len(scores.get("left_out", ()))
    return f"{scores['examples']:,} examples" + (f"; {left_out:,} more left out" if left_out else "")


def _of_classes(name: str, scores: Scores) -> str:
    summary = (
        f"{name} ({_coverage(scores)}): accuracy {scores['accuracy']:.1%}, "
        f"macro F1 {scores['macro_f1']:.3f}, majority baseline {scores['majority_baseline']:.1%}"
    )
    table = [["true \\ predicted", *scores["labels"]]]
    table += [[label, *map(str, row)] for label, row in zip(scores["labels"], scores["confusion"])]
    return "\n  ".join([summary, *aligned(table, str.rjust)])


def _of_values(name: str, scores: Scores) -> str:
    correlation = "undefined" if scores["correlation"] is None else f"{scores['correlation']:.3f}"
    return (
        f"{name} ({_coverage(scores)}): "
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
