import numpy as np
import pytest
from hypothesis import given, settings
from oracles import circuit_weights
from strategies import circuits, seeds

from qnlpc import Compiler, QnlpcError
from qnlpc.interop.pennylane import to_pennylane
from qnlpc.ir import Angle, Circuit, Op
from qnlpc.ir.gates import GATES

qml = pytest.importorskip("pennylane")


def test_every_gate_means_the_same():
    ops = []
    for place, (name, gate) in enumerate(GATES.items()):
        qubits = tuple((place + offset) % 3 for offset in range(gate.width))
        ops += [Op("ry", (place % 3,), Angle(0.3 * place)), Op(name, qubits, Angle(1.1) if gate.frequency else None)]
    circuit = Circuit(3, tuple(ops), (2, 0, 1))
    np.testing.assert_allclose(to_pennylane(circuit)(), circuit_weights(circuit), atol=1e-12)


@settings(max_examples=25)
@given(circuits(discards=True), seeds)
def test_any_circuit_keeps_its_weights_or_is_refused(circuit, seed):
    angles = np.random.default_rng(seed).uniform(-9, 9, sum(circuit.slots))
    if circuit.inputs or not (circuit.outputs or any(op.name == "postselect" for op in circuit.ops)):
        with pytest.raises(QnlpcError, match="no open inputs"):
            to_pennylane(circuit)
    else:
        np.testing.assert_allclose(to_pennylane(circuit).weights(angles), circuit_weights(circuit, angles), atol=1e-9)


@pytest.mark.parametrize("method", ["backprop", "parameter-shift"])
def test_gradients_allow_for_post_selection(method):
    compiler = Compiler()
    circuit = compiler.lowered("owls hunt small mice")
    angles = np.array(compiler.angles_of(circuit))

    def first(angles):
        weights = circuit_weights(circuit, angles)
        return weights[0] / weights.sum()

    expected = [(first(angles + step) - first(angles - step)) / 2e-6 for step in 1e-6 * np.eye(len(angles))]
    probabilities = to_pennylane(circuit, diff_method=method)
    found = qml.grad(lambda angles: probabilities(angles)[0])(qml.numpy.array(angles))
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_mistakes_are_named():
    compiler = Compiler()
    with pytest.raises(QnlpcError, match="not a Sentence"):
        to_pennylane(compiler.sentence("owls hunt"))
    with pytest.raises(QnlpcError, match="but got 1 angles"):
        to_pennylane(compiler.lowered("owls hunt"))([0.1])
    with pytest.raises(QnlpcError, match="the limit is 26"):
        to_pennylane(Circuit(40, (), tuple(range(40))))
