"""What the commands make of files that are easy to misread."""

import json
import re
from pathlib import Path

import pytest

TWO_CLASSES = (
    "1 Dogs bark.\n1 Dogs chase cats.\n1 Owls hunt mice.\n0 Chefs cook.\n0 Chefs bake cakes.\n0 Cooks boil eggs.\n"
)
QUICKLY = ["--reader", "cups", "--epochs", 2, "--restarts", 1]
ESCAPES = "Owls \x1b]0;title\x07 hunt \x1b[2J \x9b2J \u202e mice."


@pytest.fixture
def model(qnlpc):
    Path("two.txt").write_text(TWO_CLASSES)
    qnlpc("train", "two.txt", "-o", "two.model", *QUICKLY)
    return ["--model", "two.model"]


@pytest.mark.parametrize("command", ["train", "sweep"])
def test_an_error_cell_does_not_turn_scores_into_classes(qnlpc, command):
    rows = [f"The owl saw {number} mice.,{number / 7:.2f}" for number in range(12)]
    Path("t.csv").write_text("\n".join(["text,score", *rows[:3], "The ant runs.,#DIV/0!", *rows[3:]]))
    assert "t.csv:5:1: error: the label '#DIV/0!'" in qnlpc(command, "t.csv", "-o", "m", *QUICKLY, status=1).err
    assert not Path("m").exists()
    qnlpc(command, "t.csv", "-o", "m", *QUICKLY, "--skip-failures")
    assert isinstance(qnlpc("predict", "t.csv", "--model", "m", "--json").rows[0]["label"], float)


@pytest.mark.parametrize("options", [QUICKLY, ["--kind", "quantum-bow"]])
def test_a_class_that_is_seen_once_does_not_widen_the_model(qnlpc, options):
    Path("t.txt").write_text(TWO_CLASSES + "7 Judges read laws.\n")
    for asked, width in (([], 2), (["--task", "classes"], 3)):
        assert ("t.txt:7:" in qnlpc("train", "t.txt", "-o", "m", *options, *asked).err) == (width == 2)
        assert len(qnlpc("predict", "t.txt", "--labelled", "--model", "m", "--json").rows[0]["probabilities"]) == width


@pytest.mark.parametrize("command", [["predict", "--json"], ["run", "--json"], ["run", "--shots", 9000], ["draw"]])
def test_the_model_decides_what_is_a_label(qnlpc, model, command):
    Path("t.txt").write_text("3 dogs\n12 chefs\n")
    assert "12 chefs" in qnlpc(*command, "t.txt", *model).out
    Path("t.txt").write_text("1 dogs\n")
    assert "--labelled or --no-labelled" in qnlpc(*command, "t.txt", *model, status=1).err


def test_metrics_account_for_every_row(qnlpc, model):
    Path("t.csv").write_text(
        "text,label\nDogs bark.,1\nChefs cook.,0\nJudges read.,2\nLawyers argue.,2\nOwls hunt.,\n,1\n"
    )
    outcome = qnlpc("predict", "t.csv", *model, "--json", "--metrics", "m.json", status=1)
    right = sum(row["label"] == label for row, label in zip(outcome.rows, "1022"))
    metrics = json.loads(Path("m.json").read_text())
    assert (metrics["examples"], metrics["accuracy"], metrics["labels"]) == (4, right / 4, ["0", "1", "2"])
    assert [row["line"] for row in metrics["left_out"]] == [6, 7]
    assert "4 examples; 2 more left out" in outcome.err


@pytest.mark.parametrize(
    "line",
    [
        "predict t.csv --model m",
        "run t.csv --reader spiders",
        "run t.csv --reader stairs --discard --shots 100",
        "compile t.csv --emit ccg --pretokenised",
        "compile t.csv --emit ir --print-after all",
        "compile t.csv --lexicon t.lex",
        "draw t.csv --stage ccg",
        "similar pairs.csv --reader spiders",
        "similar closest-class t.csv --examples t.csv --reader spiders",
        "rank pairs.csv --kind bm25",
    ],
)
def test_escapes_do_not_reach_the_terminal(qnlpc, line):
    Path("t.csv").write_text(f"text,label\n{ESCAPES},a\x1b[2J\nChefs cook.,b\x07\n", "utf-8")
    Path("pairs.csv").write_text(f"text1,text2\n{ESCAPES},{ESCAPES}\n", "utf-8")
    Path("t.lex").write_text("Chefs: N\n")
    outcomes = [qnlpc("train", "t.csv", "-o", "m", *QUICKLY), qnlpc(*line.split(), status=int("t.lex" in line))]
    printed = "".join(outcome.out + outcome.err for outcome in outcomes)
    assert not re.search("[\x1b\x07\x9b\u202e]", printed)
    assert "\\x1b[2J" in printed


def test_the_english_parser_says_when_text_is_not_english(qnlpc):
    Path("t.txt").write_text("0 ke' tomal rix\n1 ke tomal rix\n0 nu' sabel ke'\n1 nu sabel ke\n")
    Path("two.txt").write_text(TWO_CLASSES)
    assert "not look like English" in qnlpc("compile", "t.txt").err
    assert "not look like English" not in qnlpc("compile", "two.txt").err
    trained = qnlpc("train", "t.txt", "-o", "m", "--reader", "cups")
    assert "not look like English" not in trained.err
    assert [row["label"] for row in qnlpc("predict", "t.txt", "--model", "m", "--json").rows] == list("0101")


@pytest.mark.filterwarnings("always")
def test_a_lexicon_that_is_not_utf8_is_read_with_a_note(qnlpc):
    Path("t.lex").write_bytes("cafés: N\nclose: S\\NP\n".encode("cp1252"))
    Path("t.txt").write_bytes("cafés close".encode("cp850"))
    outcome = qnlpc("compile", "t.txt", "--encoding", "cp850", "--lexicon", "t.lex", "--emit", "pregroup")
    assert outcome.rows[0]["words"] == ["cafés", "close"]
    assert "t.lex: is not UTF-8" in outcome.err


def test_an_unknown_backend_is_not_blamed_on_the_optimiser(qnlpc):
    Path("two.txt").write_text(TWO_CLASSES)
    assert "there is no backend 'gpu'" in qnlpc("train", "two.txt", "-o", "m", "--backend", "gpu", status=2).err
