"""Confidence intervals of proportions, for shots and for accuracies alike."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The normal quantile of a two-sided 95% interval.
Z = 1.959963984540054


def wilson_interval(hits: ArrayLike, trials: int) -> NDArray[np.float64]:
    """The 95% score interval (low, high) of each proportion. Unlike ±zσ, it holds up near 0 and 1."""
    seen = np.asarray(hits, float)
    centre = (seen + Z * Z / 2) / (trials + Z * Z)
    spread = Z * np.sqrt(seen * (trials - seen) / max(trials, 1) + Z * Z / 4) / (trials + Z * Z)
    return np.clip(np.stack([centre - spread, centre + spread], -1), 0.0, 1.0)
