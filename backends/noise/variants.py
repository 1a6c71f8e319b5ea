"""The other programs that mitigation runs on a program's own qubits: noisier copies of it, and tests of its readout."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from qnlpc.ir.circuit import POSTSELECT, RESET, Circuit, Op, inverted
from qnlpc.ir.gates import GATES

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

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


def varied_qiskit(program: QuantumCircuit, variant: Variant, native: Collection[str]) -> QuantumCircuit:
    """`native` names the device's gates. The program has been routed, and is not optimised again."""
    from qiskit.circuit import CircuitInstruction, Gate
    from qiskit.circuit.library import XGate

    @cache
    def translated(name: str) -> list[Any]:
        from qiskit import QuantumCircuit, transpile

        alone = QuantumCircuit(1)
        getattr(alone, name)(0)
        return [each.operation for each in transpile(alone, basis_gates=list(native), optimization_level=1).data]

    def spelt(gate: Gate, qubits: Any) -> Iterator[CircuitInstruction]:
        return (CircuitInstruction(each, qubits) for each in ([gate] if gate.name in native else translated(gate.name)))

    steps: list[CircuitInstruction] = []
    ones = set()
    for step in program.data:
        if not isinstance(step.operation, Gate):
            if variant.prepared and step.clbits and step.qubits not in ones:
                steps += spelt(XGate(), step.qubits)
                ones.add(step.qubits)
            elif step.name == RESET:
                ones.discard(step.qubits)
            steps.append(step)
        elif variant.prepared is None:
            folds = 0 if step.name in _VIRTUAL else variant.factor // 2
            steps += [step, *([*spelt(step.operation.inverse(), step.qubits), step] * folds if folds else [])]
    varied = program.copy_empty_like()
    varied.global_phase = 0
    for step in steps:
        varied.append(step, copy=False)
    return varied
