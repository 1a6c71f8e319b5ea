"""Channels in the IR and on the exact backends, against Qiskit's density matrices."""

from dataclasses import replace

import numpy as np
import pytest
from engines import weights
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import gate_matrix
from qiskit.quantum_info import DensityMatrix, Kraus, Operator, random_quantum_channel
from qiskit_aer import noise
from strategies import circuits

from qnlpc.backends.noise.fusing import fused
from qnlpc.evaluation import Evaluator
from qnlpc.ir import Channel, Op, from_text, to_text
from qnlpc.ir.circuit import without_reuse
from qnlpc.ir.errors import InputError
from qnlpc.ir.gates import GATES
from qnlpc.passes.to_network import circuit_to_network


def listed(channel):
    rows = (" ".join(str(entry).strip("()") for entry in each.ravel().tolist()) for each in Kraus(channel).data)
    return f"kraus({'; '.join(rows)})"


MISREAD = [np.outer(np.eye(2)[a], np.eye(2)[b]) * [[0.9, 0.3], [0.1, 0.7]][a][b] ** 0.5 for a in (0, 1) for b in (0, 1)]
RANDOM = [random_quantum_channel(size, rank=rank, seed=0) for size, rank in [(2, 1), (2, 3), (4, 5)]]
THEIRS = {
    "depolarise(0.2)": noise.depolarizing_error(0.2, 1).to_quantumchannel(),
    "depolarise2(0.3)": noise.depolarizing_error(0.3, 2).to_quantumchannel(),
    "flip(0.1)": noise.pauli_error([("X", 0.1), ("I", 0.9)]).to_quantumchannel(),
    "dephase(0.25)": noise.pauli_error([("Z", 0.25), ("I", 0.75)]).to_quantumchannel(),
    "damp(0.4)": noise.amplitude_damping_error(0.4).to_quantumchannel(),
    "misread(0.1, 0.3)": Kraus(MISREAD),
    **{listed(channel): channel for channel in RANDOM},
}
ANGLES = [0.3, -1.1, 2.0]


@st.composite
def noisy_circuits(draw):
    circuit = draw(circuits(discards=True).map(without_reuse).filter(lambda each: each.width <= 6 and not each.inputs))
    ops = []
    for op in circuit.ops:
        ops.append(op)
        channel = Channel(draw(st.sampled_from(list(THEIRS))))
        if op.name in GATES and channel.width <= len(op.qubits):
            ops.append(Op(channel, op.qubits[: channel.width]))
    return replace(circuit, ops=tuple(ops))


def density_weights(circuit):
    state = DensityMatrix.from_label("0" * circuit.width)
    for name, qubits, angle in circuit.ops:
        if name == "postselect":
            state = state.evolve(Operator(np.diag([1, 0])), qubits)
        elif name in THEIRS:
            state = state.evolve(THEIRS[name], qubits[::-1])
        elif name not in ("discard", "gphase"):
            state = state.evolve(Operator(gate_matrix(name, angle and angle.value(ANGLES))), qubits[::-1])
    weights = state.probabilities(circuit.outputs[::-1]) if circuit.outputs else np.array([state.trace().real])
    return weights * np.exp(2 * circuit.log_scale)


def engine_for(circuit, backend):
    evaluator = Evaluator(backend, differentiable=True)
    network = circuit_to_network(circuit)
    network.verify()
    evaluator.add(network)
    engine = evaluator.engine
    engine.angles = ANGLES
    return engine


@settings(max_examples=40)
@given(noisy_circuits())
def test_a_noisy_circuit_gives_the_weights_of_its_density_matrix_fused_or_not(circuit):
    expected = density_weights(circuit)
    for each in (circuit, fused(circuit)):
        assert weights(engine_for(each, "numpy")) == pytest.approx(expected, abs=1e-10)


@settings(max_examples=15)
@given(noisy_circuits())
def test_noisy_ir_prints_and_parses_at_every_level(circuit):
    network = circuit_to_network(circuit)
    for ir in (circuit, network, network.doubled()):
        (unit,) = from_text(to_text(ir))
        assert unit.ir == ir
        assert to_text(unit).count("doubled") == to_text(ir).count("doubled")


@pytest.mark.parametrize("backend", ["jit", "numpy"])
def test_the_gradient_under_noise_is_exact(backend, checkout):
    circuit = from_text((checkout / "tests/formats/version-2/channels.ir").read_text())[0].ir
    engine = engine_for(fused(circuit), backend)
    assert weights(engine) == pytest.approx(density_weights(circuit), abs=1e-12)
    gradient = engine.pullback([[0.0, 1.0]])
    for slot, step in enumerate(1e-6 * np.eye(3)):
        ends = []
        for sign in (1, -1):
            engine.angles = ANGLES + sign * step
            ends.append(engine.evaluate().probabilities[0, 1])
        assert gradient[slot] == pytest.approx((ends[0] - ends[1]) / 2e-6, abs=1e-8)
        assert abs(gradient[slot]) > 1e-3


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("damp(1.5) q0", "3:1: damp takes one probability from 0 to 1"),
        ("damp(nan) q0", "damp takes one probability"),
        ("damp(p0) q0", "damp takes one probability"),
        ("misread(0.1) q0", "misread takes two probabilities"),
        ("depolarise2(0.1) q0", r"takes 2 qubit\(s\)"),
        ("kraus(1 0 0 0.5) q0", "must have Σ K†K = 1"),
        ("kraus(1 0 0; 1) q0", "all of 4, 16 or 64 numbers"),
        ("depolarize(0.1) q0", "nor a channel"),
    ],
)
def test_a_wrong_channel_is_refused(statement, complaint):
    with pytest.raises(InputError, match=complaint):
        from_text(f"qnlpc 1\ncircuit 1 {{\n{statement}\noutput q0\n}}\n")


def test_the_command_evaluates_noisy_ir_and_refuses_to_compile_it(qnlpc, tmp_path):
    (tmp_path / "a.ir").write_text("qnlpc 1\ncircuit 1 {\nx q0\ndamp(0.25) q0\noutput q0\n}\n")
    assert qnlpc("run", "a.ir", "--json").rows[0]["probabilities"] == pytest.approx([0.25, 0.75])
    assert "damp(0.25) [" in qnlpc("opt", "a.ir", "--passes", "to-network").out
    for arguments in (["compile", "-O0"], ["opt", "--passes", "peephole"], ["run", "--backend", "aer"], ["draw"]):
        assert "holds noise channels" in qnlpc(*arguments, "a.ir", status=1).err
