"""The arithmetic of an LSTM's cell, written once for NumPy's arrays and for the vectors of generated code.

Both do the same single-precision operations in the same order, so their results are equal to the last bit.
"""

from collections.abc import Sequence
from typing import Any

UNIT = 56  # an activation of 1, which leaves room in a byte for the sums of residual connections
_TANH_REACHES_ONE = 3.6467


def _tanh(values: Any) -> Any:
    """A Padé approximant, which is within 0.002."""
    values = values.clip(-_TANH_REACHES_ONE, _TANH_REACHES_ONE)
    square = values * values
    return values * ((square + 105) * square + 945) / ((square * 15 + 420) * square + 945)


def _sigmoid(values: Any) -> Any:
    return _tanh(values * 0.5) * 0.5 + 0.5


def next_state(gates: Sequence[Any], cell: Any) -> tuple[Any, Any]:
    """The output in fixed point, and the new cell."""
    enter, forget, candidate, leave = gates
    cell = _sigmoid(forget) * cell + _sigmoid(enter) * _tanh(candidate)
    return (_sigmoid(leave) * _tanh(cell) * UNIT).round(), cell
