import numpy as np
import pytest
from oracles import circuit_amplitudes, circuit_weights

from qnlpc.ir.diagram import Box, DiagramBuilder
from qnlpc.ir.errors import LimitError
from qnlpc.ir.types import Simple
from qnlpc.passes.multiplexed import Multiplexed, preparing_angles

REGISTER = (Simple("s"), Simple("m"))


def gate(qubits, **options):
    builder = DiagramBuilder(REGISTER)
    diagram = builder.build(builder.box(Box("word", REGISTER, REGISTER), *builder.inputs))
    return Multiplexed(qubits=f"s={qubits}", **options)(diagram)


def state(qubits):
    builder = DiagramBuilder()
    sentence, memory = builder.box(Box("START", (), REGISTER))
    builder.discard(memory)
    return Multiplexed(qubits=f"s={qubits}")(builder.build([sentence]))


def matrix(circuit, angles):
    return np.reshape(circuit_amplitudes(circuit, angles), (1 << circuit.width, -1))


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("qubits", [1, 2, 3])
def test_zero_angles_are_the_identity(qubits, layers):
    circuit = gate(qubits, layers=layers)
    assert circuit.slots == (layers * 2 ** (qubits + 1),)
    assert [op.name for op in circuit.ops].count("cx") == layers * (2 ** (qubits + 1) - 2)
    assert matrix(circuit, np.zeros(circuit.slots)) == pytest.approx(np.eye(2 << qubits))


def test_words_are_real_entangle_and_do_not_commute():
    first, second = (matrix(gate(1), angles) for angles in np.random.default_rng(0).normal(size=(2, 4)))
    assert not first.imag.any()
    assert abs(first @ second - second @ first).max() > 0.1
    assert np.linalg.matrix_rank(first[:, 0].reshape(2, 2)) == 2


@pytest.mark.parametrize("qubits", [1, 2, 3, 4])
def test_from_the_uniform_state_each_outcome_moves_on_its_own(qubits):
    circuit = state(qubits)
    uniform = circuit_weights(circuit, np.zeros(circuit.slots))
    assert uniform == pytest.approx(np.full(1 << qubits, 0.5**qubits))
    slopes = [(circuit_weights(circuit, step) - uniform) / 1e-7 for step in 1e-7 * np.eye(*circuit.slots)]
    assert np.linalg.matrix_rank(slopes, tol=1e-4) == (1 << qubits) - 1


@pytest.mark.parametrize("classes", [2, 3, 4, 5, 6, 11, 16])
def test_a_state_is_prepared_with_nothing_on_its_spare_outcomes(classes):
    qubits = (classes - 1).bit_length()
    wanted = np.pad(np.random.default_rng(classes).dirichlet(np.ones(classes)), (0, (1 << qubits) - classes))
    assert circuit_weights(state(qubits), preparing_angles(wanted)) == pytest.approx(wanted)


def test_a_box_too_wide_to_write_out_is_refused():
    with pytest.raises(LimitError, match="up to 12 qubits, not 31"):
        gate(30)
