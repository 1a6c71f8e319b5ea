import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest
import torch

from qnlpc import Layout, Model, train
from qnlpc.corpus import dialogue, read_corpus
from qnlpc.ir.errors import InputError
from qnlpc.zoo.layers import Batch

MOODS = {"lovely": "glad", "awful": "cross"}


def conversations(count, seed=0):
    """Two people give their moods, and then say the same words, in any order. Only context tells those apart."""
    rng = random.Random(seed)
    for number in range(count):
        words = {speaker: rng.choice(list(MOODS)) for speaker in rng.sample(["Ann", "Bo", "Cy"], 2)}
        yield from ((number, speaker, f"what a {word} day", MOODS[word]) for speaker, word in words.items())
        speaker = rng.choice(list(words))
        yield number, speaker, "as I said", MOODS[words[speaker]]


def save(name, rows, header=("dialogue_id", "speaker", "utterance", "label")):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return name


def examples(rows):
    rows = list(rows)
    names = dict.fromkeys(row[0] for row in rows)
    return [each for name in names for each in dialogue(name, [row[1:] for row in rows if row[0] == name])]


@pytest.fixture(scope="module")
def model():
    return train(
        examples(conversations(100)), kind="qin(dimension=8,context=2,cooling=1)", epochs=30, learning_rate=0.01
    )


def test_turns_carry_their_own_dialogue_however_rows_are_mixed(tmp_path):
    rows = [(1, "Ann", "Hello there", 0), (2, "Bo", "Go <b>away</b>", 1), (1, "Cy", "Hi", 0), (2, "Ann", "No", 1)]
    turns = [each.turn for each in read_corpus(save(tmp_path / "talk.csv", rows), Layout(dialogues=True))]
    assert [turn.speaker for turn in turns] == ["Ann", "Bo", "Cy", "Ann"]
    assert [turn.earlier for turn in turns] == [(), (), (("Ann", "Hello there"),), (("Bo", "Go away"),)]


def test_columns_are_named_by_option_and_a_speaker_is_otherwise_a_label(tmp_path):
    rows = [(1, 1, "Ann", "Hello there my friend"), (1, 2, "Bo", "Go away at once"), (1, 2, "Ann", "I will not go")]
    path = save(tmp_path / "talk.csv", rows, ("act", "scene", "who", "text"))
    found = read_corpus(path, Layout(speaker_column="who", dialogue_column="act,scene"))
    assert [len(each.turn.earlier) for each in found] == [0, 0, 1]
    with pytest.raises(InputError, match="give `speaker_column`"):
        list(read_corpus(path, Layout(dialogue_column="act")))
    path = save(path, [row[2:] for row in rows], ("speaker", "text"))
    assert [(each.label, each.turn) for each in read_corpus(path)] == [(row[2], None) for row in rows]


def test_a_long_conversation_keeps_only_its_last_turns():
    last = dialogue("long", [("Ann", f"turn {number}") for number in range(100)])[-1]
    assert [text for _, text in last.turn.earlier] == [f"turn {number}" for number in range(83, 99)]
    with pytest.raises(InputError, match=r"expected \(speaker, text\)"):
        dialogue("bare", ["Hello"])


def test_qin_follows_each_speaker(model):
    test = examples(conversations(30, seed=1))
    found = model.predict([each._replace(label=None) for each in test])
    assert [each.label for each in found] == [each.label for each in test]


def test_influence_is_counted_from_the_training_labels():
    talk = dialogue("one", [("Ann", "a", 0), ("Bo", "b", 1), ("Bo", "c", 1), ("Ann", "d", 1)])
    model = train(talk + dialogue("two", [("Ann", "e", 0)]), kind="qin(dimension=4)", epochs=1)
    own, other = np.array([[[0, 1], [0, 1]], [[0, 2], [0, 1]]]) + 1
    own, other = own / own.sum(1, keepdims=True), other / other.sum(1, keepdims=True)
    assert np.allclose(model.arrays["network.transitions"], [own, other])
    e, f = own[1], other[0]
    mixed = e * e / (e + f) + f * f / (e + f)
    found = model.kind.restored(model)[0].expected(torch.tensor([[0.0, 1]]), torch.tensor([[1.0, 0]]))
    assert np.allclose(found, mixed / mixed.sum())


def test_a_turn_is_a_density_matrix(model):
    network, table = model.kind.restored(model)
    batch = Batch.of([table.rows(("what", "a", "lovely", "day")), table.rows(("awful",))])
    for rho, rank in zip(network.density_matrices(batch).numpy(), (4, 1)):
        values = np.linalg.eigvalsh(rho)
        assert values.sum() == pytest.approx(1, abs=1e-5) and values.min() > -1e-6 and (values > 1e-6).sum() == rank


def test_no_label_later_turn_or_batch_changes_an_answer(qnlpc, model):
    model.save("m")
    rows = list(conversations(50, seed=2))

    def answers(rows, *options):
        found = qnlpc("predict", save("talk.csv", rows), "--model", "m", "--json", *options).rows
        return np.array([each["probabilities"] for each in found])

    whole = answers(rows)
    assert (answers([(*row[:3], "glad") for row in rows]) == whole).all()
    # The command cuts a corpus after 128 rows, which is inside this dialogue.
    assert np.allclose(answers(rows[126:129]), whole[126:129], atol=1e-5)
    assert np.allclose(answers(rows[126:128]), whole[126:128], atol=1e-5)
    Path("line.txt").write_text("what a lovely day\n")
    alone = qnlpc("predict", "line.txt", "--model", "m")
    assert alone.out.startswith("glad") and "read on its own" in alone.err


def test_the_command_holds_out_whole_dialogues(qnlpc):
    options = ["--kind", "qin(dimension=4)", "--epochs", 1, "-o", "m"]
    assert (
        "holding out 15 examples"
        in qnlpc("train", save("talk.csv", conversations(20)), "--holdout", 0.25, *options).err
    )
    assert Model.load("m").labels == ("cross", "glad")
    Path("plain.jsonl").write_text("".join(json.dumps({"text": t, "label": c}) + "\n" for *_, t, c in conversations(4)))
    assert "have no speakers" in qnlpc("train", "plain.jsonl", *options, status=1).err
    assert "use --kind qin" in qnlpc("train", "talk.csv", "--speaker-column", "speaker", "-o", "m", status=2).err
