"""Losses: functions from rows of probabilities and of targets to one number for each row."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from qnlpc.backends.runtime import SMALLEST_PROBABILITY, SMALLEST_SHARPENED
from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.support.registry import import_named

LossFunction: TypeAlias = Callable[[Floats, Floats], Floats]
_NUDGE = 1e-6


def cross_entropy(probabilities: Floats, targets: Floats) -> Floats:
    return -(targets * np.log(np.maximum(probabilities, SMALLEST_PROBABILITY))).sum(1)


def squared_error(probabilities: Floats, targets: Floats) -> Floats:
    return ((probabilities - targets) ** 2).mean(1)


class Loss(NamedTuple):
    """A named loss. The engine differentiates those that are built in, and `slopes` any other.

    A row of targets sums to its example's weight. The function sees it as a distribution, and its result is scaled.
    """

    name: str
    function: LossFunction
    sharpness: int = 1

    def rows(self, probabilities: Floats, targets: Floats) -> Floats:
        weights = targets.sum(1)
        values = np.asarray(self.function(probabilities, targets / weights[:, None]), float)
        if values.shape != (len(probabilities),):
            raise UsageError(f"the loss {self.name} must return one number for each sentence, not shape {values.shape}")
        return weights * values

    def slopes(self, probabilities: Floats, targets: Floats) -> Floats:
        """The mean loss's slope in each probability. The central differences never cross 0."""
        slopes = np.zeros_like(probabilities)
        for outcome in range(probabilities.shape[1]):
            nudge = np.zeros_like(probabilities)
            nudge[:, outcome] = _NUDGE * probabilities[:, outcome]
            rise = self.rows(probabilities + nudge, targets) - self.rows(probabilities - nudge, targets)
            np.divide(rise, 2 * len(rise) * nudge[:, outcome], out=slopes[:, outcome], where=nudge[:, outcome] > 0)
        return slopes


def sharpened(power: int) -> Loss:
    """The cross-entropy of the probabilities raised to a power. It is content before a rotation passes its peak."""

    def raised(probabilities: Floats) -> Floats:
        powers = np.maximum(probabilities, SMALLEST_SHARPENED) ** power
        return powers / powers.sum(1, keepdims=True)

    return Loss(
        "sharpened-cross-entropy",
        lambda found, wanted: cross_entropy(raised(found), wanted) / power,
        sharpness=power,
    )


BUILT_IN = {
    loss.name: loss
    for loss in (
        Loss("cross-entropy", cross_entropy),
        Loss("squared-error", squared_error),
        sharpened(2),
    )
}


def find_loss(loss: str | LossFunction) -> Loss:
    if callable(loss):
        return Loss(f"{getattr(loss, '__module__', '')}:{getattr(loss, '__qualname__', 'loss')}", loss)
    if loss in BUILT_IN:
        return BUILT_IN[loss]
    if ":" not in loss:
        raise UsageError(f"the loss is {', '.join(BUILT_IN)} or module:function, not {loss!r}")
    function = import_named(loss, "loss")
    if not callable(function):
        raise UsageError(f"the loss {loss!r} is not a function")
    return Loss(loss, function)
