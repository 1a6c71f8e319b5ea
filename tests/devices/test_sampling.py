import json
import math
import runpy
import sys

import numpy as np
import pytest
from oracles import circuit_weights

from qnlpc import Compiler, DeviceSettings, Sampler, train
from qnlpc.angles import SeededAngles
from qnlpc.backends.devices import Device, Limits, open_device
from qnlpc.backends.devices.aer import recorded_noise
from qnlpc.backends.devices.forked import interruptibly
from qnlpc.ir.circuit import Angle, Circuit, Op
from qnlpc.ir.errors import LimitError, UsageError
from qnlpc.ir.gates import GATES
from qnlpc.ir.support.intervals import wilson_interval
from qnlpc.sampling.budget import NotApproved
from qnlpc.sampling.results import NoShotSurvived
from qnlpc.sampling.shots import draw_counts


@pytest.mark.parametrize("backend", ["aer", "fake_bogota"])
def test_a_simulation_in_a_fork_gives_the_same_shots(monkeypatch, backend):
    def counts(brief_seconds):
        monkeypatch.setattr("qnlpc.backends.devices.aer._BRIEF_SECONDS", brief_seconds)
        [sample] = Sampler(Compiler(), backend, DeviceSettings(shots=500)).sample("owls hunt")
        return sample.counts.tolist()

    assert counts(math.inf) == counts(0)


def test_an_error_comes_back_from_a_fork():
    with pytest.raises(ZeroDivisionError):
        interruptibly(lambda: 1 / 0)


def rows_of(samples):
    return [{"line": s.sentence.line, "probabilities": s.probabilities, **s.details()} for s in samples]


@pytest.mark.parametrize(
    ("backend", "level", "shots", "bias"),
    [
        *[(name, 2, 100_000, 0) for name in ("jit", "numpy")],
        *[("aer", level, 20_000, 0) for level in range(4)],
        ("jit", 3, 100_000, 0),
        ("H2-1LE", 3, 900, 0),
        ("fake_bogota", 3, 1500, 0.1),
        ("fake_torino", 1, 1500, 0.1),
        ("selene", 3, 4000, 0),
    ],
)
def test_agrees_with_the_oracle(qnlpc, corpus, backend, level, shots, bias):
    rows = qnlpc("run", *corpus.arguments, "--backend", backend, f"-O{level}", "--shots", shots, "--json").rows
    corpus.check(rows, bias)
    for row in rows:
        assert (row["backend"], row["shots"]) == (backend, shots)
        assert row["kept"] / shots == pytest.approx(row["predicted_success"], abs=bias + 2 / shots**0.5)
        assert all(low <= p <= high for p, (low, high) in zip(row["probabilities"], row["interval"]))


def pytket_aer():
    from pytket.extensions.qiskit import AerBackend

    return AerBackend()


def test_any_pytket_backend(corpus):
    compiler = corpus.compiler()
    corpus.check(
        rows_of(Sampler(compiler, pytket_aer(), DeviceSettings(shots=1000)).sample(compiler.read(corpus.path)))
    )


def test_a_pytket_backend_that_routes_only_numeric_angles(corpus):
    from pytket.extensions.qiskit import AerBackend
    from qiskit_aer.noise import NoiseModel, depolarizing_error

    noise, compiler = NoiseModel(), corpus.compiler()
    for qubit in range(3):
        noise.add_quantum_error(depolarizing_error(0.001, 2), "cx", [qubit, qubit + 1])
    sampler = Sampler(compiler, AerBackend(noise), DeviceSettings(shots=1000))
    corpus.check(rows_of(sampler.sample(compiler.read(corpus.path))), bias=0.02)


@pytest.mark.parametrize("backend", ["aer", "H2-1LE", "fake_bogota", pytket_aer, "selene"])
def test_bit_order_across_registers(backend):
    """A discarded 1, more post-selections than one register holds, and outputs 110 from shuffled qubits."""
    flips = [Op("x", (0,)), Op("discard", (0,)), Op("reset", (0,))]
    zeros = [Op("postselect", (0,)), Op("reset", (0,))] * (3 if backend == "fake_bogota" else 34)
    circuit = Circuit(3, (*flips, *zeros, Op("x", (2,)), Op("cx", (2, 0))), (2, 0, 1))
    compiler = Compiler(level=0)
    sampler = Sampler(compiler, backend if isinstance(backend, str) else backend(), DeviceSettings(shots=40))
    [sample] = sampler.sample(compiler.parse([circuit]))
    assert sample.counts[0b110] >= (25 if backend == "fake_bogota" else 40)


def test_every_gate_takes_its_angle_on_aer():
    ops = []
    for place, (name, gate) in enumerate(GATES.items()):
        qubits = tuple((place + offset) % 3 for offset in range(gate.width))
        ops += [
            Op("ry", (place % 3,), Angle(0.3 * place + 0.1)),
            Op(name, qubits, Angle(1.1) if gate.frequency else None),
        ]
    circuit, compiler = Circuit(3, tuple(ops), (0, 1, 2)), Compiler(level=0)
    [sample] = Sampler(compiler, "aer", DeviceSettings(shots=100_000)).sample(compiler.parse([circuit]))
    assert sample.probabilities == pytest.approx(circuit_weights(circuit), abs=0.006)


def test_fake_noise_is_that_of_aer_for_the_whole_device(corpus):
    from qiskit_aer.noise import NoiseModel

    device = open_device("fake_bogota")
    whole, ours = NoiseModel.from_backend(device.backend), recorded_noise(device.backend.target, frozenset({1, 2}))
    assert set(ours.noise_instructions) == set(whole.noise_instructions) and ours.noise_qubits == [1, 2]
    for name, errors in ours._local_quantum_errors.items():
        assert all(error == whole._local_quantum_errors[name][qubits] for qubits, error in errors.items())
    assert ours._local_readout_errors == {(q,): whole._local_readout_errors[q,] for q in (1, 2)}


def test_shots_follow_the_seed(qnlpc, corpus):
    first, same, other = (qnlpc("run", *corpus.arguments, "--backend", "aer", "--shot-seed", n).out for n in (1, 1, 2))
    assert first == same != other and "of 8,192 on aer" in first


def test_precision_is_met_without_waste(qnlpc, corpus):
    rows = qnlpc("run", *corpus.arguments, "--precision", 0.02, "--json").rows
    for row in rows:
        assert max(high - low for low, high in row["interval"]) <= 0.04 and 2401 <= row["kept"] < 2401 * 1.1
    assert "--max-shots" in qnlpc("run", *corpus.arguments, "--backend", "aer", "--precision", 1e-4, status=1).err


def unlikely(chance, outputs=(1,)):
    ops = (Op("ry", (0,), Angle(2 * math.acos(chance**0.5))), Op("postselect", (0,)))
    return Circuit(2, ops, outputs)


@pytest.mark.parametrize("backend", ["jit", "aer"])
def test_no_survivor_is_an_error_that_says_how_many_it_takes(backend):
    compiler = Compiler(level=0)
    sampler, sentences = Sampler(compiler, backend, DeviceSettings(shots=200)), compiler.parse([unlikely(1e-4)])
    with pytest.raises(NoShotSurvived, match=r"none of the 200 shots.*about 48,000 shots to keep one"):
        list(sampler.sample(sentences))
    [empty] = sampler.sample(sentences, keep_empty=True)
    assert (empty.kept, empty.weight, empty.probabilities.tolist()) == (0, 0, [0, 0])
    assert empty.interval.tolist() == [[0, 1], [0, 1]]


def test_a_hopeless_circuit_is_not_run(services):
    compiler = Compiler(level=0)
    sentences = compiler.parse([unlikely(1e-4)])
    with pytest.raises(LimitError, match="8,192 shots are too few"):
        list(Sampler(compiler, "H2-1", DeviceSettings(yes=True)).sample(sentences))
    [empty] = Sampler(compiler, "H2-1", DeviceSettings(yes=True)).sample(sentences, keep_empty=True)
    assert empty.shots == 0 and not services.requests


def test_a_truth_value_is_the_weight():
    compiler = Compiler(level=0)
    [sample] = Sampler(compiler, "aer", DeviceSettings(precision=0.01)).sample(compiler.parse([unlikely(0.3, ())]))
    low, high = sample.weight_interval
    assert sample.weight == pytest.approx(0.3, abs=0.02) and 0.018 < high - low < 0.0202


def test_a_circuit_that_does_not_fit(qnlpc, corpus):
    line = ["run", *corpus.arguments, "--backend", "fake_bogota", "-O0", "--shots", 300, "--json"]
    refused = qnlpc(*line, status=1)
    assert "corpus.jsonl:1:1: error: the circuit needs 6 qubits, but fake_bogota has 5" in refused.err
    assert [row["line"] for row in refused.rows] == [2]
    mixed = qnlpc(*line, "--fallback", "jit")
    assert [row["backend"] for row in mixed.rows] == ["jit", "fake_bogota", "jit"] and "using jit" in mixed.err


class Counting(Device):
    summary = "answers with zeros"
    limits = Limits(shots=30, tasks=4)

    def __init__(self, name):
        super().__init__(name)
        self.fitted, self.jobs = [], []

    def fit(self, circuit):
        self.fitted.append(circuit)
        return circuit

    def run(self, tasks, seed):
        self.jobs.append([task.shots for task in tasks])
        return [{"0" * 9: task.shots} for task in tasks]


@pytest.mark.parametrize("level", [1, 2, 3])
def test_each_shape_is_fitted_once_and_shots_are_split(corpus, level):
    compiler, device = corpus.compiler(level=level), Counting("counting")
    sampler, sentences = Sampler(compiler, device, DeviceSettings(shots=70)), list(compiler.read(corpus.path))
    for seed in range(5):
        assert [sample.shots for sample in sampler.sample(sentences, angles=SeededAngles(seed))] == [70] * 3
    assert len(device.fitted) == 2
    assert device.jobs[:3] == [[30, 30, 10, 30], [30, 10, 30, 30], [10]]


@pytest.mark.parametrize("level", [2, 3])
def test_repeated_calls_see_the_new_angles(corpus, level):
    compiler = corpus.compiler(level=level)
    sampler, sentences = Sampler(compiler, "jit", DeviceSettings(shots=10**9)), list(compiler.read(corpus.path))
    sampler.expect(3)
    for seed, batch in enumerate([[0], [2, 0, 2], [1, 0]]):
        samples = sampler.sample([sentences[index] for index in batch], angles=SeededAngles(seed))
        for index, sample in zip(batch, samples, strict=True):
            weights = circuit_weights(compiler.with_angles(SeededAngles(seed)).circuit(sentences[index]))
            assert sample.probabilities * sample.weight == pytest.approx(weights, abs=1e-3)


@pytest.mark.parametrize("level", [2, 3])
@pytest.mark.parametrize("discard", [True, False])
def test_drawn_shots_are_kept_as_the_optimised_circuit_would_keep_them(level, discard):
    compiler = Compiler(reader="tree-unibox", discard=discard, level=level)
    sampler, sentence = Sampler(compiler, "jit", DeviceSettings(shots=1000)), compiler.sentence("owls hunt small mice")
    circuit, [sample] = compiler.circuit(sentence), sampler.sample([sentence])
    assert sample.success == pytest.approx(circuit_weights(circuit).sum() / math.exp(2 * circuit.log_scale))
    assert (sample.kept == 1000) == discard and sampler.estimate([sentence]).qubits == circuit.width < 4


def test_a_plug_in_is_found_by_name(qnlpc, corpus, tmp_path, monkeypatch):
    (package := tmp_path / "plug-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: plug\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[qnlpc.backends]\nzeros-* = plug:Counting\nbroken = missing:x\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "plug", type(sys)("plug"))
    sys.modules["plug"].Counting = Counting
    assert "on zeros-7" in qnlpc("run", *corpus.arguments, "--backend", "zeros-7", "--shots", 50).out
    listed = {row["name"]: row for row in qnlpc("backends", "--json").rows}
    assert listed["zeros-*"]["usable"] and listed["aer"]["usable"] and not listed["broken"]["usable"]
    assert (listed["H2-1"]["needs"], listed["H2-1"]["paid"]) == ("no login", True)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--backend", "H2-1L"], "did you mean 'H2-1LE'"),
        (["--backend", "Numpy"], "did you mean 'numpy'"),
        (["--backend", "fake_bogata"], "did you mean 'fake_bogota'"),
        (["--repeat-until-success"], "needs a backend that has loops"),
        (["--shots", 0], "--shots must be"),
        (["--precision", "nan"], "--precision must be"),
        (["--shots", 5, "--precision", 0.1], "only one of"),
        (["--backend", "aer", "--shots", 10**9], "--max-shots"),
        (["--dry-run"], "needs a device"),
    ],
)
def test_bad_usage(qnlpc, corpus, options, complaint):
    assert complaint in qnlpc("run", *corpus.arguments, *options, status=2).err


def test_drawn_counts_have_the_right_mean_and_spread():
    rows = np.tile([[0.1, 0.9, 0.0], [0.0, 0.0, 0.0]], (4000, 1, 1))
    counts = draw_counts(rows, [0.25, 0.5], 1000, np.random.default_rng(0))
    assert counts[:, 0].mean(0) == pytest.approx([25, 225, 0], abs=0.7) and not counts[:, 1].any()
    assert counts[:, 0].var(0) == pytest.approx([25 * 0.975, 225 * 0.775, 0], rel=0.08)


@pytest.mark.parametrize(("hits", "trials"), [(0, 5), (3, 10), (99, 100)])
def test_the_interval_is_wilsons(hits, trials):
    from scipy.stats import binomtest

    assert wilson_interval(hits, trials) == pytest.approx(binomtest(hits, trials).proportion_ci(method="wilson"))


def test_trained_on_the_jit_predicts_the_same_on_a_device(qnlpc, tmp_path):
    shape = {"types": [["n"], ["n.r", "s"]], "cups": [[0, 1]]}
    examples = [{"words": [who, does], "label": does, **shape} for who in ("owl", "fox") for does in ("eats", "naps")]
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, examples)))
    qnlpc("train", "data.jsonl", "-o", "model", "--epochs", 100)
    exact = qnlpc("predict", "data.jsonl", "--model", "model", "--json").rows
    sampled = qnlpc("predict", "data.jsonl", "--model", "model", "--json", "--backend", "aer").rows
    for ours, theirs in zip(sampled, exact, strict=True):
        assert ours["probabilities"] == pytest.approx(theirs["probabilities"], abs=2 / ours["kept"] ** 0.5)


@pytest.mark.usefixtures("logged_in")
def test_a_model_predicts_on_a_backend_from_python(qnlpc, services, tmp_path):
    model, text = train([("owls hunt mice", "wild"), ("cats drink milk", "tame")], epochs=20), "owls drink milk"
    model.save(tmp_path / "model")
    (tmp_path / "text.txt").write_text(text)
    for backend in ("jit", "aer"):
        [ours] = model.predict(text, backend, shots=300, shot_seed=4)
        options = ["--backend", backend, "--shots", 300, "--shot-seed", 4, "--json"]
        [row] = qnlpc("predict", "text.txt", "--model", "model", *options).rows
        assert (ours.result.counts.tolist(), ours.label) == (row["counts"], row["label"])
    with pytest.raises(NotApproved):
        model.predict(text, "H2-1", shots=100)
    assert model.predict(text, "H2-1", shots=100, confirm=lambda question: True)[0].result.shots == 100
    assert len(services.jobs) == 1
    with pytest.raises(UsageError, match="did you mean 'shots'"):
        model.predict(text, shot=100)


def test_the_example(checkout, capsys):
    runpy.run_path(str(checkout / "examples" / "run_on_devices.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert "HQC" in printed and all(name in printed for name in ("jit", "aer_simulator", "fake_bogota"))
