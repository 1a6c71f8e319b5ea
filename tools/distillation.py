"""Let the default parser learn the large one's whole distributions, and not only its choices."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from model import Model
from torch import Tensor, nn
from treebanks import Sentence

from qnlpc.grammars.english.layers.cell import UNIT
from qnlpc.grammars.english.layers.stack import Bytes

NO_ROW = -1
_TEMPERATURE = 1.2  # The teacher is a little too sure of itself.


class Teacher(nn.Module):
    """The large parser's states for many words, from which its last layers score a batch at little cost.

    A word keeps its `row` when its sentence is restyled, so it is taught what the teacher made of the original.
    """

    def __init__(self, large: Model, states: Tensor, student_width: int) -> None:
        super().__init__()
        self.scores, self.states = large.eval().scores, states
        sample = states[::50].float()
        self.mean, self.deviation = sample.mean(0), sample.std(0).mean()
        self.probe = nn.Linear(student_width, states.shape[1])

    @torch.no_grad()
    def chances(self, rows: Tensor, heads: Tensor) -> list[Tensor]:
        """The probabilities of heads, labels, tags and supertags, for a [sentence, word] array of rows."""
        arcs, *others = self.scores(self.states[rows], heads)
        arcs = arcs.masked_fill(rows[:, None] == NO_ROW, -1e4)
        return [(scores.float() / _TEMPERATURE).softmax(-1) for scores in (arcs, *others)]

    def mismatch(self, student_states: Tensor, rows: Tensor) -> Tensor:
        """The squared error with which a linear map finds the teacher's states from the student's."""
        errors = self.probe(student_states).float() - (self.states[rows] - self.mean) / self.deviation
        return (errors.square().mean(-1) * (rows != NO_ROW)).sum()


def numbered(sentences: Sequence[Sentence], states: Sequence[Bytes]) -> tuple[list[Sentence], Tensor]:
    """Join the sentences' states into one table, and give each word its row. Final punctuation has none."""
    starts = accumulate(map(len, states), initial=0)
    with_rows = [
        [word._replace(row=start + place) if place < len(own) else word for place, word in enumerate(sentence)]
        for sentence, own, start in zip(sentences, states, starts)
    ]
    return with_rows, torch.cat([torch.from_numpy(own).bfloat16() for own in states]) / UNIT
