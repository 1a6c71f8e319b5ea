"""The complex-valued network for matching (Li, Wang and Melucci, 2019)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

from qnlpc.model import Model
from qnlpc.zoo.kind import bounded
from qnlpc.zoo.layers import (
    Batch,
    Matcher,
    PerWord,
    Tensor,
    WordVectors,
    born,
    complex_states,
    functional,
    mixture_weights,
    nn,
    strongest_windows,
    torch,
    traces,
    window_weights,
)
from qnlpc.zoo.neural import NeuralRanker
from qnlpc.zoo.word_table import WordTable


@dataclass(frozen=True)
class CNM(NeuralRanker):
    """Each window of a text is a mixture of complex word states. Its features are learned measurements."""

    name = "cnm"
    learning_rate = 0.001
    paces: ClassVar = {"measurements": 0.3, "prior": 0.3, "growth": 30, "log_scale": 10, "words.sharpness": 10}
    optional_weights = ("growth",)

    dimension: int = bounded(300, 1, 4096)
    measurements: int = bounded(1000, 1, 10_000)
    windows: tuple[int, ...] = bounded((2, 100), 1, 100)
    waves: bool = False
    """Let each phase advance with the word's position, at a learned frequency."""
    probes: bool = False
    """Also measure the candidate with the query's own word states. This is ours, not the paper's."""

    def network(self, table: WordTable, outcomes: int) -> Measurements:
        return Measurements(self, table)

    def explain(self, model: Model, count: int = 8) -> list[list[tuple[str, float]]]:
        """For each measurement v, the training words w with the greatest |⟨v|w⟩|²."""
        network, table = self.restored(model)
        words = torch.arange(len(table.rarity))
        states = complex_states(network.words(words)[0], network.phases(words))
        nearest = born(states, network.basis()).T.topk(min(count, len(words)))
        rows = zip(nearest.indices.tolist(), nearest.values.tolist())
        return [[(table.words[word], overlap) for word, overlap in zip(*row)] for row in rows]


class Measurements(Matcher):
    def __init__(self, kind: CNM, table: WordTable) -> None:
        super().__init__()
        self.windows, self.separable = kind.windows, not kind.probes
        self.words = WordVectors(table)
        dimension = self.words.dimension
        self.phases = PerWord(table, dimension)
        self.frequencies = PerWord(table, dimension) if kind.waves else None
        orthogonal = nn.init.orthogonal_(torch.empty(kind.measurements, 2 * dimension))
        self.measurements = nn.Parameter(functional.normalize(orthogonal, dim=-1))
        self.log_scale = nn.Parameter(torch.tensor([1.0 if kind.probes else math.log(10)]))
        self.prior = nn.Parameter(torch.zeros(len(kind.windows), kind.measurements + 1))
        self.prior.data[:, -1] = 0.1 / len(kind.windows)
        self.growth = nn.Parameter(torch.ones(1))
        self.probe_weights = nn.Parameter(torch.full([1 + len(kind.windows)], 0.3)) if kind.probes else None

    def basis(self) -> Tensor:
        return functional.normalize(self.measurements, dim=-1)

    def states(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The state at each position, and the logarithm of each distinct word's weight."""
        (amplitudes, log_weights), phases = self.words(batch.words), self.phases(batch.words)
        if self.frequencies is None:
            return batch.spread(complex_states(amplitudes, phases)), log_weights
        advance = torch.arange(batch.places.shape[1])[:, None] * batch.spread(self.frequencies(batch.words))
        return complex_states(batch.spread(amplitudes), batch.spread(phases) + advance), log_weights

    def features(self, batch: Batch) -> Tensor:
        """For each window size and measurement, the greatest ⟨v|ρ|v⟩. No ρ is ever built."""
        if self.frequencies is None:
            # Each distinct word is measured once.
            amplitudes, log_weights = self.words(batch.words)
            outcomes = batch.spread(born(complex_states(amplitudes, self.phases(batch.words)), self.basis()))
        else:
            states, log_weights = self.states(batch)
            outcomes = born(states, self.basis())
        pooled = [strongest_windows(outcomes, window_weights(batch, log_weights, size)) for size in self.windows]
        return torch.stack(pooled, 1) * traces(batch, self.growth)[..., None]

    def compare(self, queries: Tensor, candidates: Tensor, owners: Tensor) -> Tensor:
        """The correlation of the two texts' features, plus a linear score of the candidate's alone."""
        # All features grow with a text's length. That common part would swamp a plain cosine.
        centred = (features - features.mean(-1, keepdim=True) for features in (queries, candidates))
        q, a = (functional.normalize(features, dim=-1) / len(self.windows) ** 0.5 for features in centred)
        size = (self.words.dimension * candidates.mean(-1, keepdim=True)).log()
        prior = (torch.cat([a, size], -1) * self.prior).sum((1, 2))
        return self.log_scale.exp() * (q[owners] * a).sum((1, 2)) + 10 * prior

    def forward(self, queries: Batch, candidates: Batch, owners: Tensor) -> Tensor:
        score = super().forward(queries, candidates, owners)
        if self.probe_weights is None:
            return score
        return score + 15 * self.probed(queries, candidates, owners) @ self.probe_weights

    def probed(self, queries: Batch, candidates: Batch, owners: Tensor) -> Tensor:
        """Σ pᵢ max ⟨qᵢ|ρ|qᵢ⟩ over the query's words, for the candidate's single words and for each window size."""
        (q, q_weights), (a, a_weights) = self.states(queries), self.states(candidates)
        outcomes, p = born(a, q[owners]), mixture_weights(queries, q_weights)[owners]
        pooled = [strongest_windows(outcomes, window_weights(candidates, a_weights, n)) for n in (1, *self.windows)]
        return (torch.stack(pooled, 1) * p[:, None]).sum(-1)
