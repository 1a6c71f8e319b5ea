"""The epochs of a model of compiled diagrams."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from qnlpc.grammars.readers import GENTLE_TRAINING
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.container import Arrays
from qnlpc.model.vocabulary import TrainedAngles
from qnlpc.training.corpus import PlannedCorpus
from qnlpc.training.initial import Start
from qnlpc.training.loop import Learner, Schedule
from qnlpc.training.losses import Loss, find_loss
from qnlpc.training.neutral import needs_neutral_start
from qnlpc.training.optimisers import Epoch, optimiser_of
from qnlpc.training.problem import Objective
from qnlpc.training.settings import BATCH_SIZE, SMALL_CORPUS, Settings

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler

# Shots come from one stream through all epochs and restarts, so its position is part of the state.
_SHOTS = "shots"


class AngleLearner(Learner):
    """Moves each word's own angles with an optimiser. What the settings leave open follows from the corpus."""

    def __init__(self, corpus: PlannedCorpus, settings: Settings, loss: Loss | None, sampler: Sampler | None) -> None:
        compiler, by_gradient = corpus.compiler, optimiser_of(settings).needs_gradients
        reader = compiler.definition.reader
        neutral = by_gradient and not reader.starts_neutral and needs_neutral_start(corpus.sentences, compiler.ansatz)
        self.corpus, self.settings = corpus, settings.with_defaults(GENTLE_TRAINING if neutral else reader.training)
        self.optimiser = optimiser_of(self.settings)
        self.start = Start(compiler, corpus.problem.vocabulary, self.settings, corpus.shares, neutral=neutral)
        loss = loss or find_loss("cross-entropy" if corpus.task.labels else "squared-error")
        self.objective = Objective(corpus.problem, corpus.targets["train"], loss, sampler)
        self.batch_size = min(corpus.size, settings.batch_size or (BATCH_SIZE if by_gradient else corpus.size))
        epochs = settings.epochs or min(150, max(20, 1500 * self.batch_size // corpus.size))
        patience = settings.patience
        if patience is None:
            patience = max(5, epochs // 4) if corpus.dev else 0
        restarts = settings.restarts or (4 if by_gradient and corpus.size < SMALL_CORPUS else 1)
        settles = settings.restarts is None and bool(corpus.task.labels)
        self.schedule = Schedule(epochs, settings.seed, patience, restarts, settles)
        self.state = {}

    def begin(self, random: np.random.Generator) -> None:
        self.state = {name: array for name, array in self.state.items() if name == _SHOTS}
        self.state["angles"] = self.start(random)

    def run_epoch(self, epoch: int, random: np.random.Generator) -> dict[str, float]:
        problem, size = self.corpus.problem, self.batch_size
        rows = np.where(random.random(len(problem.plain)) < self.settings.word_dropout, problem.masked, problem.plain)
        random.shuffle(rows)
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        steps = Epoch(batches, (epoch - 1) * len(batches), self.schedule.epochs * len(batches), random)
        sampler = self.objective.sampler
        if sampler and _SHOTS in self.state:
            sampler.random.bit_generator.state = json.loads(self.state[_SHOTS].tobytes())
        self.optimiser.run_epoch(self.objective, self.state, steps)
        if sampler:
            self.state[_SHOTS] = np.frombuffer(json.dumps(sampler.random.bit_generator.state).encode(), np.uint8)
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
