import gzip
import lzma
import pickle
import struct
import zipfile

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

from qnlpc.ir.errors import InputError
from qnlpc.model.vectors import load_vectors

TABLE = {"the": [0.5, -1.0, 2.0], "Java": [1.0, 0.0, 3.25], "café": [-2.0, 8.0, 0.125]}
TEXT = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in TABLE.items()).encode()


def binary(end):
    return b"3 3\n" + b"".join(word.encode() + b" " + np.float32(v).tobytes() + end for word, v in TABLE.items())


def plain(vectors):
    return {word: vector.tolist() for word, vector in vectors.items()}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    "content",
    [TEXT, b"3 3\n" + TEXT, TEXT.replace(b"\n", b" \r\n"), TEXT + b". . . 1 2 3\n", binary(b"\n"), binary(b"")],
)
def test_every_format_gives_the_same_vectors(tmp_path, content, zipped):
    path = tmp_path / ("vectors.gz" if zipped else "vectors")
    path.write_bytes(gzip.compress(content) if zipped else content)
    assert plain(load_vectors(path)) == TABLE
    assert plain(load_vectors(path, ["CAFÉ", "Java", "java"])) == {"CAFÉ": TABLE["café"], "Java": TABLE["Java"]}
    assert list(load_vectors(path, ["café"], common=1)) == ["the", "café"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "expected a word"),
        (b"owls hunt mice\n", ":1:1: expected a word and 2"),
        (TEXT + b"cut 1 2\n", ":4:1: expected a word and 3"),
        (TEXT + b"long 1 2 3 4\n", ":4:1: expected a word and 3"),
        (TEXT + b"odd 1 nan 3\n", "not finite"),
        (binary(b"")[:-1], "after 2 of its 3 words"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, content, cause):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_vectors(tmp_path / "bad")


def test_a_mistyped_path_is_not_taken_for_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("qnlpc.model.vectors._download", pytest.fail)
    (tmp_path / "data").mkdir()
    for name in ("glove", "missing/glove.txt", "data/glove"):
        with pytest.raises(InputError, match="No such file"):
            load_vectors(name)


def test_a_model_gives_the_mean_of_a_words_pieces(tmp_path):
    tokenizer = Tokenizer(models.WordPiece({"[UNK]": 0, "owl": 1, "##s": 2, "hunt": 3}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.decoder = normalizers.Lowercase(), decoders.WordPiece()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.enable_padding(length=8)
    with pytest.raises(InputError, match=r"tokenizer\.json"):
        load_vectors(tmp_path)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    with pytest.raises(InputError, match="input embeddings"):
        load_vectors(tmp_path)
    table = np.arange(8, dtype=np.float16).reshape(4, 2)
    weights = {"bert.embeddings.position_embeddings.weight": -table, "bert.embeddings.word_embeddings.weight": table}
    save_file(weights, tmp_path / "model.safetensors")
    assert plain(load_vectors(tmp_path)) == {"owl": [2, 3], "hunt": [6, 7]}
    assert plain(load_vectors(str(tmp_path), ["Owls", "mice"])) == {"Owls": [3, 4]}


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: zipfile.ZipFile(path, "w").writestr("v.txt", "owl 1 2"), "zip archive"),
        (lambda path: path.write_bytes(struct.pack("<4i", 793712314, 12, 300, 5)), "fastText model"),
        (lambda path: path.write_bytes(pickle.dumps({"owl": [1, 2]})), "pickle"),
        (lambda path: path.write_bytes(lzma.compress(b"owl 1 2")), "xz"),
        (lambda path: path.write_text("owl 1 2", "utf-16"), "UTF-16"),
    ],
)
def test_a_file_of_another_kind_is_named_as_what_it_is(tmp_path, write, cause):
    write(tmp_path / "vectors.bin")
    with pytest.raises(InputError, match=cause):
        load_vectors(tmp_path / "vectors.bin")
