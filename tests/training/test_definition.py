"""A model's definition: what goes into it, what a file keeps of it, and what is refused."""

import sys
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pytest
from oracles import qasm_weights
from own_parts import Backwards, DropSmallRotations, Overrotate, Star, Stem

from qnlpc import Compiler, DeviceSettings, Model, QnlpcError, Sampler, train
from qnlpc.grammars.trees import Unibox
from qnlpc.ir import Angle, Box, Circuit, Op
from qnlpc.model import container
from qnlpc.passes.bending import BendCups
from qnlpc.passes.circuit_ansatze import Sim14

CHECKOUT = Path(__file__).parents[2]
TRAIN, LEXICON = CHECKOUT / "examples/corpora/topics-train.txt", CHECKOUT / "examples/lexicons/wildlife.lex"
ROWS = [("Owls hunt mice.", "a"), ("Foxes hunt fish.", "b"), ("Owls sleep.", "a")]
QUICK = {"epochs": 2, "restarts": 1}


def probabilities(compiler, *texts):
    return np.array([result.probabilities for result in compiler.run(texts)])


@pytest.mark.parametrize(
    ("given", "again"),
    [
        (["--passes", "sim14"], []),
        (["--passes", "determiner,bend-cups,sim4(layers=2),zx"], []),
        (["--passes", "own_parts:Star"], ["--ansatz", "own_parts:Star"]),
        (["--ansatz", "own_parts:Star(axis=rx)", "--layers", 2], ["--ansatz", "own_parts:Star"]),
        (["--reader", "own_parts:Backwards", "--ansatz", "sim14"], ["--reader", "own_parts:Backwards"]),
        (["--rewrite", "determiner,own_parts:Stem(letters=4)"], ["--rewrite", "determiner,own_parts:Stem"]),
        (["--passes", "zx,own_parts:Overrotate(factor=2)"], ["--passes", "zx,own_parts:Overrotate"]),
    ],
)
def test_the_saved_model_scores_what_training_reported(qnlpc, given, again):
    reported = qnlpc("train", TRAIN, "-o", "m", "--epochs", 8, "--restarts", 1, *given).out
    assert reported.partition("held out")[0].partition(":")[2] in qnlpc("predict", TRAIN, "--model", "m", *again).err
    if again:
        assert " ".join(again) in qnlpc("predict", TRAIN, "--model", "m", status=2).err


def test_loading_a_model_runs_no_code(qnlpc, monkeypatch):
    Path("trap.py").write_text("open('sprung', 'w')\nfrom own_parts import Star\n")
    monkeypatch.syspath_prepend(".")
    train(ROWS, ansatz=Star(), **QUICK).save("m")
    _, description, arrays = container.read("m", "model")
    for part in ({"class": "trap:Star"}, {"name": "trap:Star"}):
        description["definition"]["ansatz"] = part | {"options": {}}
        container.write("m", "model", description, arrays)
        with pytest.raises(QnlpcError, match="trap:Star"):
            Model.load("m")
    assert "trap" not in sys.modules and not Path("sprung").exists()


def test_a_subclass_is_not_taken_for_the_class_whose_name_it_inherits(tmp_path):
    @dataclass(frozen=True)
    class Variant(Sim14):
        entangler = "cry"

    train(ROWS, ansatz=Variant, **QUICK).save(tmp_path / "m")
    with pytest.raises(QnlpcError, match="Variant"):
        Model.load(tmp_path / "m")
    assert Compiler(model=tmp_path / "m", ansatz=Variant).ansatz == Variant()


def test_what_a_file_cannot_hold_is_refused(tmp_path):
    @dataclass(frozen=True)
    class Named(Backwards):
        naming: object = str.lower

    with pytest.raises(QnlpcError, match="cannot hold Named: its naming"):
        train(ROWS, reader=Named(), **QUICK).save(tmp_path / "m")


def test_the_file_records_every_default(tmp_path):
    model = train(ROWS, reader="tree-unibox", rewrite="determiner", **QUICK)
    model.save(tmp_path / "m")
    stored = container.read(tmp_path / "m", "model").description["definition"]
    assert list(stored["ansatz"]["options"]) == [field.name for field in fields(Sim14)]
    assert stored["rewrites"] == [{"name": "determiner", "options": {"words": ["a", "an", "the"]}}]
    assert (stored["reader"], stored["root"]) == ({"name": "tree-unibox", "options": {"head": False}}, "S")


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_outlasts_a_change_of_defaults(monkeypatch, version):
    path = CHECKOUT / f"tests/formats/version-{version}/tree-unibox.model"
    before = Model.load(path).definition
    monkeypatch.setattr(Unibox, "ansatz", "sim4")
    monkeypatch.setattr(Unibox.__init__, "__defaults__", (True,))
    monkeypatch.setattr(Sim14.__init__, "__defaults__", (2, 3, 1, 1, True, "x"))
    assert Model.load(path).definition == before != Compiler(reader="tree-unibox").definition


@pytest.mark.parametrize("own", [DropSmallRotations(2.0), Overrotate(), Stem(1)])
@pytest.mark.parametrize("before", ["", "bend-cups,zx,reuse-qubits"])
def test_every_backend_runs_a_pass_that_changes_the_meaning(own, before):
    compiler = Compiler(passes=[own, before] if isinstance(own, Stem) else [before, own])
    text = "owls hunt mice"
    weights = qasm_weights(*compiler.qasm_with_manifest(text))
    (drawn,) = Sampler(compiler, "jit", DeviceSettings(shots=10**9)).sample(text)
    assert probabilities(compiler, text)[0] == pytest.approx(weights / weights.sum())
    assert drawn.probabilities == pytest.approx(weights / weights.sum(), abs=1e-3)
    assert drawn.success == pytest.approx(weights.sum())
    assert probabilities(Compiler(), text) != pytest.approx(probabilities(compiler, text))


def test_a_promise_to_be_exact_is_not_inherited_by_other_code():
    class Same(BendCups):
        pass

    class Other(BendCups):
        def __call__(self, diagram):
            return diagram

    assert (Same.exact, Other.exact) == (True, False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: train(ROWS, passes=[DropSmallRotations()]), "cannot be trained through drop-small"),
        (lambda model: Compiler(passes=[DropSmallRotations()]).qasm("owls sleep", 3), "cannot be inputs"),
        (lambda model: Compiler(model=model, passes="determiner"), "contradicts the model"),
        (lambda model: Compiler(model=model, passes="sim14"), "contradicts the model"),
        (lambda model: Compiler(model=model, reader=Backwards()), "contradicts the model"),
        (lambda model: Compiler(ansatz="sim4", passes="sim14"), "different ans"),
    ],
)
def test_a_change_that_cannot_be_kept_is_refused(call, message):
    with pytest.raises(QnlpcError, match=message):
        call(train(ROWS, **QUICK))


@pytest.mark.parametrize("options", [{"ansatz": "iqp"}, {"ansatz": "iqp", "angle_map": True}])
def test_a_known_word_with_other_angles_is_an_error(options):
    compiler = Compiler(model=train(ROWS, **QUICK, **options))
    for text in ("Owls hunt mice.", "Zebras chase yaks."):
        assert probabilities(compiler, text).shape == (1, 2)
        with pytest.raises(QnlpcError, match=r"has 2 angle\(s\) for .* but this needs 12"):
            probabilities(compiler, Compiler(ansatz="sim14").lowered(text))
    with pytest.raises(QnlpcError, match="'alpha' belongs to no word"):
        probabilities(compiler, Circuit(1, (Op("rx", (0,), Angle.of(0)),), (0,), (Box("alpha", (), ()),), (1,)))


@pytest.mark.parametrize("options", [{}, {"lexicon": LEXICON}, {"reader": "tree-type"}, {"qubits": "n=2"}])
def test_a_sentence_does_not_depend_on_its_neighbours(options):
    texts = ["the grey owl", "Owls hunt mice.", "grey owls", "Foxes sleep.", "Herons wait."]
    alone = [Compiler(**options).qasm(text) for text in texts]
    shared = Compiler(**options)
    assert list(map(shared.qasm, texts)) == alone
    assert list(map(shared.qasm, shared.parse(texts[::-1]))) == alone[::-1]


def test_a_lines_own_root_is_a_sentence_or_a_noun_phrase():
    sentences = Compiler().parse(["old owls", "Owls sleep.", "Wait here.", "in the barn", "very good"])
    assert [wire.atom for sentence in sentences for wire in sentence.ir.cod] == ["n", "s", "s", "s", "s"]


def test_a_pair_does_not_depend_on_its_neighbours(qnlpc):
    pairs = ["old owls\tyoung owls", "Owls hunt mice.\tFoxes sleep.", "Herons wait.\tOwls sleep."]
    Path("pairs.tsv").write_text("\n".join(["first\tsecond", *pairs]))
    alone = [qnlpc("similar", *pair.split("\t"), "--json").rows[0]["overlap"] for pair in pairs]
    assert [row["overlap"] for row in qnlpc("similar", "pairs.tsv", "--json").rows] == pytest.approx(alone)


@pytest.mark.parametrize(("root", "phrases"), [("S", 1), ("NP", 4)])
def test_training_chooses_the_commonest_root_and_stores_it(root, phrases):
    rows = [*ROWS, *[(f"the {word} owl", "b") for word in ("old", "grey", "small", "wise")[:phrases]]]
    model = train(rows, reader="discocat", **QUICK)
    assert str(model.definition.root) == root
    assert not any(prediction.unseen for prediction in model.predict([text for text, _ in rows]))


def test_a_lexicon_that_cannot_give_the_common_root_stops_training(qnlpc):
    Path("t.txt").write_text("a Owls hunt mice.\nb Foxes sleep.\nb grey owls\n")
    assert "t.txt:3:" in qnlpc("train", "t.txt", "--lexicon", LEXICON, "-o", "m", status=1).err
    assert not Path("m").exists()


@pytest.mark.parametrize(
    "command",
    [["compile", "--stats"], ["compile", "-O3", "--report", "r.html"], ["run", "--shots", 99], ["predict"], ["draw"]],
)
def test_an_unseen_word_is_counted_once(qnlpc, command):
    train(ROWS, ansatz="sim14", **QUICK).save("m")
    Path("t.txt").write_text("Owls hunt zebras.\n")
    assert "; 1 unseen word(s)" in qnlpc(command[0], "t.txt", "--model", "m", *command[1:]).err


def test_multiplying_out_words_is_a_pass_like_any_other(qnlpc):
    Path("t.txt").write_text("Owls hunt mice.\n")
    shown = qnlpc("compile", "t.txt", "--ansatz", "sim14", "-O3", "--print-after", "all")
    names = [line.removeprefix("// after ") for line in shown.err.splitlines() if line.startswith("// after")]
    assert "multiply-words" in names and len(names) == len(set(names))
    assert qnlpc("compile", "t.txt", "--passes", ",".join(names)).out == shown.out
    Path("t.ir").write_text(qnlpc("compile", "t.txt", "--emit", "ir").out)
    with_it, without = (
        qnlpc("opt", "t.ir", "--seed", 0, "--passes", f"sim14,zx{last}").out for last in (",multiply-words", "")
    )
    assert with_it.count("cx") < without.count("cx") + without.count("crx") + without.count("rzz")
