"""The vendors' real client libraries, against mock services."""

import json
import multiprocessing
import os
import re
import signal
import subprocess
import sys

import pytest
from devices.mock_services import SECRET, SUBMIT

pytestmark = pytest.mark.usefixtures("logged_in")
POLL = "GET .*/jobs/(v1beta3/)?[0-9a-f-]{36}$"


@pytest.fixture(params=["H2-1", "ibm_mock"])
def backend(request):
    return request.param


@pytest.fixture
def line(corpus, backend):
    return ["run", *corpus.arguments, "--backend", backend, "--shots", 2000, "--json"]


@pytest.fixture(autouse=True)
def no_credential_escapes(qnlpc, tmp_path, caplog):
    yield
    stored = [path.read_text() for path in (tmp_path / "jobs").rglob("*.json")]
    assert SECRET not in "".join([*stored, *(record.getMessage() for record in caplog.get_records("call"))])


def only_run(qnlpc):
    [row] = qnlpc("jobs", "--json").rows
    return row


def test_submits_polls_and_downloads(qnlpc, line, corpus, services, clock, backend):
    services.new_state = "queued"
    states = iter(["queued", "running", "done"])
    clock.on_sleep = lambda: services.set_all(next(states))
    done = qnlpc(*line, "--yes")
    corpus.check(done.rows)
    assert {row["backend"] for row in done.rows} == {backend}
    assert re.search(r"3 circuit.*6,000 shots(.|\n)*estimated cost: [\d.]+ (HQC|s of QPU)", done.err)
    assert len(services.jobs) == 1
    assert clock.pauses == sorted(clock.pauses)

    again = qnlpc(*line)
    assert again.rows == done.rows and "taking up run" in again.err and len(services.jobs) == 1
    services.new_state = "done"
    qnlpc(*line, "--yes", "--resubmit")
    assert len(services.jobs) == 2


def test_jobs_lists_polls_and_fetches_in_another_process(qnlpc, line, corpus, services):
    services.new_state = "queued"
    assert "qnlpc jobs fetch" in qnlpc(*line, "--yes", "--wait", 0, status=1).err
    listed = subprocess.run([sys.executable, "-m", "qnlpc", "jobs", "--json"], capture_output=True, check=True)
    record = json.loads(listed.stdout)
    assert (record["state"], [job["id"] for job in record["jobs"]]) == ("queued", list(services.jobs))
    qnlpc("jobs", "fetch", record["id"], "--wait", 5, status=1)
    services.set_all("done")
    assert qnlpc("jobs", "poll", "--json").rows[0]["state"] == "done"
    services.fault(".", 500, times=99)
    corpus.check(qnlpc("jobs", "fetch", record["id"][:4], "--json").rows)


def test_cancel(qnlpc, line, services):
    services.new_state = "queued"
    qnlpc(*line, "--yes", "--wait", 0, status=1)
    assert "cancelled" in qnlpc("jobs", "cancel", only_run(qnlpc)["id"]).out
    assert [job["state"] for job in services.jobs.values()] == ["cancelled"]
    assert "was cancelled" in qnlpc("jobs", "fetch", only_run(qnlpc)["id"], status=1).err


def test_cancel_that_comes_too_late_keeps_the_results(qnlpc, line, corpus, services):
    services.new_state = "queued"
    qnlpc(*line, "--yes", "--wait", 0, status=1)
    services.fault("/cancel", 409, times=9)
    qnlpc("jobs", "cancel", only_run(qnlpc)["id"], status=1)
    services.set_all("done")
    assert "done" in qnlpc("jobs", "cancel", only_run(qnlpc)["id"]).out
    corpus.check(qnlpc(*line).rows)


def test_failed_job_is_reported_and_not_repeated_unasked(qnlpc, line, corpus, services):
    services.new_state = "failed"
    failed = qnlpc(*line, "--yes", "--fallback", "jit", status=1)
    assert "ion lost" in failed.err and not failed.out
    assert "pass --yes" in qnlpc(*line, status=1).err and len(services.jobs) == 1
    services.new_state = "done"
    corpus.check(qnlpc(*line, "--yes").rows)


def test_expired_login_loses_nothing(qnlpc, line, corpus, services):
    services.login_valid = False
    refused = qnlpc(*line, "--yes", status=1).err
    assert "login" in refused and SECRET not in refused and not services.jobs
    services.login_valid, services.new_state = True, "queued"
    qnlpc(*line, "--yes", "--wait", 0, status=1)
    services.login_valid = False
    assert "login" in qnlpc("jobs", "poll", status=1).err
    services.login_valid, services.access = True, f"{SECRET}-renewed"
    services.set_all("done")
    corpus.check(qnlpc(*line).rows)
    assert len(services.jobs) == 1


def test_429_is_retried_after_the_pause_asked_for(qnlpc, line, corpus, services, clock):
    services.fault(SUBMIT, 429, times=2)
    corpus.check(qnlpc(*line, "--yes").rows)
    assert clock.pauses == [7, 7] and len(services.jobs) == 1


def test_reads_are_retried_with_back_off(qnlpc, line, corpus, services, clock):
    services.fault(POLL, 500, times=7)
    services.fault("/results", "drop")
    corpus.check(qnlpc(*line, "--yes").rows)
    assert clock.pauses[:4] == sorted(clock.pauses[:4]) and clock.pauses[3] >= 8 and len(services.jobs) == 1


@pytest.mark.parametrize("answer", [500, "drop", "hang"])
def test_submission_that_arrived_unanswered_is_found_not_repeated(qnlpc, line, corpus, services, answer):
    services.fault(SUBMIT, answer, acted=True)
    corpus.check(qnlpc(*line, "--yes", "--request-timeout", 1 if answer == "hang" else 60).rows)
    assert len(services.jobs) == 1


def test_submission_that_never_arrived_waits_for_the_next_run(qnlpc, line, corpus, services, clock):
    services.fault(SUBMIT, 500)
    assert "did not arrive" in qnlpc(*line, "--yes", status=1).err
    assert not services.jobs and clock.time() >= 120 and only_run(qnlpc)["state"] == "unsent"
    corpus.check(qnlpc(*line, "--yes").rows)


def test_submission_that_shows_up_late_is_not_repeated(qnlpc, line, corpus, services):
    hidden = {}

    def accept_quietly():
        hidden.update(services.jobs)
        services.jobs.clear()

    services.fault(SUBMIT, accept_quietly, acted=True)
    qnlpc(*line, "--yes", status=1)
    services.jobs.update(hidden)
    corpus.check(qnlpc(*line, "--yes").rows)
    assert len(services.jobs) == 1


def test_refusal_is_quoted_without_the_credential(qnlpc, line, services):
    services.fault(SUBMIT, 422)
    assert "HTTP 422): " in (error := qnlpc(*line, "--yes", status=1).err)
    assert "trouble with [hidden]" in error and sum(bool(re.search(SUBMIT, seen)) for seen in services.requests) == 1


def test_fallback_is_named(qnlpc, line, corpus, services):
    services.fault(".", 503, times=999)
    assert not qnlpc(*line, "--yes", status=1).out
    done = qnlpc(*line, "--yes", "--fallback", "jit")
    assert "using jit" in done.err and "3 sentences on jit" in done.err
    for row, expected in zip(done.rows, corpus.expected, strict=True):
        assert row["backend"] == "jit" and row["probabilities"] == pytest.approx(expected)


def test_nothing_is_spent_without_consent(qnlpc, line, services):
    assert "pass --yes" in qnlpc(*line, status=1).err
    assert "--max-cost 1" in qnlpc(*line, "--yes", "--max-cost", 1, status=1).err
    assert "estimated cost" in qnlpc(*line, "--yes", "--dry-run").err
    assert not services.jobs and not qnlpc("jobs").out


def test_no_login(qnlpc, line, services, monkeypatch, tmp_path):
    monkeypatch.delenv("QISKIT_IBM_TOKEN")
    (tmp_path / "home/.qnx/auth/token.json").unlink()
    assert re.search("there is no .* here", qnlpc(*line, "--yes", status=1).err) and not services.requests


def test_shots_past_the_limit_are_split(qnlpc, corpus, backend, services):
    rows = qnlpc("run", *corpus.arguments, "--backend", backend, "--shots", 10_500, "--json", "--yes").rows
    corpus.check(rows)
    assert [row["shots"] for row in rows] == [10_500] * 3
    [job] = services.jobs.values()
    if backend == "H2-1":
        assert (job["shots"], len(services.circuits)) == ([10_000, 500], 1)
    else:
        assert job["params"]["quantum_program"]["shots"] == 5250


@pytest.mark.parametrize("backend", ["H2-1"])
def test_only_the_unfinished_part_of_a_failed_job_is_paid_for_again(qnlpc, line, corpus, services):
    services.new_state = "queued"
    qnlpc(*line, "--yes", "--wait", 0, "--packing=false", status=1)
    next(iter(services.jobs.values())).update(state="failed", finished=2)
    assert len(qnlpc("jobs", "fetch", only_run(qnlpc)["id"], "--json", status=1).rows) == 2
    services.new_state = "done"
    corpus.check(qnlpc(*line, "--yes").rows)
    assert [len(job["items"]) for job in services.jobs.values()] == [3, 1]


def test_a_job_that_a_version_1_record_left_open_is_taken_up(qnlpc, line, corpus, services, tmp_path):
    services.new_state = "queued"
    qnlpc(*line, "--yes", "--wait", 0, "--packing=false", status=1)
    [path] = (tmp_path / "jobs").glob("*/qnlpc-*.json")
    job = json.loads(path.read_text())
    old = {name: job[name] for name in ("format", "name", "cost", "settles", "state", "id", "message", "counts")}
    pieces = [[piece["sentence"], piece["shots"]] for piece in job["pieces"]]
    path.write_text(json.dumps(old | {"version": 1, "pieces": pieces}))
    services.set_all("done")
    corpus.check(qnlpc(*line).rows)
    assert len(services.jobs) == 1


def start(qnlpc, line):
    """A fork spares each process the seconds that the vendors' libraries take to import."""

    def command():
        os.environ["QISKIT_IN_PARALLEL"] = "TRUE"  # Qiskit's thread pool does not survive a fork.
        qnlpc(*line)

    return multiprocessing.get_context("fork").Process(target=command, daemon=True)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_request_neither_loses_nor_repeats_the_job(qnlpc, line, services, tmp_path, monkeypatch):
    line += ["--yes"]
    whole = qnlpc(*line).rows
    requests = [re.sub("[0-9a-f-]{36}", ".*", seen) + "$" for seen in services.requests]
    # Logging in to IBM only reads, so its several requests count as the one step that ends them.
    first = next((n for n, seen in enumerate(requests) if "properties" in seen), 0)
    points = [(seen, True) for seen in dict.fromkeys(requests[first:]) if "auth" not in seen] + [(SUBMIT, False)]
    assert len(points) >= 7
    for number, (pattern, acted) in enumerate(points):
        services.reset()
        monkeypatch.setenv("QNLPC_JOBS_DIR", str(tmp_path / "jobs" / str(number)))
        victim = start(qnlpc, line)
        services.fault(pattern, lambda victim=victim: victim.kill(), acted=acted)
        victim.start()
        victim.join(60)
        assert victim.exitcode == -signal.SIGKILL, pattern
        assert len(qnlpc("jobs", "poll", "--json").rows) <= 1
        assert qnlpc(*line).rows == whole, pattern
        assert len(services.jobs) == 1, pattern


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("backend", ["H2-1"])
def test_two_processes_at_once_pay_once(qnlpc, line, services):
    qnlpc(*line, "--dry-run")
    rivals = [start(qnlpc, [*line, "--yes"]) for _ in range(2)]
    for rival in rivals:
        rival.start()
    for rival in rivals:
        rival.join(60)
    assert [rival.exitcode for rival in rivals] == [0, 0] and len(services.jobs) == 1
