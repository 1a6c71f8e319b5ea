"""Plan a binary tree on narrow wires with one step for each box, as the tree readers draw it.

Two siblings lie side by side in the scratch space, so trees of one size differ only in where each step writes and in
which box it reads. Where the merges discard, a qubit's state is the four real coordinates of its density matrix.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from functools import cache, lru_cache
from math import sqrt
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import numpy as np

from qnlpc.backends.kernels import C, Coordinates, Copy, Merge, Sparse, aligned, contraction
from qnlpc.backends.planning.routine import PRODUCT_NANOSECONDS, Address, Routine, RoutineBuilder
from qnlpc.ir.diagram import Box
from qnlpc.ir.network import BOX, Network

Cells: TypeAlias = "array[int]"
# On wider wires the products outweigh all else, and a `Merge` computes some of them twice.
_WIDEST = 8
# An orthonormal basis of a qubit's Hermitian matrices. The first two coordinates are the outcomes' weights.
_BASIS = np.array([[1, 0, 0, 0], [0, 0, 0, 1], [0, sqrt(0.5), sqrt(0.5), 0], [0, -1j * sqrt(0.5), 1j * sqrt(0.5), 0]])


class Wiring(NamedTuple):
    """One tree on the routine of its size: the boxes of its leaves and of its merges, and where each writes."""

    routine: Routine
    leaves: list[int]
    merges: list[int]
    places: Cells

    def suits(self, boxes: Sequence[Box]) -> bool:
        """Each different merge that discards would need a channel of its own, which costs as much as several nodes."""
        merges = [boxes[number] for number in self.merges] if self.routine.patches else ()
        return not merges or merges.count(merges[0]) == len(merges)

    def link(self, cells: Cells, tensors: list[int]) -> None:
        """Fill in the routine's cells, given the address of each box's tensor."""
        first = len(cells) - 4 * len(self.places)
        read = self.leaves if self.routine.patches else self.leaves + self.merges
        cells[first + 1 : first + 4 * len(read) : 4] = array("i", itemgetter(*read)(tensors))
        cells[first + 3 :: 4] = self.places
        for cell, _ in self.routine.patches:
            cells[cell] = tensors[self.merges[0]]


def binary_tree(network: Network) -> Wiring | None:
    """None unless the children come first, and each tensor has the number of its box and of the index to its parent."""
    count, sizes, traced = len(network.tensors), network.sizes, network.discarded
    if count < 3 or network.outputs != (count - 1,) or traced != tuple(range(count, len(sizes))):
        return None
    size, arity = sizes[0], 4 if traced else 3
    if size > (2 if traced else _WIDEST) or sizes != (size,) * count + sizes[-1:] * len(traced):
        return None
    leaves, merges, places = [], [], [0] * count
    pair, stride = -1, aligned(2 * size)
    for number, (name, indices, box, _, conjugate) in enumerate(network.tensors):
        if name != BOX or box != number or conjugate:
            return None
        if indices == (number,):
            leaves.append(number)
        elif len(indices) == arity and indices[0] < indices[2] == number > indices[1]:
            places[indices[0]], places[indices[1]] = pair, pair - stride
            pair -= 3 * stride
            merges.append(number)
        else:
            return None
    places[-1] = pair
    if len(leaves) != len(merges) + 1 or 0 in places:
        return None
    if traced and (sizes[-1] > _WIDEST or traced != tuple([network.tensors[number].indices[3] for number in merges])):
        return None
    routine = _routine(len(merges), size, sizes[-1] if traced else 0)
    return Wiring(routine, leaves, merges, array("i", itemgetter(*leaves, *merges)(places)))


@lru_cache(maxsize=256)
def _routine(merges: int, size: int, traced: int) -> Routine:
    """The leaves come first, so that the CPU can foresee which kernel each step calls."""
    kernel = Merge(size**2, real=True) if traced else Merge(size)
    pair, unknown = 3 * kernel.stride, Address(0)
    routine = Routine(scratch=pair * (merges + 1), result=pair * merges, result_size=size, largest=kernel.size**2)
    builder = RoutineBuilder(routine)
    box = _channel(builder, traced) if kernel.real else unknown
    leaf = Coordinates() if kernel.real else Copy(size)
    for _ in range(merges + 1):
        builder.emit(leaf, unknown, unknown, unknown)
    for number in range(merges):
        builder.emit(kernel, box, Address(~(pair * number)), unknown)
    routine.nanoseconds += merges * PRODUCT_NANOSECONDS * size**3
    return routine


def _channel(builder: RoutineBuilder, traced: int) -> Address:
    """What box 0 makes of two qubits' coordinates: the box with its conjugate, and then a change of basis."""
    box, sizes = Address(0, 1), (2,) * 6 + (traced,)
    kernel, products = contraction((0, 2, 4, 6), (1, 3, 5, 6), range(6), sizes, (False, True))
    builder.routine.nanoseconds += PRODUCT_NANOSECONDS * products
    doubled, change = builder.emit(kernel, box, box, builder.allocate(kernel.volume(C))), _change_of_basis()
    return builder.emit(change, doubled, Address(0), builder.allocate(change.size // 2))


@cache
def _change_of_basis() -> Sparse:
    """The result is real, so only the real parts are computed."""
    change = np.kron(np.kron(_BASIS, _BASIS), _BASIS.conj())
    matrix = np.hstack([change.real, -change.imag])
    rows, columns = matrix.nonzero()
    return Sparse(len(matrix), tuple(zip(rows.tolist(), columns.tolist(), matrix[rows, columns].tolist())))
