import json
import sys
from pathlib import Path

import numpy as np
import pytest
from oracles import qasm_weights

from qnlpc.ir import Circuit, from_text


@pytest.fixture
def lexicon(checkout):
    return ["--lexicon", checkout / "examples/lexicons/wildlife.lex"]


def write(name, *lines):
    Path(name).write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return name


def manifest(folder):
    return json.loads(Path(folder, "manifest.json").read_text())["sentences"]


@pytest.mark.parametrize("english", [False, True])
def test_qasm_and_the_jit_agree_on_a_text_file(qnlpc, checkout, lexicon, english):
    options = [checkout / "examples/corpora/wildlife.txt", "--seed", 7, *([] if english else lexicon)]
    assert "untrained" in qnlpc("compile", *options, "-o", "out").err
    for entry, row in zip(manifest("out"), qnlpc("run", *options, "--json").rows, strict=True):
        weights = qasm_weights(Path("out", entry["file"]).read_text(), entry)
        assert (entry["line"], entry["text"]) == (row["line"], row["text"])
        np.testing.assert_allclose(weights / weights.sum(), row["probabilities"], atol=1e-9)


def test_a_failed_sentence_does_not_stop_the_others(qnlpc, lexicon):
    outcome = qnlpc(
        "compile", write("a.txt", "1 owls sleep", "", "0  owls slep", "1 mice wait"), *lexicon, "-o", "out", status=1
    )
    assert "a.txt:3:9: error: unknown word 'slep'" in outcome.err
    assert "  0  owls slep\n          ^^^^\n" in outcome.err
    assert [(entry["line"], entry["text"]) for entry in manifest("out")] == [(1, "owls sleep"), (4, "mice wait")]


def test_drawn_angles_depend_only_on_seed_word_and_type(qnlpc, lexicon):
    def last(*lines, seed=0):
        return qnlpc("run", write("a.txt", *lines), *lexicon, "--seed", seed, "--json").rows[-1]["probabilities"]

    assert last("owls sleep") == last("foxes fear owls", "owls sleep") != last("owls sleep", seed=1)


def test_pregroup_output_reads_back(qnlpc, checkout, lexicon):
    corpus = checkout / "examples/corpora/wildlife.txt"
    write("parsed.jsonl", qnlpc("compile", corpus, *lexicon, "--emit", "pregroup").out)
    direct, again = (qnlpc("run", *source, "--json").rows for source in ([corpus, *lexicon], ["parsed.jsonl"]))
    assert [row["probabilities"] for row in again] == [row["probabilities"] for row in direct]


@pytest.mark.parametrize("emit", ["ir", "ir-derivation", "ir-circuit", "ir-network"])
def test_textual_ir_of_every_level_runs(qnlpc, lexicon, emit):
    write("a.ir", qnlpc("compile", write("a.txt", "owls catch quietly mice"), *lexicon, "--emit", emit).out)
    (direct,), (again,) = qnlpc("run", "a.txt", *lexicon, "--json").rows, qnlpc("run", "a.ir", "--json").rows
    assert again["log_norm"] == pytest.approx(direct["log_norm"])
    assert again["probabilities"] == pytest.approx(direct["probabilities"])


def test_opt_prints_and_times_its_passes(qnlpc, lexicon):
    write("a.ir", qnlpc("compile", write("a.txt", "owls hunt mice"), *lexicon, "--emit", "ir").out)
    passes = "remove-snakes, bend-cups, iqp(qubits='n=2', layers=3)"
    outcome = qnlpc("opt", "a.ir", "--passes", passes, "--print-after", "bend-cups", "--time-passes", "--verify-each")
    ((circuit, line, text, _),) = from_text(outcome.out)
    assert isinstance(circuit, Circuit)
    assert (circuit.width, circuit.slots, line, text) == (5, (3, 12, 3), 1, "owls hunt mice")
    assert outcome.err.count("// after") == 1
    assert "bent $0" in outcome.err
    assert "ms  remove-snakes" in outcome.err


def test_opt_names_the_unit_that_fails(qnlpc):
    write("a.ir", "qnlpc 1", "diagram {", "output", "}", 'sentence 7 "owls"', "circuit 1 {", "output q0", "}")
    message = "a.ir: error: unit 2 ('owls'): bend-cups takes a diagram, but got a circuit"
    assert message in qnlpc("opt", "a.ir", "--passes", "bend-cups", status=2).err


def test_zero_qubits_and_unnamed_atoms(qnlpc, checkout):
    options = [checkout / "examples/corpora/japanese.txt", "--lexicon", checkout / "examples/lexicons/japanese.lex"]
    assert {len(row["probabilities"]) for row in qnlpc("run", *options, "--qubits", "2,n=1", "--json").rows} == {4}
    rows = qnlpc("run", *options, "--qubits", "s=0", "--json").rows
    qnlpc("compile", *options, "--qubits", "s=0", "-O1", "-o", "out")
    for entry, row in zip(manifest("out"), rows, strict=True):
        assert row["probabilities"] == [1.0]
        assert qasm_weights(Path("out", entry["file"]).read_text(), entry) == pytest.approx([np.exp(row["log_norm"])])


def test_compiling_again_replaces_only_our_files(qnlpc, lexicon):
    qnlpc("compile", write("a.txt", "owls sleep", "mice wait"), *lexicon, "-o", "out")
    write("out/0009.qasm", "mine")
    qnlpc("compile", write("bad.txt", "owls slep"), *lexicon, "-o", "out", status=1)
    assert len(manifest("out")) == 2
    qnlpc("compile", write("a.txt", "owls sleep"), *lexicon, "--emit", "tket", "-o", "out")
    assert sorted(path.name for path in Path("out").iterdir()) == ["0001.json", "0009.qasm", "manifest.json"]
    refusal = qnlpc("compile", write("a.txt", *["owls sleep"] * 9), *lexicon, "-o", "out", status=1)
    assert "0009.qasm: error: qnlpc did not write this file" in refusal.err
    assert Path("out/0009.qasm").read_text() == "mine\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("compile", 2, "at least one input"),
        ("compile missing.txt", 1, "missing.txt: error: cannot be read"),
        ("compile a.txt --emit qasm4", 2, "did you mean"),
        ("compile a.txt --ansatz ipq", 2, "did you mean 'iqp'"),
        ("compile a.txt --qubits n=x", 2, "expected ATOM=NUMBER"),
        ("compile a.txt --layers -1", 2, "layers must be"),
        ("compile a.txt -O7", 2, "level"),
        ("compile a.txt --colour", 2, "colour"),
        ("compile a.txt --passes iqp(layer=2)", 2, "did you mean 'layers'"),
        ("compile a.txt --passes iqp,bend-cups", 2, "bend-cups takes a diagram, but got a circuit"),
        ("compile a.txt --print-after bend-cup", 2, "not in the pipeline"),
        ("run a.txt --seed 1 --params p.json", 2, "only one of"),
        ("run a.txt --params p.json", 1, "a.txt:1:1: error: p.json has no angles for 'sleep' of type `n.r s`"),
        ("run a.txt --params p.json --qubits 2", 1, "has 3 angle(s) for 'owls' of type `n`, but this ansatz needs 1"),
        ("run a.txt --qubits 40", 1, "lower --qubits"),
    ],
)
def test_a_mistake_gets_its_status_and_cause(qnlpc, lexicon, arguments, status, message):
    write("a.txt", "owls sleep")
    write("p.json", '[{"word": "owls", "type": "n", "angles": [1, 2, 3]}]')
    assert message in qnlpc(*arguments.split(), *lexicon, status=status).err


def test_a_missing_extra_is_named(qnlpc, lexicon, monkeypatch):
    monkeypatch.setitem(sys.modules, "pytket", None)
    text = write("a.txt", "owls sleep", "mice wait")
    outcome = qnlpc("compile", text, *lexicon, "--passes", "iqp,tket-peephole", status=1)
    assert outcome.err.count("pip install '.[tket]'") == 1


def test_a_curly_apostrophe_is_the_same_word(qnlpc):
    straight, curly = qnlpc("run", write("a.txt", "Owls don't sleep.", "Owls don’t sleep."), "--json").rows
    assert straight["probabilities"] == curly["probabilities"]


def test_imperatives_have_one_sentence_wire(qnlpc):
    rows = qnlpc("run", write("a.txt", "Close the door.", "Please feed the owls."), "--json").rows
    assert [len(row["probabilities"]) for row in rows] == [2, 2]


def test_training_never_drops_half_of_a_pair(qnlpc):
    write("a.tsv", "sentence1\tsentence2\tlabel", "Owls sleep.\tMice run.\ta", "Owls hunt.\tMice hide.\tb")
    refusal = qnlpc("train", "a.tsv", "--pairs", "--kind", "qsvm", "-o", "m", status=2).err
    assert "labels single texts; for pairs" in refusal


def test_whole_numbers_are_one_class_with_or_without_a_point(qnlpc):
    write("a.csv", "Owls hunt mice.,1", "Chefs cook meals.,0", "Owls hunt bats.,1.0", "Chefs cook soup.,0.0")
    assert "another class" not in qnlpc("train", "a.csv", "-o", "m").err
    outcome = qnlpc("predict", write("b.csv", "Owls hunt mice.,1.0", "Chefs cook soup.,0.0"), "--model", "m", "--json")
    assert [row["label"] for row in outcome.rows] == ["1", "0"]
    assert "(2 examples): accuracy 100.0%" in outcome.err
