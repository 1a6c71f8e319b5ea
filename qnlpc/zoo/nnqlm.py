"""Neural network based quantum-like language models (Zhang and others, 2018): networks that read ρ_q ρ_a."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from qnlpc.zoo.kind import bounded
from qnlpc.zoo.layers import Batch, Matcher, Tensor, WordVectors, mixture_weights, nn, torch, traces
from qnlpc.zoo.neural import NeuralRanker
from qnlpc.zoo.word_table import WordTable

# A word that the two texts share adds only a few hundredths to the trace.
_GAIN = 30


@dataclass(frozen=True)
class NNQLM1(NeuralRanker):
    """A linear score of the product's trace and diagonal."""

    name = "nnqlm-1"
    paces: ClassVar = {"growth": 10}
    optional_weights = ("growth",)

    dimension: int = bounded(300, 1, 4096)

    def network(self, table: WordTable, outcomes: int) -> nn.Module:
        return Diagonal(table)


@dataclass(frozen=True)
class NNQLM2(NeuralRanker):
    """A convolution over the whole product, pooled by rows and by columns."""

    name = "nnqlm-2"
    learning_rate = 0.01
    paces: ClassVar = {"growth": 3, "filters.weight": 0.1}
    optional_weights = ("growth",)
    usual_word_rate = 0.1

    dimension: int = bounded(256, 1, 4096)
    negatives: int = bounded(3, 1, 1000)
    filters: int = bounded(2, 1, 1000)
    width: int = bounded(255, 1, 1000)
    """The side of each filter, at most the dimension."""

    def network(self, table: WordTable, outcomes: int) -> nn.Module:
        return Convolution(self, table)


class Product(Matcher):
    def __init__(self, table: WordTable) -> None:
        super().__init__()
        self.words = WordVectors(table)
        self.growth = nn.Parameter(torch.tensor([0.5]))

    def factors(self, queries: Batch, candidates: Batch, owners: Tensor) -> tuple[Tensor, Tensor]:
        """L and R with ρ_q ρ_a = Σ pᵢpⱼ⟨qᵢ|aⱼ⟩ |qᵢ⟩⟨aⱼ| = LᵀR; each has one row for each word of the query."""
        (q, p_q), (a, p_a) = self._mixture(queries), self._mixture(candidates)
        q, p_q = q[owners], p_q[owners]
        return q, (p_q[:, :, None] * (q @ a.mT) * p_a[:, None]) @ a

    def _mixture(self, batch: Batch) -> tuple[Tensor, Tensor]:
        states, log_weights = self.words(batch.words)
        return batch.spread(states), mixture_weights(batch, log_weights) * traces(batch, self.growth)


class Diagonal(Product):
    def __init__(self, table: WordTable) -> None:
        super().__init__(table)
        self.weights = nn.Parameter(torch.eye(1, 1 + self.words.dimension)[0])

    def forward(self, queries: Batch, candidates: Batch, owners: Tensor) -> Tensor:
        left, right = self.factors(queries, candidates, owners)
        diagonal = (left * right).sum(1)
        return _GAIN * torch.cat([diagonal.sum(1, keepdim=True), diagonal], 1) @ self.weights


class Convolution(Product):
    def __init__(self, kind: NNQLM2, table: WordTable) -> None:
        super().__init__(table)
        width = min(kind.width, self.words.dimension)
        self.filters = nn.Conv2d(1, kind.filters, width)
        self.score = nn.Linear(2 * kind.filters * (self.words.dimension - width + 1), 1, bias=False)
        with torch.no_grad():
            # Each filter starts near a partial trace, and the score near their mean.
            self.filters.weight += torch.eye(width) / 4
            self.score.weight.fill_(1 / self.score.in_features)

    def forward(self, queries: Batch, candidates: Batch, owners: Tensor) -> Tensor:
        left, right = self.factors(queries, candidates, owners)
        maps = self.filters(_GAIN * (left.mT @ right)[:, None]).tanh()
        return 10 * self.score(torch.cat([maps.amax(2), maps.amax(3)], 1).flatten(1))[:, 0]
