import os

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from qnlpc.ir.errors import InputError
from qnlpc.model import encoder
from qnlpc.model.encoder import Encoder, windows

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
