"""Vectors whose lanes hold independent work: words of one type, or one step of several sentences.

These are the NumPy meanings of the operations that `jit.vectors` compiles.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnlpc.backends.kernels import Floats, Ints

LANES = 8
Vector: TypeAlias = Floats | float
"""A float for each lane, or one for all."""
Lanes: TypeAlias = np.ndarray[tuple[int, int], np.dtype[np.float64]]
"""Rows of vectors, which start on a cache line."""
Turning: TypeAlias = Callable[[Lanes, Lanes, Lanes, Lanes], None]
"""Takes cosines and sines, a state, its adjoint and the slopes. Going forward, it leaves the last two alone."""


def aligned_zeros(length: int, dtype: type = np.float64) -> NDArray[Any]:
    """Zeros that start on a cache line."""
    block: NDArray[Any] = np.zeros(length + 16, dtype)
    start = -block.ctypes.data % 64 // block.itemsize
    return block[start : start + length]


def at_once(first: int, last: int) -> list[Any]:
    """A range whose rounds do not depend on each other, so that NumPy does them all in one."""
    return [np.arange(first, last)]


def in_blocks(first: int, last: int) -> list[Any]:
    """As `at_once`, where no two rounds touch an entry that either writes. Its vector code needs no checks or masks."""
    return at_once(first, last)


def prefetch(array: NDArray[Any]) -> None:
    """Start to bring the array's first entries into the cache."""


def summed(terms: NDArray[Any]) -> Any:
    """What the rounds of `at_once` add to a sum."""
    return terms.sum(0)


def spread(number: float | Floats) -> Floats:
    """The same number in each lane."""
    return np.multiply.outer(number, np.ones(LANES))


def gather(table: Floats, addresses: Ints, offset: int | Ints) -> Floats:
    """The float at this offset from each lane's address."""
    return table[np.add.outer(offset, addresses)]


def scatter(table: Floats, addresses: Ints, offset: int | Ints, values: Floats) -> None:
    table[np.add.outer(offset, addresses)] = values


def scatter_add(table: Floats, addresses: Ints, offset: int | Ints, values: Floats) -> None:
    """Lanes that share an address all add to it."""
    np.add.at(table, np.add.outer(offset, addresses), values)


def cos_sin(angles: Floats) -> tuple[Floats, Floats]:
    return np.cos(angles), np.sin(angles)
