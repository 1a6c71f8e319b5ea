"""Estimate the chance that a parse's whole diagram is right."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from qnlpc.ir.derivation import Derivation

_TEMPERATURE = 2.0  # for the odds among rivals, which the network overstates


class Evidence(NamedTuple):
    """What a confidence rests on."""

    likelihood: float  # the log probability of all the network's decisions
    words: int
    odds: float | None  # of the diagram against the line's other diagrams, if the line is short

    def features(self) -> list[float]:
        likelihood = min(self.likelihood, -1e-4)
        return [1, likelihood - math.log(-math.expm1(likelihood)), math.log(self.words), self.odds or 0]

    def confidence(self, calibration: Mapping[str, Sequence[float]]) -> float:
        """A logistic function of the features, to two places, so that rounding in the network does not show."""
        weights = calibration["long" if self.odds is None else "short"]
        odds = sum([weight * value for weight, value in zip(weights, self.features(), strict=True)])
        return round(0.5 + 0.5 * math.tanh(odds / 2), 2)


class Rivals:
    """The diagrams of a line's likeliest derivations, which are given with their merits, the best first.

    A rival that draws the same diagram is no cause for doubt. Those not found are at least `margin` nats worse.
    """

    def __init__(self, merited: Sequence[tuple[Derivation, float]], margin: float) -> None:
        self._best = merited[0][1]
        self._weights: dict[object, float] = defaultdict(float)
        for derivation, merit in merited:
            self._weights[_outline(derivation)] += self._weight(merit)
        self._total = sum(self._weights.values()) + self._weight(self._best - margin)

    def _weight(self, merit: float) -> float:
        return math.exp((merit - self._best) / _TEMPERATURE)

    def odds(self, derivation: Derivation, merit: float) -> float:
        """The log odds of a derivation's diagram against all the others."""
        same = self._weights.get(_outline(derivation), 0.0)
        return math.log(max(same, self._weight(merit)) / (self._total - same))


def unrivalled_odds(margin: float) -> float:
    """The odds of a line's only derivation."""
    return margin / _TEMPERATURE


def _outline(derivation: Derivation) -> object:
    """Derivations with one outline draw the same diagram, and it costs far less to find."""
    return tuple([(result.type, left, right) for _, result, left, right in derivation.steps])
