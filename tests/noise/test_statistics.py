"""Mitigation's intervals and the rule for stopping early, on shots that are drawn here."""

from collections import Counter
from functools import reduce
from itertools import product

import numpy as np
import pytest
from scipy.stats import hypergeom

from qnlpc.ir.support.intervals import Z
from qnlpc.sampling.corrections import Shots, mitigated
from qnlpc.sampling.settling import is_estimate_settled, is_settled, schedule

# One post-selected bit, and then two outputs.
KEYS = ["".join(bits) for bits in product("01", repeat=3)]
MISREADING = reduce(np.kron, [np.array([[1 - a, b], [a, 1 - b]]) for a, b in [(0.03, 0.1), (0.08, 0.02), (0.01, 0.12)]])
IDEAL = np.array([0.3, 0.02, 0.12, 0.16, 0.1, 0.1, 0.05, 0.15])
TRUTH = np.append(IDEAL[:4] / 0.6, 0.6)


def shots_of(distribution, count, rng):
    return Shots.of(Counter(dict(zip(KEYS, rng.multinomial(count, MISREADING @ distribution)))), [0], [1, 2])


def noisy(level):
    """Each unit of noise evens out the outputs by a tenth, and loses a twentieth of the shots."""
    kept = 0.6 * 0.95**level
    return np.append(kept * (0.25 + 0.9**level * (TRUTH[:4] - 0.25)), np.full(4, (1 - kept) / 4))


def estimate(shots, factor, rng):
    runs = [shots_of(noisy(level), shots, rng) for level in ([1, factor] if factor else [0])]
    return mitigated(runs, factor, [shots_of(np.eye(8)[row], shots // 10, rng) for row in (0, 7)])


@pytest.mark.parametrize("factor", [None, 3, 5])
def test_with_enough_shots_mitigation_undoes_the_noise(factor):
    assert estimate(10**12, factor, np.random.default_rng(0)).values == pytest.approx(TRUTH, abs=2e-5)


@pytest.mark.parametrize(("shots", "factor"), [(200, None), (5000, None), (200, 5), (5000, 5)])
def test_the_intervals_cover_the_truth_and_are_not_needlessly_wide(shots, factor):
    rng = np.random.default_rng(1)
    values, variances = map(np.array, zip(*[estimate(shots, factor, rng) for _ in range(400)]))
    covered = (abs(values - TRUTH) <= Z * np.sqrt(variances)).mean(0)
    assert covered.min() > 0.92
    assert (np.median(np.sqrt(variances), 0) < 1.7 * values.std(0)).all()


def test_nothing_is_estimated_where_no_shot_is_kept():
    assert mitigated([Shots.of({"101": 9}, [0], [1, 2])]) is None


@pytest.mark.parametrize(
    ("first", "second", "remaining"), [(18, 7, 175), (60, 40, 100), (5300, 5000, 9700), (9, 0, 11)]
)
def test_a_lead_is_settled_at_its_exact_chance(first, second, remaining):
    total = first + second + remaining
    chance = hypergeom.sf(first - 1, total, total // 2, first + second)
    assert is_settled([second, first], remaining, chance * 1.001)
    assert not is_settled([second, first], remaining, chance * 0.999)


@pytest.mark.parametrize("shares", [[0.5, 0.5, 0], [0.47, 0.53, 0], [0.3, 0.3, 0.3, 0.1], [0.1, 0.11, 0.79]])
@pytest.mark.parametrize("exactly", [True, False])
def test_stopping_early_seldom_changes_a_label_even_in_a_tie(shares, exactly):
    """The last share is that of the shots that post-selection drops."""
    rng, ends, changed = np.random.default_rng(0), schedule(400), 0
    rounds = np.cumsum([rng.multinomial(count, shares, 500) for count in np.diff([0, *ends])], 0)[..., :-1]
    for counts in rounds.swapaxes(0, 1):
        for taken, seen in zip(ends[:-1], counts):
            shown, kept, risk = seen / max(1, seen.sum()), max(1, seen.sum()), 0.05 / (len(ends) - 1)
            variances = (shown * (1 - shown) + 2 / kept) / kept
            if (
                is_settled(seen, 400 - taken, risk)
                if exactly
                else is_estimate_settled(shown, variances, 1 - taken / 400, risk)
            ):
                changed += seen.argmax() != counts[-1].argmax()
                break
    assert changed <= 0.05 * 500


def test_the_rounds_double_and_end_at_the_shots_allowed():
    assert [schedule(shots) for shots in (1, 40, 200)] == [[1], [20, 40], [25, 50, 100, 200]]
