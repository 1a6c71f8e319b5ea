import numpy as np
import pytest
from hypothesis import given, settings
from oracles import circuit_amplitudes
from strategies import circuits, diagrams, seeds

from qnlpc import Compiler, QnlpcError
from qnlpc.interop.tensornetwork import to_tensornetwork
from qnlpc.passes.to_network import circuit_to_network

tn = pytest.importorskip("tensornetwork")


def contracted(network, angles):
    """A row for each outcome, and a column for each value of what is discarded."""
    nodes, edges = to_tensornetwork(network, angles)
    return tn.contractors.greedy(nodes, edges).tensor.reshape(network.size_of(network.outputs), -1)


def assert_same_state(found, expected):
    np.testing.assert_allclose(found @ found.conj().T, expected @ expected.conj().T, atol=1e-9)
    if found.shape[1] == 1:
        np.testing.assert_allclose(found, expected, atol=1e-9)


@settings(max_examples=25)
@given(circuits(discards=True), seeds)
def test_any_circuit_keeps_its_amplitudes(circuit, seed):
    angles = np.random.default_rng(seed).uniform(-9, 9, sum(circuit.slots))
    assert_same_state(contracted(circuit_to_network(circuit), angles), circuit_amplitudes(circuit, angles))


@settings(max_examples=25)
@given(diagrams(discards=True))
def test_any_diagram_means_what_its_circuit_does(diagram):
    compiler = Compiler(ansatz="sim14", level=0)
    (sentence,) = compiler.parse([diagram])
    network = compiler.network(sentence)
    assert_same_state(contracted(network, compiler.angles_of(network)), circuit_amplitudes(compiler.circuit(sentence)))


@pytest.mark.parametrize("ansatz", ["tensor", "mps", "spider"])
def test_classical_words_are_one_named_node_each(ansatz):
    compiler = Compiler(ansatz=ansatz, dimensions="n=3,s=2")
    network = compiler.network("owls hunt small mice")
    angles = compiler.angles_of(network)
    assert [node.name for node in to_tensornetwork(network, angles)[0]] == ["owls", "hunt", "small", "mice"]
    (result,) = compiler.run("owls hunt small mice")
    np.testing.assert_allclose(
        abs(contracted(network, angles)[:, 0]) ** 2, result.probabilities * np.exp(result.log_norm)
    )
    with pytest.raises(QnlpcError, match="but got 0 angles"):
        to_tensornetwork(network)
