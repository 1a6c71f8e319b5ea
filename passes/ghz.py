"""An ansatz whose boxes are spiders at zero angles, at any width, so that deep diagrams can be trained."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

from qnlpc.ir.circuit import Angle, Op
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import LimitError
from qnlpc.ir.types import Type
from qnlpc.passes.ansatz import CircuitAnsatz
from qnlpc.passes.multiplexed import MAX_WIDTH, multiplexed_ry
from qnlpc.passes.to_circuit import WordCircuit


@dataclass(frozen=True)
class GHZ(CircuitAnsatz):
    """A word is a weighted GHZ state: any real state on its widest wire, the hub, which its other wires copy.

    A process turns its hub in the same way. The wires that it does not hand on are first multiplied into the hub;
    with `discard` they are added to it, as by a beam splitter. Each layer then gives every qubit a Ry.
    """

    name = "ghz"
    neutral_at_zero = True

    def word_slots(self, box: Box) -> int:
        return (1 << len(self._hub(box))) - 1

    def box_circuit(self, box: Box) -> WordCircuit:
        inputs, outputs = self._wires(box.dom), self._wires(box.cod)
        taken, given, hub = sum(map(len, inputs)), sum(map(len, outputs)), self._hub(box)
        if len(hub) > MAX_WIDTH:
            raise LimitError(f"the ghz ansatz takes wires of up to {MAX_WIDTH} qubits, not {len(hub)}")
        width, slots = max(taken, given) + self.ancillas, count()
        angles = map(Angle.of, slots)
        # The hub's angles come first, so that they mean the same in every type.
        turn = [op for place, qubit in enumerate(hub) for op in multiplexed_ry(hub[:place], qubit, angles)]
        gates = [Op("h", (qubit,)) for qubit in hub if qubit >= taken]
        gates += self._layers(inputs, angles, entangling=taken == given)
        for wire in inputs:
            for place, qubit in enumerate(wire):
                if qubit >= given:
                    gates += self._merge(hub[place] if place < len(hub) else None, qubit, angles)
        gates += turn
        for wire in outputs:
            fresh = [(place, qubit) for place, qubit in enumerate(wire) if qubit >= taken and qubit not in hub]
            gates += [Op("cx", (hub[place], qubit)) for place, qubit in fresh]
        if taken < given:
            gates += self._layers(outputs, angles, entangling=False)
        return WordCircuit(width, taken, given, tuple(gates), next(slots), self.discard and width > given)

    def _wires(self, type_: Type) -> list[Sequence[int]]:
        """Each wire's qubits. Cups nest, so those of an odd winding count backwards."""
        wires: list[Sequence[int]] = []
        start = 0
        for wire in type_:
            wires.append(range(start, start := start + self.width(wire))[:: -1 if wire.winding % 2 else 1])
        return wires

    def _hub(self, box: Box) -> Sequence[int]:
        return max(self._wires(box.cod), key=len, default=range(0))

    def _layers(self, wires: list[Sequence[int]], angles: Iterator[Angle], *, entangling: bool) -> Iterator[Op]:
        wires = [wire for wire in wires if wire]
        for _ in range(self.layers if len(wires) > 1 else 0):
            yield from (Op("ry", (qubit,), next(angles)) for wire in wires for qubit in wire)
            if entangling:
                yield from (Op("cry", (left[0], right[0]), next(angles)) for left, right in pairwise(wires))

    def _merge(self, hub: int | None, qubit: int, angles: Iterator[Angle]) -> list[Op]:
        if hub is None:
            return [Op("h", (qubit,))]
        if not self.discard:
            return [Op("cx", (hub, qubit))]
        # Small turns away from |+⟩ are excitations, and this keeps the even mixture of the two qubits' own.
        mixing = Op("cry", (hub, qubit), next(angles).plus(Angle(-math.pi / 2)))
        swap = Op("cx", (qubit, hub))
        return [Op("h", (hub,)), Op("h", (qubit,)), swap, mixing, swap, Op("h", (hub,))]
