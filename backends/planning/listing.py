"""Spare the JIT from compiling contractions that do little work, by listing their products instead.

A tangled corpus has thousands of layouts that each do almost nothing. Compiling one takes as long as
running some ten million listed products.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import isqrt
from typing import NamedTuple

import numpy as np

from qnlpc.backends.kernels import A, Axis, B, C, Contraction, Ints, Kernel
from qnlpc.backends.rows import ListedRow


class ListingLimits(NamedTuple):
    """How many of the busiest kernels are always compiled, and the most products a pass that any other may list."""

    busiest: int
    products: int


MANY_PASSES, ONE_PASS, NOTHING_LISTED = ListingLimits(64, 300_000), ListingLimits(0, 3_000_000), ListingLimits(0, 0)
_SHORTEST_INNER_LOOP = 32


class Selection(NamedTuple):
    """Which kernels are compiled and which are listed.

    `steps` names a listed contraction as ~row of `listed`, whose rows are `ListedRow`s, and any other kernel by its
    place in `compiled`. A row of `offsets` is a place in a, in b and in c.
    """

    steps: Ints
    compiled: list[Kernel]
    listed: Ints
    offsets: Ints


def select_kernels(steps: Ints, kernels: list[Kernel], limits: ListingLimits) -> Selection:
    """The choice follows from the tape alone, so results never depend on what the cache holds."""
    calls = np.bincount(steps[:, 0], minlength=len(kernels)).tolist()
    work = [count * (k.products if isinstance(k, Contraction) else k.size) for count, k in zip(calls, kernels)]
    renumbered = np.zeros(len(kernels), np.int32)
    compiled: list[Kernel] = []
    listed: list[ListedRow] = []
    offsets = [np.zeros((0, 3), np.int32)]
    for rank, number in enumerate(sorted(range(len(kernels)), key=work.__getitem__, reverse=True)):
        kernel = kernels[number]
        if isinstance(kernel, Contraction) and rank >= limits.busiest and work[number] <= limits.products:
            renumbered[number] = ~len(listed)
            outer, inner = _halves(kernel)
            first = listed[-1].last if listed else 0
            middle = first + len(outer)
            sizes = kernel.volume(A), kernel.volume(B), kernel.volume(C)
            signs = -1 if kernel.conjugate_a else 1, -1 if kernel.conjugate_b else 1
            listed.append(ListedRow(first, middle, middle + len(inner), *sizes, *signs))
            offsets += outer, inner
        else:
            renumbered[number] = len(compiled)
            compiled.append(kernel)
    steps = np.column_stack([renumbered[steps[:, 0]], steps[:, 1:]])
    return Selection(steps, compiled, np.array(listed, np.int32), np.concatenate(offsets))


def _halves(kernel: Contraction) -> tuple[Ints, Ints]:
    """The offsets of the outer axes and of the inner ones, which take at least the square root of the products."""
    split, inner, enough = len(kernel.axes), 1, max(_SHORTEST_INNER_LOOP, isqrt(kernel.products))
    while split and inner < enough:
        split -= 1
        inner *= kernel.axes[split].size
    return _offsets(kernel.axes[:split]), _offsets(kernel.axes[split:])


def _offsets(axes: Sequence[Axis]) -> Ints:
    offsets = np.zeros((1, 3), np.int32)
    for size, *strides in axes:
        offsets = (offsets[:, None] + np.outer(np.arange(size), strides).astype(np.int32)).reshape(-1, 3)
    return offsets
