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
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.ir.support.intervals import wilson_interval
from qnlpc.ir.support.printable import printable
from qnlpc.model.task import Labelled, Task
from qnlpc.reporting import Reporter

Scores: TypeAlias = dict[str, Any]
_CONFIDENCE_BINS = 10


def score(task: Task, wanted: Floats, found: Floats) -> Scores:
    """Compare class numbers or real values with those `found`, or with rows of probabilities.

    A row of the confusion matrix is one true label.
    """
    rows, found = (found, task.decide(found)) if found.ndim == 2 else (None, found)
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
    hits, sizes, mentions = confusion.diagonal(), confusion.sum(1), confusion.sum(0) + confusion.sum(1)
    return {
        "examples": len(wanted),
        "accuracy": float(hits.sum() / len(wanted)),
        "accuracy_interval": wilson_interval(hits.sum(), len(wanted)).tolist(),
        "balanced_accuracy": float(np.mean(hits[sizes > 0] / sizes[sizes > 0])),
        "macro_f1": float(np.mean(2 * hits[mentions > 0] / mentions[mentions > 0])),
        **({} if rows is None else _calibration(wanted.astype(int), rows)),
        "majority_baseline": float(sizes.max() / len(wanted)),
        "labels": list(task.labels),
        "confusion": confusion.tolist(),
    }


def _calibration(wanted: Indices, rows: Floats) -> Scores:
    """The expected calibration error of the chosen labels, and Brier's score over all classes."""
    confidences, is_right = rows.max(1), rows.argmax(1) == wanted
    bins = np.minimum(confidences * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
    of_truth = np.where(wanted < rows.shape[1], rows[np.arange(len(rows)), wanted % rows.shape[1]], 0)
    return {
        "calibration_error": float(abs(np.bincount(bins, is_right - confidences)).sum() / len(rows)),
        "brier_score": float(np.mean((rows**2).sum(1) - 2 * of_truth + 1)),
    }


class Scorecard:
    """Gathers the answers to a stream of examples. A label that the model lacks counts as a wrong answer."""

    def __init__(self, task: Task, reporter: Reporter) -> None:
        self.task, self.reporter = task, reporter
        self._wanted: list[float] = []
        self._found: list[float | Floats] = []
        self._classes = {class_of(label): number for number, label in enumerate(task.labels)}
        self._left_out: list[tuple[Location, str]] = []

    def add(self, example: Labelled, answer: str | float, probabilities: Floats | None = None) -> None:
        if example.label is None:
            self._left_out.append((Location(example.place.source, example.place.line), "it has no label"))
        elif isinstance(answer, str):
            self._wanted.append(self._class(example.label, example.place))
            self._found.append(self.task.labels.index(answer) if probabilities is None else probabilities)
        else:
            try:
                self._wanted.append(self.task.value(example))
                self._found.append(answer)
            except InputError as error:
                self.reporter.note(f"{error.location}: not scored: {error.message}")
                self._left_out.append((example.place, error.message))

    def required(self) -> Scores:
        if (scores := self.scores()) is None:
            raise InputError("none of the examples to judge the model on has a label and an answer")
        return scores

    def scores(self, failures: Iterable[tuple[Location | None, str]] = ()) -> Scores | None:
        """`left_out` lists the rows that the figures do not cover, among them the `failures` that got no answer."""
        if not self._wanted:
            return None
        labels = self.task.labels + tuple(self._classes)[len(self.task.labels) :]
        rows = sorted((place or Location(""), cause) for place, cause in [*self._left_out, *failures])
        left_out = [{"source": place.source, "line": place.line, "cause": cause} for place, cause in rows]
        task = replace(self.task, labels=labels)
        return score(task, np.array(self._wanted), np.array(self._found)) | {"left_out": left_out}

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
    low, high = scores["accuracy_interval"]
    summary = (
        f"{name} ({_coverage(scores)}): accuracy {scores['accuracy']:.1%} [{low:.1%}, {high:.1%}], "
        f"macro F1 {scores['macro_f1']:.3f}, majority baseline {scores['majority_baseline']:.1%}"
    )
    summary += f", calibration error {scores['calibration_error']:.3f}" if "calibration_error" in scores else ""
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
