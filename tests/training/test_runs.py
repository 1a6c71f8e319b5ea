"""What all training shares: the held-out set, the choice of epoch, and checkpoints."""

import random
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from qnlpc import Compiler, Options, Settings, Trainer, Workers, sweep
from qnlpc.training import make_trainer

CORPORA = Path(__file__).parents[2] / "examples/corpora"
TRAIN = CORPORA / "topics-train.txt"


def copies():
    """Texts with random labels, each in three spellings."""
    draw = random.Random(0)
    texts = [(" ".join(f"w{draw.randrange(10**6)}" for _ in range(3)), draw.choice("ab")) for _ in range(200)]
    return [(spelt, label) for text, label in texts for spelt in (text, text, f"{text.capitalize()} .")]


@pytest.mark.parametrize(("kind", "options"), [("diagram", Options(reader="spiders")), ("quantum-bow", None)])
def test_equal_texts_stay_on_one_side(kind, options):
    settings = Settings(holdout=0.3, **{"learning_rate": 0.1, "epochs": 5} if options else {})
    trainer = make_trainer(kind, options, settings)
    trainer.fit(trainer.labelled(copies()))
    (trial,) = sweep(copies(), seeds=1, kind=kind, options=options, settings=settings, workers=Workers(1))
    for scores in (trainer.scores, trial.scores):
        assert scores["dev"]["examples"] == 180
        assert scores["dev"]["accuracy"] < 0.7 < scores["train"]["accuracy"]


def test_the_epoch_is_chosen_on_what_is_optimised():
    def mean_log_norm(survival):
        settings = Settings(optimizer=f"adam(survival={survival})", epochs=40, restarts=1, learning_rate=0.02)
        trainer = Trainer(Options(reader="tree-unibox"), settings)
        sentences = trainer.labelled(TRAIN)
        found = np.mean([each.log_norm for each in Compiler(model=trainer.fit(sentences)).run(sentences)])
        assert trainer.best.objective == pytest.approx(trainer.best.train_loss - survival * found)
        assert trainer.best.objective == min(record.objective for record in trainer.history)
        return found

    assert mean_log_norm(1) > mean_log_norm(0) + 1


@pytest.fixture
def interrupted(qnlpc, monkeypatch):
    """Run a command that trains, and stop it after two epochs."""

    def stop(records, *_):
        yield from islice(records, 2)
        raise KeyboardInterrupt

    def command(*arguments):
        with monkeypatch.context() as patched:
            for module in ("train", "similar_training"):
                patched.setattr(f"qnlpc.cli.{module}.tracked", stop)
            qnlpc(*arguments, status=130)
        assert Path("m.checkpoint").exists()

    return command


def write_files(edition):
    Path("v.txt").write_text(f"violin 1 {edition} 0\nrose 0 1 2\ntree 2 0 1\n")
    Path("a.json").write_text(f'[{{"word": "violin", "type": "n", "angles": [1, 2, {edition}]}}]')
    Path("t.txt").write_text(TRAIN.read_text().replace("sister", f"sister{edition}"))
    Path("d.txt").write_text(f"music My sister plays the violin.\ngarden Ann prunes {edition} roses.\n")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([TRAIN, "--vectors", "v.txt"], None),
        ([TRAIN, "--start", "a.json"], None),
        (["t.txt"], None),
        ([TRAIN, "--dev", "d.txt"], None),
        ([TRAIN, "--loss", "own_loss:loss"], None),
        ([TRAIN, "--kind", "texttn(dimension=3)", "--vectors", "v.txt"], None),
        ([TRAIN, "--optimizer", "spsa", "--shots", 100], [TRAIN, "--optimizer", "spsa", "--shots", 200]),
        ([TRAIN, "--passes", "own_parts:Overrotate"], [TRAIN, "--passes", "own_parts:Overrotate(factor=2)"]),
    ],
)
def test_only_the_very_same_run_resumes(qnlpc, interrupted, monkeypatch, first, second):
    Path("own_loss.py").write_text("POWER = 2\ndef loss(p, t):\n    return (abs(p - t) ** POWER).sum(1)\n")
    monkeypatch.syspath_prepend(Path.cwd())
    rest = ["--epochs", 3, "-o"]

    def edition(number):
        write_files(number)
        monkeypatch.setattr("own_loss.POWER", number)

    edition(2)
    interrupted("train", *first, *rest, "m")
    edition(3)
    assert "resuming" not in qnlpc("train", *(second or first), *rest, "m").err
    qnlpc("train", *(second or first), *rest, "fresh")
    assert Path("m").read_bytes() == Path("fresh").read_bytes()
    edition(2)
    assert "resuming" in qnlpc("train", *first, *rest, "m").err


@pytest.mark.parametrize("arguments", [["train-words", TRAIN], ["train-pairs", "pairs.tsv"]])
def test_similarity_resumes_to_the_same_model(qnlpc, interrupted, arguments):
    Path("pairs.tsv").write_text("first\tsecond\tscore\nowls sleep\therons sleep\t5\nowls sleep\told mice\t1\n")
    command = ["similar", *arguments, "--epochs", 5, "-o"]
    qnlpc(*command, "whole")
    interrupted(*command, "m")
    assert "resuming" in qnlpc(*command, "m").err
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    assert not Path("m.checkpoint").exists()
