import io
import json

import pytest

from qnlpc import DeviceSettings, Sampler
from qnlpc.angles import SeededAngles
from qnlpc.backends.devices.faults import DeviceError
from qnlpc.sampling.budget import NotApproved

pytestmark = pytest.mark.usefixtures("logged_in")


def rounds(sampler, sentences, seeds):
    for seed in seeds:
        yield list(sampler.sample(sentences, keep_empty=True, angles=SeededAngles(seed)))


@pytest.fixture
def work(corpus):
    compiler = corpus.compiler()
    return compiler, list(compiler.read(corpus.path))[1:2]


def test_the_price_is_quantinuums_formula_on_what_was_sent(work, services):
    compiler, sentences = work
    sampler = Sampler(compiler, "H2-1", DeviceSettings(shots=500, yes=True))
    estimate = sampler.estimate(sentences)
    list(sampler.sample(sentences))
    [sent] = services.circuits.values()
    prices = {"PhasedX": 1, "Rz": 0, "ZZPhase": 10, "Measure": 5, "Reset": 5}
    per_shot = 5 * len(sent["qubits"]) + sum(prices[step["op"]["type"]] for step in sent["commands"])
    assert estimate.cost == pytest.approx(5 + 500 * per_shot / 5000) == pytest.approx(sampler.budget.spent, abs=0.01)


def test_one_question_covers_the_rounds_announced_and_no_more(work, services):
    compiler, sentences = work
    questions = []
    sampler = Sampler(
        compiler, "H2-1", DeviceSettings(shots=500), confirm=lambda q: questions.append(q) or len(questions) < 2
    )
    sampler.expect(3)
    list(rounds(sampler, sentences, [1, 2, 2]))
    assert len(questions) == 1 and "for 3 such rounds" in questions[0] and len(services.jobs) == 3
    with pytest.raises(NotApproved):
        list(rounds(sampler, sentences, [3]))
    assert len(services.jobs) == 3


def test_max_cost_covers_all_calls_and_a_restart_pays_for_none_again(work, services):
    compiler, sentences = work
    one = Sampler(compiler, "H2-1", DeviceSettings(shots=500)).estimate(sentences).cost
    settings = DeviceSettings(shots=500, yes=True, max_cost=2.5 * one)
    announced = Sampler(compiler, "H2-1", settings)
    announced.expect(3)
    for sampler, jobs in [(announced, 0), (Sampler(compiler, "H2-1", settings), 2)]:
        with pytest.raises(NotApproved, match="max_cost"):
            list(rounds(sampler, sentences, [1, 2, 3]))
        assert len(services.jobs) == jobs
    list(rounds(Sampler(compiler, "H2-1", settings), sentences, [1, 2, 3]))
    assert len(services.jobs) == 3


@pytest.mark.parametrize(("typed", "jobs"), [("y\n", 1), ("\n", 0), ("", 0)])
def test_the_terminal_is_asked(qnlpc, corpus, services, monkeypatch, typed, jobs):
    monkeypatch.setattr("sys.stdin", type("Terminal", (io.StringIO,), {"isatty": lambda _: True})(typed))
    assert "HQC? [y/N]" in qnlpc("run", *corpus.arguments, "--backend", "H2-1", "--shots", 99, status=1 - jobs).err
    assert len(services.jobs) == jobs


@pytest.mark.parametrize(
    ("damage", "complaint"), [("{", "damaged"), ('{"format": "qnlpc-jobs", "version": 9}', "version 9")]
)
def test_an_unreadable_record_is_not_taken_for_absent(qnlpc, corpus, services, tmp_path, damage, complaint):
    line = ["run", *corpus.arguments, "--backend", "H2-1", "--shots", 99, "--yes"]
    qnlpc(*line)
    next((tmp_path / "jobs").glob("*/qnlpc-*.json")).write_text(damage)
    assert complaint in qnlpc(*line, status=1).err and complaint in qnlpc("jobs", status=1).err
    assert len(services.jobs) == 1


def test_training_on_hardware(qnlpc, services, tmp_path):
    shape = {"types": [["n"], ["n.r", "s"]], "cups": [[0, 1]]}
    (tmp_path / "data.jsonl").write_text(
        "\n".join(json.dumps({"words": ["owl", w], "label": w, **shape}) for w in "ab")
    )
    line = ["train", "data.jsonl", "-o", "model", "--optimizer", "spsa", "--epochs", 2, "--backend", "H2-1"]
    assert "such rounds" in qnlpc(*line, "--dry-run").err and not services.requests
    qnlpc(*line, "--yes", "--shots", 200)
    assert len(services.jobs) >= 4 and (tmp_path / "model").exists()


def test_a_remote_pytket_backend_is_recorded_and_never_repeated(corpus):
    from pytket.extensions.qiskit import AerBackend

    class Flaky(AerBackend):
        _persistent_handles, submitted = True, 0

        def process_circuits(self, *arguments, **options):
            self.submitted += 1
            handles = super().process_circuits(*arguments, **options)
            if self.submitted == 2:
                raise ConnectionResetError
            return handles

    compiler, backend = corpus.compiler(), Flaky()
    sentences, settings = list(compiler.read(corpus.path)), DeviceSettings(shots=100, yes=True)
    with pytest.raises(NotApproved):
        list(Sampler(compiler, backend).sample(sentences))
    with pytest.raises(DeviceError, match="may or may not have arrived"):
        list(Sampler(compiler, backend, settings).sample(sentences))
    failures = []
    compiler.reporter.failed = failures.append
    assert len(list(Sampler(compiler, backend, settings).sample(sentences))) == 2
    assert backend.submitted == 3 and "cannot look it up" in failures[0].message
