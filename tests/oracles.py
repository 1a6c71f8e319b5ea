"""Slow, plain evaluators that share no code with the compiler. They read the IR and nothing else."""

import numpy as np
import opt_einsum
import qiskit.qasm2
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Operator

QISKIT_GATES = get_standard_gate_name_mapping()


def gate_matrix(name, angle=None):
    """Qiskit's matrix for the gate, with the first qubit most significant."""
    if name == "gphase":
        return np.exp(1j * angle) * np.ones((1, 1))
    gate = QISKIT_GATES[name] if angle is None else type(QISKIT_GATES[name])(angle)
    return Operator(gate).reverse_qargs().data


class _Wires:
    """A circuit as an einsum, built a gate at a time."""

    def __init__(self):
        self.operands, self.current, self.labels = [np.ones(()), []], {}, iter(range(10**9))

    def take(self, qubit):
        if qubit not in self.current:
            self.current[qubit] = next(self.labels)
            self.operands += [np.array([1.0, 0.0]), [self.current[qubit]]]
        return self.current.pop(qubit)

    def apply(self, matrix, qubits):
        before = [self.take(qubit) for qubit in qubits]
        self.current.update({qubit: next(self.labels) for qubit in qubits})
        self.operands += [matrix.reshape([2] * 2 * len(qubits)), [self.current[q] for q in qubits] + before]

    def project(self, qubit, value=0):
        label = self.take(qubit)
        self.operands += [np.eye(2)[value], [label]]

    def contract(self, kept, traced):
        return opt_einsum.contract(*self.operands, kept + traced, optimize="greedy").reshape(2 ** len(kept), -1)


def circuit_amplitudes(circuit, angles=()):
    """Rows are (inputs, outputs), columns the discarded qubits. The scalar is included."""
    wires, opened, traced = _Wires(), [], []
    for qubit in circuit.inputs:
        opened.append(next(wires.labels))
        wires.current[qubit] = next(wires.labels)
        wires.operands += [np.eye(2), [opened[-1], wires.current[qubit]]]
    for name, qubits, angle in circuit.ops:
        if name == "postselect":
            wires.project(qubits[0])
        elif name == "discard":
            traced.append(wires.take(qubits[0]))
        elif name != "reset":
            value = None if angle is None else angle.constant + sum(c * angles[slot] for slot, c in angle.terms)
            wires.apply(gate_matrix(name, value), qubits)
    return wires.contract(opened + [wires.take(q) for q in circuit.outputs], traced) * np.exp(circuit.log_scale)


def circuit_meaning(circuit, angles=()):
    """What an exact pass must keep: the amplitudes, phase and all, or with discarding the density matrix."""
    amplitudes = circuit_amplitudes(circuit, angles)
    return amplitudes[:, 0] if amplitudes.shape[1] == 1 else amplitudes @ amplitudes.conj().T


def circuit_weights(circuit, angles=()):
    return (abs(circuit_amplitudes(circuit, angles)) ** 2).sum(1)


def qiskit_weights(circuit, postselect, outputs):
    """The probability of keeping a shot and seeing each outcome, for a measured Qiskit circuit."""
    wires, measured = _Wires(), {}
    for step in circuit.data:
        qubits = [circuit.find_bit(qubit).index for qubit in step.qubits]
        if step.operation.name == "measure":
            bit = circuit.find_bit(step.clbits[0]).index
            if str(bit) in postselect:
                wires.project(qubits[0], postselect[str(bit)])
            else:
                measured[bit] = wires.take(qubits[0])
        elif step.operation.name == "reset":
            assert qubits[0] not in wires.current
        else:
            wires.apply(Operator(step.operation).reverse_qargs().data, qubits)
    kept = [measured.pop(bit) for bit in outputs]
    return (abs(wires.contract(kept, [*measured.values(), *wires.current.values()])) ** 2).sum(1)


def qasm_weights(program, manifest):
    return qiskit_weights(qiskit.qasm2.loads(program, strict=True), manifest["postselect"], manifest["outputs"])


def tket_weights(circuit, manifest):
    """As `qasm_weights`, with the bits in pytket's own order."""
    theirs = qiskit.QuantumCircuit(circuit.n_qubits, circuit.n_bits)
    for command in circuit.get_commands():
        qubits = list(map(circuit.qubits.index, command.qubits))
        if command.op.type.name == "Measure":
            theirs.measure(qubits[0], circuit.bits.index(command.bits[0]))
        elif command.op.type.name == "Reset":
            theirs.reset(qubits[0])
        else:
            theirs.unitary(command.op.get_unitary(), qubits[::-1])
    return qiskit_weights(theirs, manifest["postselect"], manifest["outputs"])


def diagram_tensor(diagram, dimension, tensor_of):
    """Contract a diagram without discards node by node, with dense cups, caps, swaps and spiders.

    Each wire is one axis, and a cup joins equal values. `tensor_of(box)` has axes for the dom, then the cod.
    """
    operands = [np.ones(()), []]
    for kind, inputs, outputs, box in diagram.nodes:
        sizes = [dimension(diagram.wires[wire]) for wire in inputs + outputs]
        if kind in ("box", "bent"):
            operands += [tensor_of(diagram.boxes[box]), [*inputs, *outputs]]
        elif kind == "dagger":
            operands += [tensor_of(diagram.boxes[box]).conj(), [*outputs, *inputs]]
        elif kind == "swap":
            operands += [np.einsum("ad,bc->abcd", np.eye(sizes[0]), np.eye(sizes[1])), [*inputs, *outputs]]
        else:
            delta = np.zeros(sizes)
            delta[(np.arange(sizes[0]),) * len(sizes)] = 1
            operands += [delta, [*inputs, *outputs]]
    for wire in diagram.inputs:
        operands += [np.eye(dimension(diagram.wires[wire])), [-1 - wire, wire]]
    return opt_einsum.contract(*operands, [-1 - w for w in diagram.inputs] + list(diagram.outputs), optimize="greedy")
