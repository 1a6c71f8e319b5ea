"""Words as waves: complex word vectors whose phases advance with position (Wang and others, 2020)."""

from __future__ import annotations

from dataclasses import dataclass

from qnlpc.zoo.kind import bounded
from qnlpc.zoo.layers import Batch, PerWord, Tensor, functional, nn, torch
from qnlpc.zoo.neural import NeuralClassifier
from qnlpc.zoo.word_table import WordTable

# The mean of many unit vectors is short.
_GAIN = 10
# A frequency is multiplied by a position, so it must move more slowly than an amplitude.
_FREQUENCY_UNIT = 0.1


@dataclass(frozen=True)
class Waves(NeuralClassifier):
    """At position t, each component of a word is r·exp(iωt). A linear layer reads the text's mean wave."""

    name = "waves"
    batch_size = 64
    epochs = 4
    usual_word_rate = 0.1

    dimension: int = bounded(300, 1, 4096)

    def network(self, table: WordTable, outcomes: int) -> nn.Module:
        return Superposition(self, table, outcomes)


class Superposition(nn.Module):
    def __init__(self, kind: Waves, table: WordTable, outcomes: int) -> None:
        super().__init__()
        dimension = table.vectors.shape[1]
        self.vectors, self.dropout = torch.from_numpy(table.vectors), kind.dropout
        # A word's own changes to its amplitudes, and then to the frequencies that all words share.
        self.change = PerWord(table, 2 * dimension)
        self.frequencies = nn.Parameter(torch.zeros(dimension))
        self.labels = nn.Linear(dimension, outcomes)

    def waves(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's amplitudes r and frequencies ω."""
        amplitudes, frequencies = self.change(words).chunk(2, -1)
        return self.vectors[words] + amplitudes, _FREQUENCY_UNIT * (self.frequencies + frequencies)

    def forward(self, batch: Batch) -> Tensor:
        amplitudes, frequencies = self.waves(batch.words)
        amplitudes = functional.dropout(amplitudes, self.dropout, self.training)
        phases = batch.spread(frequencies) * torch.arange(batch.mask.shape[1])[:, None]
        # The real part plus the imaginary part: cos x + sin x = √2 sin(x + π/4).
        parts = batch.spread(amplitudes) * (phases + torch.pi / 4).sin() * batch.mask[..., None]
        return self.labels(_GAIN * 2**0.5 * parts.sum(1) / batch.mask.sum(1, keepdim=True))
