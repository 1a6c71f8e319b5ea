"""Confidence intervals of proportions, for shots and for accuracies alike."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The normal quantile of a two-sided 95% interval.
Z = 1.959963984540054


def wilson_interval(hits: ArrayLike, trials: int, z: float = Z) -> NDArray[np.float64]:
    """The score interval (low, high) of each proportion; 95% by default. Unlike ±zσ, it holds up near 0 and 1."""
    seen = np.asarray(hits, float)
    centre = (seen + z * z / 2) / (trials + z * z)
    spread = z * np.sqrt(seen * (trials - seen) / max(trials, 1) + z * z / 4) / (trials + z * z)
    return np.clip(np.stack([centre - spread, centre + spread], -1), 0.0, 1.0)
