"""Qubit reuse: order the operations so that few qubits are alive at once, then recycle those that end."""

from __future__ import annotations

from collections.abc import Sequence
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
        # A tree of n qubits may need log n at once, so an order within that is not worth a search.
        if best.width > max(2, spread.width.bit_length() - 1):
            width, ops = narrowest_order(spread)
            if width < best.width:
                best = _allocated(spread, ops)
        return best if best.width < circuit.width else circuit


def _allocated(circuit: Circuit, ops: Sequence[Op]) -> Circuit:
    place = {qubit: index for index, qubit in enumerate(circuit.inputs)}
    width = len(place)
    free: list[int] = []
    result = []

    def start(qubit: int) -> int:
        nonlocal width
        if free:
            place[qubit] = free.pop()
            result.append(new_op((RESET, (place[qubit],), None)))
        else:
            place[qubit] = width
            width += 1
        return place[qubit]

    for name, qubits, angle in ops:
        if len(qubits) == 1 and qubits[0] in place:
            qubits = (place[qubits[0]],)
        elif len(qubits) == 2 and qubits[0] in place and qubits[1] in place:
            qubits = (place[qubits[0]], place[qubits[1]])
        else:
            qubits = tuple([place[qubit] if qubit in place else start(qubit) for qubit in qubits])
        result.append(new_op((name, qubits, angle)))
        if name in _ENDINGS:
            free += qubits
    outputs = tuple([place[qubit] if qubit in place else start(qubit) for qubit in circuit.outputs])
    return replace(circuit, width=width, ops=tuple(result), outputs=outputs, inputs=tuple(range(len(circuit.inputs))))
