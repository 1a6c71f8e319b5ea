"""Adam for weights that lie outside the engine, which has its own for the words' angles."""

from __future__ import annotations

import numpy as np

from qnlpc.backends.runtime import ADAM_EPSILON, BETA1, BETA2
from qnlpc.ir.support.arrays import Floats, Indices


def adam_update(
    weights: Floats, moments: Floats, where: Indices | slice, slopes: Floats, step: int, rate: float
) -> None:
    """Move `weights[where]`, in place. `moments` stacks two arrays like `weights`, and `step` counts from 1."""
    mean = BETA1 * moments[0, where] + (1 - BETA1) * slopes
    square = BETA2 * moments[1, where] + (1 - BETA2) * slopes**2
    moments[0, where], moments[1, where] = mean, square
    weights[where] -= rate / (1 - BETA1**step) * mean / (np.sqrt(square / (1 - BETA2**step)) + ADAM_EPSILON)
