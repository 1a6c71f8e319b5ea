"""The parts of the neural kinds: word states, their mixtures, and measurements.

A complex vector is stored as its real parts followed by its imaginary parts, so that all products are real.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qnlpc.ir.errors import require
from qnlpc.zoo.word_table import WordTable

if not TYPE_CHECKING:
    require("torch", "torch")
import torch
from torch import Tensor, nn
from torch.nn import functional

__all__ = ["Tensor", "functional", "nn", "torch"]
_USUAL_LENGTH = 16


class Batch(NamedTuple):
    """`words` are distinct rows of the word table, and `places` (texts × positions) index those."""

    words: Tensor
    places: Tensor
    mask: Tensor

    @classmethod
    def of(cls, texts: list[list[int]]) -> Batch:
        lengths = np.array(list(map(len, texts)))
        mask = np.arange(lengths.max()) < lengths[:, None]
        places = np.zeros(mask.shape, np.int64)
        words, places[mask] = np.unique(np.concatenate(texts), return_inverse=True)
        return cls(*map(torch.from_numpy, (words, places, mask)))

    def spread(self, per_word: Tensor) -> Tensor:
        """From one row for each distinct word to one for each position."""
        return per_word.index_select(0, self.places.flatten()).unflatten(0, self.places.shape)


class PerWord(nn.Embedding):
    """Trained numbers for each training word, from zero. All other words share a row that stays zero."""

    def __init__(self, table: WordTable, width: int) -> None:
        rows = len(table.rarity) + 1
        super().__init__(rows, width, sparse=True, _weight=torch.zeros(rows, width))

    def forward(self, words: Tensor) -> Tensor:
        return super().forward(words.clamp(max=self.num_embeddings - 1))


class WordVectors(nn.Module):
    """Unit vectors |w⟩, and the logarithm of each word's weight in a mixture, which starts from its rarity."""

    def __init__(self, table: WordTable) -> None:
        super().__init__()
        self.dimension = table.vectors.shape[1]
        self.start = torch.from_numpy(table.vectors)
        self.rarity = torch.full([len(table.words)], float(table.rarity.max()))
        self.rarity[: len(table.rarity)] = torch.tensor(table.rarity)
        self.change = PerWord(table, self.dimension + 1)
        self.sharpness = nn.Parameter(torch.ones(1))

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        change = self.change(words)
        weights = self.sharpness * self.rarity[words].log() + change[:, -1]
        return functional.normalize(self.start[words] + change[:, :-1], dim=-1), weights.clamp(-20, 20)


class ProjectedWords(nn.Module):
    """A network that reads a few numbers for each word: projections of its vector, plus weights of its own."""

    def __init__(self, table: WordTable, width: int, dropout: float) -> None:
        super().__init__()
        self.vectors, self.dropout = torch.from_numpy(table.vectors), dropout
        self.projection = nn.Parameter(torch.zeros(table.vectors.shape[1], width))
        self.change = PerWord(table, width)

    def projected(self, words: Tensor) -> Tensor:
        vectors = functional.dropout(self.vectors[words].to(self.projection.dtype), self.dropout, self.training)
        return vectors @ self.projection + self.change(words)


class Matcher(nn.Module):
    """Scores a batch of candidates, given a batch of queries and the query of each candidate.

    If it is `separable`, a text's `features` do not depend on the other text, and `compare` needs nothing more.
    """

    separable = False

    def features(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def compare(self, queries: Tensor, candidates: Tensor, owners: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, queries: Batch, candidates: Batch, owners: Tensor) -> Tensor:
        return self.compare(self.features(queries), self.features(candidates), owners)


def mixture_weights(batch: Batch, log_weights: Tensor) -> Tensor:
    """The pᵢ of each text's ρ = Σ pᵢ|wᵢ⟩⟨wᵢ|."""
    return batch.spread(log_weights).masked_fill(~batch.mask, -torch.inf).softmax(1)


def traces(batch: Batch, growth: Tensor) -> Tensor:
    """A trace for each text's ρ that grows with its length, so that a long answer is not outweighed by a short one."""
    return (batch.mask.sum(1, keepdim=True) / _USUAL_LENGTH) ** growth


def complex_states(amplitudes: Tensor, phases: Tensor) -> Tensor:
    return torch.cat([amplitudes * phases.cos(), amplitudes * phases.sin()], -1)


def born(states: Tensor, measurements: Tensor) -> Tensor:
    """|⟨v|w⟩|² for each state w and each measurement v."""
    real, imaginary = measurements.chunk(2, -1)
    return (states @ measurements.mT).square() + (states @ torch.cat([-imaginary, real], -1).mT).square()


def window_weights(batch: Batch, log_weights: Tensor, size: int) -> Tensor:
    """The pᵢ of each window's mixture: texts × windows × size. A short text is one window; the rest are zero."""
    weights = (batch.spread(log_weights.exp()) * batch.mask).unfold(1, min(size, batch.mask.shape[1]), 1)
    last = (batch.mask.sum(1, keepdim=True) - size).clamp(min=0)
    inside = torch.arange(weights.shape[1]) <= last
    return functional.normalize(weights * inside[..., None], p=1, dim=-1)


def strongest_windows(outcomes: Tensor, weights: Tensor) -> Tensor:
    """The greatest ⟨v|ρ|v⟩ = Σ pᵢ|⟨v|wᵢ⟩|² over each text's windows, from `outcomes`: texts × positions × v."""
    count, size = weights.shape[1:]
    if count == 1:
        return (weights @ outcomes)[:, 0]
    # The search needs no gradient, and the winners are a small part of all windows.
    with torch.no_grad():
        mixed = outcomes[:, :count] * weights[..., :1]
        for step in range(1, size):
            mixed.addcmul_(outcomes[:, step : step + count], weights[..., step, None])
        # Pooling finds the place of a maximum several times faster than argmax does.
        first = functional.max_pool2d(mixed[:, None].permute(0, 3, 1, 2), (1, count), return_indices=True)[1][:, :, 0]
    members = first.mT + torch.arange(size)[:, None]
    return (outcomes.gather(1, members) * weights.mT.gather(2, first.mT.expand(-1, size, -1))).sum(1)
