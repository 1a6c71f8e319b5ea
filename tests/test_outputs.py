"""No command writes over one of its inputs, or writes two outputs to one file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CLASHES = [
    "compile {input} --report {output}",
    "compile t.txt --lexicon {input} --report {output}",
    "compile t.txt --params {input} --report {output}",
    "compile t.txt --config {input} --report {output}",
    "opt {input} -o {output}",
    "draw t.txt --model {input} -o {output}",
    "train t.txt -o m --lexicon {input} --log {output}",
    "train t.txt -o m --start {input} --log {output}",
    "train t.txt -o {output} --start {input}",
    "train t.txt -o m --dev {input} --plot {output}",
    "train t.txt -o m --vectors {input} --log {output}",
    "train t.txt -o m --loss kept:loss --log {output}",
    "compile t.txt --ansatz kept:Star --report {output}",
    "predict t.txt --model {input} --metrics {output}",
    "sweep t.txt --vary start=other,{input} -o {output}",
    "rank t.txt --kind bm25 --documents t.txt --qrels {input} -o {output}",
    "rank {input} --kind bm25 --write-qrels {output}",
    "similar train-pairs t.txt --lexicon {input} -o {output}",
    "similar train-words {input} -o {output}",
]
KEPT = "# a comment in most formats\n"


@pytest.fixture(autouse=True)
def _files(qnlpc):
    Path("t.txt").write_text("0 owls hunt\n1 chefs cook\n")
    Path("kept.py").write_text(KEPT)
    Path("sub").mkdir()
    os.symlink("kept.py", "soft")
    os.symlink(".", "here")
    os.link("kept.py", "hard")


@pytest.mark.parametrize("line", CLASHES)
def test_an_output_cannot_name_an_input(qnlpc, line):
    for spelling in ("kept.py", "sub/../kept.py", os.path.abspath("kept.py"), "soft", "hard", "here/kept.py"):
        refusal = qnlpc(*(word.format(input="kept.py", output=spelling) for word in line.split()), status=2)
        assert "already an input" in refusal.err
    assert Path("kept.py").read_text() == KEPT


@pytest.mark.parametrize(
    ("line", "victim"),
    [
        ("train t.txt -o m --dev m.checkpoint", "m.checkpoint"),
        ("similar train-words m.checkpoint -o m", "m.checkpoint"),
        ("train sub -o m --log sub/wild.txt", "sub/wild.txt"),
        ("train sub -o m --log sub/wild/1.txt", "sub/wild/1.txt"),
        ("compile sub/0001.ir -o here/sub", "sub/0001.ir"),
        ("similar t.txt --params sub/manifest.json -o sub", "sub/manifest.json"),
        ("draw 1.tex -o {line}.tex", "1.tex"),
        ("train t.txt -o m --config c.toml", "set.log"),
    ],
)
def test_files_that_are_only_implied(qnlpc, line, victim):
    Path("c.toml").write_text('lexicon = "set.log"\n[train]\nlog = "set.log"')
    Path(victim).parent.mkdir(exist_ok=True)
    Path(victim).write_text(KEPT)
    assert "already an input" in qnlpc(*line.split(), status=2).err


@pytest.mark.parametrize("line", ["train t.txt -o m --log here/m", "compile t.txt -o out --report out/manifest.json"])
def test_two_outputs_cannot_be_one_file(qnlpc, line):
    assert "already an input or an output" in qnlpc(*line.split(), status=2).err


@pytest.mark.parametrize("line", ["compile - --report t.txt < t.txt", "compile t.txt >> t.txt"])
def test_the_standard_streams_count(line):
    before = Path("t.txt").read_text()
    done = subprocess.run(f"'{sys.executable}' -m qnlpc {line}", shell=True, capture_output=True, text=True)
    assert (done.returncode, "an input" in done.stderr, Path("t.txt").read_text()) == (2, True, before)


def test_an_output_may_share_a_folder_or_a_name_with_what_it_does_not_replace(qnlpc):
    for _ in range(2):
        qnlpc("compile", "t.txt", "--reader", "cups", "-o", ".")
        qnlpc("compile", "t.txt", "--reader", "cups", "-o", "cups")
    assert Path("0002.qasm").read_text() == Path("cups/0002.qasm").read_text()


def test_a_pipe_is_not_replaced_by_a_file(qnlpc):
    os.mkfifo("pipe")
    assert "a pipe or a device" in qnlpc("opt", "t.txt", "-o", "pipe", status=1).err
    assert Path("pipe").is_fifo()
