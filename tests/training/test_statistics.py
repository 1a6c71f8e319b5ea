"""Intervals, calibration, the baseline, and a sweep's folds and tables, against SciPy and scikit-learn."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import qnlpc as library
from qnlpc.corpus.examples import Example, Turn
from qnlpc.ir.errors import Location
from qnlpc.model.metrics import score
from qnlpc.model.task import Task
from qnlpc.training.folds import fold_numbers
from qnlpc.training.trials import Trial, estimate

QUICK = ("--reader", "sequential", "--epochs", 5)


def noisy_rows(count, seed):
    """A label that the words only hint at, so that no model is perfect."""
    random = np.random.default_rng(seed)
    words = [a + b for a in ("ba", "ke", "mi", "so", "tu") for b in ("ra", "le", "ni", "po")]
    texts = random.integers(0, len(words), (count, 5))
    labels = texts.mean(1) + random.normal(0, 2, count) > 9.5
    return [(" ".join(words[word] for word in text), ["low", "high"][int(up)]) for text, up in zip(texts, labels)]


def written(name, rows):
    Path(name).write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in rows))
    return name


def logistic_accuracy(train, test):
    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10))
    return pipeline.fit(*zip(*train)).score(*zip(*test))


def test_the_figures_of_classes():
    random = np.random.default_rng(0)
    rows = random.dirichlet([1, 1, 1], 400)
    wanted = np.array([random.choice(3, p=row) for row in rows])
    scores, found = score(Task(tuple("abc")), wanted, rows), rows.argmax(1)
    interval = stats.binomtest(int((found == wanted).sum()), 400).proportion_ci(method="wilson")
    assert scores["accuracy_interval"] == pytest.approx(list(interval))
    assert scores["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(wanted, found))
    assert scores["brier_score"] == pytest.approx(metrics.brier_score_loss(wanted, rows))
    bins = [(low / 10 <= rows.max(1)) & (rows.max(1) < (low + 1) / 10) for low in range(10)]
    gaps = [some.mean() * abs((found == wanted)[some].mean() - rows.max(1)[some].mean()) for some in bins if some.any()]
    assert scores["calibration_error"] == pytest.approx(sum(gaps))


def test_train_and_predict_stand_beside_logistic_regression(qnlpc):
    train, dev = noisy_rows(200, 0), noisy_rows(100, 1)
    outcome = qnlpc("train", written("a.csv", train), "--dev", written("b.csv", dev), "-o", "m", "--baseline", *QUICK)
    assert f"logistic regression (100 examples): accuracy {logistic_accuracy(train, dev):.1%} [" in outcome.out
    qnlpc("predict", "b.csv", "--model", "m", "--baseline", "a.csv", "--metrics", "scores.json")
    scores = json.loads(Path("scores.json").read_text())
    assert scores["baseline"]["accuracy"] == pytest.approx(logistic_accuracy(train, dev))
    assert f"dev (100 examples): accuracy {scores['accuracy']:.1%}" in outcome.out
    alone = qnlpc("train", "a.csv", "-o", "m", "--baseline", *QUICK).out
    assert "held out (200 examples)" in alone and "logistic regression (200 examples)" in alone


def test_folds_keep_equal_texts_together_and_spread_the_classes():
    rows = [(f"text {number}", "rare" if number < 10 else "usual") for number in range(100)]
    rows += [(text.upper() + "!", label) for text, label in rows]
    folds = fold_numbers([Example(text, Location(""), label) for text, label in rows], 5, ranks=False)
    assert folds[:100] == folds[100:]
    assert np.bincount(folds[:10]).tolist() == [2] * 5


def test_each_fold_is_judged_by_a_model_that_never_saw_it():
    rows, test = noisy_rows(120, 0), noisy_rows(50, 1)
    quick = {"options": library.Options(reader="sequential"), "settings": library.Settings(epochs=5)}
    trials = list(library.sweep(rows, seeds=1, folds=3, test=test, baseline=True, **quick))
    folds = fold_numbers([Example(text, Location(""), label) for text, label in rows], 3, ranks=False)
    assert [trial.fold for trial in trials] == [0, 1, 2] * 2
    for trial in trials:
        kept, held = ([row for row, fold in zip(rows, folds) if (fold == trial.fold) == side] for side in (False, True))
        for part, judged in {"dev": held, "test": test}.items():
            if trial.model:
                answers = library.train(kept, **quick).predict([text for text, _ in judged])
                expected = np.mean([answer.label == label for answer, (_, label) in zip(answers, judged)])
            else:
                expected = logistic_accuracy(kept, judged)
            assert trial.scores[part]["accuracy"] == pytest.approx(expected)


def test_a_dialogue_stays_in_one_fold():
    turns = [Example(f"line {line}", Location(""), "a", turn=Turn(str(line // 4), "Ann")) for line in range(40)]
    assert {len(set(some)) for some in np.reshape(fold_numbers(turns, 5, ranks=False), (10, 4))} == {1}


def test_rankers_and_other_kinds_are_cross_validated():
    topics = ["owls", "bread", "rivers", "music", "trains", "roses"]
    rows = [(f"about {query}", f"all of {topic}", int(query == topic)) for query in topics for topic in topics]
    trials = list(library.sweep(rows, seeds=1, folds=2, test=rows, kind="cnm", settings=library.Settings(epochs=1)))
    assert [(each.scores["dev"]["queries"], each.scores["test"]["queries"]) for each in trials] == [(3, 6)] * 2
    (trial,) = library.sweep(noisy_rows(60, 0), seeds=1, kind="quantum-bow", metric="brier_score")
    assert -0.6 < trial.merit < 0


def trials_of(metric, values, examples=10**6, *, folds=False):
    scores = [{"dev": {metric: value, "examples": examples}} for value in values]
    return [
        Trial({}, run * (not folds), each, None, None, run if folds else None, metric)
        for run, each in enumerate(scores)
    ]


def test_intervals_over_seeds_and_folds():
    values = [0.7, 0.74, 0.75, 0.71]
    over_seeds = stats.ttest_1samp(values, 0).confidence_interval()
    assert estimate(trials_of("macro_f1", values), "dev") == pytest.approx((0.725, *over_seeds))
    corrected = stats.t.interval(0.95, 3, 0.725, math.sqrt((1 / 4 + 1 / 3) * np.var(values, ddof=1)))
    assert estimate(trials_of("accuracy", values, folds=True), "dev")[1:] == pytest.approx(corrected)


def test_seeds_that_agree_do_not_hide_a_small_dev_set():
    interval = stats.binomtest(15, 20).proportion_ci(method="wilson")
    assert estimate(trials_of("accuracy", [0.75] * 3, 20), "dev") == pytest.approx((0.75, *interval))


def test_a_sweep_ranks_by_the_metric_and_writes_its_tables(qnlpc):
    sweep = ["sweep", written("a.csv", noisy_rows(120, 0)), "--reader", "sequential", "--vary", "epochs=1,30"]
    sweep += ["--folds", 3, "--seeds", 1, "--metric", "brier-score", "--test", written("b.csv", noisy_rows(40, 1))]
    outcome = qnlpc(*sweep, "--baseline", "--table", "t.csv", "--table", "t.md", "--table", "t.tex", "-o", "best")
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert [row["settings"] for row in rows if row["settings"] != "logistic regression"] == ["epochs=30", "epochs=1"]
    assert [row["dev_mean"] for row in rows] == sorted(row["dev_mean"] for row in rows) and len(rows) == 3
    cell = "{:.3f} [{:.3f}, {:.3f}]".format(*(float(rows[0][f"test_{name}"]) for name in ("mean", "low", "high")))
    assert cell in outcome.out and cell in Path("t.md").read_text()
    assert cell in Path("t.tex").read_text()
    qnlpc("train", "a.csv", "--reader", "sequential", "--epochs", 30, "-o", "direct")
    assert Path("best").read_bytes() == Path("direct").read_bytes()


def test_settings_stay_text_in_tables():
    (trial,) = trials_of("accuracy", [0.5])
    table = library.SweepTable([trial._replace(choice={"lexicon": r"a|b_\input{x}<i>[c](d)"})])
    assert r"lexicon=a\|b\_\\input{x}\<i\>[c\](d) |" in table.markdown()
    assert r"a\textbar{}b\_\textbackslash{}input\{x\}" in table.latex()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--folds 1", "--folds must be from 2 to 30"),
        ("--folds 3 --dev a.csv", "either --dev or --folds"),
        ("--metric acuracy", "did you mean 'accuracy'"),
        ("--metric map", "there is no map to rank by"),
        ("--table t.pdf", "a table's name ends in"),
        ("--table a.csv", "already an input"),
    ],
)
def test_a_sweep_refuses(qnlpc, options, message):
    assert message in qnlpc("sweep", written("a.csv", noisy_rows(30, 0)), *QUICK, *options.split(), status=2).err
