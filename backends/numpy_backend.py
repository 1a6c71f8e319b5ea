"""The NumPy backend: the tape's runtime interpreted, with `einsum` for its contractions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from math import prod
from typing import Any

import numpy as np

from qnlpc.backends.blocked import contract_in_blocks
from qnlpc.backends.kernels import (
    LONG_PRODUCTS,
    A,
    B,
    Backward,
    C,
    Contraction,
    Floats,
    Forward,
    Ints,
    Kernel,
    Merge,
    Sparse,
)
from qnlpc.ir.gates import Matrix

# From this many multiplications on, BLAS repays the time that einsum takes to reach it.
_BLAS_WORK = 1 << 13


class NumpyExecutor:
    """Runs the runtime as the Python that it is."""

    native = False

    def kernels(self, kernels: Sequence[Kernel], *, backward: bool) -> list[Forward | Backward]:
        return [_functions(kernel)[backward] for kernel in kernels]

    def bind(self, entry_point: Callable[..., None], *records: tuple[Any, ...]) -> Callable[..., None]:
        return partial(entry_point, *records)


@lru_cache(maxsize=4096)
def _functions(kernel: Kernel) -> tuple[Forward, Backward]:
    if isinstance(kernel, Merge):
        return _merge(kernel)
    if isinstance(kernel, Sparse):
        return _sparse(kernel)
    if not isinstance(kernel, Contraction):
        return kernel.functions()
    product, left, right = map(_einsum, (kernel, *kernel.adjoints()))

    def forward(a: Floats, b: Floats, c: Floats, stop: Ints) -> float:
        result = product(a, b)
        c[: len(result)], c[len(result) : 2 * len(result)] = result.real, result.imag
        return 0.0

    def backward(a: Floats, b: Floats, c: Floats, da: Floats, db: Floats, dc: Floats, stop: Ints) -> None:
        for gradient, result in ((da, left(dc, b)), (db, right(dc, a))):
            gradient[: len(result)] += result.real
            gradient[len(result) : 2 * len(result)] += result.imag

    return forward, backward


def _merge(kernel: Merge) -> tuple[Forward, Backward]:
    size, stride, (rescale, rescale_back) = kernel.size, kernel.stride, kernel.rescale.functions()

    def read(floats: Floats, count: int = size) -> Matrix | Floats:
        return floats[:count] if kernel.real else floats[:count] + 1j * floats[count : 2 * count]

    def stored(tensor: Matrix | Floats) -> Floats:
        return np.ravel(tensor.real if kernel.real else (tensor.real, tensor.imag))

    def forward(a: Floats, b: Floats, c: Floats, stop: Ints) -> float:
        result = stored(read(b[stride:]) @ (read(b) @ read(a, size**3).reshape(size, -1)).reshape(size, size))
        c[: len(result)] = result
        return rescale(a, b[2 * stride :], c, stop)

    def backward(a: Floats, b: Floats, c: Floats, da: Floats, db: Floats, dc: Floats, stop: Ints) -> None:
        rescale_back(a, b[2 * stride :], c, da, db, dc, stop)
        left, right, slope = read(b).conj(), read(b[stride:]).conj(), read(dc)
        matrix = read(a, size**3).conj().reshape(size, size, size) @ slope
        slopes = np.outer(np.outer(left, right), slope), matrix @ right, left @ matrix
        for gradient, result in zip((da, db, db[stride:]), map(stored, slopes)):
            gradient[: len(result)] += result

    return forward, backward


def _sparse(kernel: Sparse) -> tuple[Forward, Backward]:
    rows, columns, entries = map(np.array, zip(*kernel.terms))

    def forward(a: Floats, b: Floats, c: Floats, stop: Ints) -> float:
        c[: kernel.size] = np.bincount(rows, entries * a[columns])
        return 0.0

    def backward(a: Floats, b: Floats, c: Floats, da: Floats, db: Floats, dc: Floats, stop: Ints) -> None:
        np.add.at(da, columns, entries * dc[rows])

    return forward, backward


def _einsum(kernel: Contraction) -> Callable[[Floats, Floats], Matrix]:
    if kernel.products >= LONG_PRODUCTS:
        return partial(contract_in_blocks, kernel)
    axes = kernel.axes
    labels = [sorted((i for i, axis in enumerate(axes) if axis[t]), key=lambda i: -axes[i][t]) for t in (A, B, C)]
    shapes = [(2, *(axes[i].size for i in group)) for group in labels]
    lengths = list(map(prod, shapes))
    units = [-1j if conjugate else 1j for conjugate in (kernel.conjugate_a, kernel.conjugate_b)]
    optimize = kernel.products >= _BLAS_WORK

    def contract(a: Floats, b: Floats) -> Matrix:
        x, y = a[: lengths[0]].reshape(shapes[0]), b[: lengths[1]].reshape(shapes[1])
        x, y = x[0] + units[0] * x[1], y[0] + units[1] * y[1]
        return np.ravel(np.einsum(x, labels[0], y, labels[1], labels[2], optimize=optimize))

    return contract
