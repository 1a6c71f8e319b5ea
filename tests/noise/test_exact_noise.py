"""Exact results under a device's errors, against Aer's density matrices of the programs that the device runs."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import random_quantum_channel
from qiskit_aer import AerSimulator, noise
from qiskit_ibm_runtime.fake_provider import FakeBogotaV2

from qnlpc import Compiler, NoiseModel
from qnlpc.backends.devices import open_device
from qnlpc.backends.devices.aer import slot_values
from qnlpc.backends.devices.emulators import emulator_for
from qnlpc.backends.devices.shapes import Shapes
from qnlpc.ir import from_text

LEXICON = Path(__file__).parents[2] / "examples/lexicons/wildlife.lex"
TEXTS = ["Owls hunt mice.", "Owls hunting mice wait in the meadow."]


def kept_weights(result, circuit):
    return result.probabilities * np.exp(result.log_norm - 2 * circuit.log_scale)


def aer_weights(program, readout, model):
    """The chance of keeping a shot with each outcome. A measurement becomes a copy to a qubit of its own."""
    width = 1 + max(program.find_bit(qubit).index for step in program.data for qubit in step.qubits)
    deferred, misreadings = QuantumCircuit(width + program.num_clbits), {}
    errors = [each for each in model.to_dict()["errors"] if each["type"] == "roerror"]
    for step in program.data:
        qubits = [program.find_bit(qubit).index for qubit in step.qubits]
        if not step.clbits:
            deferred.append(step.operation, qubits)
            continue
        bit = program.find_bit(step.clbits[0]).index
        deferred.unitary(np.eye(4)[[0, 3, 2, 1]], [*qubits, width + bit])
        own = [each for each in errors if each.get("gate_qubits", [tuple(qubits)]) == [tuple(qubits)]]
        misreadings[bit] = np.array(own[-1]["probabilities"])
    deferred.save_probabilities(list(range(width, deferred.num_qubits))[::-1])
    simulator = AerSimulator(method="density_matrix", noise_model=model)
    weights = simulator.run(deferred, shots=1).result().data()["probabilities"].reshape([2] * program.num_clbits)
    for bit, matrix in misreadings.items():
        weights = np.moveaxis(np.tensordot(weights, matrix, (bit, 0)), -1, bit)
    return weights[(0,) * len(readout.postselect)].reshape(2 ** len(readout.outputs), -1).sum(1)


def check_against_aer(source, device, model, texts, **options):
    compiler = Compiler(noise=source, **options)
    for result in compiler.run(texts):
        circuit = compiler.circuit(result.sentence)
        (program, readout), angles = Shapes(device).fit(circuit)
        expected = aer_weights(program.assign_parameters(slot_values(program, angles)), readout, model)
        assert kept_weights(result, circuit) == pytest.approx(expected, abs=1e-8)
        (ideal,) = Compiler(**options).run([result.sentence])
        assert abs(kept_weights(ideal, circuit) - expected).max() > 1e-4


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        (TEXTS[:1], {"lexicon": LEXICON, "level": 1}),
        (TEXTS[:1], {"lexicon": LEXICON, "level": 3}),
        (TEXTS[:1], {"lexicon": LEXICON, "qubits": "s=0"}),
        (TEXTS, {"reader": "sequential", "ansatz": "multiplexed", "qubits": "s=2"}),
    ],
)
def test_an_ibm_device_s_noise_is_aer_s(texts, options):
    model = noise.NoiseModel.from_backend(FakeBogotaV2())
    check_against_aer("fake_bogota", open_device("fake_bogota"), model, texts, **options)


def test_a_router_may_pass_through_measured_qubits():
    lines = [f"ry(0.{q + 4}) q{q}" for q in range(5)] + ["cx q0 q1", "postselect q1"]
    lines += [f"crx(1.{a}) q{a} q{b}" for a, b in [(0, 2), (0, 3), (2, 4), (3, 4), (0, 4), (2, 3)]]
    lines += ["discard q2", "reset q2", "cx q3 q2", "postselect q3", "discard q4", "output q2 q0"]
    (unit,) = from_text("\n".join(["qnlpc 1", "circuit 5 {", *lines, "}"]))
    check_against_aer(
        "fake_bogota", open_device("fake_bogota"), noise.NoiseModel.from_backend(FakeBogotaV2()), [unit.ir], level=0
    )


@pytest.mark.parametrize("basis", [["rz", "sx", "ecr"], ["u3", "cx"]])
def test_a_noise_model_of_aer_s_is_taken_as_it_is(basis):
    model = noise.NoiseModel(basis_gates=basis)
    model.add_all_qubit_quantum_error(noise.amplitude_damping_error(0.02), basis[-2])
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.05, 2), basis[-1])
    model.add_quantum_error(noise.QuantumError(random_quantum_channel(4, seed=0)), basis[-1], [1, 0], warnings=False)
    model.add_all_qubit_quantum_error(noise.pauli_error([("X", 0.1), ("I", 0.9)]), "reset")
    model.add_all_qubit_readout_error([[0.98, 0.02], [0.07, 0.93]])
    check_against_aer(model, emulator_for(model), model, TEXTS[:1], lexicon=LEXICON)


def test_each_error_of_a_noise_model_is_where_the_manual_says():
    (unit,) = from_text("qnlpc 1\ncircuit 3 {\nh q0\nry(0.3) q0\ncx q0 q1\nrz(0.2) q1\ncz q1 q2\noutput q0 q1 q2\n}")
    model = NoiseModel(0.125, ["damp(0.25)", "depolarise2(0.5)"], ["flip(0.125)"], [0.01, 0.02])
    ops = Compiler(noise=model).noise.circuit(unit.ir).ops
    assert [f"{name.partition('(')[0]} {''.join(map(str, qubits))}" for name, qubits, _ in ops] == [
        *["h 0", "ry 0", "depolarise 0", "flip 0", "flip 1", "cx 01", "damp 0", "damp 1", "depolarise2 01"],
        *["rz 1", "flip 1", "kraus 2", "cz 12", "damp 1", "damp 2", "depolarise2 12"],
        *["misread 0", "misread 1", "misread 2"],
    ]
    assert (ops[2].name, ops[-1].name) == ("depolarise(0.25)", "misread(0.01, 0.02)")
    # The third qubit waits for two layers.
    assert ops[11].name.superoperator[3, 0] == pytest.approx(2 * 0.125 * 0.875)


@pytest.mark.parametrize("gate", ["ccx", "cswap"])
def test_without_errors_a_noise_model_changes_nothing(gate):
    turns = "\n".join(f"rx(0.{q + 4}) q{q}\nrz(1.{q}) q{q}" for q in range(3))
    (unit,) = from_text(f"qnlpc 1\ncircuit 3 {{\n{turns}\n{gate} q2 q0 q1\n{turns}\noutput q0 q1 q2\n}}")
    ideal, noisy = (next(Compiler(noise=each, level=0).run(unit.ir)) for each in (None, NoiseModel()))
    assert noisy.probabilities == pytest.approx(ideal.probabilities, abs=1e-12)


def test_the_commands_take_a_noise_model_from_a_file(qnlpc):
    Path("noise.json").write_text('{"readout": [0.25, 0]}')
    Path("owls.txt").write_text(TEXTS[0])
    ideal, noisy = (
        qnlpc("run", "owls.txt", "--reader", "sequential", "--json", *extra).rows[0]["probabilities"]
        for extra in ([], ["--noise", "noise.json"])
    )
    assert noisy[0] == pytest.approx(0.75 * ideal[0])
    compiler = Compiler(reader="sequential", noise="noise.json")
    assert next(pickle.loads(pickle.dumps(compiler)).run(TEXTS[0])).probabilities == pytest.approx(noisy)


@pytest.mark.parametrize(
    ("stored", "complaint"),
    [
        ({"two_qbit": 0.1}, "did you mean 'two_qubit'?"),
        ({"two_qubit": 2}, "two_qubit must be an infidelity from 0 to 0.75"),
        ({"one_qubit": True}, "one_qubit must be an infidelity"),
        ({"memory": float("nan")}, "memory must be an infidelity"),
        ({"memory": ["depolarise2(0.1)"]}, "at most 1 qubit"),
        ({"memory": ["dephasing(0.1)"]}, "did you mean 'dephase'?"),
        ({"readout": [0.1]}, "readout must be one probability"),
        ([0.1], "is a JSON object"),
    ],
)
def test_a_wrong_noise_model_is_refused(qnlpc, stored, complaint):
    Path("noise.json").write_text(json.dumps(stored))
    Path("owls.txt").write_text(TEXTS[0])
    error = qnlpc("run", "owls.txt", "--noise", "noise.json", status=1).err
    assert complaint in error and "noise.json" in error
