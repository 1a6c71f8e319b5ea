"""The kernels that a tape calls. A kernel is described by value, so equal steps share one compiled function.

A tensor of n entries is stored as n real parts, then n imaginary parts. Every kernel has
`forward(a, b, c, stop)`, which writes c and returns the log of any factor that it took out, and
`backward(a, b, c, da, db, dc, stop)`, which adds to the gradients da and db. Once another thread sets `stop[0]`, a
kernel may return with its work undone.

The small kernels are written in the subset of Python that `jit.translate` compiles.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnlpc.ir.support.arrays import Floats

Ints: TypeAlias = NDArray[np.int32]
Singles: TypeAlias = NDArray[np.float32]
Forward: TypeAlias = Callable[[Floats, Floats, Floats, Ints], float]
Backward: TypeAlias = Callable[[Floats, Floats, Floats, Floats, Floats, Floats, Ints], None]

A, B, C = 1, 2, 3
"""The tensors of a contraction, as the places of their strides in an `Axis`."""
# From this many products on, a contraction takes long enough that it must be able to stop part way.
LONG_PRODUCTS = 1 << 24


class Axis(NamedTuple):
    """One loop of a contraction, with its stride in each tensor; 0 where a tensor lacks it."""

    size: int
    a: int
    b: int
    c: int

    @property
    def strides(self) -> tuple[int, int, int]:
        return self.a, self.b, self.c


class Contraction(NamedTuple):
    """c = Σ a·b, where either factor may be conjugated first. `real` tensors store no imaginary parts."""

    axes: tuple[Axis, ...]
    conjugate_a: bool = False
    conjugate_b: bool = False
    real: bool = False

    @property
    def products(self) -> int:
        return prod(axis.size for axis in self.axes)

    def volume(self, tensor: int) -> int:
        """The number of entries of `A`, `B` or `C`."""
        return prod(axis.size for axis in self.axes if axis[tensor])

    def adjoints(self) -> tuple[Contraction, Contraction]:
        """The contractions that give da from (dc, b) and db from (dc, a)."""
        alike = self.conjugate_a == self.conjugate_b
        return (
            Contraction(tuple(Axis(size, c, b, a) for size, a, b, c in self.axes), self.conjugate_a, alike, self.real),
            Contraction(tuple(Axis(size, c, a, b) for size, a, b, c in self.axes), self.conjugate_b, alike, self.real),
        )


def aligned(length: int) -> int:
    """Round up to whole 32-byte vectors."""
    return -(-length // 4) * 4


def contraction(
    a: Sequence[int], b: Sequence[int], c: Sequence[int], sizes: Sequence[int], conjugates: tuple[bool, bool]
) -> tuple[Contraction, int]:
    """The kernel for three tensors with these indices, and its number of multiplications."""
    both = [*a, *[index for index in b if index not in a]]
    place = both.index
    return _canonical(tuple([sizes[i] for i in both]), len(a), tuple(map(place, b)), tuple(map(place, c)), conjugates)


@lru_cache(maxsize=1 << 14)
def _canonical(
    sizes: tuple[int, ...], rank: int, b: tuple[int, ...], c: tuple[int, ...], conjugates: tuple[bool, bool]
) -> tuple[Contraction, int]:
    def strides(indices: Sequence[int]) -> list[int]:
        result, stride = [0] * len(sizes), 1
        for index in reversed(indices):
            result[index], stride = stride, stride * sizes[index]
        return result

    axes: list[Axis] = []
    for axis in map(Axis, sizes, strides(range(rank)), strides(b), strides(c)):
        if axes and all(outer == inner * axis.size for outer, inner in zip(axes[-1].strides, axis.strides)):
            axis = axis._replace(size=axes.pop().size * axis.size)
        axes.append(axis)
    return Contraction(tuple(axes), *conjugates), prod(sizes)


@dataclass(frozen=True)
class Rotation:
    """c = A + B·cos x + C·sin x, where x = factor·a + offset, and b holds factor, offset, A, B and C.

    The cosine and sine are kept after c for the way back.
    """

    size: int

    def functions(self) -> tuple[Forward, Backward]:
        length = 2 * self.size

        def forward(a: Floats, b: Floats, c: Floats, stop: Ints) -> float:
            angle = b[0] * a[0] + b[1]
            cosine = math.cos(angle)
            sine = math.sin(angle)
            for i in range(length):
                c[i] = b[2 + i] + cosine * b[2 + length + i] + sine * b[2 + 2 * length + i]
            c[length] = cosine
            c[length + 1] = sine
            return 0.0

        def backward(a: Floats, b: Floats, c: Floats, da: Floats, db: Floats, dc: Floats, stop: Ints) -> None:
            slope = 0.0
            for i in range(length):
                slope += dc[i] * (c[length] * b[2 + 2 * length + i] - c[length + 1] * b[2 + length + i])
            da[0] += b[0] * slope

        return forward, backward


@dataclass(frozen=True)
class Weights:
    """c = the real parameters at a."""

    size: int

    def functions(self) -> tuple[Forward, Backward]:
        size = self.size

        def forward(a: Floats, b: Floats, c: Floats, stop: Ints) -> float:
            c[:size] = a[:size]
            c[size:][:size] = 0.0
            return 0.0

        def backward(a: Floats, b: Floats, c: Floats, da: Floats, db: Floats, dc: Floats, stop: Ints) -> None:
            da[:size] += dc[:size]

        return forward, backward


@dataclass(frozen=True)
class Rescale:
    """Bring c back to unit size, in place, once it has strayed far; b keeps the factor."""

    size: int

    def functions(self) -> tuple[Forward, Backward]:
        length = 2 * self.size

        def forward(a: Floats, b: Floats, c: Floats, stop: Ints) -> float:
            total = 0.0
            for i in range(length):
                total += abs(c[i])
            b[0] = 1.0
            if 1e-20 < total < 1e20 or total < 1e-300:
                return 0.0
            b[0] = 1.0 / total
            c[:length] *= b[0]
            return math.log(total)

        def backward(a: Floats, b: Floats, c: Floats, da: Floats, db: Floats, dc: Floats, stop: Ints) -> None:
            if b[0] != 1.0:
                dc[:length] *= b[0]

        return forward, backward


@dataclass(frozen=True)
class Copy:
    """c = a."""

    size: int

    def functions(self) -> tuple[Forward, Backward]:
        length = 2 * self.size

        def forward(a: Floats, b: Floats, c: Floats, stop: Ints) -> float:
            c[:length] = a[:length]
            return 0.0

        def backward(a: Floats, b: Floats, c: Floats, da: Floats, db: Floats, dc: Floats, stop: Ints) -> None:
            da[:length] += dc[:length]

        return forward, backward


@dataclass(frozen=True)
class Coordinates:
    """c = the real coordinates of the qubit a's density matrix, along |0⟩⟨0|, |1⟩⟨1|, X/√2 and Y/√2."""

    size = 4

    def functions(self) -> tuple[Forward, Backward]:
        root = math.sqrt(2)

        def forward(a: Floats, b: Floats, c: Floats, stop: Ints) -> float:
            c[0] = a[0] * a[0] + a[2] * a[2]
            c[1] = a[1] * a[1] + a[3] * a[3]
            c[2] = root * (a[0] * a[1] + a[2] * a[3])
            c[3] = root * (a[0] * a[3] - a[2] * a[1])
            return 0.0

        def backward(a: Floats, b: Floats, c: Floats, da: Floats, db: Floats, dc: Floats, stop: Ints) -> None:
            da[0] += 2.0 * dc[0] * a[0] + root * (dc[2] * a[1] + dc[3] * a[3])
            da[1] += 2.0 * dc[1] * a[1] + root * (dc[2] * a[0] - dc[3] * a[2])
            da[2] += 2.0 * dc[0] * a[2] + root * (dc[2] * a[3] - dc[3] * a[1])
            da[3] += 2.0 * dc[1] * a[3] + root * (dc[2] * a[2] + dc[3] * a[0])

        return forward, backward


@dataclass(frozen=True)
class Merge:
    """c = the box a on two vectors of this size, rescaled. b holds them, and then the factor, each `stride` apart."""

    size: int
    real: bool = False

    @property
    def rescale(self) -> Rescale:
        return Rescale(self.size // 2 if self.real else self.size)

    @property
    def stride(self) -> int:
        return aligned(self.size if self.real else 2 * self.size)

    def contractions(self) -> tuple[Contraction, Contraction]:
        """The box with the first vector, and the matrix that this gives with the second."""
        n = self.size
        first, second = (Contraction((Axis(n, rest, 1, 0), Axis(rest, 1, 0, 1)), real=self.real) for rest in (n * n, n))
        return first, second


@dataclass(frozen=True)
class Sparse:
    """c = a fixed real matrix times the floats of a. Its `terms` are (row, column, entry), in each of `size` rows."""

    size: int
    terms: tuple[tuple[int, int, float], ...]


class Unrolled(NamedTuple):
    """The pairs of rows that each angle of a small circuit turns. Only the JIT has it, as a `lanes.Turning`."""

    pairs: tuple[tuple[tuple[int, int], ...], ...]


Kernel: TypeAlias = Contraction | Rotation | Weights | Rescale | Copy | Coordinates | Merge | Sparse
