"""How good predictions are, beside the baseline that ignores the text."""

from __future__ import annotations

from typing import Any

import numpy as np

from qnlpc.backends.kernels import Floats
from qnlpc.model.task import Task


def score(task: Task, wanted: Floats, found: Floats) -> dict[str, Any]:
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


def format_score(name: str, scores: dict[str, Any]) -> str:
    heading = f"{name} ({scores['examples']:,} examples): "
    if "accuracy" not in scores:
        correlation = "undefined" if scores["correlation"] is None else f"{scores['correlation']:.3f}"
        return heading + (
            f"mean squared error {scores['mean_squared_error']:.4g} (always the mean: {scores['mean_baseline']:.4g}), "
            f"mean absolute error {scores['mean_absolute_error']:.4g}, correlation {correlation}"
        )
    table = [["true \\ predicted", *scores["labels"]]]
    table += [[label, *map(str, row)] for label, row in zip(scores["labels"], scores["confusion"])]
    widths = [max(map(len, column)) for column in zip(*table)]
    rows = ["  " + "  ".join(cell.rjust(width) for cell, width in zip(row, widths)) for row in table]
    summary = (
        f"accuracy {scores['accuracy']:.1%}, macro F1 {scores['macro_f1']:.3f}, "
        f"majority baseline {scores['majority_baseline']:.1%}"
    )
    return "\n".join([heading + summary, *rows])
