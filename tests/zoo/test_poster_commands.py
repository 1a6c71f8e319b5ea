"""`qnlpc born` and `qnlpc senses`."""

import json

import pytest
from oracles import qasm_weights


@pytest.fixture
def bigrams(tmp_path):
    (tmp_path / "b.txt").write_text("red apple\nred apple.\ngreen apple\nred dress\n")
    return {("red", "apple"): 0.5, ("red", "dress"): 0.25, ("green", "apple"): 0.25}


@pytest.mark.parametrize(
    "options", [["--exact"], ["--layers", 2, "--starts", 2], ["--exact", "--shots", 10**6]], ids=str
)
def test_the_born_machine_gives_the_datas_probabilities(qnlpc, bigrams, options):
    rows = qnlpc("born", "b.txt", "--json", *options).rows
    for column in ("data", "circuit"):
        assert {(row["first"], row["second"]): row[column] for row in rows} == pytest.approx(bigrams, abs=0.005)


def test_the_born_machine_samples_and_compiles(qnlpc, bigrams, tmp_path):
    drawn = qnlpc("born", "b.txt", "--exact", "--samples", 50).out.splitlines()
    assert len(drawn) == 50 and {tuple(line.split()) for line in drawn} == bigrams.keys()
    qnlpc("born", "b.txt", "--exact", "-o", "out")
    [entry] = json.loads((tmp_path / "out/manifest.json").read_text())["sentences"]
    firsts, seconds = json.loads(entry["text"])
    expected = [bigrams.get((first, second), 0) for first in firsts for second in seconds]
    assert qasm_weights((tmp_path / "out" / entry["file"]).read_text(), entry) == pytest.approx(expected)
    assert "fits nothing" in qnlpc("born", "b.txt", "--exact", "--steps", 3, status=2).err
    (tmp_path / "b.txt").write_text("red apple\napple\n")
    assert "b.txt:2" in qnlpc("born", "b.txt", "--exact", status=1).err


@pytest.mark.parametrize("options", [[], ["--shots", 10**6]], ids=str)
def test_a_verb_picks_a_sense(qnlpc, tmp_path, options):
    nouns = '[nouns]\n"New Java" = ["place", "tech", "tech", "drink", "dance"]\nBali = ["place"]\n'
    (tmp_path / "s.toml").write_text(nouns + '[verbs]\n"go to" = {place = "event", dance = "party"}\n')
    java, bali = qnlpc("senses", "s.toml", "--json", *options).rows
    assert java["circuit"] == pytest.approx({"event": 0.25, "party": 0.25}, abs=0.005)
    assert bali["categories"] == {"event": 1} and bali["circuit"] == pytest.approx({"event": 1, "party": 0})
    found = qnlpc("senses", "s.toml", "go to Bail", "go to Bali", status=1)
    assert "no noun 'Bail'" in found.err and found.out.startswith("go to Bali: event")
    assert qnlpc("senses", "s.toml", "--emit", "qasm2").out.count("OPENQASM") == 2


@pytest.mark.parametrize("text", ["[nouns", "[nouns]\na = ['x']", "[nouns]\na = 'x'\n[verbs]\nv = {x = 'y'}"])
def test_a_bad_file_of_senses(qnlpc, tmp_path, text):
    (tmp_path / "s.toml").write_text(text)
    assert "s.toml" in qnlpc("senses", "s.toml", status=1).err
