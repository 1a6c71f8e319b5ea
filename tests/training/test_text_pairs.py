"""Classifying two texts in one circuit."""

import random
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
from oracles import qasm_weights

import qnlpc as library
from qnlpc.ir.errors import InputError, UsageError

KINDS = [("poodle", "dog", "animal"), ("sparrow", "bird", "creature"), ("surgeon", "doctor", "person")]
ADJECTIVES = ["old", "small", "hungry", "quiet", "clever", "tired"]
VERBS = ["sleeps", "waits", "sings", "eats", "runs", "hides", "moves", "rests"]


def entailments(determiners=("some",)):
    """One text is more specific than the other. Swapping them changes the label, and so does `no` for `some`."""
    rows = []
    for determiner, verb, kinds in product(determiners, VERBS, KINDS):
        phrases = [(kinds[a], kinds[b]) for a, b in [(0, 1), (1, 2), (0, 2)]]
        phrases += [(f"{adjective} {noun}", noun) for adjective in ADJECTIVES for noun in kinds]
        for narrow, wide in phrases:
            texts = [f"{determiner} {phrase} {verb}" for phrase in (narrow, wide)][:: -1 if determiner == "no" else 1]
            rows += [(*texts, "entails"), (*texts[::-1], "neutral")]
    random.Random(0).shuffle(rows)
    return rows


def accuracy(model, rows):
    answers = model.predict([row[:2] for row in rows])
    return np.mean([answer.label == row[2] for answer, row in zip(answers, rows, strict=True)])


@pytest.fixture(scope="module")
def model():
    return library.train(entailments()[:300])


def test_the_label_can_depend_on_the_order_of_the_pair(model):
    assert accuracy(model, entailments()[300:600]) >= 0.95


def test_a_negation_in_both_texts_turns_the_entailment_round():
    rows = entailments(("some", "no"))
    assert accuracy(library.train(rows[:1000]), rows[1000:1400]) >= 0.95


def test_texts_of_the_same_words_in_other_roles_differ():
    rows = []
    for (agent, patient), verb in product(permutations(["Ann", "Bob", "Eve", "Tom", "Sue"], 2), ["likes", "calls"]):
        text = f"{agent} {verb} {patient} today"
        rows += [(text, f"{agent} {verb} {patient}", "entails"), (text, f"{patient} {verb} {agent}", "neutral")]
    random.Random(0).shuffle(rows)
    assert accuracy(library.train(rows[:60]), rows[60:]) >= 0.95


@pytest.mark.parametrize("reader", ["discocat", "tree-unibox", "spiders", "stairs"])
def test_other_readers_learn_pairs(reader):
    rows = entailments()
    assert accuracy(library.train(rows[:300], reader=reader), rows[300:400]) >= 0.95


@pytest.mark.parametrize("reader", ["sequential", "discocat", "tree-unibox", "discocirc"])
def test_a_pair_is_one_circuit_that_qiskit_agrees_with(reader):
    compiler, pair = library.Compiler(reader=reader, seed=3), ("old dogs chase cats", "dogs chase birds")
    (sentence,) = compiler.parse([pair])
    sentence.ir.verify()
    weights = qasm_weights(*compiler.qasm_with_manifest(pair))
    assert next(compiler.run([pair])).probabilities == pytest.approx(weights / weights.sum())


def test_a_chain_reads_the_edit_from_one_text_to_the_other():
    (sentence,) = library.Compiler(reader="sequential").parse([("An old dog barks", "an animal barks")])
    names = ["START", "An", "old:only first", "dog:only first", "animal:only second", "barks"]
    assert [box.name for box in sentence.ir.boxes] == names


def test_the_commands_follow_the_model(qnlpc):
    rows = entailments()
    for name, some in {"train.csv": rows[:300], "test.csv": rows[300:320]}.items():
        Path(name).write_text("premise,hypothesis,label\n" + "".join(",".join(row) + "\n" for row in some))
    qnlpc(*["train", "train.csv", "--pairs", "-o", "pairs.model", "--holdout", "0"])
    for options in ["", "--backend aer --shots 2000", "--jobs 2"]:
        records = qnlpc(*f"predict test.csv --model pairs.model --json {options}".split()).rows
        assert [(*record["pair"], record["label"]) for record in records] == rows[300:320]
    qnlpc(*["compile", "test.csv", "--model", "pairs.model", "-o", "circuits"])
    assert len(list(Path("circuits").glob("*.qasm"))) == 20
    qnlpc(*["draw", "test.csv", "--model", "pairs.model"])


def test_a_stored_model_gives_the_same_answers(model, tmp_path):
    model.save(tmp_path / "pairs.model")
    pairs = [("some spotted poodle dances", "some dog dances")]
    (before,), (after,) = model.predict(pairs), library.Model.load(tmp_path / "pairs.model").predict(pairs)
    assert (after.probabilities.tolist(), after.unseen) == (before.probabilities.tolist(), ["spotted", "dances"])


def test_single_texts_and_pairs_are_not_mixed(model):
    with pytest.raises(UsageError, match="labels pairs of texts"):
        model.predict(["some dog runs"])
    with pytest.raises(InputError, match="either single texts or pairs"):
        library.train([("dogs bark", "animals bark", "yes"), ("cats sleep", "no")])


def test_a_fault_in_the_second_text_names_its_place(qnlpc, checkout):
    Path("pairs.tsv").write_text("owls hunt mice\towls hunt zebras\tyes\n")
    outcome = qnlpc(
        *f"train pairs.tsv --pairs -o m --lexicon {checkout}/examples/lexicons/wildlife.lex".split(), status=1
    )
    assert "pairs.tsv:1:26" in outcome.err
