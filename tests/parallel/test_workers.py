"""Processes and Dask give what one core gives: the same output, and the same failures in the same order."""

import json
import os
from itertools import count, islice, product
from pathlib import Path

import pytest

from qnlpc import Compiler, QnlpcError
from qnlpc.parallel import Workers, spread

LEXICON = "owls, mice, bats, moths : N\nhunt, like : (S\\NP)/NP\nold, wise : N/N\n"
NOUNS = ["owls", "old mice", "wise bats", "wise old moths"]
SENTENCES = [" ".join(words) for words in product(NOUNS, ["hunt", "like"], NOUNS)]


@pytest.fixture
def corpus(qnlpc, monkeypatch):
    """Several batches, with failures in the reader and the parser. The last batch has another root."""
    monkeypatch.setattr("qnlpc.parallel.corpus.BATCH", 8)
    lines = [f"{int('hunt' in text)} {text}" for text in SENTENCES]
    Path("clean.txt").write_text("\n".join(lines))
    lines[3], lines[12], lines[13], lines[20] = "1 owls sing", "0 hunt", "1", "1 mice sing"
    Path("s.txt").write_text("\n".join([*lines, *["0 old owls"] * 9]))
    Path("l.lex").write_text(LEXICON)
    return ["s.txt", "--lexicon", "l.lex", "--labelled"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from distributed import LocalCluster

    folder = str(tmp_path_factory.mktemp("dask"))
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=2, host="127.0.0.1", local_directory=folder, **quiet) as cluster:
        yield cluster.scheduler_address


def folder(name):
    return {path.name: path.read_bytes() for path in Path(name).iterdir()}


def test_compiling_on_processes(qnlpc, corpus):
    alone = qnlpc("compile", *corpus, "-o", "out", "--jobs", 1, status=1)
    files = folder("out")
    assert len(files) == 37 + 1 and alone.err.count("error:") == 4
    assert qnlpc("compile", *corpus, "-o", "out", "--jobs", 2, status=1) == alone
    assert folder("out") == files


def test_stats_on_processes(qnlpc, corpus):
    alone = qnlpc("compile", *corpus, "--stats", "-o", "out", "--jobs", 1, status=1)
    files = folder("out")
    assert "mean of 37 sentences" in alone.err and b'"stats": {"before"' in files["manifest.json"]
    assert qnlpc("compile", *corpus, "--stats", "-o", "out", "--jobs", 2, status=1) == alone
    assert folder("out") == files


def test_english_on_workers_that_start_by_themselves(qnlpc, corpus, monkeypatch):
    monkeypatch.setenv("QNLPC_PARSE_CACHE_MB", "0")
    alone = qnlpc("compile", "s.txt", "--emit", "ccg", "--jobs", 1, status=1)
    started, results = [], Workers.results
    monkeypatch.setattr("qnlpc.parallel.corpus.WORTH_SECONDS", 0)
    monkeypatch.setattr(Workers, "processes", 2)
    monkeypatch.setattr(Workers, "results", lambda *arguments: started.append(1) or results(*arguments))
    assert qnlpc("compile", "s.txt", "--emit", "ccg", status=1) == alone and started


def test_compiling_and_predicting_on_dask(qnlpc, corpus, cluster):
    qnlpc("train", "clean.txt", "--lexicon", "l.lex", "-o", "m", "--epochs", 2, "--restarts", 1)
    for command in (["compile", *corpus], ["predict", *corpus, "--model", "m", "--json"]):
        assert qnlpc(*command, "--scheduler", cluster, status=1) == qnlpc(*command, "--jobs", 1, status=1)


def test_a_dask_worker_killed_mid_run_loses_nothing(corpus, cluster, tmp_path):
    def work(compiler, sentences):
        for sentence in sentences:
            if sentence.line == 19 and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), 9)
            yield compiler.qasm(sentence)

    compiler = Compiler(lexicon="l.lex")
    found = list(spread(compiler, ["clean.txt"], work, Workers(scheduler=cluster)))
    assert (tmp_path / "killed").exists() and found == [compiler.qasm(text) for text in SENTENCES]


def test_a_killed_process_is_an_error():
    with pytest.raises(QnlpcError, match="worker process was killed"):
        list(Workers(1).results([lambda: os._exit(1)]))


def test_tasks_are_taken_only_a_little_ahead():
    numbers = count()
    results = Workers(2).results((lambda n=n: n * n) for n in numbers)
    assert list(islice(results, 5)) == [0, 1, 4, 9, 16] and next(numbers) <= 10
    results.close()


def test_a_sweep_is_its_trainings(qnlpc, corpus, cluster):
    shared = ["clean.txt", "--dev", "clean.txt", "--lexicon", "l.lex", "--epochs", 2, "--restarts", 1]
    sweep = ["sweep", *shared, "--vary", "layers=1,2", "--vary", "qubits=1 n=2,s=1", "--seeds", 2, "-o", "best"]
    alone = qnlpc(*sweep, "--json", "--jobs", 1)
    best = Path("best").read_bytes()
    assert qnlpc(*sweep, "--json", "--scheduler", cluster) == alone and Path("best").read_bytes() == best

    groups = {}
    for row in alone.rows:
        groups.setdefault(json.dumps(row["settings"]), []).append(row)
    assert [len(rows) for rows in groups.values()] == [2] * 4
    rows = max(groups.values(), key=lambda rows: sum(row["dev"]["accuracy"] for row in rows))
    winner = max(rows, key=lambda row: row["dev"]["accuracy"])
    flags = [each for name, value in winner["settings"].items() for each in (f"--{name}", value)]
    qnlpc("train", *shared, *flags, "--seed", winner["seed"], "-o", "direct")
    assert Path("direct").read_bytes() == best
    assert qnlpc(*sweep).out.splitlines()[1].startswith("layers={layers} qubits={qubits} ".format(**winner["settings"]))


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("layres=1,2", "did you mean 'layers'"),
        ("layers=1,x", "--layers"),
        ("ansatz=iqp,sim99", "sim99"),
        ("layers", "values"),
    ],
)
def test_a_slip_in_a_sweep_stops_it_before_any_training(qnlpc, corpus, vary, message):
    outcome = qnlpc("sweep", "clean.txt", "--lexicon", "l.lex", "--vary", vary, "--json", status=2)
    assert message in outcome.err and not outcome.out


@pytest.mark.parametrize("backend", ["gpu", "aer"])
def test_a_sweep_takes_only_an_exact_backend(qnlpc, corpus, backend):
    outcome = qnlpc("sweep", "clean.txt", "--lexicon", "l.lex", "--backend", backend, "--json", status=2)
    assert "numpy" in outcome.err and not outcome.out
