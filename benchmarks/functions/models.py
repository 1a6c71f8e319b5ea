"""Training, predicting, similarity and the other models. A row that trains is of three epochs, unless it says."""

from collections.abc import Callable, Iterator

import qnlpc
from qnlpc import similarity
from qnlpc.training.sweep import sweep
from qnlpc.zoo.ranking import retriever, score_pairs

BRIEF = {"epochs": 3, "restarts": 1}
CANDIDATES = 10


def cases(lines: list[str]) -> Iterator[tuple[str, Callable[[], object]]]:
    rows = [(line, number % 2) for number, line in enumerate(lines)]
    judged = [(lines[n - n % CANDIDATES], lines[n - 1], int(n % CANDIDATES == 0)) for n in range(len(lines))]
    yield from diagrams(lines, rows)
    yield from overlaps(lines, judged)
    yield from other_kinds(lines, rows, judged)


def diagrams(lines, rows):
    model = qnlpc.train(rows, epochs=1, restarts=1)
    yield "`train`", lambda: qnlpc.train(rows, **BRIEF)
    settings = qnlpc.Settings(**BRIEF)
    yield "`sweep`, three seeds", lambda: list(sweep(rows, settings=settings, workers=qnlpc.Workers(1)))
    yield "`Model.save` and `Model.load`", lambda: (model.save("model"), qnlpc.Model.load("model"))
    yield "`Model.predict`", lambda: model.predict(lines)
    layer = qnlpc.SentenceLayer(qnlpc.Compiler(), lines)
    yield "`SentenceLayer`, forward and backward", lambda: layer(lines)[:, 0].sum().backward()


def overlaps(lines, judged):
    compiler = qnlpc.Compiler()
    pairs = similarity.make_pairs(compiler, judged)
    fitting = similarity.Fitting(epochs=3)
    yield "`similarity.overlaps`", lambda: list(similarity.overlaps(compiler, pairs))
    yield "`similarity.train_pairs`", lambda: similarity.train_pairs(compiler, pairs, fitting=fitting)
    yield "`similarity.train_words`", lambda: similarity.train_words(compiler, lines, fitting)


def other_kinds(lines, rows, judged):
    def classify(kind, **settings):
        return lambda: qnlpc.train(rows, kind=kind, **settings).predict(lines)

    for kind in ("quantum-bow", "qsvm", "gqlm"):
        yield f"`{kind}`: train and predict", classify(kind)
    yield "`texttn`: one epoch, and predict", classify("texttn", epochs=1)

    pairs = [row[:2] for row in judged]
    for kind in ("cnm", "nnqlm-1", "nnqlm-2", "qmwf-lm"):
        yield f"`{kind}`: one epoch, and score", lambda k=kind: qnlpc.train(judged, kind=k, epochs=1).score(pairs)
    for kind in ("qlm", "bm25"):
        yield f"`{kind}`: score", lambda k=kind: score_pairs(retriever(k), pairs)
