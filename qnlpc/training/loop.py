"""The one loop over restarts and epochs, with early stopping and checkpoints."""

from __future__ import annotations

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnlpc.ir.errors import InputError
from qnlpc.model.container import Arrays
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath
from qnlpc.training.checkpoint import Checkpoint


class EpochRecord(NamedTuple):
    """The figures after one epoch. A score is accuracy, mean absolute error or MAP. What is not measured is NaN.

    The epoch with the least `objective` is kept, or with no objective the last.
    """

    restart: int
    epoch: int
    train_loss: float
    train_score: float = math.nan
    dev_loss: float = math.nan
    dev_score: float = math.nan
    objective: float = math.nan

    def beats(self, other: EpochRecord | None) -> bool:
        return other is None or not self.objective >= other.objective

    def log_line(self) -> str:
        return json.dumps({name: value for name, value in self._asdict().items() if math.isfinite(value)}) + "\n"


Watch: TypeAlias = Callable[[Iterable[EpochRecord], int], Iterable[EpochRecord]]


class Schedule(NamedTuple):
    """How long a run lasts. With `settles`, the remaining restarts are skipped once one makes no mistake."""

    epochs: int
    seed: int
    patience: int = 0
    restarts: int = 1
    settles: bool = False
    keeps_last: bool = False


class Learner(ABC):
    """What one kind of model does in an epoch. All that the next epoch depends on is in `state`."""

    state: dict[str, NDArray[Any]]

    @abstractmethod
    def begin(self, random: np.random.Generator) -> None:
        """Draw the first weights of a restart."""

    @abstractmethod
    def run_epoch(self, epoch: int, random: np.random.Generator) -> dict[str, float]:
        """Make one pass, counting from 1, and return the figures of its `EpochRecord`."""

    @abstractmethod
    def identity(self) -> Iterable[object]:
        """All the data and settings that the result depends on, so that no other run's checkpoint is resumed."""

    def expect(self, epochs: int) -> None:  # noqa: B027
        """Hear how many epochs are left at most, before the first of them."""

    def weights(self) -> Arrays:
        """What a model needs of the state."""
        return {name: array for name, array in self.state.items() if name != "moments"}


class EpochLoop:
    """Runs a learner. Afterwards `history` has every epoch, and `kept` the one whose weights were returned.

    `watch` wraps the epochs that are left, and is told the most that there can be. Each epoch draws its
    randomness from (seed, restart, epoch), so a run that resumes from the `checkpoint` is the unbroken one.
    """

    def __init__(
        self, reporter: Reporter | None = None, checkpoint: FilePath | None = None, watch: Watch | None = None
    ) -> None:
        self.reporter, self.checkpoint, self.watch = reporter or Reporter(), checkpoint, watch
        self.history: list[EpochRecord] = []
        self.kept: EpochRecord | None = None
        self._best_of_restart: EpochRecord | None = None
        self._weights: Arrays = {}

    def run(self, learner: Learner, schedule: Schedule) -> Arrays:
        """Train, and return the weights of the epoch that is kept."""
        checkpoint = Checkpoint(self.checkpoint, [schedule, *learner.identity()]) if self.checkpoint else None
        if checkpoint and (stored := checkpoint.read(self.reporter)):
            self._resume(learner, stored, schedule)
        epochs: Iterable[EpochRecord] = self._epochs(learner, schedule, checkpoint)
        learner.expect(left := schedule.restarts * schedule.epochs - len(self.history))
        for _ in self.watch(epochs, left) if self.watch else epochs:
            pass
        return self._weights

    def _epochs(self, learner: Learner, schedule: Schedule, checkpoint: Checkpoint | None) -> Iterator[EpochRecord]:
        while position := self._next(schedule):
            restart, epoch = position
            random = np.random.default_rng([schedule.seed, restart, epoch])
            if epoch == 1:
                learner.begin(random)
            record = EpochRecord(restart, epoch, **learner.run_epoch(epoch, random))
            if not math.isfinite(record.train_loss):
                raise InputError(f"the loss stopped being a number in epoch {epoch}; check --loss and --learning-rate")
            self._remember(record, schedule)
            if self.kept is record:
                self._weights = {name: array.copy() for name, array in learner.weights().items()}
            if checkpoint:
                checkpoint.write_if_due(lambda: self._snapshot(learner))
            yield record

    def _next(self, schedule: Schedule) -> tuple[int, int] | None:
        if self.kept is None or self._best_of_restart is None:
            return 1, 1
        last = self.history[-1]
        stalled = 0 < schedule.patience <= last.epoch - self._best_of_restart.epoch
        if last.epoch < schedule.epochs and not stalled:
            return last.restart, last.epoch + 1
        flawless = self.kept.train_score == 1 and not self.kept.dev_score < 1
        return None if last.restart == schedule.restarts or (schedule.settles and flawless) else (last.restart + 1, 1)

    def _remember(self, record: EpochRecord, schedule: Schedule) -> None:
        self.history.append(record)
        if schedule.keeps_last or record.beats(self.kept):
            self.kept = record
        if record.epoch == 1 or record.beats(self._best_of_restart):
            self._best_of_restart = record

    def _snapshot(self, learner: Learner) -> Arrays:
        groups = {"state": learner.state, "kept": self._weights}
        arrays = {f"{group}/{name}": array for group, some in groups.items() for name, array in some.items()}
        return arrays | {"history": np.array(self.history)}

    def _resume(self, learner: Learner, stored: Arrays, schedule: Schedule) -> None:
        learner.state, self._weights = (
            {name.removeprefix(group): array for name, array in stored.items() if name.startswith(group)}
            for group in ("state/", "kept/")
        )
        for restart, epoch, *figures in stored["history"].tolist():
            self._remember(EpochRecord(int(restart), int(epoch), *figures), schedule)
        self.reporter.note(f"resuming from {self.checkpoint}, after {len(self.history)} epoch(s)")
