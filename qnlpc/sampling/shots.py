"""The statistics of post-selected shots."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qnlpc.ir.support.intervals import Z


def draw_counts(
    probabilities: ArrayLike, success: ArrayLike, shots: ArrayLike, rng: np.random.Generator
) -> NDArray[np.int64]:
    """The kept shots of each outcome, as a perfect device would give them; the last axis is the outcome.

    `success` is the chance that a shot passes post-selection. It and `shots` are scalars, or one per row.
    """
    weights = np.asarray(probabilities, float)
    totals = weights.sum(-1, keepdims=True)
    possible = totals > 0
    kept = rng.binomial(np.asarray(shots), np.clip(success, 0.0, 1.0) * possible[..., 0])
    return rng.multinomial(kept, weights / np.where(possible, totals, 1.0))


def shots_to_keep(kept: float, success: float) -> float:
    """Enough shots for `kept` of them to survive, about 99 times in 100."""
    return (kept + 2.33 * math.sqrt(kept * (1 - success)) + 1.5 * (1 - success)) / success if success else math.inf


def shots_for_probabilities(precision: float, success: float) -> float:
    """Sized for an even split, the worst case, which is also where a device's noise pushes every result."""
    return shots_to_keep((Z / (2 * precision)) ** 2, success)


def shots_for_weight(precision: float, success: float, scale: float) -> float:
    """For a sentence with no output, whose result is `scale` times the share of shots kept."""
    ratio = Z * scale / precision
    return ratio * ratio * success * (1 - success) + Z * ratio if math.isfinite(ratio * ratio) else math.inf


def about(number: float) -> str:
    if not math.isfinite(number):
        return "more than 1e+300"
    return f"about {float(f'{number:.2g}'):,.0f}" if number < 1e12 else f"about {number:.1e}"
