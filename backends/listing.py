"""Spare the JIT from compiling rare, small contractions, by listing their products instead.

A tangled corpus has thousands of layouts that each do almost no work. Compiling one takes as long as
running millions of listed products.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from qnlpc.backends.kernels import Contraction, Ints, Kernel

_ALWAYS_COMPILED = 64
_MOST_LISTED_PRODUCTS = 2048
_MOST_LISTED_WORK = 50_000


class Selection(NamedTuple):
    """`steps` names a listed contraction as ~row of `listed`, and any other kernel by its place in `compiled`.

    A row of `listed` is (first product, last product, the sizes of a, b and c, the signs of a's and b's
    imaginary parts). A row of `products` is an entry of a, an entry of b, and the entry of c that they add to.
    """

    steps: Ints
    compiled: list[Kernel]
    listed: Ints
    products: Ints


def select_kernels(steps: Ints, kernels: list[Kernel], *, may_list: bool) -> Selection:
    """The choice follows from the tape alone, so results never depend on what the cache holds."""
    calls = np.bincount(steps[:, 0], minlength=len(kernels)).tolist()
    busiest_first = sorted(range(len(kernels)), key=lambda k: -calls[k] * _products(kernels[k]))
    renumbered = np.zeros(len(kernels), np.int32)
    compiled: list[Kernel] = []
    listed: list[tuple[int, ...]] = []
    products = [np.zeros((0, 3), np.int32)]
    for rank, number in enumerate(busiest_first):
        kernel, count = kernels[number], _products(kernels[number])
        rare = (
            rank >= _ALWAYS_COMPILED and count <= _MOST_LISTED_PRODUCTS and calls[number] * count <= _MOST_LISTED_WORK
        )
        if may_list and rare and isinstance(kernel, Contraction):
            renumbered[number] = ~len(listed)
            first = listed[-1][1] if listed else 0
            signs = (1 - 2 * kernel.conjugate_a, 1 - 2 * kernel.conjugate_b)
            listed.append((first, first + count, *map(kernel.volume, (1, 2, 3)), *signs))
            products.append(_offsets(kernel))
        else:
            renumbered[number] = len(compiled)
            compiled.append(kernel)
    steps = np.column_stack([renumbered[steps[:, 0]], steps[:, 1:]])
    return Selection(steps, compiled, np.array(listed, np.int32), np.concatenate(products))


def _products(kernel: Kernel) -> int:
    return kernel.products if isinstance(kernel, Contraction) else kernel.size


def _offsets(kernel: Contraction) -> Ints:
    offsets = np.zeros((1, 3), np.int32)
    for size, *strides in kernel.axes:
        offsets = (offsets[:, None] + np.outer(np.arange(size), strides).astype(np.int32)).reshape(-1, 3)
    return offsets
