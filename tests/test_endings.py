"""When the world gives way, the command ends cleanly and loses nothing."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

resource = pytest.importorskip("resource")


@pytest.fixture
def start(qnlpc, checkout):
    """Start the command as its own process. `room` is the size at which any file that it writes is full."""
    Path("s.jsonl").write_text((checkout / "benchmarks/workloads/short.jsonl").read_text())

    def start(*arguments, room=resource.RLIM_INFINITY, cache=None, **streams):
        def prepare():
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | ({"QNLPC_CACHE_DIR": cache} if cache else {})
        settings = {"stdout": PIPE, "stderr": PIPE, "text": True, "start_new_session": True} | streams
        return subprocess.Popen(
            [sys.executable, "-m", "qnlpc", *arguments], preexec_fn=prepare, env=environment, **settings
        )

    return start


def ending(process):
    out, err = process.communicate(timeout=120)
    return process.returncode, out, err


def test_a_closed_pipe(start):
    process = start("compile", "s.jsonl", "-O0")
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


def test_a_full_disk_under_standard_output(start):
    with open("out.qasm", "w") as file:
        status, _, err = ending(start("compile", "s.jsonl", "-O0", room=1000, stdout=file))
    assert (status, err) == (1, "qnlpc: error: cannot write: File too large\n")


def test_a_full_disk_keeps_the_earlier_artefacts(qnlpc, start):
    qnlpc("compile", "s.jsonl", "-O0", "-o", "out")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    status, _, err = ending(start("compile", "s.jsonl", "-O0", "-o", "out", "--seed", "1", room=10_000))
    assert status == 1 and "File too large" in err and "Traceback" not in err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_a_full_log_does_not_stop_the_job(start):
    with open("log", "w") as log:
        status, out, _ = ending(start("compile", "s.jsonl", "-O0", room=0, stderr=log))
    assert (status, out.count("OPENQASM")) == (0, 200)


@pytest.mark.parametrize(
    ("number", "status", "said"), [(signal.SIGINT, 130, "interrupted\n"), (signal.SIGTERM, 143, "")]
)
def test_a_signal_ends_the_workers_too(start, number, status, said):
    process = start("compile", "s.jsonl", "s.jsonl", "-O0", "--jobs", "2")
    process.stdout.readline()
    workers = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    assert ending(process)[::2] == (status, said)
    running = [each for each in psutil.wait_procs(workers, timeout=2)[1] if each.status() != psutil.STATUS_ZOMBIE]
    assert len(workers) >= 2 and not running


@pytest.mark.skipif(sys.platform != "linux", reason="only there is Aer forked")
@pytest.mark.parametrize(
    ("backend", "target", "number", "status", "said"),
    [
        ("aer", "group", signal.SIGINT, 130, "interrupted"),
        ("fake_torino", "command", signal.SIGTERM, 143, ""),
        ("aer", "command", signal.SIGKILL, -signal.SIGKILL, ""),
        ("aer", "emulator", signal.SIGKILL, 1, "the emulator was killed"),
    ],
)
def test_a_signal_ends_a_long_simulation(start, backend, target, number, status, said):
    Path("t.txt").write_text("owls hunt")
    wide = ("--reader", "stairs", "--qubits", "11" if backend == "aer" else "6", "--layers", "20", "-O0")
    process = start("run", "t.txt", *wide, "--backend", backend, "--shots", "10000000")
    command = psutil.Process(process.pid)
    try:
        while not (busy := [child for child in command.children() if child.cpu_times().user > 0.3]):
            assert process.poll() is None and command.cpu_times().user < 30
            time.sleep(0.05)
        os.kill({"group": -process.pid, "command": process.pid, "emulator": busy[0].pid}[target], number)
        # The emulator shares the pipes, so they close only once it has ended too.
        ended, _, err = ending(process)
    finally:
        process.kill()
    assert ended == status and said in err and "Traceback" not in err


def test_the_kernel_cache_shared_damaged_or_unwritable(start):
    Path("one.jsonl").write_text(Path("s.jsonl").read_text().split("\n")[0])
    command = ("run", "one.jsonl", "--json", "--backend", "jit")
    first, second = map(ending, [start(*command, cache="cache"), start(*command, cache="cache")])
    assert first == second and first[0] == 0

    entries = sorted(Path("cache/kernels").iterdir())
    assert entries and not any(entry.name.endswith(".tmp") for entry in entries)
    for number, entry in enumerate(entries):
        content = entry.read_bytes()
        entry.write_bytes(content[:-1] + bytes([content[-1] ^ 1]) if number % 2 else content[:100])
    # With no room the damaged entries cannot be replaced either, whoever runs the test.
    assert ending(start(*command, cache="cache", room=0)) == first
    assert sorted(Path("cache/kernels").iterdir()) == entries
    assert ending(start(*command, cache="one.jsonl/not-a-folder")) == first


def test_the_next_run_clears_what_a_killed_one_left(qnlpc, start):
    process = start("compile", "-", "-o", "out", stdin=PIPE)
    while not list(Path("out").glob(".qnlpc-*/manifest.json")):
        assert process.poll() is None
    Path("one.jsonl").write_text(Path("s.jsonl").read_text().partition("\n")[0])
    Path("out/.qnlpc-settings").mkdir()
    Path("out/.qnlpc-settings/mine.txt").touch()
    qnlpc("compile", "one.jsonl", "-o", "out")
    assert len(list(Path("out").glob(".qnlpc-*"))) == 2
    process.kill()
    ending(process)
    qnlpc("compile", "one.jsonl", "-o", "out")
    assert sorted(os.listdir("out")) == [".qnlpc-settings", "0001.qasm", "manifest.json"]
