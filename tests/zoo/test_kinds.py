import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import logm
from scipy.special import softmax

from qnlpc import Model, train
from qnlpc.ir.errors import InputError

LEXICON = [("soup", "food"), ("bread", "food"), ("cake", "food"), ("reef", "sea"), ("tide", "sea"), ("sail", "sea")]


def test_gqlm_labels_words_that_are_in_no_lexicon(vectors):
    found = train(LEXICON, kind="gqlm", vectors=vectors).predict(["the stew and rice", "a whale", "wave " * 40, "zzz"])
    assert [each.label for each in found[:3]] == ["food", "sea", "sea"]
    assert found[3].unseen == ["zzz"]


def test_gqlm_picks_the_lexicon_of_least_relative_entropy(vectors):
    model = train(LEXICON, kind="gqlm(rounds=0,smoothing=0.2,lean=0.5)", vectors=vectors)

    def rho(words):
        rows = model.arrays["vectors"][[model.details["words"].index(word) for word in words]].astype(float)
        assert (rows[:, -1] == 0.5).all()
        return np.mean([np.outer(row, row) / (row @ row) for row in rows], 0)

    lexicons = [0.8 * rho(word for word, label in LEXICON if label == c) + 0.2 * np.eye(13) / 13 for c in model.labels]
    texts = {"old soup near the reef": "soup reef", "cake cake tide": "cake cake tide", "a whale": "a whale"}
    wanted = [softmax([np.trace(rho(read.split()) @ logm(sigma)) for sigma in lexicons]) for read in texts.values()]
    assert np.allclose([each.probabilities for each in model.predict(texts)], wanted)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--kind", "qsvn"], "did you mean 'qsvm'"),
        (["--kind", "qsvm(encoding=z)"], "one of zz, amplitude"),
        (["--kind", "qsvm(dimension=40)"], "up to 12"),
        (["--kind", "cnm(windows=[0])"], "from 1 to 100"),
        (["--kind", "qlm"], "nothing to train"),
        (["--kind", "quantum-bow", "--epochs", 3], "--epochs means nothing"),
        (["--kind", "quantum-bow", "--ansatz", "sim14"], "--ansatz means nothing"),
        (["--kind", "quantum-bow", "--vectors", "v.txt"], "--vectors means nothing"),
        (["--kind", "qsvm", "--backend", "aer"], "for training diagrams"),
        (["--kind", "qsvm", "--log", "log"], "fitted in one step"),
        (["--kind", "qsvm", "--pairs"], "labels single texts"),
        (["--kind", "qsvm", "--shots", 5], "runs no circuit"),
    ],
)
def test_options_that_would_be_ignored_are_refused(qnlpc, write, topical, arguments, message):
    corpus = write("train.txt", [row[::-1] for row in topical(9)])
    assert message in qnlpc("train", corpus, "-o", "m", *arguments, status=2).err


@pytest.mark.parametrize("kind", ["quantum-bow", "qsvm", "gqlm", "texttn"])
def test_a_model_whose_parts_do_not_fit_is_refused(topical, tmp_path, kind):
    model = train(topical(9), kind=kind, **{"epochs": 1} if kind == "texttn" else {})
    name = next(name for name in ("angles", "biases", "lexicons", "network.start") if name in model.arrays)
    for arrays in (
        {},
        {**model.arrays, name: model.arrays[name][:-1]},
        {**model.arrays, name: model.arrays[name] * np.nan},
    ):
        replace(model, arrays=arrays).save(tmp_path / "m")
        with pytest.raises(InputError, match="not valid"):
            Model.load(tmp_path / "m")


def test_the_compiler_leaves_the_zoo_alone_and_the_zoo_leaves_torch_alone():
    script = """
import sys, qnlpc.cli.train, qnlpc.cli.predict, qnlpc.compiler, qnlpc.model
assert not [name for name in sys.modules if name.startswith("qnlpc.zoo")]
import qnlpc.cli.rank, qnlpc.zoo.trainer, qnlpc.zoo.qlm, qnlpc.zoo.gqlm, qnlpc.zoo.qsvm, qnlpc.zoo.bag_of_words
assert not {"torch", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_sweep_compares_kinds(qnlpc, write, topical):
    write("train.txt", [row[::-1] for row in topical(45)])
    sweep = ["sweep", "train.txt", "--seeds", 1, "--jobs", 1, "--vary"]
    table = qnlpc(*sweep, "kind=qsvm(dimension=1,layers=1),quantum-bow", "-o", "best").out.splitlines()
    assert [line.split()[0] for line in table[1:]] == ["kind=quantum-bow", "kind=qsvm(dimension=1,layers=1)"]
    qnlpc("train", "train.txt", "--kind", "quantum-bow", "--holdout", 0.2, "-o", "direct")
    assert Path("best").read_bytes() == Path("direct").read_bytes()
    assert "cannot be compared" in qnlpc(*sweep, "kind=qsvm,cnm", status=2).err


@pytest.mark.parametrize(
    ("scores", "task"), [((1, 3, 5), None), ((1, 3, 5), "real"), ((0.5, 1.5, 2.5), None), ((0.5, 1.5, 2.5), "classes")]
)
def test_labels_mean_what_they_mean_to_diagrams(topical, scores, task):
    rows = [(text, score) for (text, _), score in zip(topical(12), scores * 4)]
    diagram = train(rows, reader="spiders", task=task, epochs=1, restarts=1, backend="numpy")
    assert train(rows, kind="texttn(dimension=4)", task=task, epochs=1).task == diagram.task


def test_real_values_are_learnt_or_refused(qnlpc, write, topical, vectors):
    scores = {"food": 0.5, "code": 1.5, "sea": 2.5}
    write("train.txt", [(scores[topic], text) for text, topic in topical(120)])
    options = ["--vectors", vectors, "--holdout", 0.2, "--learning-rate", 0.03, "--batch-size", 8, "--epochs", 6]
    qnlpc("train", "train.txt", "--kind", "waves", *options, "-o", "m")
    test = topical(12, seed=1)
    found = Model.load("m").predict([text for text, _ in test])
    assert np.mean([abs(each.label - scores[topic]) for each, (_, topic) in zip(found, test)]) < 0.25
    bag = ["train", "train.txt", "--kind", "quantum-bow", "-o", "bag"]
    assert "look like scores" in qnlpc(*bag, status=1).err
    assert "not real values" in qnlpc(*bag, "--task", "real", status=2).err
    qnlpc(*bag, "--task", "classes")
    assert Model.load("bag").labels == ("0.5", "1.5", "2.5")


def test_a_class_weight_moves_the_answer_to_a_doubtful_text():
    rows = [("soup", "a"), ("soup", "a"), ("soup", "b")] * 4
    options = {"kind": "waves(dimension=4,dropout=0,cooling=0.95)", "epochs": 60, "learning_rate": 0.03}
    for weights, wanted in ((None, 1 / 3), ("b=6", 3 / 4)):
        found = train(rows, class_weight=weights, **options).predict("soup")[0]
        assert found.probabilities[1] == pytest.approx(wanted, abs=0.05)


def test_a_kind_stands_beside_the_baseline(qnlpc, write, topical):
    write("train.txt", [row[::-1] for row in topical(45)])
    assert "logistic" in qnlpc("train", "train.txt", "--kind", "quantum-bow", "--baseline", "-o", "m").out
