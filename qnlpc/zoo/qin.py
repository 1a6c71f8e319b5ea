"""Quantum-inspired interactive networks, for the turns of a conversation (Zhang and others, 2019)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qnlpc.corpus.dialogues import MAX_EARLIER_TURNS
from qnlpc.ir.support.arrays import Indices
from qnlpc.zoo import runs
from qnlpc.zoo.kind import Item, Lesson, Words, bounded
from qnlpc.zoo.layers import Batch, ProjectedWords, Tensor, functional, mixture_weights, nn, torch
from qnlpc.zoo.neural import NeuralClassifier, targets
from qnlpc.zoo.word_table import WordTable

# Turns that follow each other share most of their context, which a batch then reads once.
_TURNS_TOGETHER = 16
_NOBODY = -1
# What influence leads one to expect is only a few hundredths from an even chance.
_INFLUENCE_GAIN = 10


@dataclass(frozen=True)
class QIN(NeuralClassifier):
    """Convolutions read each turn's density matrix, and an LSTM reads the turns.

    The LSTM's output gate also hears what the speakers' influence on each other leads one to expect. That
    follows from the network's own answers to the earlier turns, never from their labels.
    """

    name = "qin"
    takes = (*NeuralClassifier.takes, "encoder")
    reads_dialogues = True
    batch_size = 64
    epochs = 6
    learning_rate = 0.006
    usual_word_rate = 0.1

    dimension: int = bounded(300, 1, 4096)
    states: int = bounded(12, 4, 256)
    """The dimension of a word's state, and so the side of a turn's density matrix."""
    filters: int = bounded(8, 1, 256)
    hidden: int = bounded(32, 1, 1024)
    context: int = bounded(4, 0, MAX_EARLIER_TURNS)
    """How many earlier turns are read."""

    def network(self, table: WordTable, outcomes: int) -> Conversation:
        return Conversation(self, table, outcomes)

    def _untrained(self, table: WordTable, lesson: Lesson) -> nn.Module:
        network = self.network(table, lesson.task.outcomes)
        network.transitions.copy_(transitions(lesson.items, targets(lesson.task, lesson.items)))
        return network

    def _order(self, items: Sequence[Item], rng: np.random.Generator) -> Indices:
        spoken = np.concatenate(list(runs.grouped(item.dialogue for item in items).values()))
        stretches = np.split(spoken, range(rng.integers(_TURNS_TOGETHER), len(items), _TURNS_TOGETHER))
        return np.concatenate([stretches[number] for number in rng.permutation(len(stretches))])

    def _logits(self, network: nn.Module, table: WordTable, items: Sequence[Item]) -> Tensor:
        assert isinstance(network, Conversation)
        texts: dict[Words, int] = {}
        rows, speakers = np.zeros((len(items), self.context + 1), int), np.full((len(items), self.context + 1), _NOBODY)
        for number, item in enumerate(items):
            turns, names = (*item.earlier, item.words)[-self.context - 1 :], item.speakers[-self.context - 1 :]
            rows[number, -len(turns) :] = [texts.setdefault(words, len(texts)) for words in turns]
            speakers[number, -len(turns) :] = list(map(names.index, names))
        features = self._each(network.features, table, list(texts))
        return network(features[torch.from_numpy(rows)], torch.from_numpy(speakers))


def transitions(items: Sequence[Item], labels: Tensor) -> Tensor:
    """Two tables of how often label i is followed by j: in the same speaker's next turn, and in a reply by another."""
    pairs: tuple[list[tuple[int, int]], ...] = [], []
    for places in runs.grouped(item.dialogue for item in items).values():
        latest: dict[str, int] = {}
        previous = other = None
        for place in places:
            speaker = items[place].speakers[-1]
            if latest.get(speaker) != previous:
                other = previous
            for found, source in zip(pairs, (latest.get(speaker), other)):
                found += [] if source is None else [(source, place)]
            latest[speaker] = previous = place
    ends = (labels[torch.tensor(found, dtype=torch.long).reshape(-1, 2)] for found in pairs)
    return functional.normalize(torch.stack([1 + each[:, 0].T @ each[:, 1] for each in ends]), p=1, dim=-1)


class Conversation(ProjectedWords):
    transitions: Tensor

    def __init__(self, kind: QIN, table: WordTable, outcomes: int) -> None:
        super().__init__(table, kind.states + 1, kind.dropout)
        # A density matrix cannot tell |w⟩ from −|w⟩, so all states lean one way.
        self.lean = nn.Parameter(torch.ones(kind.states) / kind.states**0.5)
        self.reader = nn.Sequential(
            nn.Conv2d(1, kind.filters, 3, padding=1),
            nn.MaxPool2d(2),
            nn.Tanh(),
            nn.Conv2d(kind.filters, 2 * kind.filters, 3, padding=1),
            nn.MaxPool2d(2),
            nn.Flatten(),
            nn.Linear(2 * kind.filters * (kind.states // 4) ** 2, kind.hidden),
            nn.Tanh(),
            nn.Dropout(kind.dropout),
        )
        self.gates = nn.Linear(2 * kind.hidden, 4 * kind.hidden)
        self.influence = nn.Linear(outcomes, kind.hidden, bias=False)
        self.labels = nn.Linear(2 * kind.hidden, outcomes)
        self.register_buffer("transitions", torch.zeros(2, outcomes, outcomes))

    def density_matrices(self, batch: Batch) -> Tensor:
        projected = self.projected(batch.words)
        states = batch.spread(functional.normalize(self.lean + projected[:, :-1], dim=-1))
        return (states * mixture_weights(batch, projected[:, -1])[..., None]).mT @ states

    def features(self, batch: Batch) -> Tensor:
        rho = self.density_matrices(batch)
        return self.reader(len(self.lean) * rho[:, None] - 1)

    def expected(self, own: Tensor, other: Tensor) -> Tensor:
        """The next label's distribution, from those of the speaker's last turn and of the last by someone else.

        The tables give E and F, which are mixed with the weights E/(E+F) and F/(E+F). A turn that is missing is zeros.
        """
        e, f = own @ self.transitions[0], other @ self.transitions[1]
        return functional.normalize((e.square() + f.square()) / (e + f + 1e-9), p=1, dim=-1)

    def forward(self, turns: Tensor, speakers: Tensor) -> Tensor:
        """The logits of each row's last turn. Rows are padded at the start, where nobody speaks."""
        count, steps, width = turns.shape
        hidden = cell = turns.new_zeros(count, width)
        # The answers so far. Place 0 stands for no turn.
        answers, rows = turns.new_zeros(count, steps + 1, self.labels.out_features), torch.arange(count)
        places = torch.arange(1, steps + 1) * (speakers != _NOBODY)
        for step, turn in enumerate(turns.unbind(1)):
            earlier, same = places * (places <= step), speakers == speakers[:, step, None]
            own, other = (answers[rows, (earlier * wanted).amax(1)] for wanted in (same, ~same))
            keep, admit, update, emit = self.gates(torch.cat([turn, hidden], 1)).chunk(4, 1)
            cell = (keep.sigmoid() * cell + admit.sigmoid() * update.tanh()) * (places[:, step, None] > 0)
            expected = self.expected(own, other)
            leaning = _INFLUENCE_GAIN * (expected - expected.mean(1, keepdim=True))
            hidden = (emit + self.influence(leaning)).sigmoid() * cell.tanh()
            logits = self.labels(torch.cat([turn, hidden], 1))
            answers[:, step + 1] = logits.detach().softmax(1)
        return logits
