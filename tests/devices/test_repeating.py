"""Repeat-until-success as QIR: on Selene, and through the mock of Nexus."""

import json
import math

import numpy as np
import pytest
from devices.mock_services import run_qir
from oracles import circuit_weights

from qnlpc import Compiler, DeviceSettings, Sampler
from qnlpc.backends.devices import open_device
from qnlpc.backends.devices.ion_trap import lowered
from qnlpc.backends.qir import to_qir
from qnlpc.backends.repeating import nest_loops
from qnlpc.ir.circuit import Angle, Circuit, Op
from qnlpc.ir.errors import LimitError

TEN_WORDS = "old owls that hunt small mice sleep in dark barns"


def passing(chance, qubit):
    return Op("ry", (qubit,), Angle(2 * math.acos(chance**0.5))), Op("postselect", (qubit,))


def test_ten_words_keep_every_shot_on_selene_and_agree_with_the_jit(qnlpc, tmp_path):
    (tmp_path / "ten.txt").write_text(TEN_WORDS)
    line = ["run", "ten.txt", "-O3", "--seed", 3, "--json"]
    [exact], [row] = (
        qnlpc(*line).rows,
        qnlpc(*line, "--backend", "selene", "--repeat-until-success", "--shots", 600).rows,
    )
    assert row["kept"] == row["shots"] == 600
    assert row["probabilities"] == pytest.approx(exact["probabilities"], abs=2 / 600**0.5)
    assert qnlpc(*line, "--shots", 600, "--dry-run").rows[0]["predicted_success"] < 0.01


def test_the_weight_comes_from_the_shots_that_needed_no_retry(qnlpc, corpus):
    line = ["run", *corpus.arguments, "--backend", "selene", "--repeat-until-success", "--shots", 1500, "--json"]
    for row, weights in zip(qnlpc(*line).rows, corpus.weights, strict=True):
        assert row["kept"] == 1500 and row["probabilities"] == pytest.approx(weights / weights.sum(), abs=0.05)
        low, high = row["weight_interval"]
        assert abs(row["weight"] - weights.sum()) < high - low < 0.25 * weights.sum()


def test_a_truth_value_and_a_lossless_circuit_run_without_loops():
    compiler = Compiler(level=0)
    sampler = Sampler(compiler, "selene", DeviceSettings(shots=2000, repeat_until_success=True))
    truth, lossless = sampler.sample(
        compiler.parse([Circuit(1, passing(0.3, 0), ()), Circuit(1, (Op("x", (0,)),), (0,))])
    )
    assert truth.weight == pytest.approx(0.3, abs=0.04) and lossless.counts.tolist() == [0, 2000]


def test_all_loops_of_a_shot_share_one_bound():
    import qir_qis

    looped = nest_loops(Circuit(3, (*passing(0.5, 0), *passing(0.5, 1), Op("x", (2,))), (2,)))
    text = to_qir(*lowered(open_device("selene").fit(looped), ()), most_retries=3)
    rows, _ = run_qir(qir_qis.qir_ll_to_bc(text), looped.width, 2000)
    gave_up, output, retried = np.array([[value for _, value in row] for row in rows]).T
    # Two successes come before the third failure 11 times in 16.
    assert (1 - gave_up.mean(), 1 - retried.mean()) == pytest.approx((11 / 16, 1 / 4), abs=0.04)
    assert output[gave_up == 0].all()


def test_a_sentence_that_would_hit_the_bound_is_not_run():
    compiler = Compiler(level=0)
    sampler = Sampler(compiler, "selene", DeviceSettings(repeat_until_success=True))
    with pytest.raises(LimitError, match="about 1,000,000 attempts"):
        list(sampler.sample(compiler.parse([Circuit(2, passing(1e-6, 0), (1,))])))


@pytest.mark.parametrize("options", [["--emit", "qir"], ["--target", "Helios-1"]])
def test_compile_writes_the_loops_as_qir(qnlpc, corpus, tmp_path, options):
    import qir_qis

    qnlpc("compile", *corpus.arguments, "--repeat-until-success", "--stats", "-o", "out", *options)
    entry = json.loads((tmp_path / "out/manifest.json").read_text())["sentences"][0]
    bitcode = qir_qis.qir_ll_to_bc((tmp_path / "out" / entry["file"]).read_text())
    shots, _ = run_qir(bitcode, entry["stats"]["after"]["qubits"], 1000)
    places = [name.rstrip("]").split("[") for name in entry["bits"]]
    bits = np.array([[dict(shot)[f"USER:INT:{name}"] >> int(index) & 1 for name, index in places] for shot in shots])
    assert not bits[:, list(map(int, entry["postselect"]))].any()
    assert np.bincount(bits[:, entry["outputs"]] @ [2, 1], minlength=4) / 1000 == pytest.approx(
        corpus.expected[0], abs=0.06
    )


@pytest.mark.usefixtures("logged_in")
def test_helios_has_the_records_the_consent_and_the_price(qnlpc, corpus, services):
    line = ["run", *corpus.arguments, "--backend", "Helios-1", "--repeat-until-success", "--shots", 400, "--json"]
    estimate = qnlpc(*line, "--dry-run").rows[-1]["cost"]
    assert "pass --yes" in qnlpc(*line, status=1).err and not services.requests
    services.new_state = "queued"
    qnlpc(*line, "--yes", "--wait", 0, status=1)
    services.set_all("done")
    rows = qnlpc("jobs", "fetch", qnlpc("jobs", "--json").rows[0]["id"], "--json").rows
    for row, expected in zip(rows, corpus.expected, strict=True):
        assert row["kept"] == 400 and row["probabilities"] == pytest.approx(expected, abs=0.1)
    [job] = services.jobs.values()
    assert qnlpc(*line).rows == rows and job["bill"] == pytest.approx(estimate, rel=0.06)
    assert sum(item["max_cost"] for item in job["items"]) == pytest.approx(1.25 * estimate)


@pytest.mark.usefixtures("logged_in")
def test_helios_is_capped_at_what_was_agreed(services):
    compiler, questions = Compiler(level=0), []
    sentences = compiler.parse([circuit := Circuit(2, (*passing(0.5, 0), Op("h", (1,))), (1,))])
    settings = DeviceSettings(shots=200, repeat_until_success=True, max_cost=50)
    [sample] = Sampler(compiler, "Helios-1", settings, confirm=lambda q: questions.append(q) or True).sample(sentences)
    [job] = services.jobs.values()
    assert questions[0].endswith("Spend up to 50.0 HQC?") and job["items"][0]["max_cost"] == 50
    assert sample.weight == pytest.approx(circuit_weights(circuit).sum(), abs=0.14)


@pytest.mark.parametrize(
    ("backend", "reason"),
    [
        ("H2-1", "H2 refuses any program with a loop"),
        ("fake_bogota", "an `if` that holds no measurement"),
        ("ibm_mock", "an `if` that holds no measurement"),
        ("aer", "does not take QIR with loops"),
    ],
)
def test_other_targets_refuse_with_the_reason(qnlpc, corpus, services, backend, reason):
    for command, option in [("run", "--backend"), ("compile", "--target")]:
        assert reason in qnlpc(command, *corpus.arguments, "--repeat-until-success", option, backend, status=2).err
    assert not services.requests
