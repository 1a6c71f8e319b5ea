"""The scripts of examples/readers and examples/similarity, on small data made here."""

import re
import runpy
import sys

import numpy as np
import pytest


@pytest.fixture
def script(checkout, monkeypatch, capsys):
    def run(name, *arguments):
        path = checkout / "examples" / name
        monkeypatch.syspath_prepend(path.parent)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(path), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture
def topics(checkout, tmp_path):
    for part in ("train", "dev", "test"):
        (tmp_path / f"{part}.txt").write_bytes((checkout / f"examples/corpora/topics-{part}.txt").read_bytes())
    return tmp_path


def test_rotten_tomatoes(script, topics):
    out = script("readers/rotten_tomatoes.py", "--data", topics)
    assert float(re.search(r"2022 setting \| (.*?)%", out)[1]) > 60


def test_accuracy(script, topics):
    assert float(re.search(r"`syntactic` \| (.*)%", script("readers/accuracy.py", topics))[1]) > 85


def test_mc_texts(script, topics):
    assert float(re.search(r"test (.*)%", script("readers/mc_texts.py", "--data", topics))[1]) > 85


def test_following(script):
    assert "| 21 to 30 | 10 |" in script("readers/following.py", "--stories", 1, "--epochs", 1, "--restarts", 1)


def test_babi(script, tmp_path):
    places = ["garden", "kitchen"]
    stories = [
        f"1 Mary moved to the {now}.\n2 Is Mary in the {asked}? \t{'yes' if now == asked else 'no'}\t1\n"
        for now in places
        for asked in places
    ]
    for part in ("train", "test"):
        (tmp_path / f"qa6_yes-no-questions_{part}.txt").write_text("".join(stories) * 10)
    out = script("readers/babi.py", "--data", tmp_path, "--restarts", 2, "--epochs", 150)
    assert "DisCoCirc: dev 100.0%, test 100.0%" in out


def test_translation(script, tmp_path):
    out = script("similarity/translation.py", tmp_path, "--readers", "tree-rule", "--seeds", 1, "--part", "dev")
    ours, counting = (list(map(float, re.findall(r"([\d.]+)%", line))) for line in out.splitlines()[2:])
    assert min(ours) > 90 > counting[1]
    rows = {part: (tmp_path / f"{part}.tsv").read_text("utf-8").splitlines()[1:] for part in ("train", "dev", "test")}
    english, spanish = zip(*(row.split("\t") for part in rows.values() for row in part))
    assert len(set(english)) == len(set(spanish)) == len(english) > 200
    assert not set(" ".join(english).split()) & set(" ".join(spanish).split())


def test_search(script, topics):
    assert "| 8 | 100.0% |" in script("similarity/search.py", topics, "--bits", 8)


def test_judgements(script, tmp_path):
    vectors = {f"w{number}": row for number, row in enumerate(np.random.default_rng(0).normal(size=(8, 4)))}
    (tmp_path / "v.txt").write_text("".join(f"{w} {' '.join(map(str, row))}\n" for w, row in vectors.items()))
    unit = {word: row / np.linalg.norm(row) for word, row in vectors.items()}
    rows = [(a, b, unit[a] @ unit[b]) for a in unit for b in unit if a < b]
    for name, header, row in [
        ("simlex999/SimLex-999.txt", "word1\tword2\tSimLex999\n", "{}\t{}\t{}\n"),
        ("ellipsis/ELLSIM.txt", "sent1\tsent2\tscore\n", "{} w0\t{} w0\t{}\n"),
        ("ellipsis/ELLDIS.txt", "sent1\tsent2\tscore\n", "{} w1\t{} w1\t{}\n"),
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(header + "".join(row.format(*each) for each in rows))
    (tmp_path / "c.txt").write_text(" ".join(unit))
    files = ["--vectors", tmp_path / "v.txt", "--corpus", tmp_path / "c.txt"]
    out = script("similarity/judgements.py", "--data", tmp_path, *files)
    assert float(re.search(r"SimLex-999 \| tensors from vectors \| 28 \| (\S+)", out)[1]) > 0.7
    assert "from counts" in out
