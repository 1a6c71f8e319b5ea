"""Qubit reuse: order the operations so that few qubits are alive at once, then recycle those that end."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from qnlpc.ir.circuit import DISCARD, POSTSELECT, RESET, Circuit, Op, new_op, without_reuse
from qnlpc.passes.base import Pass
from qnlpc.passes.scheduling import narrowest_order

_ENDINGS = (POSTSELECT, DISCARD)


@dataclass(frozen=True)
class ReuseQubits(Pass):
    """Measure and reset each qubit as it ends, and give it to the next that starts."""

    name = "reuse-qubits"
    accepts = Circuit
    exact = True
    by_shape = True

    def __call__(self, circuit: Circuit) -> Circuit:
        spread = without_reuse(circuit)
        best = _allocated(spread, spread.ops)
        if not is_narrow(best.width, spread.width):
            width, ops = narrowest_order(spread)
            if width < best.width:
                best = _allocated(spread, ops)
        return best if best.width < circuit.width else circuit


def is_narrow(width: int, qubits: int) -> bool:
    """A tree of n qubits may need log n at once, so an order within that is not worth a search."""
    return width <= max(2, qubits.bit_length() - 1)


class Allocator:
    """Gives each qubit a place as it starts: a `free` one, which is reset, or else a new one."""

    def __init__(self, places: dict[int, int], width: int, free: Iterable[int] = (), *, reuse: bool = True) -> None:
        self.places, self.width, self.free, self.reuse = places, width, list(free), reuse
        self.ops: list[Op] = []

    def place(self, qubit: int) -> int:
        if qubit not in self.places:
            if self.free:
                self.places[qubit] = self.free.pop()
                self.ops.append(new_op((RESET, (self.places[qubit],), None)))
            else:
                self.places[qubit] = self.width
                self.width += 1
        return self.places[qubit]

    def add(self, ops: Iterable[Op]) -> None:
        # Most gates act on the same qubits as an earlier one.
        placed: dict[tuple[int, ...], tuple[int, ...]] = {}
        for name, given, angle in ops:
            qubits = placed.get(given)
            if qubits is None:
                qubits = placed[given] = tuple(map(self.place, given))
            self.ops.append(new_op((name, qubits, angle)))
            if name in _ENDINGS and self.reuse:
                self.free += qubits


def _allocated(circuit: Circuit, ops: Sequence[Op]) -> Circuit:
    inputs = tuple(range(len(circuit.inputs)))
    allocator = Allocator(dict(zip(circuit.inputs, inputs)), len(inputs))
    allocator.add(ops)
    outputs = tuple(map(allocator.place, circuit.outputs))
    return replace(circuit, width=allocator.width, ops=tuple(allocator.ops), outputs=outputs, inputs=inputs)
