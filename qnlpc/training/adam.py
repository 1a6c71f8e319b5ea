"""Adam for weights that lie outside the engine, which has its own for the words' angles."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnlpc.backends.runtime import ADAM_EPSILON, BETA1, BETA2
from qnlpc.ir.support.arrays import Indices


def adam_update(
    weights: NDArray[Any],
    moments: NDArray[Any],
    where: Indices | slice,
    slopes: NDArray[Any],
    step: int,
    rate: float | NDArray[Any],
) -> None:
    """Move `weights[where]`, in place. `moments` stacks two arrays like `weights`, and `step` counts from 1."""
    mean = BETA1 * moments[0, where] + (1 - BETA1) * slopes
    square = BETA2 * moments[1, where] + (1 - BETA2) * slopes**2
    moments[0, where], moments[1, where] = mean, square
    weights[where] -= rate / (1 - BETA1**step) * mean / (np.sqrt(square / (1 - BETA2**step)) + ADAM_EPSILON)
