"""Each word's vector in context, from a frozen Hugging Face encoder."""

from __future__ import annotations

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnlpc.ir.errors import InputError, Location, require
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.support.cache import cache_read, cache_trim, cache_write

Words = tuple[str, ...]
Vectors = NDArray[np.float16]

_SECTION = "encoder-1"
_MODEL_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_CACHE_BYTES = 4 << 30
_LONGEST_WINDOW = 512
_PIECES_PER_BATCH = 1024
_SENTENCES_PER_ROUND = 2048
# Processors that have bfloat16 use it, and those that lack it do not.
_ROUNDING = 0.05


class Window(NamedTuple):
    """A run of a text's pieces that is read at once, and the part of it whose vectors are kept."""

    read: slice
    kept: slice


def windows(length: int, room: int) -> Iterator[Window]:
    """Cover `length` pieces with overlapping windows, so that no kept piece lies near a cut."""
    margin, done = room // 8, 0
    while done < length:
        start = max(0, min(done - margin, length - room))
        end = length if start + room >= length else start + room - margin
        yield Window(slice(start, start + room), slice(done - start, end - start))
        done = end


class Adapter(NamedTuple):
    """What a parser has learnt for an encoder. A word's vector becomes its mean over `layers`, counted from 1.

    `updates` has two thin matrices for each linear layer that it names, whose product is added to the weights (LoRA).
    """

    layers: tuple[int, ...]
    updates: Mapping[str, tuple[NDArray[np.float32], NDArray[np.float32]]]


class Encoder:
    """A Hugging Face model, given by its name or its folder. It is loaded only for sentences that the cache lacks."""

    def __init__(self, source: str, adapter: Adapter | None = None) -> None:
        self.source, self.adapter = source, adapter

    def encode(self, sentences: Sequence[Words]) -> list[Vectors]:
        """As `vectors`, but past the cache, which knows nothing of adapters."""
        return list(self._network.encode(sentences))

    def vectors(self, sentences: Sequence[Words]) -> list[Vectors]:
        """One array for each sentence, with a row for each word: the mean of its pieces in the last layer."""
        found: dict[Words, Vectors] = {}
        for words in dict.fromkeys(sentences):
            if not words:
                raise InputError("a sentence needs at least one word")
            if stored := cache_read(_SECTION, self._key(words), touch=True):
                found[words] = np.frombuffer(stored, np.float16).reshape(len(words), -1)
        missing = [words for words in dict.fromkeys(sentences) if words not in found]
        # Sentences of like length fill batches best, and an interrupted run keeps its finished rounds.
        missing.sort(key=len)
        for start in range(0, len(missing), _SENTENCES_PER_ROUND):
            chosen = missing[start : start + _SENTENCES_PER_ROUND]
            for words, vectors in zip(chosen, self.encode(chosen)):
                found[words] = vectors
                cache_write(_SECTION, self._key(words), vectors.tobytes())
        if missing:
            cache_trim(_SECTION, _CACHE_BYTES)
        return [found[words] for words in sentences]

    def probe(self) -> Floats:
        """What this encoder makes of one sentence, which tells it from another of the same name."""
        return self.vectors([("Owls", "hunt", "mice")])[0].mean(0, dtype=float)

    def require_same(self, probe: Floats) -> None:
        """Refuse to stand in for another encoder, whose `probe` a model has kept."""
        own = self.probe()
        if own.shape != probe.shape or np.linalg.norm(own - probe) > _ROUNDING * np.linalg.norm(probe):
            raise InputError(f"{self.source} is not the encoder that this model was trained with")

    def _key(self, words: Words) -> str:
        return hashlib.sha256(json.dumps([self._version, words]).encode()).hexdigest()

    @cached_property
    def _folder(self) -> Path:
        """A name's folder is that of one revision, which is the last downloaded if there is one."""
        path = Path(self.source)
        if self._is_local:
            return path.resolve()
        # A mistyped path must not be sent to the hub.
        if not _MODEL_NAME.fullmatch(self.source) or path.parent.is_dir():
            raise InputError("an encoder is a model's folder, or a Hugging Face OWNER/NAME", Location(self.source))
        hub = require("huggingface_hub", "encoder")
        try:
            config = hub.try_to_load_from_cache(self.source, "config.json")
            return Path(config if isinstance(config, str) else hub.hf_hub_download(self.source, "config.json")).parent
        except Exception as error:  # The hub's client has no common base for its errors.
            raise _failure(self.source, "is no folder here, and cannot be had from Hugging Face", error) from None

    @cached_property
    def _is_local(self) -> bool:
        return Path(self.source).is_dir()

    @cached_property
    def _version(self) -> str:
        """Changes with the model, so that a folder which is saved again gets no stale vectors."""
        if not self._is_local:
            return f"{self.source}@{self._folder.name}"
        files = sorted(path for path in self._folder.iterdir() if path.is_file())
        stamps = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return hashlib.sha256(json.dumps(stamps).encode()).hexdigest()

    @cached_property
    def _network(self) -> _Network:
        return _Network(self.source, None if self._is_local else self._folder.name, self.adapter)


@lru_cache(maxsize=1)
def open_encoder(source: str) -> Encoder:
    """One process loads an encoder once, however many compilers use it."""
    return Encoder(source)


class _Network:
    """A loaded tokeniser and model."""

    def __init__(self, source: str, revision: str | None, adapter: Adapter | None) -> None:
        self.source, self.layers = source, adapter.layers if adapter else ()
        self.torch, transformers = require("torch", "encoder"), require("transformers", "encoder")
        transformers.logging.disable_progress_bar()
        options = {"revision": revision, "trust_remote_code": False}
        depth, verbosity = (
            {"num_hidden_layers": max(self.layers)} if adapter else {},
            transformers.logging.get_verbosity(),
        )
        try:
            if adapter:  # The report on the layers that are left out would only alarm.
                transformers.logging.set_verbosity_error()
            model = transformers.AutoModel.from_pretrained(source, dtype=self.torch.float32, **depth, **options)
            self.tokeniser = transformers.AutoTokenizer.from_pretrained(source, **options)
        except Exception as error:  # Each kind of model and of file fails in its own way.
            raise _failure(source, "cannot be loaded as a text encoder", error) from None
        finally:
            transformers.logging.set_verbosity(verbosity)
        if len(self.tokeniser) <= len(self.tokeniser.all_special_ids):
            raise InputError("has no tokeniser's files", Location(source))
        self.model = model.get_encoder() if model.config.is_encoder_decoder else model
        # Where the processor has bfloat16, it is three times as fast and moves a vector by under 1%.
        self.has_bfloat16 = bool(self.torch.cpu.get_capabilities().get("avx512_bf16"))
        if adapter:
            self._adapt(adapter)
        probe = self.tokeniser("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self.opening, self.closing = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
        # Some models keep two of their positions for padding.
        positions = getattr(model.config, "max_position_embeddings", _LONGEST_WINDOW + 2) - 2
        longest = min(_LONGEST_WINDOW, self.tokeniser.model_max_length, positions)
        self.room = longest - len(self.opening) - len(self.closing)

    def _adapt(self, adapter: Adapter) -> None:
        for name, (up, down) in adapter.updates.items():
            layer = self.model.get_submodule(name).requires_grad_(False)
            layer.weight.addmm_(self.torch.from_numpy(up), self.torch.from_numpy(down))
            if self.has_bfloat16:  # once, rather than for every batch
                layer.bfloat16()

    def encode(self, sentences: Sequence[Words]) -> Iterator[Vectors]:
        pieces = self._pieces(list(dict.fromkeys(chain.from_iterable(sentences))))
        texts = [[piece for word in words for piece in pieces[word]] for words in sentences]
        plans = [list(windows(len(text), self.room)) for text in texts]
        states = iter(self._states([text[window.read] for text, plan in zip(texts, plans) for window in plan]))
        for words, plan in zip(sentences, plans):
            whole = np.concatenate([next(states)[window.kept] for window in plan])
            counts = np.array([len(pieces[word]) for word in words])
            means = np.add.reduceat(whole, counts.cumsum() - counts) / counts[:, None]
            if not (abs(means) <= np.finfo(np.float16).max).all():
                raise InputError("gives vectors that are too large, or not finite", Location(self.source))
            yield means.astype(np.float16)

    def _pieces(self, words: list[str]) -> dict[str, list[int]]:
        """Byte-level tokenisers spell a word with the space before it. A word such as `[SEP]` stays text."""
        spaced = [f" {word}" for word in words]
        ids = self.tokeniser(spaced, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
        return {word: pieces or [self.tokeniser.unk_token_id or 0] for word, pieces in zip(words, ids)}

    def _states(self, runs: list[list[int]]) -> list[NDArray[np.float32]]:
        """Only runs of one length share a batch, so no padding costs time or touches a result."""
        by_length = defaultdict(list)
        for number, run in enumerate(runs):
            by_length[len(run)].append(number)
        states: dict[int, NDArray[np.float32]] = {}
        for length, numbers in by_length.items():
            size = max(1, _PIECES_PER_BATCH // length)
            for start in range(0, len(numbers), size):
                batch = numbers[start : start + size]
                layer = self._read([self.opening + runs[number] + self.closing for number in batch])
                states.update(zip(batch, layer[:, len(self.opening) :][:, :length]))
        return [states[number] for number in range(len(runs))]

    def _read(self, rows: list[list[int]]) -> Any:
        ids = self.torch.tensor(rows)
        try:
            with self.torch.inference_mode(), self.torch.autocast("cpu", self.torch.bfloat16, self.has_bfloat16):
                mask = self.torch.ones_like(ids)
                outputs = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=bool(self.layers))
            layers = [outputs.hidden_states[depth] for depth in self.layers] or [outputs.last_hidden_state]
            return self.torch.stack(layers).float().mean(0).numpy()
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise _failure(self.source, "cannot be run as a text encoder", error) from None


def _failure(source: str, problem: str, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0]
    return InputError(f"{problem}: {cause}", Location(source))
