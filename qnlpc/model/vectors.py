"""Word vectors, from a GloVe or word2vec file or from the input embeddings of a Hugging Face model."""

from __future__ import annotations

import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnlpc.ir.errors import InputError, Location, require
from qnlpc.textfiles import FilePath

Vector: TypeAlias = NDArray[np.float32]

_HEADER = re.compile(rb"\s*(\d{1,10}) (\d{1,5})\s*")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_MODEL_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_FILE_SUFFIXES = {".txt", ".vec", ".bin", ".gz", ".zip"}
# How files that are often taken for word vectors begin, and what to do with each.
_OTHER_FILES = {
    b"PK\x03\x04": "is a zip archive; unpack it, and name the file of vectors that it holds",
    b"\xba\x16\x4f\x2f": "is a fastText model; give its .vec file, or what `fasttext print-word-vectors` writes",
    b"BZh9": "is compressed with bzip2; unpack it",
    b"\xfd7zXZ": "is compressed with xz; unpack it",
    b"\x28\xb5\x2f\xfd": "is compressed with Zstandard; unpack it",
    b"\x93NUMPY": "is a NumPy array, which names no words; save the vectors as text, each after its word",
    b"\x80": "is a pickle, as gensim saves; write the vectors with its save_word2vec_format",
    b"\xff\xfe": "is UTF-16; save it as UTF-8",
    b"\xfe\xff": "is UTF-16; save it as UTF-8",
}
_INPUT_EMBEDDINGS = re.compile(r"(^|\.)(word_embeddings|wte|embed_tokens|tok_embeddings|shared)\.weight$|^embeddings$")


def load_vectors(source: FilePath, words: Iterable[str] | None = None, *, common: int = 0) -> dict[str, Vector]:
    """The vectors of `words`, or of every word that the source lists. A word that it lacks is left out.

    `source` is a GloVe or word2vec file (text or binary, gzipped or not), a model's folder, or a Hugging Face
    name such as `sentence-transformers/all-MiniLM-L6-v2`. A file gives a word that it does not list the vector
    of its lower case; a model gives the mean of the word's pieces. `common` adds the source's first so many words.
    """
    path, wanted = Path(source), None if words is None else list(dict.fromkeys(words))
    if path.is_dir():
        return _from_model(path, str(source), wanted, common)
    # A mistyped path must not be sent to the hub.
    looks_local = path.exists() or path.suffix in _FILE_SUFFIXES or Path(path.parent).is_dir()
    if isinstance(source, str) and _MODEL_NAME.fullmatch(source) and not looks_local:
        return _from_model(_download(source), source, wanted, common)
    try:
        with open(path, "rb") as raw, gzip.open(raw) if raw.peek().startswith(b"\x1f\x8b") else raw as file:
            return _from_file(io.BufferedReader(file, 1 << 16), str(source), wanted, common)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot be read: {cause}. Word vectors come from a file, a model's folder, or a Hugging Face OWNER/NAME",
            Location(str(source)),
        ) from None


def _from_file(file: io.BufferedReader, source: str, words: list[str] | None, common: int) -> dict[str, Vector]:
    _refuse_other_files(file.peek(), source)
    first = file.readline(1 << 20).removeprefix(b"\xef\xbb\xbf")
    header = _HEADER.fullmatch(first)
    width = int(header[2]) if header else len(first.split()) - 1
    if width < 1:
        raise InputError("expected a word and its numbers, as in a GloVe or word2vec file", Location(source, 1))
    binary = bool(header) and not _is_text(file.peek(), width)
    if header and binary:
        entries = _binary_entries(file, source, int(header[1]), width)
    else:
        entries = _text_entries(enumerate(file, 2) if header else enumerate(chain([first], file), 1))
    keys = None if words is None else {*words, *map(str.lower, words)}
    found: dict[str, Vector] = {}
    for index, (line, spelling, numbers) in enumerate(entries):
        word = unicodedata.normalize("NFC", spelling.decode(errors="replace"))
        # The first entry is always parsed, so that a file of another kind is refused.
        if index and (word in found or not (keys is None or index < common or word in keys)):
            continue
        vector = np.frombuffer(numbers, "<f4").copy() if binary else _parse(numbers, width, Location(source, line))
        if vector is not None:
            if not np.isfinite(vector).all():
                raise InputError(f"the vector of {word!r} is not finite", Location(source, line))
            found[word] = vector
    if words is None:
        return found
    asked = {word: found.get(word, found.get(word.lower())) for word in words}
    return dict(islice(found.items(), common)) | {word: vector for word, vector in asked.items() if vector is not None}


def _refuse_other_files(start: bytes, source: str) -> None:
    causes = [cause for opening, cause in _OTHER_FILES.items() if start.startswith(opening)]
    if start[257:263] in (b"ustar\0", b"ustar "):
        causes.append("is a tar archive; unpack it, and name the file of vectors that it holds")
    if start[4:10] == b'\0\0\0\0{"':
        causes.append("is a safetensors file, which names no words; give the folder that also has its tokenizer.json")
    if causes:
        raise InputError(causes[0], Location(source))


def _is_text(start: bytes, width: int) -> bool:
    numbers = start.partition(b"\n")[0].partition(b" ")[2]
    return numbers.isascii() and not _CONTROL.search(start) and len(numbers) >= min(width, 1000)


def _text_entries(lines: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes, bytes]]:
    for number, line in lines:
        if len(parts := line.split(None, 1)) > 0:
            yield number, parts[0], b"".join(parts[1:])


def _parse(numbers: bytes, width: int, place: Location) -> Vector | None:
    """None for a phrase: the largest GloVe file has a few entries such as `. . .` and `at name@domain.com`."""
    fields = numbers.split()
    try:
        if len(fields) == width:
            return np.array(fields, np.float32)
        np.array(fields[: max(0, len(fields) - width)], np.float32)
    except ValueError:
        if len(fields) > width:
            return None
    raise InputError(f"expected a word and {width} number(s), as in a GloVe or word2vec file", place)


def _binary_entries(file: IO[bytes], source: str, count: int, width: int) -> Iterator[tuple[int, bytes, bytes]]:
    block, start = b"", 0
    for index in range(count):
        while (space := block.find(b" ", start)) < 0 or space + 4 * width >= len(block):
            more = file.read(1 << 20)
            if not more or len(block) - start > 1 << 20:
                raise InputError(f"is cut short or damaged after {index:,} of its {count:,} words", Location(source))
            block, start = block[start:] + more, 0
        end = space + 1 + 4 * width
        yield 0, block[start:space].lstrip(b"\n"), block[space + 1 : end]
        start = end


def _download(name: str) -> Path:
    hub = require("huggingface_hub", "vectors")
    try:
        hub.hf_hub_download(name, "tokenizer.json")
        return Path(hub.hf_hub_download(name, "model.safetensors")).parent
    except Exception as error:  # The hub's client has no common base for its errors.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"is no file here, and its tokenizer.json and model.safetensors cannot be had from Hugging Face: {cause}",
            Location(name),
        ) from None


def _from_model(folder: Path, source: str, words: list[str] | None, common: int) -> dict[str, Vector]:
    try:
        tokenizer = require("tokenizers", "vectors").Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:
        if type(error) is not Exception:  # `tokenizers` raises nothing narrower.
            raise
        raise InputError(f"its tokenizer.json cannot be read: {error}", Location(source)) from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    table = _input_embeddings(folder, source)
    if tokenizer.get_vocab_size() > len(table):
        raise InputError("its tokenizer has more pieces than its model has embeddings", Location(source))
    unknown = tokenizer.token_to_id(getattr(tokenizer.model, "unk_token", None) or "<unk>")

    def pieces(texts: list[str]) -> Iterator[tuple[str, Any]]:
        # Byte-level tokenisers spell a word in running text with the space before it.
        encodings = tokenizer.encode_batch([f" {text}" for text in texts], add_special_tokens=False)
        return ((text, each.ids) for text, each in zip(texts, encodings) if each.ids and unknown not in each.ids)

    found = {}
    if words is None or common:
        spellings = tokenizer.decode_batch([[piece] for piece in range(tokenizer.get_vocab_size())])
        whole = ((word, ids) for word, ids in pieces([text.strip() for text in spellings]) if len(ids) == 1)
        found = {word: table[ids[0]] for word, ids in islice(whole, None if words is None else common)}
    return found | {word: table[ids].mean(0) for word, ids in pieces(words or []) if word not in found}


def _input_embeddings(folder: Path, source: str) -> Vector:
    from safetensors import SafetensorError, safe_open

    require("ml_dtypes", "vectors")  # It teaches NumPy bfloat16.
    for path in sorted(folder.glob("*.safetensors")):
        try:
            with safe_open(str(path), "numpy") as file:
                for name in filter(_INPUT_EMBEDDINGS.search, file.keys()):
                    return file.get_tensor(name).astype(np.float32, copy=False)
        except (OSError, SafetensorError) as error:
            raise InputError(f"cannot be read: {error}", Location(str(path))) from None
    raise InputError("holds no .safetensors file with input embeddings", Location(source))
