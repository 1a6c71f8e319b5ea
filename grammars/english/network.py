"""The parser's neural network: a two-way LSTM that scores heads, labels and tags."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from qnlpc.grammars.english.features import plain_spelling, word_features
from qnlpc.grammars.english.layers.stack import Bytes, Floats, Layer, Stack
from qnlpc.ir.support.arrays import Indices

WEIGHTS = Path(__file__).with_name("weights.safetensors")
LARGE_WEIGHTS = Path(__file__).with_name("large.safetensors")
_CACHED_WORDS = 1 << 16


class Encoding(NamedTuple):
    """What the network makes of each word; sentences follow one another along the first axis."""

    queries: Floats  # of the word as a dependent; the last column scores it as the root
    keys: Floats  # of the word as a head
    label_own: Floats
    label_head: Floats
    tag_scores: Floats
    supertag_scores: Floats
    states: Bytes


class ParserNetwork:
    """A parser's neural network, with weights from a file that `tools/train_parser.py` wrote.

    A subclass says how words become the vectors that the LSTM reads.
    """

    def __init__(self, path: Path) -> None:
        with safe_open(path, "np") as stored:
            self.about = json.loads(stored.metadata()["about"])
            self.stored = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        self.tags: tuple[str, ...] = tuple(self.about["tags"])
        self.supertags: tuple[str, ...] = tuple(self.about["supertags"])
        self.labels: tuple[str, ...] = tuple(self.about["labels"])
        # The table of pieces stays as it is stored, because few of its rows are ever read.
        own = [name for name in self.stored if not name.startswith(("pieces", "lstm", "top", "adapter"))]
        self._weights = {name: self.stored.pop(name).astype(np.float32) for name in own}
        lstm = [list(map(Layer, *self._quantised(f"lstm{depth}"))) for depth in range(self.about["layers"])]
        self.stack = Stack(lstm, Layer(*self._quantised("top")))
        arc, label = len(self._weights["query.weight"]), len(self._weights["labels.weight"])
        self._cuts = np.cumsum([arc, arc, label, label, len(self.tags), len(self.supertags)])
        self._inner_labels = np.array(
            [-np.inf if label in ("root", "punct") else 0 for label in self.labels], np.float32
        )

    def _quantised(self, name: str) -> list[NDArray[Any]]:
        return [self.stored.pop(f"{name}.{part}") for part in ("weight", "scale", "bias")]

    def _linear(self, name: str, inputs: Floats) -> Floats:
        outputs: Floats = inputs @ self._weights[f"{name}.weight"]
        outputs += self._weights[f"{name}.bias"]
        return outputs

    def embed(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """A vector for each word of each sentence in turn."""
        raise NotImplementedError

    def encode(self, sentences: Sequence[Sequence[str]]) -> Encoding:
        """Encode sentences, none of which is empty."""
        lengths = np.array([len(words) for words in sentences])
        states, outputs = self.stack.run(self.embed(sentences), lengths, self.stack.tile_for(lengths))
        arcs = outputs[:, : self._cuts[1]]
        np.maximum(arcs, 0, out=arcs)
        dependents, keys, label_own, label_head, tags, supertags, _ = np.hsplit(outputs, self._cuts)
        return Encoding(self._linear("query", dependents), keys, label_own, label_head, tags, supertags, states)

    def head_scores(self, encoding: Encoding, places: Indices) -> Floats:
        """Score [sentence, dependent, head] among the words at `places`; a root heads itself."""
        queries = encoding.queries[places]
        scores: Floats = queries[..., :-1] @ encoding.keys[places].transpose(0, 2, 1)
        diagonal = np.arange(places.shape[1])
        scores[:, diagonal, diagonal] = queries[..., -1]
        distances = self._weights["distances"]
        offsets = places[:, None, :] - places[:, :, None] + len(distances) // 2
        scores += distances.take(offsets, mode="clip")
        return scores

    def label_scores(self, encoding: Encoding, places: Indices, heads: Indices) -> Floats:
        """Score the labels of arcs between words, which excludes `root` and `punct`."""
        hidden = np.maximum(encoding.label_own[places] + encoding.label_head[heads], 0)
        return self._linear("labels", hidden) + self._inner_labels


class PieceNetwork(ParserNetwork):
    """The default parser's network, which looks each word up by its pieces and its spelling."""

    def __init__(self, path: Path = WEIGHTS) -> None:
        super().__init__(path)
        pieces = {piece: row for row, piece in enumerate(self.about.pop("pieces"))}
        self._features = lru_cache(_CACHED_WORDS)(partial(word_features, pieces=pieces))

    def embed(self, sentences: Sequence[Sequence[str]]) -> Floats:
        every = list(chain.from_iterable(sentences))
        distinct = dict(zip(dict.fromkeys(every), count()))
        features = np.fromiter(chain.from_iterable(map(self._features, distinct)), np.intp)
        rows = features.reshape(len(distinct), -1).T
        first, last = self.stored["pieces.weight"][rows[:2]] * self.stored["pieces.scale"][rows[:2], None]
        vectors: Floats = self._weights["stem_gate"] * first + last + self._weights["spellings"][rows[2:]].sum(0)
        return vectors[np.fromiter(map(distinct.__getitem__, every), np.intp, len(every))]


class ContextNetwork(ParserNetwork):
    """The large parser's network, which reads the vectors that a pretrained encoder gives the words."""

    def __init__(self, path: Path, vectors: Callable[[list[tuple[str, ...]]], Sequence[NDArray[Any]]]) -> None:
        super().__init__(path)
        self._vectors = vectors

    def embed(self, sentences: Sequence[Sequence[str]]) -> Floats:
        plain = [tuple(map(plain_spelling, words)) for words in sentences]
        return self._linear("narrow", np.concatenate(self._vectors(plain), dtype=np.float32))
