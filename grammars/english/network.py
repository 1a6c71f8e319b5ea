"""The parser's neural network in NumPy: a two-way LSTM that scores heads, labels and tags."""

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

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

WEIGHTS = Path(__file__).with_name("weights.safetensors")
LARGE_WEIGHTS = Path(__file__).with_name("large.safetensors")
_CACHED_WORDS = 1 << 16


class Encoding(NamedTuple):
    """What the network makes of each word; sentences follow one another along the first axis."""

    queries: Floats  # of the word as a dependent; the last column scores it as the root
    keys: Floats  # of the word as a head
    label_own: Floats
    label_head: Floats
    states: Floats


def _for_exponentials(weights: Floats) -> Floats:
    """Scale an LSTM's gates so that one exp serves them all, at half the cost of tanh.

    sigmoid(x) = 1 / (1 + exp(-x)) and tanh(x) = 2 / (1 + exp(-2x)) - 1.
    """
    return weights * np.repeat(np.array([-1, -1, -2, -1], np.float32), weights.shape[1] // 4)[:, None]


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
        # The table of pieces stays in half precision, because few of its rows are ever read.
        own = [name for name in self.stored if not name.startswith(("pieces", "adapter"))]
        self._weights = {name: self.stored.pop(name).astype(np.float32) for name in own}
        self._layers = [_for_exponentials(self._weights.pop(name)) for name in sorted(own) if "lstm" in name]
        self._inner_labels = np.array(
            [-np.inf if label in ("root", "punct") else 0 for label in self.labels], np.float32
        )

    def _linear(self, name: str, inputs: Floats) -> Floats:
        outputs: Floats = inputs @ self._weights[f"{name}.weight"]
        outputs += self._weights[f"{name}.bias"]
        return outputs

    def embed(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """A vector for each word of each sentence in turn."""
        raise NotImplementedError

    def encode(self, sentences: Sequence[Sequence[str]]) -> Encoding:
        """Encode non-empty sentences, given longest first."""
        lengths = np.array([len(words) for words in sentences])
        starts = lengths.cumsum() - lengths
        counts = (lengths > np.arange(lengths[0])[:, None]).sum(1)
        places = [starts[:live] + step for step, live in enumerate(counts)]
        vectors = self.embed(sentences)
        steps: list[tuple[Floats, ...]] = [(np.ascontiguousarray(vectors[at].T),) for at in places]
        with np.errstate(over="ignore", under="ignore"):  # an infinite exp closes its gate, as it should
            for depth, (forward, backward) in enumerate(self._layers):
                outputs = list(zip(_run_lstm(forward, steps), reversed(_run_lstm(backward, steps[::-1]))))
                if depth:  # a residual connection
                    for output, below in zip(chain.from_iterable(outputs), chain.from_iterable(steps)):
                        np.add(output, below, out=output)
                steps = list(outputs)
        states = np.empty((len(vectors), len(self._weights["roles.weight"])), np.float32)
        for at, step in zip(places, steps):
            states[at] = np.concatenate(step).T
        arc_size = len(self._weights["query.weight"])
        roles = self._linear("roles", states)
        arcs = roles[:, : 2 * arc_size]
        dependents, keys = np.hsplit(np.maximum(arcs, 0, out=arcs), 2)
        label_own, label_head = np.hsplit(roles[:, 2 * arc_size :], 2)
        return Encoding(self._linear("query", dependents), keys, label_own, label_head, states)

    def tag_scores(self, encoding: Encoding, places: Indices) -> Floats:
        return self._linear("tags", encoding.states[places])

    def supertag_scores(self, encoding: Encoding, places: Indices | slice = slice(None)) -> Floats:
        return self._linear("supertags", encoding.states[places])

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
        first, last = self.stored["pieces"][rows[:2]].astype(np.float32)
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


def _run_lstm(weights: Floats, inputs: list[tuple[Floats, ...]]) -> list[Floats]:
    """Run one way of one layer. A step comes in [feature, sentence] blocks, for the sentences that reach it."""
    size = len(weights) // 4
    state = cell = np.zeros((size, 0), np.float32)
    states = []
    for step in inputs:
        live = step[0].shape[1]
        if live != state.shape[1]:
            state, cell = _resized(state, live), _resized(cell, live)
        gates = weights @ np.concatenate([*step, state, np.ones((1, live), np.float32)])
        np.exp(gates, out=gates)
        gates += 1
        enter, forget, candidate, leave = gates.reshape(4, size, live)  # each is 1 / sigmoid
        cell /= forget
        cell += _gated_tanh(candidate, enter)
        state = cell * -2
        np.exp(state, out=state)
        state += 1
        states.append(_gated_tanh(state, leave))
    return states


def _gated_tanh(values: Floats, gate: Floats) -> Floats:
    """Turn 1 + exp(-2x) into tanh(x) / gate, in place."""
    np.divide(2, values, out=values)
    values -= 1
    values /= gate
    return values


def _resized(values: Floats, live: int) -> Floats:
    resized = np.zeros((len(values), live), np.float32)
    resized[:, : values.shape[1]] = values[:, :live]
    return resized
