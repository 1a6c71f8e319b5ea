"""Noisy emulators, mitigation and stopping early: alone, with packing, and on the mock services."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from qiskit.quantum_info import Operator

from qnlpc import Compiler, DeviceSettings, NoiseModel, QnlpcError, Sampler, train
from qnlpc.backends.devices import entry_for, open_device
from qnlpc.backends.devices.shapes import Shapes
from qnlpc.backends.noise.devices import variants_of
from qnlpc.backends.noise.variants import Variant

TEXTS = ["owls hunt mice", "chefs cook soup", "owls cook soup", "chefs hunt mice", "old owls hunt", "old chefs cook"]
LOUD = NoiseModel(two_qubit=0.01, memory=0.002, readout=(0.03, 0.08))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    rows = [("owls hunt mice", "wild"), ("chefs cook soup", "food"), ("owls hunt", "wild"), ("chefs cook", "food")]
    path = tmp_path_factory.mktemp("mitigation") / "model"
    train(rows, reader="sequential").save(path)
    path.with_name("texts.txt").write_text("\n".join(TEXTS))
    return path


@pytest.fixture
def predict(qnlpc, model):
    def command(*arguments, **options):
        return qnlpc("predict", model.with_name("texts.txt"), "--model", model, "--json", *arguments, **options)

    return command


def exact(compiler, sentences):
    return np.array([result.probabilities for result in compiler.run(sentences)])


def sampled(compiler, backend, sentences, **settings):
    return list(Sampler(compiler, backend, DeviceSettings(**settings)).sample(sentences))


@pytest.mark.parametrize("backend", ["fake_H2-1", LOUD], ids=["H2", "own"])
def test_an_emulator_s_shots_follow_the_exact_noisy_results(corpus, backend):
    compiler = corpus.compiler(reuse=False)
    sentences = list(compiler.read(corpus.path))[:2]
    expected = exact(corpus.compiler(reuse=False, noise=backend), sentences)
    found = sampled(compiler, backend, sentences, shots=10_000)
    for sample, row in zip(found, expected):
        assert sample.probabilities == pytest.approx(row, abs=2 / sample.kept**0.5)


def test_h2_s_noise_is_the_published_rates_on_the_circuit_that_h2_runs(model):
    """Both bits of the oracle are Qiskit's: the native circuit's matrices, and the channels."""
    from qiskit.quantum_info import DensityMatrix
    from qiskit_aer.noise import depolarizing_error, pauli_error

    compiler, device = Compiler(model=model), open_device("fake_H2-1")
    (program, _), angles = Shapes(device).fit(compiler.circuit(TEXTS[0]))
    state = DensityMatrix.from_label("00")
    memory = pauli_error([("Z", 1.5 * 2.03e-4), ("I", 1 - 1.5 * 2.03e-4)]).to_quantumchannel()
    errors = {"PhasedX": depolarizing_error(2 * 1.89e-5, 1), "ZZPhase": depolarizing_error(4 / 3 * 1.05e-3, 2)}
    for command in device.native(program, angles).get_commands():
        name, qubits = command.op.type.name, [qubit.index[0] for qubit in command.qubits]
        if name == "Measure":
            one = state.probabilities(qubits)[1]
            continue
        state = (
            state.evolve(Operator(command.op.get_unitary()), qubits[::-1])
            if name != "ZZPhase"
            else (state.evolve(memory, [0]).evolve(memory, [1]).evolve(Operator(command.op.get_unitary()), qubits))
        )
        state = state.evolve(errors[name].to_quantumchannel(), qubits) if name in errors else state
    expected = one * (1 - 1.39e-3) + (1 - one) * 6.0e-4
    assert exact(Compiler(model=model, noise="fake_H2-1"), TEXTS[:1])[0, 1] == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("backend", ["fake_bogota", "fake_almaden", "fake_kyiv"])
def test_folding_keeps_a_program_s_meaning_and_its_gates_native(model, backend):
    device = open_device(backend)
    (program, _), _ = Shapes(device).fit(Compiler(model=model).circuit("owls"))
    folded = variants_of(device)(program, Variant(3))
    plain, tripled = (Counter(step.name for step in each.data) for each in (program, folded))
    assert all(name in device.backend.target for name in tripled)
    assert all(tripled[name] == 3 * plain[name] for name in ("sx", "x", "cx", "ecr", "u2", "u3"))

    def matrix(circuit):
        used, result = (
            sorted({q for step in circuit.data for q in step.qubits}, key=circuit.qubits.index),
            Operator(np.eye(4)),
        )
        for step in circuit.assign_parameters(np.linspace(1, 2, circuit.num_parameters)).data:
            if not step.clbits:
                result = result.compose(Operator(step.operation), list(map(used.index, step.qubits)))
        return result

    assert matrix(folded).equiv(matrix(program))


def test_mitigation_undoes_most_of_the_error_and_says_how_sure_it_is(model):
    compiler = Compiler(model=model)
    truth, errors = exact(compiler, TEXTS), {}
    for method in (None, "readout", "zne", "both"):
        found = sampled(compiler, LOUD, TEXTS, shots=50_000, mitigate=method)
        errors[method] = abs([each.probabilities for each in found] - truth).mean()
        assert {each.shots for each in found} == {50_000}
    assert errors["both"] < errors[None] / 4 and errors["both"] < min(errors["zne"], errors["readout"]) < errors[None]
    low, high = np.moveaxis([each.interval for each in found], -1, 0)
    assert ((low <= truth) & (truth <= high)).mean() > 0.8 and (high - low).max() < 0.06


def test_post_selected_bits_are_corrected_too_when_qubits_are_reused(corpus):
    compiler = corpus.compiler()
    sentences = list(compiler.read(corpus.path))[:1]
    assert any(op.name == "reset" for op in compiler.circuit(sentences[0]).ops)
    (plain,), (found,) = (
        sampled(compiler, NoiseModel(readout=(0.1, 0.15)), sentences, shots=8000, mitigate=method)
        for method in (None, "readout")
    )
    weight = corpus.weights[0].sum()
    assert abs(found.probabilities - corpus.expected[0]).max() < abs(plain.probabilities - corpus.expected[0]).max() / 2
    assert found.weight_interval[0] < weight < found.weight_interval[1]
    assert not plain.weight_interval[0] < weight < plain.weight_interval[1]


def test_every_variant_runs_on_the_qubits_of_its_packed_sentence(model, monkeypatch):
    device, places = open_device("fake_montreal"), {}
    run = device.run

    def watched(tasks, seed):
        for program, angles, _ in tasks:
            places.setdefault(angles, []).append(device.measured_qubits(program))
        return run(tasks, seed)

    monkeypatch.setattr(device, "run", watched)
    sampled(Compiler(model=model), device, TEXTS, shots=64, mitigate="both")
    assert [(len(own), len(set(own))) for own in places.values()] == [(4, 1)] * len(TEXTS)
    assert len({own[0] for own in places.values()}) > 1


@pytest.mark.usefixtures("logged_in")
@pytest.mark.parametrize("backend", ["H2-1", "ibm_heron"])
def test_a_paid_mitigated_run_is_one_job_at_the_price_quoted_and_resumes(predict, services, backend):
    options = ["--backend", backend, "--shots", 4096, "--mitigate", "both"]
    *quotes, total = predict(*options, "--dry-run").rows
    assert [quote["line"] for quote in quotes] == [1, 2, 3, 4, 5, 6]
    rows = predict(*options, "--yes", "--max-cost", total["cost"] + 1).rows
    for row, quote, ideal in zip(rows, quotes, predict().rows):
        assert row["probabilities"] == pytest.approx(ideal["probabilities"], abs=0.07)
        assert row["shots"] == quote["shots"] and "unmitigated" in row
    assert predict(*options).rows == rows and len(services.jobs) == 1
    assert "--yes" in predict(*options, "--noise-factor", 3, status=1).err


@pytest.mark.parametrize("options", [[], ["--backend", "fake_H2-1", "--mitigate", "both"]], ids=["drawn", "mitigated"])
def test_stopping_early_keeps_the_labels_with_fewer_shots(predict, options):
    rows, ideal = predict("--shots", 1600, "--stop-early", *options).rows, predict().rows
    clear = [max(row["probabilities"]) > 0.75 for row in ideal]
    assert 0 < sum(clear) < len(rows)
    for row, other, is_clear in zip(rows, ideal, clear):
        assert row["shots"] in (200, 400, 800, 1600)
        assert not is_clear or (row["label"], row["shots"]) == (other["label"], 200)
    assert max(row["shots"] for row in rows) > 200


@pytest.mark.usefixtures("logged_in")
@pytest.mark.parametrize("backend", ["H2-1", "ibm_heron"])
def test_paid_rounds_ask_once_for_the_worst_case_and_resume(model, services, backend):
    compiler, questions = Compiler(model=model), []
    settings = DeviceSettings(shots=128, stop_early=True, stop_risk=1e-6)
    sampler = Sampler(compiler, backend, settings, confirm=lambda question: not questions.append(question))
    worst, first = sampler.estimate(TEXTS), list(sampler.sample(TEXTS))
    assert worst.jobs == 4 and worst.shots == 128 * len(TEXTS) and worst.programs < 4 * len(TEXTS)
    assert len(questions) == 1 and str(worst) in questions[0]
    assert len(services.jobs) == 4 and sum(each.shots for each in first) < worst.shots
    again = Sampler(compiler, backend, settings).sample(TEXTS)
    assert [each.details() for each in again] == [each.details() for each in first] and len(services.jobs) == 4


@pytest.mark.usefixtures("logged_in")
def test_rounds_end_with_the_shots_so_far_where_the_next_would_pass_the_cap(predict, services, qnlpc):
    options = ["--backend", "H2-1", "--shots", 128, "--stop-early", "--stop-risk", 1e-6, "--yes"]
    assert "--max-cost" in predict(*options, "--max-cost", 3, status=1).err and not services.jobs
    outcome = predict(*options, "--max-cost", 17)
    assert {row["shots"] for row in outcome.rows} == {32} and "from the shots so far" in outcome.err
    assert sum(run["cost"] for run in qnlpc("jobs", "--json").rows) <= 17


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"mitigate": "both", "precision": 0.1}, "takes no `precision`"),
        ({"mitigate": "zne", "shots": 10}, "at least 64"),
        ({"mitigate": "zne", "noise_factor": 4}, "must be odd"),
        ({"mitigate": "all"}, "readout, zne or both"),
        ({"mitigate": "zne"}, "needs a device or an emulator"),
        ({"stop_early": True}, "labels are classes"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, complaint):
    with pytest.raises(QnlpcError, match=complaint):
        Sampler(Compiler(), "jit", DeviceSettings(**options))


def test_a_file_is_a_backend_whatever_its_name_and_only_exact_backends_take_noise(predict):
    assert entry_for("ibm_like.json") == entry_for("fake_x.json") == "*.json"
    Path("flips.json").write_text(json.dumps({"readout": 1}))
    labels = [[row["label"] for row in predict(*options).rows[:2]] for options in ([], ["--backend", "flips.json"])]
    assert labels == [["wild", "food"], ["food", "wild"]]
    assert "its own errors" in predict("--backend", "aer", "--noise", "flips.json", status=2).err
    assert all("no error rates" in predict("--noise", name, status=2).err for name in ("aer", "H2-1LE", "jit"))
