"""Tensor networks. An index may be shared by any number of tensors, so a spider costs nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qnlpc.ir.channels import Channel, DoubledChannel
from qnlpc.ir.circuit import Angle, verify_slots
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import VerificationError
from qnlpc.ir.gates import GATES, Matrix
from qnlpc.ir.support.graphs import DisjointSets

if TYPE_CHECKING:
    import networkx

BOX = "box"  # the tensor of box `ref`
WEIGHTS = "weights"  # real entries read from the slots that start at `ref`
ZERO = "zero"  # the first basis vector
ONES = "ones"
DELTA = "delta"  # the identity matrix
REVERSE = "reverse"  # the matrix that reverses the order of an index's bits
FREDKIN = "fredkin"  # hands its first two indices on to the next two, exchanged if the last index is 1


def constant_entries(name: str, size: int) -> Matrix:
    """The entries of a constant whose first index has this size, which is 0 if it has no index."""
    if isinstance(name, Channel):
        return name.tensor
    if name in (ZERO, ONES):
        values = np.ones(size or (), dtype=complex)
        if name == ZERO:
            values.reshape(-1)[1:] = 0
        return values
    identity = np.eye(size, dtype=complex)
    if name == FREDKIN:
        straight = np.einsum("ac,bd->abcd", identity, identity)
        return np.stack([straight, straight.swapaxes(2, 3)], -1)
    return identity if name == DELTA else identity[np.arange(size).reshape([2] * (size.bit_length() - 1)).T.ravel()]


class Tensor(NamedTuple):
    """One of the kinds above, a gate laid out as its `tensor_terms`, or a channel as its `tensor`."""

    name: str
    indices: tuple[int, ...]
    ref: int = -1
    angle: Angle | None = None
    conjugate: bool = False


@dataclass(frozen=True, slots=True)
class Network:
    """The sum over every index that is not open, times exp(`log_scale`).

    The weight of an outcome of `outputs` is its squared modulus, summed over the `discarded` indices.
    Box i owns the next `slots[i]` parameter slots. Its tensor is the network `parts[i]`, whose own slots
    count from 0; a box whose slots only feed gates of this network has no part.
    """

    sizes: tuple[int, ...]
    tensors: tuple[Tensor, ...]
    outputs: tuple[int, ...]
    discarded: tuple[int, ...] = ()
    boxes: tuple[Box, ...] = ()
    slots: tuple[int, ...] = ()
    parts: tuple[Network | None, ...] = ()
    log_scale: float = 0.0

    def __repr__(self) -> str:
        return f"<Network of {len(self.tensors)} tensors, with {self.size_of(self.outputs)} outcomes>"

    def size_of(self, indices: Sequence[int]) -> int:
        return prod([self.sizes[index] for index in indices])

    def doubled(self) -> Network:
        """Join the network to its conjugate. The entries of the result are the weights themselves."""
        shared = {*self.outputs, *self.discarded}
        count = len(self.sizes)
        # Each tensor stays beside its mirror image, so that contracting in order holds one density matrix.
        tensors: list[Tensor] = []
        for tensor in self.tensors:
            name, own, ref, angle, conjugate = tensor
            mirror = tuple([i if i in shared else i + count for i in own])
            if not isinstance(name, Channel):
                tensors += tensor, Tensor(name, mirror, ref, angle, not conjugate)
                continue
            ket, bra = (mirror[1:], own[1:]) if conjugate else (own[1:], mirror[1:])
            for place, index in enumerate(bra):
                if index in ket:  # No tensor holds an index twice.
                    tensors.append(Tensor(DELTA, (index, index + count)))
                    bra = (*bra[:place], index + count, *bra[place + 1 :])
            tensors.append(Tensor(name.doubled, ket + bra))
        return replace(self, sizes=self.sizes * 2, tensors=tuple(tensors), discarded=(), log_scale=2 * self.log_scale)

    def to_networkx(self) -> networkx.Graph:
        """A bipartite graph of the nodes `("tensor", n)` and `("index", n)`, since many tensors may share an index."""
        import networkx

        graph = networkx.Graph(log_scale=self.log_scale)
        for index, size in enumerate(self.sizes):
            role = "output" if index in self.outputs else "discarded" if index in self.discarded else "summed"
            graph.add_node(("index", index), kind="index", size=size, role=role)
        for place, index in enumerate(self.outputs):
            graph.nodes["index", index]["place"] = place
        for number, (name, indices, ref, angle, conjugate) in enumerate(self.tensors):
            box = {"name": self.boxes[ref].name, "type": self.boxes[ref].signature} if name == BOX else {}
            graph.add_node(("tensor", number), kind=name, angle=angle, conjugate=conjugate, **box)
            for axis, index in enumerate(indices):
                graph.add_edge(("tensor", number), ("index", index), axis=axis, size=self.sizes[index])
        return graph

    def verify(self, own_slots: int = 0) -> None:
        verify_slots(self.boxes, self.slots, self.log_scale)
        if len(self.parts) != len(self.boxes) or not all(size > 0 for size in self.sizes):
            raise VerificationError("each box needs an entry in the parts, and each index a positive size")
        for part, slots in zip(self.parts, self.slots):
            if part is not None:
                if part.boxes or part.discarded or part.log_scale:
                    raise VerificationError("a box's part has no boxes, discarded indices or scale of its own")
                part.verify(slots)
        groups = [*(tensor.indices for tensor in self.tensors), self.outputs + self.discarded]
        for indices in groups:
            if len(set(indices)) != len(indices) or not all(0 <= index < len(self.sizes) for index in indices):
                raise VerificationError(f"the indices {list(indices)} must differ, and lie below {len(self.sizes)}")
        ends = Counter(index for indices in groups for index in indices)
        for index, count in ends.items():
            if count < 2:
                raise VerificationError(f"index {index} has a loose end")
        # A channel's first index numbers its operators, so it is discarded, and no other tensor has it.
        slots, alone = own_slots + sum(self.slots), {index for index in self.discarded if ends[index] == 2}
        for number, tensor in enumerate(self.tensors):
            if not self._fits(tensor, slots, alone):
                raise VerificationError(f"tensor {number} ({tensor.name:.40}) is unknown, or does not fit its indices")

    def _fits(self, tensor: Tensor, slots: int, alone: set[int]) -> bool:
        shape = tuple([self.sizes[index] for index in tensor.indices])
        gate = GATES.get(tensor.name)
        if (tensor.angle is not None) != bool(gate and gate.frequency):
            return False
        if tensor.angle is not None:
            tensor.angle.verify(slots)
        if gate:
            return shape == gate.tensor_terms.shape[1:] and not (tensor.angle and len(tensor.angle.terms) > 1)
        if isinstance(tensor.name, DoubledChannel):
            return shape == tensor.name.tensor.shape and not (tensor.conjugate or self.discarded)
        if isinstance(tensor.name, Channel):
            return shape == tensor.name.tensor.shape and tensor.indices[0] in alone
        if tensor.name == BOX:
            part = self.parts[tensor.ref] if 0 <= tensor.ref < len(self.parts) else None
            return part is not None and part.size_of(part.outputs) == prod(shape)
        if tensor.name == WEIGHTS:
            return not self.boxes and 0 <= tensor.ref <= slots - prod(shape)
        if tensor.name == FREDKIN:
            return shape == (*shape[:1] * 4, 2)
        if tensor.name in (DELTA, REVERSE):
            return len(shape) == 2 and shape[0] == shape[1] and (tensor.name == DELTA or shape[0].bit_count() == 1)
        return tensor.name in (ZERO, ONES) and len(shape) <= 1


class NetworkBuilder:
    """Collects tensors, lets indices be identified afterwards, and builds a network that verifies."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.tensors: list[Tensor] = []
        self._identified = DisjointSets()

    def index(self, size: int) -> int:
        self.sizes.append(size)
        return self._identified.add()

    def identify(self, a: int, b: int) -> None:
        sets = self._identified
        sets.union(sets.find(a), sets.find(b))

    def build(self, outputs: Sequence[int], discarded: Sequence[int] = ()) -> Network:
        number: dict[int, int] = {}
        sizes: list[int] = []
        renamed: list[int] = []
        for index, (root, size) in enumerate(zip(self._identified.leaders(), self.sizes)):
            if root == index and size > 1:
                number[root] = len(sizes)
                sizes.append(size)
            renamed.append(number.get(root, -1))
        ends = [0] * len(sizes)
        extra: list[Tensor] = []

        def distinct(indices: Sequence[int]) -> tuple[int, ...]:
            result: list[int] = []
            for index in indices:
                index = renamed[index]
                if index < 0:
                    continue
                ends[index] += 1
                if index in result:
                    extra.append(Tensor(DELTA, (index, len(sizes))))
                    sizes.append(sizes[index])
                    index = len(sizes) - 1
                result.append(index)
            return tuple(result)

        tensors = [
            Tensor(name, distinct(on), ref, angle, conjugate) for name, on, ref, angle, conjugate in self.tensors
        ]
        kept = sum(renamed[index] >= 0 for index in outputs)
        opened = distinct([*outputs, *discarded])
        extra += [Tensor(ONES, (index,)) for index, count in enumerate(ends) for _ in range(2 - count)]
        return Network(tuple(sizes), (*tensors, *extra), opened[:kept], opened[kept:])
