"""Plan one network into a routine: kernel calls whose addresses any tape can fill in."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import accumulate
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from qnlpc.backends.kernels import Floats, Kernel, Rescale, Rotation, Weights, aligned, contraction
from qnlpc.backends.planning.memory import check_memory
from qnlpc.backends.planning.ordering import Indices, contraction_order
from qnlpc.backends.planning.searching import ESTIMATE, Effort
from qnlpc.ir.channels import Channel
from qnlpc.ir.gates import GATES, Matrix
from qnlpc.ir.network import BOX, ONES, WEIGHTS, Network, Tensor, constant_entries

# Constants are multiplied into a neighbouring rotation at planning time while the result stays this small.
_FOLDED_SIZE = 16
# No product of twice this many unit tensors can leave the range of a float.
FACTORS_PER_RESCALE = 10
STEP_NANOSECONDS, _ROTATION_NANOSECONDS, PRODUCT_NANOSECONDS = 6.0, 25.0, 0.4


class Address(NamedTuple):
    """An offset from one of a sentence's bases: 2i is the slots of box i, and 2i + 1 its tensor.

    With no base, ~n is in the scratch space, and a `constant` is floats for the tape to place in its table.
    """

    offset: int
    base: int = -1
    constant: bytes = b""


@dataclass(eq=False)
class Routine:
    """The kernel calls that contract one network, before any tape has given them addresses.

    `cells` holds (kernel, a, b, c) for each step. A tape fills in the `kernels`, one a step, and the cells that
    `constants` names, and adds a base to each cell that `patches` names.
    """

    cells: list[int] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    constants: list[tuple[int, bytes]] = field(default_factory=list)
    patches: list[tuple[int, int]] = field(default_factory=list)
    constant_floats: int = 0
    scratch: int = 0
    result: int = 0
    result_size: int = 1
    largest: int = 1
    nanoseconds: float = 0.0


class _Stored(NamedTuple):
    """A tensor in memory, which is the product of this many `factors` since it was last rescaled."""

    indices: Indices
    address: Address
    conjugate: bool = False
    factors: int = 1


class _Formula(NamedTuple):
    """A constant (one term), or a rotation's three terms with the slot, factor and offset of its angle."""

    indices: Indices
    terms: Matrix
    angle: tuple[Address, float, float] | None = None


def plan_sentence(network: Network, effort: Effort) -> Routine:
    """The routine leaves its result, rescaled, in the scratch space."""
    if network.discarded and any(isinstance(tensor.name, Channel) for tensor in network.tensors):
        return plan_noisy(replace(network, boxes=(), parts=(), log_scale=0.0), effort)
    return _Planner(network.doubled() if network.discarded else network, is_part=False).run(effort)


@lru_cache(maxsize=128)
def plan_noisy(shape: Network, effort: Effort) -> Routine:
    """A noisy circuit is planned gate by gate, which is worth doing only once for all tapes."""
    return _Planner(shape.doubled(), is_part=False).run(effort)


@lru_cache(maxsize=256)
def plan_part(network: Network) -> Routine:
    """The routine writes its box's tensor. A corpus has few types of word, and every tape needs them."""
    # A word costs a few passes over its own state for each gate, which no search can much improve.
    return _Planner(network, is_part=True).run(ESTIMATE)


class RoutineBuilder:
    """Appends steps to a routine, and finds room for their results and their constants."""

    def __init__(self, routine: Routine) -> None:
        self.routine = routine
        self.constants: dict[bytes, Address] = {}

    def constant(self, numbers: Floats) -> Address:
        values = numbers.tobytes()
        if values not in self.constants:
            self.constants[values] = Address(0, constant=values)
            self.routine.constant_floats += aligned(len(numbers))
        return self.constants[values]

    def allocate(self, size: int) -> Address:
        routine = self.routine
        start = routine.scratch
        routine.scratch += aligned(2 * size)
        if size > routine.largest:
            routine.largest = size
        return Address(~start)

    def emit(self, kernel: Kernel, a: Address, b: Address, c: Address) -> Address:
        routine = self.routine
        start = len(routine.cells)
        routine.cells += (0, a.offset, b.offset, c.offset)
        routine.kernels.append(kernel)
        for cell, (_, base, constant) in enumerate((a, b, c), start + 1):
            if base >= 0:
                routine.patches.append((cell, base))
            elif constant:
                routine.constants.append((cell, constant))
        routine.nanoseconds += STEP_NANOSECONDS
        return c


class _Planner(RoutineBuilder):
    def __init__(self, network: Network, *, is_part: bool) -> None:
        super().__init__(Routine(result_size=network.size_of(network.outputs)))
        self.network, self.is_part = network, is_part
        self.contracted: dict[object, Address] = {}
        self.first_slots = [0] if is_part else list(accumulate(network.slots, initial=0))[:-1]

    def run(self, effort: Effort) -> Routine:
        network, routine = self.network, self.routine
        tensors = list(network.tensors)
        destination = Address(0, 1) if self.is_part else None
        if self.is_part and [(t.name, t.indices) for t in tensors] == [(WEIGHTS, network.outputs)]:
            self.emit(Weights(routine.result_size), self.slot(tensors[0].ref), Address(0), Address(0, 1))
            return routine
        tensors += [Tensor(ONES, ())] * (2 - len(tensors))
        values = list(map(self.leaf, tensors))
        *merges, last = contraction_order([t.indices for t in tensors], network.outputs, network.sizes, effort)
        for left, right, indices in merges:
            value = self.merge(values[left], values[right], indices)
            if isinstance(value, _Stored) and value.factors >= FACTORS_PER_RESCALE and not self.is_part:
                value = self.rescale(value)
            values.append(value)
        final = self.merge(values[last.left], values[last.right], last.result, destination, last=True)
        stored = self.store(final, destination)
        if not self.is_part:
            routine.result = ~self.rescale(stored).address.offset
        return routine

    def leaf(self, tensor: Tensor) -> _Stored | _Formula:
        name, indices, ref, angle, conjugate = tensor
        if name == BOX:
            return _Stored(indices, Address(0, 2 * ref + 1), conjugate)
        size = self.network.size_of(indices)
        if name == WEIGHTS:
            return _Stored(indices, self.emit(Weights(size), self.slot(ref), Address(0), self.allocate(size)))
        if name not in GATES:
            # Building a constant holds several copies of it.
            check_memory(self.routine.constant_floats + 8 * size, size, "this sentence")
            return _Formula(indices, constant_entries(name, self.network.sizes[indices[0]] if indices else 0)[None])
        gate = GATES[name]
        terms = gate.tensor_terms.conj() if conjugate else gate.tensor_terms
        if angle is None:
            return _Formula(indices, terms)
        offset = gate.frequency * angle.constant
        if not angle.terms:
            return _Formula(indices, terms[:1] + np.cos(offset) * terms[1] + np.sin(offset) * terms[2])
        ((slot, factor),) = angle.terms
        return _Formula(indices, terms, (self.slot(slot), gate.frequency * factor, offset))

    def merge(
        self,
        a: _Stored | _Formula,
        b: _Stored | _Formula,
        indices: Indices,
        destination: Address | None = None,
        last: bool = False,
    ) -> _Stored | _Formula:
        size = self.network.size_of(indices)
        if isinstance(a, _Formula) and isinstance(b, _Formula) and not (a.angle and b.angle):
            angle = a.angle or b.angle
            small = size <= _FOLDED_SIZE and len(a.indices) + len(b.indices) < 32
            # A folded constant is never rescaled, so a long product of them is stored once it shrinks.
            if small and (angle or not last) and min(abs(a.terms).max(), abs(b.terms).max()) > 1e-3:
                label = dict(zip(a.indices + b.indices, ascii_letters))
                subscripts = ("".join([label[i] for i in group]) for group in (a.indices, b.indices, indices))
                folded = np.einsum("...{},...{}->...{}".format(*subscripts), a.terms, b.terms)
                if abs(folded).max() < 1e3:
                    return _Formula(indices, folded, angle)
        a, b = self.store(a), self.store(b)
        kernel, products = contraction(a.indices, b.indices, indices, self.network.sizes, (a.conjugate, b.conjugate))
        # A doubled network has many steps twice, the second time conjugated. Only a part never rescales in place.
        if self.is_part and not last and a.conjugate and b.conjugate:
            plain = self.contracted.get((kernel.axes, a.address, b.address))
            if plain:
                return _Stored(indices, plain, True)
        self.routine.nanoseconds += PRODUCT_NANOSECONDS * min(products, 1 << 99)
        address = self.emit(kernel, a.address, b.address, destination or self.allocate(size))
        if self.is_part and not (a.conjugate or b.conjugate):
            self.contracted[kernel.axes, a.address, b.address] = address
        return _Stored(indices, address, False, a.factors + b.factors)

    def store(self, value: _Stored | _Formula, destination: Address | None = None) -> _Stored:
        if isinstance(value, _Stored):
            return value
        flat = value.terms.reshape(len(value.terms), -1)
        numbers = np.concatenate([flat.real, flat.imag], axis=1).ravel()
        if value.angle is None:
            return _Stored(value.indices, self.constant(numbers))
        slot, *affine = value.angle
        recipe = self.constant(np.concatenate([affine, numbers]))
        size = flat.shape[1]
        self.routine.nanoseconds += _ROTATION_NANOSECONDS
        return _Stored(value.indices, self.emit(Rotation(size), slot, recipe, destination or self.allocate(size + 1)))

    def rescale(self, value: _Stored) -> _Stored:
        self.emit(Rescale(self.network.size_of(value.indices)), Address(0), self.allocate(1), value.address)
        return value._replace(factors=0)

    def slot(self, number: int) -> Address:
        box = bisect_right(self.first_slots, number) - 1
        return Address(number - self.first_slots[box], 2 * box)
