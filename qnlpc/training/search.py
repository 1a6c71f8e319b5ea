"""The loop over restarts and epochs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from qnlpc.ir.errors import InputError
from qnlpc.ir.support.arrays import Floats
from qnlpc.training.journal import Record
from qnlpc.training.optimisers import Epoch, Optimiser, State
from qnlpc.training.problem import Objective


class Schedule(NamedTuple):
    epochs: int
    batch_size: int
    patience: int
    restarts: int
    settle: bool  # skip the remaining restarts once one has made no mistake
    word_dropout: float
    seed: int

    @property
    def most_epochs(self) -> int:
        return self.restarts * self.epochs


@dataclass
class Search:
    """Each epoch draws its randomness from (seed, restart, epoch), so a resumed run is the unbroken one."""

    objective: Objective
    optimiser: Optimiser
    schedule: Schedule
    first_angles: Callable[[np.random.Generator], Floats]
    measure: Callable[[Floats], Sequence[float]]
    state: State = field(default_factory=dict)
    best_angles: Floats = field(default_factory=lambda: np.zeros(0))
    best: Record | None = None
    best_of_restart: Record | None = None
    last: Record | None = None

    def epochs(self) -> Iterator[Record]:
        """Run what is left of the schedule."""
        while position := self._next():
            restart, epoch = position
            random = np.random.default_rng([self.schedule.seed, restart, epoch])
            if epoch == 1:
                self.state = {"angles": self.first_angles(random)}
            self.optimiser.run_epoch(self.objective, self.state, self._epoch(epoch, random))
            record = Record(restart, epoch, *self.measure(self.state["angles"]))
            if not (math.isfinite(record.train_loss) and np.isfinite(self.state["angles"]).all()):
                raise InputError(f"the loss stopped being a number in epoch {epoch}; check --loss and --learning-rate")
            self._remember(record)
            if self.best is record:
                self.best_angles = self.state["angles"].copy()
            yield record

    def snapshot(self) -> State:
        return {"best": self.best_angles, **self.state}

    def restore(self, history: Iterable[Record], snapshot: State) -> None:
        for record in history:
            self._remember(record)
        self.state = dict(snapshot)
        self.best_angles = self.state.pop("best")

    def _remember(self, record: Record) -> None:
        self.last = record
        if self.best is None or _criterion(record) < _criterion(self.best):
            self.best = record
        if record.epoch == 1 or (self.best_of_restart and _criterion(record) < _criterion(self.best_of_restart)):
            self.best_of_restart = record

    def _next(self) -> tuple[int, int] | None:
        if self.last is None or self.best is None or self.best_of_restart is None:
            return 1, 1
        restart, epoch = self.last.restart, self.last.epoch
        stalled = 0 < self.schedule.patience <= epoch - self.best_of_restart.epoch
        if epoch < self.schedule.epochs and not stalled:
            return restart, epoch + 1
        flawless = self.best.train_score == 1 and not self.best.dev_score < 1
        return None if restart == self.schedule.restarts or (self.schedule.settle and flawless) else (restart + 1, 1)

    def _epoch(self, epoch: int, random: np.random.Generator) -> Epoch:
        problem, size = self.objective.problem, self.schedule.batch_size
        rows = np.where(random.random(len(problem.plain)) < self.schedule.word_dropout, problem.masked, problem.plain)
        random.shuffle(rows)
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        return Epoch(batches, (epoch - 1) * len(batches), self.schedule.epochs * len(batches), random)


def _criterion(record: Record) -> float:
    return record.train_loss if math.isnan(record.dev_loss) else record.dev_loss
