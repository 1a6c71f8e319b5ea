import os
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from oracles import qasm_weights

from qnlpc import Compiler, Options, Settings, Trainer
from qnlpc.frontend import encoder
from qnlpc.frontend.encoder import Encoder, windows
from qnlpc.ir.errors import InputError

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "owl", "##s", "hunt", "mice", "[", "]", "sep"]
ROUNDING = 0.03


def save_model(folder, seed):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(PIECES), max_position_embeddings=20, initializer_range=0.2, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    transformers.BertTokenizer(vocab={piece: row for row, piece in enumerate(PIECES)}).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def folder(tmp_path):
    return save_model(tmp_path / "tiny", 0)


def last_layer(folder, pieces):
    ids = [PIECES.index(piece) for piece in ["[CLS]", *pieces.split(), "[SEP]"]]
    return transformers.BertModel.from_pretrained(folder)(torch.tensor([ids]))[0][0, 1:-1].detach().numpy()


def test_a_word_is_the_mean_of_its_pieces_in_context(folder):
    layer = last_layer(folder, "the owl ##s [ sep ] [UNK]")
    expected = [layer[0], layer[1:3].mean(0), layer[3:6].mean(0), layer[6]]
    [found] = Encoder(folder).vectors([("The", "owls", "[SEP]", "\u200b")])
    assert found == pytest.approx(np.array(expected), abs=ROUNDING)


def test_other_sentences_change_nothing(folder, monkeypatch, tmp_path):
    sentence = ("owls", "hunt")
    [alone] = Encoder(folder).vectors([sentence])
    monkeypatch.setenv("QNLPC_CACHE_DIR", str(tmp_path / "other"))
    found = Encoder(folder).vectors([("the", "owl", "hunt"), sentence, ("mice",) * 30, sentence])
    assert [len(each) for each in found] == [3, 2, 30, 2]
    assert found[1] == pytest.approx(alone, abs=ROUNDING)


def test_a_long_text_is_read_whole(folder):
    words = ("the", "owl", "hunt", "mice", "owl") * 9
    [found] = Encoder(folder).vectors([words])
    assert len(found) == 45
    assert found[:14] == pytest.approx(last_layer(folder, " ".join(words[:16]))[:14], abs=ROUNDING)
    assert found[-7:] == pytest.approx(last_layer(folder, " ".join(words[-16:]))[-7:], abs=ROUNDING)


@given(st.integers(1, 300), st.integers(1, 40))
def test_windows_keep_each_piece_once(length, room):
    pieces, plan = list(range(length)), list(windows(length, room))
    assert [piece for read, kept in plan for piece in pieces[read][kept]] == pieces
    assert {len(pieces[read]) for read, _ in plan} == {min(length, room)}


def test_cached_sentences_need_no_model(folder, monkeypatch):
    first = Encoder(folder).vectors([("owls", "hunt"), ("mice",)])
    monkeypatch.delattr(encoder, "_Network")
    assert np.array_equal(Encoder(folder).vectors([("mice",)])[0], first[1])


def test_a_folder_that_is_saved_again_gets_new_vectors(folder):
    [before] = Encoder(folder).vectors([("owls",)])
    [after] = Encoder(save_model(folder, 1)).vectors([("owls",)])
    assert abs(before - after).max() > 0.5


@pytest.mark.parametrize(
    ("removed", "message"),
    [("model.safetensors", "cannot be loaded as a text encoder"), ("tokenizer.json", "tokeniser|cannot be loaded")],
)
def test_an_incomplete_folder_is_named(folder, removed, message):
    os.remove(os.path.join(folder, removed))
    with pytest.raises(InputError, match=f"tiny: .*({message})"):
        Encoder(folder).vectors([("owls",)])


def test_a_mistyped_path_is_not_sent_to_the_hub(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="tiny/missing: an encoder is a model's folder"):
        Encoder("tiny/missing").vectors([("owls",)])


@pytest.mark.parametrize("reader", [None, "discocat", "discocirc"])
def test_a_model_takes_its_angles_from_words_in_context(qnlpc, folder, tmp_path, reader):
    rows = [(" ".join(words), str(words[0] == "owl")) for words in permutations(["the", "owl", "hunt", "mice"], 3)]
    trainer = Trainer(Options(reader=reader, encoder=folder), Settings(epochs=20))
    trainer.fit(trainer.labelled(rows[4:]), trainer.labelled(rows[:4])).save("m")
    Path("t.txt").write_text("".join(f"{text}\n" for text, _ in rows))
    predicted = [row["probabilities"] for row in qnlpc("predict", "t.txt", "--model", "m", "--json").rows]
    np.testing.assert_allclose(predicted, [*trainer.probabilities["dev"], *trainer.probabilities["train"]], atol=1e-5)

    compiler = Compiler(model="m")
    weights = qasm_weights(*compiler.qasm_with_manifest(rows[0][0]))
    assert weights / weights.sum() == pytest.approx(predicted[0])
    first, second = (
        [box for box in each.ir.boxes if str(box.name) == "owl"] for each in compiler.parse(["the owl", "owl"])
    )
    assert compiler.angles.of(first[0], n := compiler.ansatz.slots_of(first[0])) != compiler.angles.of(second[0], n)


def test_a_model_knows_its_encoder_wherever_it_lies(qnlpc, folder, tmp_path):
    Path("t.txt").write_text("0 the owl\n1 the mice\n0 owls hunt\n1 mice hunt\n")
    qnlpc("train", "t.txt", "--encoder", folder, "--epochs", 2, "-o", "m")
    command = ["predict", "t.txt", "--model", "m", "--json", "--encoder"]
    assert qnlpc(*command, save_model(tmp_path / "same", 0), "--jobs", 2).rows == qnlpc(*command, folder).rows
    assert "is not the encoder" in qnlpc(*command, save_model(tmp_path / "other", 1), status=1).err
    Path("t.ir").write_text(qnlpc("compile", "t.txt", "--model", "m", "--emit", "ir").out)
    assert "an encoder reads words" in qnlpc("run", "t.ir", "--model", "m", status=1).err


@pytest.mark.parametrize("kind", ["texttn", "qin"])
def test_a_kind_without_grammar_reads_word_order_from_the_encoder(qnlpc, folder, kind):
    rows = ["owls hunt mice,wild", "mice hunt owls,odd"]
    Path("train.csv").write_text(
        "speaker,dialogue,text,label\n" + "".join(f"Ann,{n},{rows[n % 2]}\n" for n in range(16))
    )
    training = ["train", "train.csv", "--kind", f"{kind}(cooling=1)", "--encoder", folder, "--holdout", 0, "-o", "m"]
    qnlpc(*training, "--epochs", 40, "--learning-rate", 0.02)
    found = qnlpc("predict", "train.csv", "--model", "m", "--json").rows
    assert [(each["label"], each["unseen"]) for each in found] == [("wild", []), ("odd", [])] * 8
    assert "not both" in qnlpc(*training, "--vectors", "v.txt", status=2).err
    moved = Path(folder).rename("moved")
    again = qnlpc("predict", "train.csv", "--model", "m", "--json", "--encoder", moved).rows
    assert np.allclose([each["probabilities"] for each in again], [each["probabilities"] for each in found], atol=0.02)
    other = save_model("other", 1)
    assert "not the encoder" in qnlpc("predict", "train.csv", "--model", "m", "--encoder", other, status=1).err
