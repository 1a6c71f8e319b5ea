"""A long contraction as many short calls of NumPy. Python sees Ctrl-C only between two calls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

import numpy as np

from qnlpc.backends.kernels import A, Axis, B, C, Contraction
from qnlpc.ir.gates import Matrix
from qnlpc.ir.support.arrays import Floats

# What one call may copy, and what it may multiply. Either takes about a tenth of a second.
_ENTRIES, _PRODUCTS = 1 << 21, 1 << 28


def contract_in_blocks(kernel: Contraction, a: Floats, b: Floats) -> Matrix:
    """The entries of c, found as a stack of matrix products."""
    if kernel.volume(A) < kernel.volume(B):
        # Blocks are rows of the left matrix, and each meets all of the right one, which had best be the smaller.
        swapped = tuple([axis._replace(a=axis.b, b=axis.a) for axis in kernel.axes])
        kernel, a, b = Contraction(swapped, kernel.conjugate_b, kernel.conjugate_a), b, a
    stack = [axis for axis in kernel.axes if axis.a and axis.b and axis.c]
    rows, columns, summed = ([axis for axis in kernel.axes if not axis[lacking]] for lacking in (B, A, C))
    x = _matrices(a, A, (stack, rows, summed), kernel.conjugate_a)
    y = _matrices(b, B, (stack, summed, columns), kernel.conjugate_b)
    z = np.empty((*x.shape[:2], y.shape[2]), complex)
    for layers, down, across in _blocks(z.shape, min(_ENTRIES, max(1, _PRODUCTS // x.shape[2]))):
        np.matmul(x[layers, down], y[layers, :, across], out=z[layers, down, across])
    result = np.empty(z.size, complex)
    laid_out = _view(result, C, stack + rows + columns)
    _copy(laid_out, z.reshape(laid_out.shape))
    return result


def _matrices(parts: Floats, tensor: int, groups: Sequence[list[Axis]], conjugate: bool) -> Matrix:
    """A tensor's complex entries, with one axis for each group of the contraction's axes."""
    axes = [axis for group in groups for axis in group]
    result = np.empty([axis.size for axis in axes], complex)
    real, imaginary = _view(parts, tensor, axes), _view(parts[result.size :], tensor, axes)
    unit = -1j if conjugate else 1j
    for block in _blocks(result.shape, _ENTRIES):
        result[block] = real[block] + unit * imaginary[block]
    return result.reshape([prod(axis.size for axis in group) for group in groups])


def _view(entries: np.ndarray, tensor: int, axes: Sequence[Axis]) -> np.ndarray:
    strides = [axis[tensor] * entries.itemsize for axis in axes]
    return np.lib.stride_tricks.as_strided(entries, [axis.size for axis in axes], strides)


def _copy(destination: Matrix, source: Matrix) -> None:
    for block in _blocks(source.shape, _ENTRIES):
        destination[block] = source[block]


def _blocks(shape: Sequence[int], most: int) -> Iterator[tuple[slice, ...]]:
    """Slices that cut an array into blocks of at most this many entries."""
    cuts = []
    for size in reversed(shape):
        cuts.append([slice(start, start + most) for start in range(0, size, most)])
        most = max(1, most // size)
    return product(*reversed(cuts))
