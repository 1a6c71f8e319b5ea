"""The epochs of a model of compiled diagrams."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from qnlpc.ir.support.arrays import Floats
from qnlpc.model.container import Arrays
from qnlpc.model.vocabulary import TrainedAngles
from qnlpc.training.corpus import PlannedCorpus
from qnlpc.training.initial import Start
from qnlpc.training.loop import Learner
from qnlpc.training.optimisers import Epoch, Optimiser, State
from qnlpc.training.problem import Objective
from qnlpc.training.settings import Settings


@dataclass
class AngleLearner(Learner):
    """Moves the words' angles with an optimiser."""

    corpus: PlannedCorpus
    objective: Objective
    optimiser: Optimiser
    start: Start
    epochs: int
    batch_size: int
    settings: Settings
    state: State = field(default_factory=dict)

    def begin(self, random: np.random.Generator) -> None:
        self.state = {"angles": self.start(random)}

    def run_epoch(self, epoch: int, random: np.random.Generator) -> dict[str, float]:
        problem, size = self.corpus.problem, self.batch_size
        rows = np.where(random.random(len(problem.plain)) < self.settings.word_dropout, problem.masked, problem.plain)
        random.shuffle(rows)
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        steps = Epoch(batches, (epoch - 1) * len(batches), self.epochs * len(batches), random)
        self.optimiser.run_epoch(self.objective, self.state, steps)
        if not np.isfinite(self.state["angles"]).all():
            return {"train_loss": math.nan}
        survival = self.optimiser.survival_weight(self.objective)
        return self.corpus.measure(self.objective.loss, self.angles(self.state), survival)

    def angles(self, state: Arrays) -> dict[str, Floats]:
        """Those of the training set's words, and of the dev set's."""
        return self.corpus.with_stand_ins(state["angles"])

    def trained(self, state: Arrays) -> TrainedAngles:
        return TrainedAngles(self.corpus.problem.vocabulary, state["angles"])

    def weights(self) -> Arrays:
        return {"angles": self.state["angles"]}

    def expect(self, epochs: int) -> None:
        if sampler := self.objective.sampler:
            steps = epochs * math.ceil(self.corpus.size / self.batch_size)
            sampler.expect(steps * self.optimiser.evaluations_per_step(self.corpus.problem.vocabulary.size))

    def identity(self) -> Iterator[object]:
        yield from (self.settings, self.optimiser, *self.start.identity())
        yield from (*self.corpus.identity(), *self.objective.identity())
