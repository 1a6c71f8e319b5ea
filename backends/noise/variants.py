"""The other programs that mitigation runs on a program's own qubits: noisier copies of it, and tests of its readout."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from qnlpc.ir.circuit import POSTSELECT, RESET, Circuit, Op, inverted
from qnlpc.ir.gates import GATES

if TYPE_CHECKING:
    from qiskit.circuit import CircuitInstruction, Gate, QuantumCircuit

# A device does these by changing the phase of later pulses, without error.
_VIRTUAL = frozenset(["rz", "u1", "p"])


class Variant(NamedTuple):
    """Each gate G as G(G†G)ⁿ, which is `factor` gates; or no gates, and every bit `prepared` as 0 or as 1."""

    factor: int = 1
    prepared: int | None = None


def varied_circuit(circuit: Circuit, variant: Variant) -> Circuit:
    """Only gates on several qubits are folded, since a device would merge the others again."""
    ops: list[Op] = []
    if variant.prepared is None:
        for op in circuit.ops:
            ops += [op, *([*inverted([op]), op] * (variant.factor // 2) if len(op.qubits) > 1 else [])]
        return replace(circuit, ops=tuple(ops))
    for op in circuit.ops:
        if op.name not in GATES:
            ops += [*[Op("x", op.qubits)] * (variant.prepared if op.name == POSTSELECT else 0), op]
    return replace(circuit, ops=(*ops, *[Op("x", (qubit,)) for qubit in circuit.outputs] * variant.prepared))


def varied_qiskit(program: QuantumCircuit, variant: Variant, native: tuple[str, ...]) -> QuantumCircuit:
    """`native` names the device's gates. The program has been routed, and is not optimised again."""
    from qiskit.circuit.library import XGate

    def spelt(gate: Gate, like: CircuitInstruction) -> list[CircuitInstruction]:
        gates = [gate] if gate.name in native else _translated(gate.name, native)
        return [like.replace(operation=each, clbits=(), params=each.params) for each in gates]

    steps: list[CircuitInstruction] = []
    ones: set[object] = set()
    for step in program.data:
        if step.clbits or step.name == RESET:
            if variant.prepared and step.clbits and step.qubits not in ones:
                steps += spelt(XGate(), step)
            ones = ones | {step.qubits} if step.clbits else ones - {step.qubits}
            steps.append(step)
        elif variant.prepared is None:
            steps.append(step)
            if step.name not in _VIRTUAL:
                steps += [*spelt(step.operation.inverse(), step), step] * (variant.factor // 2)
    varied = program.copy_empty_like()
    varied.global_phase = 0
    for step in steps:
        # Qiskit documents this as the fast way to add instructions that are known to be valid.
        varied._append(step)
    return varied


@cache
def _translated(name: str, native: tuple[str, ...]) -> list[Gate]:
    """A one-qubit gate without angles, such as X or √X†, in the native gates."""
    from qiskit import QuantumCircuit, transpile

    alone = QuantumCircuit(1)
    getattr(alone, name)(0)
    return [each.operation for each in transpile(alone, basis_gates=list(native), optimization_level=1).data]
