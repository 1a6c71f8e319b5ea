"""When a label is settled: when the shots that are still to come are unlikely to change it."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

ROUNDS = 4
FEWEST_SHOTS = 16
# Past this many shots the exact chance loses its digits, and the normal approximation has them all.
_MOST_EXACT_SHOTS = 10**8


def schedule(shots: int, fewest: int = FEWEST_SHOTS) -> list[int]:
    """The shots taken by the end of each round. They double, so that few jobs are needed."""
    return [*(shots >> halvings for halvings in range(ROUNDS - 1, 0, -1) if shots >> halvings >= fewest), shots]


def is_settled(counts: ArrayLike, remaining: int, risk: float) -> bool:
    """Whether to stop with these counts of each class, and so many shots still allowed.

    Whatever the true probabilities, the chance of stopping with another label than all the shots would give is at most
    `risk`. Given the final counts, the early shots are a draw from them without replacement, and the likeliest way to
    lead wrongly is a final tie.
    """
    *others, second, first = sorted(np.asarray(counts).tolist())
    # Any class may lead wrongly, against the one that ends in front.
    return _chance_of_lead(first, second, remaining) <= risk / (len(others) + 1)


def _chance_of_lead(first: int, second: int, remaining: int) -> float:
    """Of a lead at least so large in the first shots, when those and the remaining ones split evenly."""
    drawn = first + second
    half = (drawn + remaining + 1) // 2
    if first > half:
        return 0.0
    if first == second:
        return 1.0
    if half > _MOST_EXACT_SHOTS:
        return NormalDist().cdf((second - first) / math.sqrt(drawn * (1 - drawn / (2 * half))))
    exactly = math.exp(_log_choose(half, first) + _log_choose(half, second) - _log_choose(2 * half, drawn))
    # Each further term is the last one times a ratio. Past ten standard deviations they add nothing.
    more = np.arange(min(second, half - first, 5 * math.isqrt(drawn) + 10), dtype=float)
    ratios = (half - first - more) / (first + more + 1) * (second - more) / (half - second + more + 1)
    return exactly * (1 + float(np.cumprod(ratios).sum()))


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def is_estimate_settled(values: ArrayLike, variances: ArrayLike, share_remaining: float, risk: float) -> bool:
    """As `is_settled`, by the normal approximation, for probabilities that are not plain shares of the shots."""
    values, deviations = np.asarray(values), np.sqrt(np.multiply(variances, share_remaining))
    leader = int(values.argmax())
    # Two estimates differ most widely if each moves against the other, as those of two classes do.
    margins = -NormalDist().inv_cdf(risk / (len(values) - 1)) * (deviations[leader] + deviations)
    return bool(np.delete(values[leader] - values > margins, leader).all())
