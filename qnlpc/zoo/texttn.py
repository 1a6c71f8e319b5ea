"""TextTN: one matrix product state encodes each word, and another classifies the sentence."""

from __future__ import annotations

from dataclasses import dataclass

from qnlpc.zoo.kind import bounded
from qnlpc.zoo.layers import Batch, ProjectedWords, Tensor, functional, nn, torch
from qnlpc.zoo.neural import NeuralClassifier
from qnlpc.zoo.word_table import WordTable


@dataclass(frozen=True)
class TextTN(NeuralClassifier):
    name = "texttn"
    takes = (*NeuralClassifier.takes, "encoder")
    batch_size = 32
    epochs = 4
    usual_word_rate = 0.3

    dimension: int = bounded(300, 1, 4096)
    dropout: float = bounded(0.1, 0, 0.99)
    sites: int = bounded(4, 1, 64)
    """The length of a word's chain. Each site reads one learned projection of the word's vector."""
    word_bond: int = bounded(2, 1, 256)
    states: int = bounded(0, 0, 256)
    """The length of the probability vector that a word becomes; 0 means one entry for each class."""
    bond: int = bounded(20, 1, 256)
    """The bond dimension of the sentence's chain."""

    def network(self, table: WordTable, outcomes: int) -> nn.Module:
        return Chains(self, table, outcomes)


class Cores(nn.Module):
    """Cores of shape (..., bond, physical × bond), which start as the identity on an even mixture of inputs.

    What all inputs share moves slowly, or a long product would forget its first sites.
    """

    def __init__(self, *shape: int, bond: int, spread: float) -> None:
        super().__init__()
        *copies, physical = shape
        self.weights = nn.Parameter(torch.randn(*copies, bond, physical, bond) * spread / bond**0.5)
        self.weights.data -= self.weights.data.mean(-2, keepdim=True)

    def forward(self) -> Tensor:
        identity = torch.eye(self.weights.shape[-1])[:, None]
        return (identity + self.weights - 0.95 * self.weights.mean(-2, keepdim=True)).flatten(-2)


def absorb(edge: Tensor, core: Tensor, site: Tensor) -> Tensor:
    """Move one site along a chain: edge_b ← Σ edge_a · core_aib · site_i."""
    return ((edge @ core).unflatten(-1, (site.shape[-1], -1)) * site[..., None]).sum(-2)


class Chains(ProjectedWords):
    def __init__(self, kind: TextTN, table: WordTable, outcomes: int) -> None:
        super().__init__(table, kind.sites, kind.dropout)
        states = kind.states or outcomes
        self.word_cores = Cores(kind.sites, states, 2, bond=kind.word_bond, spread=0.5)
        self.core = Cores(states, bond=kind.bond, spread=0.3)
        self.start = nn.Parameter(torch.randn(kind.bond))
        self.labels = nn.Linear(kind.bond, outcomes, bias=False)

    def word_states(self, words: Tensor) -> Tensor:
        """Each word's Born probabilities under `states` chains, normalised. Site j is (cos² θⱼ, sin² θⱼ)."""
        angles = torch.pi / 4 + self.projected(words)
        sites = torch.stack([angles.cos(), angles.sin()], -1).square()
        cores = self.word_cores()
        edge = cores.new_ones(1, cores.shape[2])
        for core, site in zip(cores, sites.unbind(1)):
            edge = absorb(edge, core, site)
        return functional.normalize(edge.square().sum(-1).T, p=1, dim=-1)

    def forward(self, batch: Batch) -> Tensor:
        edge, core = self.start.expand(len(batch.mask), -1), self.core()
        for site, inside in zip(batch.spread(self.word_states(batch.words)).unbind(1), batch.mask.T):
            edge = torch.where(inside[:, None], absorb(edge, core, site), edge)
            edge = functional.normalize(edge, dim=-1)
        return 3 * self.labels(edge)
