"""Estimates, caps and bills, against mock services that charge by the vendors' formulas."""

import json
import re

import pytest
from devices.mock_services import SUBMIT, ibm_program

from qnlpc import DeviceSettings, Sampler
from qnlpc.angles import SeededAngles
from qnlpc.backends.devices import open_device
from qnlpc.sampling.budget import NotApproved

pytestmark = pytest.mark.usefixtures("logged_in")


@pytest.fixture
def line(corpus):
    return lambda backend, *more: ["run", *corpus.arguments, "--backend", backend, "--json", *more]


@pytest.mark.parametrize(
    ("backend", "options"),
    [("H2-1", []), ("H2-1", ["--packing=false"]), ("ibm_heron", []), ("ibm_nighthawk", ["--no-reuse"])],
)
def test_the_table_of_a_dry_run_adds_up_to_the_bill(qnlpc, line, corpus, services, backend, options):
    *sentences, total = qnlpc(*line(backend, "--shots", 2000, "--dry-run", *options)).rows
    assert [(row["line"], row["shots"]) for row in sentences] == [(1, 2000), (2, 2000), (3, 2000)]
    assert sum(row["cost"] for row in sentences) == pytest.approx(total["cost"]) and total["paid"]
    assert sentences[1]["cost"] < sentences[0]["cost"] and not services.jobs

    done = qnlpc(*line(backend, "--shots", 2000, "--yes", *options))
    corpus.check(done.rows)
    [job], [run] = services.jobs.values(), qnlpc("jobs", "--json").rows
    assert total["cost"] == pytest.approx(job["bill"], abs=1e-6) == pytest.approx(run["billed"], abs=0.01)
    assert f"billed {run['billed']:,.1f} {total['unit']}" in done.err


def test_a_fake_device_quotes_the_real_ones_price_with_its_own_pause(qnlpc, line):
    options = ["--shots", 80_000, "--dry-run", "--no-reuse", "--packing=false"]
    total = qnlpc(*line("fake_miami", *options)).rows[-1]
    assert total["cost"] == pytest.approx(2 + 3 * 80_000 * 0.004, rel=0.002) and not total["paid"]


def test_no_ibm_job_is_planned_to_pass_three_hours(qnlpc, line):
    options = ["--shots", 2_000_000, "--dry-run", "--no-reuse", "--packing=false"]
    total = qnlpc(*line("fake_miami", *options)).rows[-1]
    assert total["cost"] > 2 * 10_800 > 2 * total["cost"] / total["jobs"]


def test_newer_herons_measure_midway_with_their_own_instruction(qnlpc, line, services):
    qnlpc(*line("ibm_heron", "--shots", 100, "--yes"))
    [job] = services.jobs.values()
    [counts] = [item.circuit.count_ops() for item in ibm_program(job["params"]).items]
    assert counts["measure_2"] == counts["reset"] > 0


@pytest.mark.parametrize("command", ["run", "predict", "similar"])
def test_a_dry_run_fails_if_a_sentence_does(qnlpc, tmp_path, command):
    shape = {"types": [["n"], ["n.r", "s"]], "cups": [[0, 1]]}
    rows = [json.dumps({"words": ["owl", word], "label": word, **shape}) for word in "ab"]
    (tmp_path / "data.jsonl").write_text("\n".join(rows))
    if command == "predict":
        qnlpc("train", "data.jsonl", "-o", "model", "--epochs", 1, "--holdout", 0)
    given = {"run": ["data.jsonl"], "predict": ["data.jsonl", "--model", "model"], "similar": ["owls hunt", "owls nap"]}
    line = [command, *given[command], "--backend", "H2-1", "--dry-run", "--json"]
    good, hopeless = qnlpc(*line).rows[-1], qnlpc(*line, "--shots", 1, status=1).rows[-1]
    assert (good["unit"], good["failed"], hopeless["cost"]) == ("HQC", 0, 0)
    assert good["cost"] > 5 and hopeless["failed"] == good["circuits"]


def test_a_sentence_is_priced_once_however_its_shots_are_split(qnlpc, line, monkeypatch):
    from qnlpc.backends.devices import ion_trap

    lowered, lower = [], ion_trap.in_ion_gates
    monkeypatch.setattr(ion_trap, "in_ion_gates", lambda circuit: lowered.append(circuit) or lower(circuit))
    assert qnlpc(*line("H2-1", "--shots", 5_000_000, "--dry-run")).rows[-1]["shots"] == 15_000_000
    assert len(lowered) == 3


def test_nexus_gets_the_cap_and_the_shots_before_it_are_kept(qnlpc, line, corpus, services):
    options = ["--shots", 2000, "--packing=false"]
    cap = 1.1 * qnlpc(*line("H2-1", *options, "--dry-run")).rows[-1]["cost"]
    services.surcharge = 1.5
    stopped = qnlpc(*line("H2-1", *options, "--yes", "--max-cost", cap), status=1)
    [first], [run] = services.jobs.values(), qnlpc("jobs", "--json").rows
    assert sum(item["max_cost"] for item in first["items"]) == pytest.approx(cap)
    assert "depleted" in stopped.err and "shots so far" in stopped.err and 0.99 * cap < run["billed"] <= cap

    partial = [row["shots"] for row in qnlpc("jobs", "fetch", run["id"], "--json", status=1).rows]
    rows = qnlpc(*line("H2-1", *options, "--yes")).rows
    corpus.check(rows)
    assert all(1300 < shots < 1500 for shots in partial) and [row["shots"] for row in rows] == [2000] * 3
    assert sorted([*services.jobs.values()][1]["shots"]) == sorted(2000 - shots for shots in partial)


@pytest.mark.parametrize("state", ["cancelled", "failed", "terminated"])
def test_the_shots_of_a_program_that_was_stopped_are_kept(qnlpc, line, corpus, services, state):
    services.new_state = "queued"
    qnlpc(*line("H2-1", "--shots", 2000, "--yes", "--wait", 0), status=1)
    [job] = services.jobs.values()
    job["state"], job["items"][0]["stopped_at"], services.new_state = state, 1200, "done"
    rows = qnlpc(*line("H2-1", "--shots", 2000, "--yes")).rows
    corpus.check(rows)
    assert [job["shots"] for job in services.jobs.values()] == [[2000], [800]] and rows[0]["shots"] == 2000


def test_a_stopped_program_with_no_result_to_download_does_not_hide_the_others(qnlpc, line, services):
    services.new_state = "queued"
    qnlpc(*line("H2-1", "--shots", 100, "--yes", "--wait", 0, "--packing=false"), status=1)
    [job] = services.jobs.values()
    job["state"], job["finished"], job["items"][2]["stopped_at"] = "failed", 2, 0
    services.fault("/results", 404, skip=2)
    assert len(qnlpc("jobs", "fetch", qnlpc("jobs", "--json").rows[0]["id"], "--json", status=1).rows) == 2


def test_ibm_gets_the_cap_in_whole_seconds(qnlpc, line, services):
    run = line("ibm_mock", "--shots", 100, "--yes")
    assert "multiple of 1" in qnlpc(*run, "--max-cost", 2.9, status=1).err and not services.jobs
    services.surcharge = 5
    assert "maximum execution time" in qnlpc(*run, "--max-cost", 7.9, status=1).err
    assert [job["cap"] for job in services.jobs.values()] == [7] and qnlpc("jobs", "--json").rows[0]["billed"] == 7
    qnlpc(*run, "--max-cost", 1e6)
    assert [job["cap"] for job in services.jobs.values()] == [7, 10_800]


def test_what_was_billed_counts_against_the_cap(corpus, services):
    compiler, services.surcharge = corpus.compiler(), 2
    sentences = list(compiler.read(corpus.path))[1:2]
    one = Sampler(compiler, "H2-1", DeviceSettings(shots=100)).estimate(sentences).cost
    sampler = Sampler(compiler, "H2-1", DeviceSettings(shots=100, yes=True, max_cost=2.5 * one))
    list(sampler.sample(sentences))
    with pytest.raises(NotApproved, match=f"with {2 * one:.1f} already spent"):
        list(sampler.sample(sentences, angles=SeededAngles(1)))


@pytest.mark.parametrize("backend", ["H2-1", "ibm_mock"])
def test_a_bill_that_comes_late_is_polled_for(qnlpc, line, services, backend):
    services.bills_pending = True
    assert "not final yet" in qnlpc(*line(backend, "--shots", 100, "--yes")).err
    assert "estimated" in qnlpc("jobs", "poll").out
    services.bills_pending = False
    assert qnlpc("jobs", "poll", "--json").rows[0]["billed"] > 2 and not qnlpc("jobs", "poll").out


def test_results_do_not_wait_for_a_bill_that_cannot_be_read(qnlpc, line, corpus, services):
    services.fault("/metrics", 500, times=9)
    corpus.check(qnlpc(*line("ibm_mock", "--shots", 2000, "--yes")).rows)


def test_different_numbers_of_shots_share_one_ibm_job(qnlpc, line, corpus, services):
    rows = qnlpc(*line("ibm_mock", "--precision", 0.05, "--yes", "--packing=false")).rows
    corpus.check(rows)
    needed = [row["shots"] for row in qnlpc(*line("jit", "--precision", 0.05)).rows]
    assert len(set(needed)) == 3 and len(services.jobs) == 1
    assert all(least <= row["shots"] < 1.3 * least for row, least in zip(rows, needed))


def test_submissions_keep_to_ibms_rate(corpus, services, clock):
    compiler = corpus.compiler()
    sampler = Sampler(compiler, "ibm_mock", DeviceSettings(shots=20, yes=True))
    for seed in range(7):
        list(sampler.sample(list(compiler.read(corpus.path))[1:2], keep_empty=True, angles=SeededAngles(seed)))
    assert sum(bool(re.search(SUBMIT, seen)) for seen in services.requests) == len(services.jobs) == 7
    assert clock.pauses == [60]


def test_a_429_that_names_no_pause_is_waited_out(qnlpc, line, services, clock):
    services.ibm_submissions += [0.0] * 5
    qnlpc(*line("ibm_mock", "--shots", 100, "--yes"))
    assert clock.pauses == [60] and len(services.jobs) == 1


def test_ibms_409_is_a_refusal_and_no_lost_request(qnlpc, line, services, clock):
    services.ibm_seconds_left = 1
    refused = qnlpc(*line("ibm_mock", "--shots", 100, "--yes"), status=1).err
    assert "Usage exceeds instance limit" in refused and "arrive" not in refused and not clock.pauses
    assert qnlpc("jobs", "--json").rows[0]["state"] == "unsent"


def test_each_quantinuum_machine_has_its_own_width():
    widths = {"H2-1": 56, "H2-2SC": 56, "H2-1E": 32, "H2-2E": 32, "H2-Emulator": 20, "Helios-1": 98}
    assert {name: open_device(name).limits.qubits for name in widths} == widths


def test_nexus_own_emulator_takes_no_hqc(qnlpc, line, corpus, services):
    done = qnlpc(*line("H2-Emulator", "--shots", 2000, "--yes", "--max-cost", 6000))
    corpus.check(done.rows)
    [job] = services.jobs.values()
    assert "6,000.0 shots" in done.err and "HQC" not in done.err and "max_cost" not in job["items"][0]


@pytest.mark.parametrize("checker", ["H2-1SC", "Helios-1SC"])
def test_a_checker_is_free_and_gives_a_quote_but_no_results(qnlpc, line, services, checker):
    ours = qnlpc(*line(checker.removesuffix("SC"), "--shots", 100, "--dry-run")).rows[-1]
    services.surcharge = 2
    *sentences, total = qnlpc(*line(checker, "--shots", 100)).rows
    assert total["cost"] == pytest.approx(2 * ours["cost"], abs=0.01) and not total["paid"]
    assert sum(row["cost"] for row in sentences) == pytest.approx(total["cost"]) and "counts" not in sentences[0]
    assert not qnlpc("jobs").out
    services.new_state = "failed"
    assert "refused the job: error: ion lost" in qnlpc(*line(checker, "--shots", 100), status=1).err
