"""The arithmetic of mitigation: undoing misread bits, extrapolating to no noise, and the variance that both add."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnlpc.backends.devices.base import Histogram
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.support.intervals import Z

# A bit that is misread more often than this, a 0 and a 1 together, is corrected only this far.
_MOST_MISREAD = 0.8
# A signal that seems to shrink further than this between the two noise levels is mostly shot noise.
_LEAST_SURVIVAL = 0.2
_STEP = 1e-6


class Shots(NamedTuple):
    """A histogram as arrays: each distinct row of the post-selected bits and then the outputs, and its count."""

    bits: NDArray[np.intp]
    counts: Floats
    selected: int

    @staticmethod
    def of(histogram: Histogram, postselect: Sequence[int], outputs: Sequence[int]) -> Shots:
        rows = np.frombuffer("".join(histogram).encode(), np.uint8).reshape(len(histogram), -1) - ord("0")
        counts = np.fromiter(histogram.values(), float)
        return Shots(rows[:, [*postselect, *outputs]].astype(np.intp), counts, len(postselect))


class Estimate(NamedTuple):
    """Each outcome's probability and, last, the share of shots that pass post-selection; and their variances."""

    values: Floats
    variances: Floats


def mitigated(
    runs: Sequence[Shots], factor: int | None = None, calibration: Sequence[Shots] | None = None
) -> Estimate | None:
    """None if no shot is left. Values can lie a little outside [0, 1].

    `runs` has the circuit's shots and, given a `factor`, those with that many times the noise. `calibration` has
    the shots of every bit prepared as 0, and as 1.
    """
    rates = np.zeros((2, runs[0].bits.shape[1]))
    if calibration:
        trials = np.array([[each.counts.sum()] for each in calibration])
        errors = np.array([each.counts @ (each.bits != prepared) for prepared, each in enumerate(calibration)])
        rates = errors / trials

    def estimate(rates: Floats) -> Estimate | None:
        plain, *noisier = (_corrected(run, rates) for run in runs)
        return _extrapolated(plain, noisier[0], factor) if plain and factor and noisier[0] else plain

    found = estimate(rates)
    if not (found and calibration):
        return found
    # Seeing no error in a few shots does not make the rate certain.
    likely = (errors + 1) / (trials + 2)
    variances = found.variances.copy()
    for place, variance in np.ndenumerate(likely * (1 - likely) / trials):
        moved = rates.copy()
        moved[place] += _STEP
        variances += variance * (((estimate(moved) or found).values - found.values) / _STEP) ** 2
    return Estimate(found.values, variances)


def _corrected(run: Shots, rates: Floats) -> Estimate | None:
    """Each shot counts towards every outcome, by the inverse of each bit's matrix of misreadings."""
    zero, one = rates * _MOST_MISREAD / np.maximum(rates.sum(0), _MOST_MISREAD)
    inverses = (np.array([[1 - one, -one], [-zero, 1 - zero]]) / (1 - zero - one)).transpose(2, 0, 1)
    selected, shots, inverses_out = run.selected, run.counts.sum(), inverses[run.selected :]
    weights = inverses[np.arange(selected), 0, run.bits[:, :selected]].prod(1)
    seen = run.bits[:, selected:] @ (1 << np.arange(len(inverses_out))[::-1])
    sums, squares = np.zeros((2, 1 << len(inverses_out)))
    np.add.at(sums, seen, run.counts * weights)
    np.add.at(squares, seen, run.counts * weights**2)
    kept, scatter = sums.sum(), squares.sum()
    if kept < 0.5:
        return None
    shares = _through(inverses_out, sums) / kept
    spread = _through(inverses_out**2, squares) - 2 * shares * _through(inverses_out, squares) + shares**2 * scatter
    values, sizes = np.append(shares, kept / shots), np.append(np.full(len(shares), kept), shots)
    # As in Wilson's interval, a few imagined shots of either kind keep the variance from vanishing at 0 and 1.
    imagined = Z * Z / 2 * (values**2 + (1 - values) ** 2)
    return Estimate(values, (np.append(spread, scatter - kept * kept / shots) + imagined) / sizes**2)


def _through(matrices: Floats, vector: Floats) -> Floats:
    """The Kronecker product of 2×2 matrices, times a vector."""
    for matrix in matrices:
        vector = (matrix @ vector.reshape(2, -1)).T
    return vector.ravel()


def _extrapolated(plain: Estimate, noisier: Estimate, factor: int) -> Estimate:
    """Noise is taken to pull the probabilities towards even, and the share kept towards zero, exponentially.

    Where they do not move that way, the extrapolation is a straight line.
    """
    outcomes = len(plain.values) - 1
    near, far = plain.values[:-1] - 1 / outcomes, noisier.values[:-1] - 1 / outcomes
    survivals = [near @ far / (near @ near + 1e-30)] * outcomes + [noisier.values[-1] / plain.values[-1]]
    survival, power = np.clip(survivals, _LEAST_SURVIVAL, 1 - _STEP), 1 / (factor - 1)
    gain = survival**-power
    values = plain.values + (gain - 1) / (1 - survival) * (plain.values - noisier.values)
    # These are the slopes of the exponential in its two points, so they allow for the fitted rate.
    slopes = (1 + power) * gain, power * gain / survival
    return Estimate(values, slopes[0] ** 2 * plain.variances + slopes[1] ** 2 * noisier.variances)
