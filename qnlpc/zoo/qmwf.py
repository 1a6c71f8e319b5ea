"""The quantum many-body wave function language model (Zhang and others, 2018)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from qnlpc.zoo.kind import bounded
from qnlpc.zoo.layers import Batch, Matcher, Tensor, WordVectors, functional, nn, torch
from qnlpc.zoo.neural import NeuralRanker
from qnlpc.zoo.word_table import WordTable


@dataclass(frozen=True)
class QMWF(NeuralRanker):
    """A text is the tensor product of its phrases, projected on a tensor of CP rank R.

    Feature r is then a product over positions of ⟨e_r|xᵢ⟩: a convolution, and product pooling.
    """

    name = "qmwf-lm"
    learning_rate = 0.0005
    paces: ClassVar = {"projections.weight": 0.2, "words.sharpness": 10, "offset": 5}
    optional_weights = ("offset",)
    usual_word_rate = 0.0

    dimension: int = bounded(300, 1, 4096)
    cooling: float = bounded(0.25, 0.01, 1)
    rank: int = bounded(300, 1, 10_000)
    windows: tuple[int, ...] = bounded((1, 2), 1, 100)

    def network(self, table: WordTable, outcomes: int) -> nn.Module:
        return WaveFunction(self, table)


class WaveFunction(Matcher):
    separable = True

    def __init__(self, kind: QMWF, table: WordTable) -> None:
        super().__init__()
        self.windows, self.rank = kind.windows, kind.rank
        self.words = WordVectors(table)
        self.projections = nn.Linear(self.words.dimension, sum(kind.windows) * kind.rank, bias=False)
        self.bias = nn.Parameter(torch.zeros(len(kind.windows), kind.rank))
        # The part of the wave function that all queries share, which scores a candidate on its own.
        self.offset = nn.Parameter(torch.zeros(len(kind.windows) * kind.rank))

    def features(self, batch: Batch) -> Tensor:
        # Each distinct word is projected once, and a convolution is a sum of shifted projections.
        states, log_weights = self.words(batch.words)
        taps = iter(self.projections(states * log_weights.exp()[:, None]).split(self.rank, 1))
        mask, length, pooled = batch.mask[..., None], batch.mask.shape[1], []
        for size, total in zip(self.windows, self.bias):
            for step in range(size):
                total = (
                    total + functional.pad(batch.spread(next(taps)) * mask, (0, 0, 0, step))[:, step : step + length]
                )
            # The logarithm of the product, per position. The factors 1 + ELU are positive, and below 1 are exp.
            pooled.append(((total.relu().log1p() + total.clamp(max=0)) * mask).sum(1) / mask.sum(1))
        return functional.normalize(torch.cat(pooled, 1), dim=-1)

    def compare(self, queries: Tensor, candidates: Tensor, owners: Tensor) -> Tensor:
        return 10 * ((queries[owners] + self.offset) * candidates).sum(1)
