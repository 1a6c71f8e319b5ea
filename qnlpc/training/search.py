"""The loop over restarts and epochs, and the checkpoint from which it resumes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import NamedTuple

import numpy as np

from qnlpc.backends.kernels import Floats
from qnlpc.ir.errors import InputError, Location
from qnlpc.model import container
from qnlpc.training.optimisers import Epoch, Optimiser, State
from qnlpc.training.problem import Objective

# Waiting for the disk would outlast a short epoch. Without it a checkpoint still survives a kill.
_SECONDS_BETWEEN_SYNCS = 5.0


class Record(NamedTuple):
    """The state after one epoch. A score is accuracy, or mean absolute error; with no dev set, dev's are NaN."""

    restart: int
    epoch: int
    train_loss: float
    train_score: float
    dev_loss: float
    dev_score: float


class Schedule(NamedTuple):
    epochs: int
    batch_size: int
    patience: int
    restarts: int
    settle: bool  # skip the remaining restarts once one has made no mistake
    word_dropout: float
    seed: int


@dataclass
class Search:
    """Each epoch draws its randomness from (seed, restart, epoch), so a resumed run is the unbroken one."""

    objective: Objective
    optimiser: Optimiser
    schedule: Schedule
    first_angles: Callable[[np.random.Generator], Floats]
    measure: Callable[[Floats], tuple[float, float, float, float]]
    history: list[Record] = field(default_factory=list)
    state: State = field(default_factory=dict)
    best_angles: Floats = field(default_factory=lambda: np.zeros(0))
    best: Record | None = None
    best_of_restart: Record | None = None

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
            self.remember(record)
            if self.best is record:
                self.best_angles = self.state["angles"].copy()
            yield record

    def remember(self, record: Record) -> None:
        self.history.append(record)
        if self.best is None or _criterion(record) < _criterion(self.best):
            self.best = record
        if record.epoch == 1 or (self.best_of_restart and _criterion(record) < _criterion(self.best_of_restart)):
            self.best_of_restart = record

    def _next(self) -> tuple[int, int] | None:
        if self.best_of_restart is None:
            return 1, 1
        restart, epoch = self.history[-1][:2]
        stalled = 0 < self.schedule.patience <= epoch - self.best_of_restart.epoch
        if epoch < self.schedule.epochs and not stalled:
            return restart, epoch + 1
        flawless = self.best is not None and self.best.train_score == 1 and not self.best.dev_score < 1
        return None if restart == self.schedule.restarts or (self.schedule.settle and flawless) else (restart + 1, 1)

    def _epoch(self, epoch: int, random: np.random.Generator) -> Epoch:
        problem, size = self.objective.problem, self.schedule.batch_size
        rows = np.where(random.random(len(problem.plain)) < self.schedule.word_dropout, problem.masked, problem.plain)
        random.shuffle(rows)
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        return Epoch(batches, (epoch - 1) * len(batches), self.schedule.epochs * len(batches), random)


def _criterion(record: Record) -> float:
    return record.train_loss if math.isnan(record.dev_loss) else record.dev_loss


class Checkpoint:
    """`fingerprint` identifies the data and the settings, which a resumed run must share."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self.path, self.fingerprint = path, fingerprint
        self._synced = monotonic()
        self._history = np.zeros((0, len(Record._fields)))

    def save(self, search: Search) -> None:
        self._history = np.vstack([self._history, *search.history[len(self._history) :]])
        arrays = {"history": self._history, "best": search.best_angles, **search.state}
        durable = monotonic() - self._synced > _SECONDS_BETWEEN_SYNCS
        container.write(self.path, "checkpoint", self.fingerprint, arrays, durable=durable)
        self._synced = monotonic() if durable else self._synced

    def restore(self, search: Search) -> None:
        advice = "; pass --no-resume to start afresh"
        try:
            fingerprint, arrays = container.read(self.path, "checkpoint")
        except InputError as error:
            raise InputError(error.message + advice, error.location) from None
        if fingerprint != self.fingerprint:
            raise InputError(
                f"this checkpoint is of a run with other data or options{advice}", Location(str(self.path))
            )
        for restart, epoch, *figures in arrays.pop("history").tolist():
            search.remember(Record(int(restart), int(epoch), *figures))
        search.best_angles = arrays.pop("best")
        search.state = arrays
