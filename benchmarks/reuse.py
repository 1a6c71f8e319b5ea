"""The width that `qiskit-qubit-reuse` gives a circuit."""

from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Instruction
from qiskit.converters import circuit_to_dag
from qiskit.dagcircuit import DAGCircuit
from qiskit_qubit_reuse import qubit_reuse_greedy
from qiskit_qubit_reuse.qubit_reuse import QubitReuse


class _EagerDag:
    def __init__(self):
        self.dag = DAGCircuit()

    def __getattr__(self, name):
        return getattr(self.dag, name)

    def apply_operation_back(self, op, qargs=(), cargs=()):
        return self.dag.apply_operation_back(op, tuple(qargs), tuple(cargs))


# The plugin was written for Qiskit 0.x, whose gates had a condition and whose graphs took generators.
Instruction.condition = None
qubit_reuse_greedy.DAGCircuit = _EagerDag


def reused_width(circuit):
    """The better of the plugin's two directions. It looks only at which qubits each gate has."""
    outline = QuantumCircuit(circuit.width, circuit.width)
    for name, qubits, _ in circuit.ops:
        if len(qubits) > 1:
            outline.append(Gate(name, len(qubits), []), qubits)
    outline.measure(range(circuit.width), range(circuit.width))
    return QubitReuse(None).run(circuit_to_dag(outline)).num_qubits()
