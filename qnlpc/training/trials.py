"""The runs of a sweep, and the mean and interval of a metric over several."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple

from qnlpc.ir.errors import QnlpcError, UsageError, suggest
from qnlpc.ir.support.intervals import wilson_interval
from qnlpc.model import Model
from qnlpc.model.metrics import Scores, main_metric


class Metric(NamedTuple):
    title: str
    form: str
    higher_is_better: bool = True
    bounds: tuple[float, float] = (0.0, 1.0)


METRICS = {
    "accuracy": Metric("accuracy", ".1%"),
    "balanced_accuracy": Metric("balanced accuracy", ".1%"),
    "macro_f1": Metric("macro F1", ".3f"),
    "calibration_error": Metric("calibration error", ".3f", False),
    "brier_score": Metric("Brier score", ".3f", False, (0.0, 2.0)),
    "mean_squared_error": Metric("mean squared error", ".4g", False, (0.0, math.inf)),
    "mean_absolute_error": Metric("mean absolute error", ".4g", False, (0.0, math.inf)),
    "correlation": Metric("correlation", ".3f", bounds=(-1.0, 1.0)),
    "map": Metric("MAP", ".4f"),
    "mrr": Metric("MRR", ".4f"),
}


def metric_named(name: str) -> str:
    if (key := name.lower().replace("-", "_")) not in METRICS:
        raise UsageError(f"--metric is one of {', '.join(METRICS)}, not {name!r}{suggest(key, METRICS)}")
    return key


class Trial(NamedTuple):
    """One run. Unless `error` stopped it, `scores` has the figures of "train", "dev" and any "test".

    In a cross-validation, "dev" is the `fold` that was held out. The baseline's trials have no model.
    """

    choice: dict[str, Any]
    seed: int
    scores: dict[str, Scores]
    model: Model | None
    error: QnlpcError | None = None
    fold: int | None = None
    ranked_by: str | None = None

    @property
    def label(self) -> str:
        """Its settings, in a few words."""
        values = {name.replace("_", "-"): "default" if value is None else value for name, value in self.choice.items()}
        return values.get("baseline") or " ".join(map("{0[0]}={0[1]}".format, values.items())) or "the given settings"

    @property
    def metric(self) -> str:
        return self.ranked_by or main_metric(self.scores["dev"])

    @property
    def merit(self) -> float:
        """Higher is better."""
        return self.figure("dev") * (1 if METRICS[self.metric].higher_is_better else -1)

    def figure(self, part: str) -> float:
        if self.metric not in self.scores[part]:
            known = ", ".join(name for name in METRICS if name in self.scores[part])
            raise UsageError(f"{self.label}: there is no {self.metric} to rank by; --metric can be {known}")
        # Only a correlation can be missing, when the answers are all the same.
        return self.scores[part][self.metric] or 0.0


class Estimate(NamedTuple):
    """A mean with its 95% interval, which is NaN if nothing shows how far the mean might move."""

    mean: float
    low: float = math.nan
    high: float = math.nan


def estimate(trials: Sequence[Trial], part: str) -> Estimate:
    """Student's interval over the folds, or else the seeds. An accuracy's also covers that of its examples."""
    from scipy.special import stdtrit

    by_fold = trials[0].fold is not None
    groups: dict[int | None, list[Trial]] = defaultdict(list)
    for trial in trials:
        groups[trial.fold if by_fold else trial.seed].append(trial)
    means = [fmean(trial.figure(part) for trial in group) for group in groups.values()]
    mean, count, ends = fmean(means), len(means), []
    if count > 1:
        # Folds share most of their training examples, for which Nadeau and Bengio add the second term.
        share = 1 / count + (1 / (count - 1) if by_fold else 0)
        half = stdtrit(count - 1, 0.975) * stdev(means) * math.sqrt(share)
        ends += [mean - half, mean + half]
    if trials[0].metric == "accuracy":
        sizes = [group[0].scores[part]["examples"] for group in groups.values()]
        examples = sum(sizes) if by_fold and part == "dev" else sizes[0]
        ends += wilson_interval(mean * examples, examples).tolist()
    least, most = METRICS[trials[0].metric].bounds
    return Estimate(mean, float(max(least, min(ends))), float(min(most, max(ends)))) if ends else Estimate(mean)
