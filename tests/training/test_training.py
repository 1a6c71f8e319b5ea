import hashlib
import json
import math
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from oracles import qasm_weights
from safetensors.numpy import save_file
from sklearn import metrics

import qnlpc as api
from qnlpc.model.metrics import score
from qnlpc.model.task import Task
from qnlpc.training.sweep import sweep

CORPORA = Path(__file__).parents[2] / "examples/corpora"
TRAIN, DEV, TEST = (CORPORA / f"topics-{part}.txt" for part in ("train", "dev", "test"))


def pairs(path):
    return [line.split(" ", 1)[::-1] for line in path.read_text().splitlines()]


def write(name, rows):
    Path(name).write_text("".join(f"{label} {text}\n" for text, label in rows), encoding="utf-8")
    return name


def accuracy(model, rows):
    return np.mean(
        [p.label == label for p, (_, label) in zip(model.predict([text for text, _ in rows]), rows, strict=True)]
    )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "topics"
    api.train(TRAIN, DEV, reader="discocat").save(path)
    return path


def test_from_labelled_text_to_trained_qasm(qnlpc):
    trained = qnlpc(
        "train", TRAIN, "--dev", DEV, "-o", "m", "--restarts", 2, "--log", "log.jsonl", "--plot", "curve.svg"
    )
    assert "dev (15 examples): accuracy 100.0%" in trained.out
    assert sorted(os.listdir()) == ["curve.svg", "log.jsonl", "m"]
    log = [json.loads(line) for line in Path("log.jsonl").read_text().splitlines()]
    assert log[-1]["train_loss"] < log[0]["train_loss"]
    assert {row["restart"] for row in log} == {1, 2}

    predicted = qnlpc("predict", TEST, "--model", "m", "--json", "--metrics", "scores.json")
    assert [[row["text"], row["label"]] for row in predicted.rows] == pairs(TEST)
    assert json.loads(Path("scores.json").read_text())["accuracy"] == 1
    assert "untrained" not in qnlpc("compile", TEST, "--model", "m", "-o", "out").err
    manifest = json.loads(Path("out/manifest.json").read_text())
    assert manifest["labels"] == ["garden", "music"]
    for entry, row in zip(manifest["sentences"], predicted.rows, strict=True):
        weights = qasm_weights(Path("out", entry["file"]).read_text(), entry)
        np.testing.assert_allclose(weights / weights.sum(), row["probabilities"], atol=1e-9)


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "spsa", "epochs": 400, "learning_rate": 0.1},
        {"optimizer": "rotosolve", "epochs": 4},
        {"optimizer": "nelder-mead", "epochs": 20},
        {"loss": "squared-error", "restarts": 1},
        {"loss": lambda p, t: abs(p - t).sum(1) ** 1.5, "restarts": 1},
        {"qubits": "s=0"},
        {"ansatz": "sim14", "ancillas": 1, "discard": True, "epochs": 15, "restarts": 1},
        {"backend": "numpy", "epochs": 15, "restarts": 1},
    ],
    ids=["spsa", "rotosolve", "nelder-mead", "squared error", "own loss", "truth values", "mixed", "numpy"],
)
def test_each_way_of_training_learns(settings):
    rows = [(text.split(" ", 2)[2].replace(" the ", " ").replace(" a ", " "), label) for text, label in pairs(TRAIN)]
    rows = [(f"Ann {text}", label) for text, label in rows]
    assert accuracy(api.train(rows, **settings), rows) >= 0.85


def test_spsa_learns_from_shots(qnlpc):
    rows = [
        (f"Ann plays {noun}.", label) for noun, label in (("jazz", "a"), ("blues", "a"), ("chess", "b"), ("golf", "b"))
    ]
    options = [write("t.txt", rows), "-o", "m", "--shots", 2000]
    assert "use --optimizer spsa" in qnlpc("train", *options, status=2).err
    assert "accuracy 100.0%" in qnlpc("train", *options, "--optimizer", "spsa", "--learning-rate", 0.1).out


def test_any_number_of_classes_with_any_spelling(qnlpc):
    labels = {"owls": "Vögel", "foxes": "01", "pike": "1", "bees": "<b>", "frogs": "猫"}
    rows = [(f"Ann {verb} {noun}.", label) for noun, label in labels.items() for verb in ("likes", "sees", "feeds")]
    assert (
        "using --ansatz ghz --qubits 3,n=3 for 5 classes"
        in qnlpc("train", write("t.txt", rows), "-o", "m", "--qubits", "n=3", "--layers", 2).err
    )
    predicted = qnlpc("predict", "t.txt", "--model", "m", "--json").rows
    assert [row["label"] for row in predicted] == [label for _, label in rows]
    assert sum(predicted[0]["probabilities"]) == pytest.approx(1)
    assert "need --qubits s=3" in qnlpc("train", "t.txt", "-o", "m", "--qubits", "s=1", status=2).err


def test_real_values(qnlpc):
    values = {"owls": -2.5, "foxes": 0.5, "bees": 4.0, "frogs": 7.25}
    rows = [(f"Ann {verb} {noun}.", value) for noun, value in values.items() for verb in ("likes", "sees")]
    assert "mean squared error" in qnlpc("train", write("t.txt", rows), "-o", "m").out
    predicted = [row["label"] for row in qnlpc("predict", "t.txt", "--model", "m", "--json").rows]
    assert predicted == pytest.approx([value for _, value in rows], abs=0.5)


def test_unseen_words_and_types_get_a_counted_answer(qnlpc, model):
    Path("new.txt").write_text("The neighbour plays the oboe.\nThe teacher who sings never waters it.\n")
    outcome = qnlpc("predict", "new.txt", "--model", model, "--json")
    assert (outcome.rows[0]["label"], outcome.rows[0]["unseen"]) == ("music", ["oboe"])
    assert sum(outcome.rows[1]["probabilities"]) == pytest.approx(1)
    assert "unseen word(s)" in outcome.err
    assert "of an unseen type" in outcome.err


def test_stand_ins_are_trained():
    def stand_ins(**settings):
        model = api.train(TRAIN, reader="discocat", restarts=1, **settings)
        return [
            model.arrays["angles"][slots] for box, slots in model.vocabulary.slots.items() if box.name == "<unseen>"
        ]

    first, trained = stand_ins(epochs=1, word_dropout=0), stand_ins(epochs=30)
    assert len(first) >= 3
    assert all((before != after).all() for before, after in zip(first, trained, strict=True))


def test_a_model_carries_its_lexicon(qnlpc, checkout):
    Path("g.lex").write_text((checkout / "examples/lexicons/wildlife.lex").read_text())
    qnlpc("train", write("t.txt", [("owls hunt", "a"), ("mice wait", "b")]), "--lexicon", "g.lex", "-o", "m")
    Path("g.lex").unlink()
    assert [row["label"] for row in qnlpc("predict", "t.txt", "--model", "m", "--json").rows] == ["a", "b"]


def command(*arguments, **environment):
    arguments = [sys.executable, "-m", "qnlpc", *map(str, arguments)]
    return subprocess.Popen(
        arguments, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )


def test_the_seed_alone_decides_the_model(tmp_path, checkout):
    records = (checkout / "benchmarks/workloads/varied.jsonl").read_text().splitlines()[:400]
    corpus = tmp_path / "t.jsonl"
    corpus.write_text("".join(json.dumps(json.loads(line) | {"label": i % 2}) + "\n" for i, line in enumerate(records)))
    models = []
    for threads, seed in ((1, 5), (3, 5), (1, 6)):
        options = ["--epochs", 2, "--restarts", 1, "--batch-size", 400, "--seed", seed, "--threads", threads]
        run = command("train", corpus, "-o", tmp_path / "m", *options, PYTHONHASHSEED=str(threads))
        assert "wrote" in run.communicate()[1]
        models.append((tmp_path / "m").read_bytes())
    assert models[0] == models[1] != models[2]


@pytest.mark.parametrize("interruption", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("reader", ["discocat", "syntactic"])
def test_an_interrupted_run_resumes_to_the_same_model(qnlpc, model, interruption, reader):
    options = [TRAIN, "--reader", reader, "--dev", DEV, "--epochs", 500, "--patience", 0, "--restarts", 2]
    qnlpc("train", *options, "-o", "whole", "--log", "whole.jsonl")
    Path("m").write_bytes(model.read_bytes())
    run = command("train", *options, "-o", "m")
    while not Path("m.checkpoint").exists() and run.poll() is None:
        time.sleep(0.002)
    run.send_signal(interruption)
    assert "Traceback" not in run.communicate()[1]
    assert Path("m").read_bytes() == model.read_bytes()

    assert "other data or options" in qnlpc("train", *options, "-o", "m", "--seed", 1, "--resume", status=1).err
    assert "resuming" in qnlpc("train", *options, "-o", "m", "--log", "m.jsonl").err
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    assert Path("m.jsonl").read_text() == Path("whole.jsonl").read_text()


@pytest.mark.parametrize("optimizer", ["spsa", "rotosolve", "nelder-mead"])
def test_every_optimiser_resumes_exactly(tmp_path, optimizer):
    trainer = api.Trainer(settings=api.Settings(optimizer=optimizer, epochs=3))
    sentences = trainer.labelled(DEV)
    whole = trainer.fit(sentences)
    trainer.fit(sentences, checkpoint=tmp_path / "c", watch=lambda records, total: [next(iter(records))])
    resumed = trainer.fit(sentences, checkpoint=tmp_path / "c")
    assert resumed.arrays["angles"].tobytes() == whole.arrays["angles"].tobytes()


@pytest.mark.parametrize("done", [1, 2])
def test_training_on_shots_resumes_exactly_within_and_between_restarts(tmp_path, done):
    sampler = partial(api.Sampler, settings=api.DeviceSettings(shots=50))
    trainer = api.Trainer(settings=api.Settings(optimizer="spsa", epochs=2, restarts=2), sampler=sampler)
    sentences = trainer.labelled(DEV)
    trainer.fit(sentences)
    whole = [record.train_loss for record in trainer.history]
    with patch("qnlpc.training.checkpoint._TRAINING_PER_WRITE", 0):
        trainer.fit(sentences, checkpoint=tmp_path / "c", watch=lambda records, total: islice(records, done))
    trainer.fit(sentences, checkpoint=tmp_path / "c")
    assert [record.train_loss for record in trainer.history] == whole
    assert f"after {done} epoch" in trainer.compiler.reporter.notes[-1]


def test_early_stopping_keeps_the_best_epoch():
    trainer = api.Trainer(api.Options(reader="discocat"), api.Settings(patience=3, restarts=1))
    contrary = [(text, "music" if label == "garden" else "garden") for text, label in pairs(DEV)]
    trainer.fit(trainer.labelled(TRAIN), trainer.labelled(contrary))
    assert trainer.best == min(trainer.history, key=lambda record: record.objective)
    assert len(trainer.history) == trainer.best.epoch + 3


def test_long_sentences_train(checkout):
    trainer = api.Trainer(settings=api.Settings(epochs=20, restarts=1))
    sentences = trainer.compiler.read(checkout / "benchmarks/workloads/long.jsonl")
    trainer.fit([sentence._replace(label=str(sentence.line % 2)) for sentence in sentences])
    assert 0 < trainer.history[-1].train_loss < 0.8 * trainer.history[0].train_loss


def test_a_damaged_or_foreign_model_is_refused(qnlpc, model):
    content = model.read_bytes()
    save_file({"weight": np.zeros(3)}, "foreign")
    Path("short").write_bytes(content[: len(content) // 2])
    Path("flipped").write_bytes(content[:-3] + bytes([content[-3] ^ 1]) + content[-2:])
    Path("later").write_bytes(content.replace(b'version\\": 2', b'version\\": 9'))
    causes = {"foreign": "not a qnlpc model", "short": "cut short", "flipped": "damaged", "later": "has format 9"}
    for name, cause in {**causes, TEST: "not a qnlpc model", "absent": "cannot be read"}.items():
        assert cause in qnlpc("predict", TEST, "--model", name, status=1).err


def test_options_must_not_contradict_the_model(qnlpc, model):
    qnlpc("predict", TEST, "--model", model, "--ansatz", "iqp", "--qubits", "n=1,s=1", "--layers", 1, "--root", "S")
    for option in (["--ansatz", "sim14"], ["--qubits", "n=2"], ["--layers", 2], ["--root", "NP"]):
        assert "contradicts the model" in qnlpc("predict", TEST, "--model", model, *option, status=2).err


@pytest.mark.parametrize(
    ("text", "options", "status", "message"),
    [
        ("a Owls sleep.\na Mice wait.\n", [], 1, "nothing to learn"),
        ("a Owls sleep.\nb\nb Mice wait.\n", [], 1, "t.txt:2:"),
        ("a Owls sleep.\nb Mice wait.\n", ["--task", "real"], 1, "is not a number"),
        ("a Owls sleep.\nb Mice wait.\n", ["--dev", DEV], 1, "is not in the training set"),
        ("a Owls sleep.\nb Mice wait.\n", ["--optimizer", "adma"], 2, "did you mean 'adam'"),
        ("a Owls sleep.\nb Mice wait.\n", ["--loss", "math:pi"], 2, "is not a function"),
        ("a Owls sleep.\nb Mice wait.\n", ["--log", "m.checkpoint"], 2, "already an input or an output"),
        ("a Owls sleep.\nb Mice wait.\n", ["--epochs", 0], 2, "--epochs must be"),
        ("a Owls sleep.\nb Mice wait.\n", ["--log", "t.txt"], 2, "already an input"),
        ("a Owls sleep.\nb Mice wait.\n", ["--qubits", 0, "--layers", 0], 1, "nothing to train"),
    ],
)
def test_a_failed_run_keeps_the_old_model(qnlpc, model, text, options, status, message):
    Path("t.txt").write_text(text)
    Path("m").write_bytes(model.read_bytes())
    assert message in qnlpc("train", "t.txt", "-o", "m", *options, status=status).err
    assert (Path("m").read_bytes(), Path("t.txt").read_text()) == (model.read_bytes(), text)


def test_scores_are_scikit_learns():
    wanted, found = np.random.default_rng(0).integers(0, 4, (2, 200))
    scores = score(Task(tuple("abcde")), wanted, found)
    assert scores["accuracy"] == metrics.accuracy_score(wanted, found)
    assert scores["macro_f1"] == pytest.approx(metrics.f1_score(wanted, found, average="macro"))
    assert scores["confusion"] == metrics.confusion_matrix(wanted, found, labels=range(5)).tolist()


def test_training_keeps_shots_alive():
    def mean_log_norm(optimizer):
        model = api.train(TRAIN, reader="discocat", optimizer=optimizer, restarts=1)
        return np.mean([each.result.log_norm for each in model.predict([text for text, _ in pairs(TRAIN)])])

    assert mean_log_norm("adam") > mean_log_norm("adam(survival=0)") + 0.3


def test_other_parser_weights_are_pointed_out(qnlpc, model, checkout):
    trained = api.Model.load(model)
    weights = (checkout / "grammars/english/weights.safetensors").read_bytes()
    assert trained.details["parser_weights"] == hashlib.sha256(weights).hexdigest()
    assert "weights have changed" not in qnlpc("predict", TEST, "--model", model).err
    replace(trained, details=trained.details | {"parser_weights": "0" * 64}).save("older")
    for name in ("predict", "compile", "run"):
        assert qnlpc(name, TEST, "--model", "older").err.count("weights have changed") == 1
    with pytest.warns(UserWarning, match="weights have changed"):
        api.Model.load("older").predict("Ann sings.")
    assert "parser_weights" not in api.train(TRAIN, reader="spiders", epochs=1).details


def test_metrics_never_replace_an_input(qnlpc, model):
    write("t.txt", pairs(TEST))
    assert "already an input" in qnlpc("predict", "t.txt", "--model", model, "--metrics", "t.txt", status=2).err
    assert pairs(Path("t.txt")) == pairs(TEST)


def test_files_pairs_and_examples_give_one_model():
    sources = TRAIN, pairs(TRAIN), np.array(pairs(TRAIN)), api.read_corpus(TRAIN, api.Layout(labelled=True))
    assert len({api.train(source, epochs=2).arrays["angles"].tobytes() for source in sources}) == 1


@pytest.mark.parametrize("row", ["Owls sleep.", (math.nan, "a"), ("Owls sleep.", "Mice wait.", "Foxes hunt.", 1), 7])
def test_a_malformed_row_is_named(row):
    with pytest.raises(api.QnlpcError, match=r"<rows>:2:1: expected \(text, label\)"):
        api.train([("Mice wait.", "b"), row])


def test_a_misspelt_keyword_is_named():
    with pytest.raises(api.QnlpcError, match="did you mean 'epochs'"):
        api.train(TRAIN, epoch=3)


def test_a_sweep_plans_once_and_gives_what_single_runs_give(monkeypatch):
    planned, prepare = [], api.Trainer.prepare
    monkeypatch.setattr(api.Trainer, "prepare", lambda *given: planned.append(given) or prepare(*given))
    grid, settings = {"learning_rate": [0.1, 0.02]}, {"epochs": 3, "restarts": 1}
    trials = list(sweep(TRAIN, DEV, grid, 2, settings=api.Settings(**settings), workers=api.Workers(1)))
    assert (len(trials), len(planned)) == (4, 1)
    for trial in trials:
        alone = api.train(TRAIN, DEV, seed=trial.seed, **trial.choice, **settings)
        assert trial.model.arrays["angles"].tobytes() == alone.arrays["angles"].tobytes()


def test_deep_diagrams_learn_with_an_ansatz_that_can_be_neutral(checkout):
    """The label is whether most words are early in the alphabet, so every word must be heard."""
    trainer = api.Trainer(api.Options(ansatz="sim4"), api.Settings(holdout=0.2, epochs=12))
    sentences = list(trainer.compiler.read(checkout / "benchmarks/workloads/varied.jsonl"))[:700]
    shares = [np.mean([word < "m" for word in sentence.text.split()]) for sentence in sentences]
    trainer.fit([each._replace(label=str(share > np.median(shares))) for each, share in zip(sentences, shares)])
    assert trainer.scores["dev"]["accuracy"] > 0.75


def test_adams_options_keep_the_readers_other_defaults():
    def settings(optimizer):
        return api.Settings(optimizer=optimizer).with_defaults(
            api.Compiler(reader="tree-unibox").definition.reader.training
        )

    plain = settings("adam")
    assert settings("adam(decay=0.5)").learning_rate == plain.learning_rate is not None
    assert (settings("adam(learning_rate=0.2)").learning_rate, settings("spsa").learning_rate) == (None, None)
