import runpy
import sys

import pytest


@pytest.fixture
def example(checkout, monkeypatch, capsys, tmp_path):
    """Run a script on the data in the test's folder, and return the cells of its table."""
    folder = checkout / "examples" / "zoo"
    monkeypatch.syspath_prepend(folder)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, "--data", str(tmp_path), *map(str, arguments)])
        runpy.run_path(str(folder / name))
        return [line[2:-2].split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("|")]

    yield run
    sys.modules.pop("common", None)


def test_ionq(example, write, topical, vectors):
    for seed, (part, count) in enumerate([("train", 16), ("test", 2)]):
        write(f"mc/plain/{part}.txt", [row[::-1] for row in topical(count, seed, ("food", "code"))])
    *classifiers, born, adder = example("ionq.py", "--vectors", vectors)
    assert [row[2] for row in classifiers] == ["100.0%"] * 4
    assert float(born[2]) < 0.05
    assert float(adder[2]) < 1e-12


def test_answer_selection(example, write, questions, vectors):
    for seed, part in enumerate(("train", "dev", "test")):
        write(f"trecqa/{part}.tsv", questions(12, seed))
    rows = example("answer_selection.py", "--vectors", vectors, "--sets", "trecqa", "--seeds", 1, "--epochs", 1)
    maps = {row[0]: float(row[2].split()[0]) for row in rows}
    assert len(maps) == 6
    assert maps["`cnm`"] > maps["`bm25`"]


def test_cranfield(example, write, topical, vectors):
    def records(rows):
        return [[f".I {10 * number}\n.W\n{text}"] for number, (text, _) in enumerate(rows, 1)]

    documents, queries = topical(30), topical(6, seed=1)
    write("cranfield/cran.all.1400", records(documents))
    write("cranfield/cran.qry", records(queries))
    write("cranfield/cranqrel", [(q + 1, d + 1, 2 if d % 3 == q % 3 else -1) for q in range(6) for d in range(30)])
    rows = example("cranfield.py", "--vectors", vectors, "--epochs", 1)
    assert [row[1] for row in rows] == ["Cranfield, 4 queries, MAP"] * 6
    assert min(float(row[2]) for row in rows) > 0.5


def test_sentiment(example, write, topical, vectors):
    write("mr/reviews.pos", [row[:1] for row in topical(30, topics=("food",))])
    write("mr/reviews.neg", [row[:1] for row in topical(30, topics=("sea",))])
    lexicon = write("lexicon.txt", [("soup", 2), ("cake", 1.5), ("reef", -1), ("tide", -3)])
    texttn, waves, gqlm = example(
        "sentiment.py",
        "--vectors",
        vectors,
        "--lexicon-vectors",
        vectors,
        "--sets",
        "mr",
        "--folds",
        2,
        "--lexicon",
        lexicon,
    )
    assert texttn[1] == waves[1] == "mr accuracy, 2 split(s)"
    assert float(gqlm[2].rstrip("%")) > 90


def test_conversations(example, write, topical, vectors):
    for seed, part in enumerate(("train", "dev", "test")):
        rows = [
            (f"{text},{'AB'[n % 2]},{topic},{n // 4}",)
            for n, (text, topic) in enumerate(topical(200 >> 2 * seed, seed))
        ]
        write(f"meld/{part}.csv", [("Utterance,Speaker,Sentiment,Dialogue_ID",), *rows])
    [qin] = example("conversations.py", "--vectors", vectors, "--kinds", "qin", "--seeds", 1, "--epochs", 12)
    assert float(qin[2].rstrip("%")) > 90 and qin[4] == "100.0% logistic regression"
