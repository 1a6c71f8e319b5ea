"""The record of a run's epochs, and the checkpoint from which it resumes."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnlpc.ir.errors import InputError, Location
from qnlpc.model import container
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath

# Writing a checkpoint can outlast a short epoch, so this much training passes for each second spent on that.
_TRAINING_PER_WRITE = 20
_ADVICE = "; pass --no-resume to start afresh"


class Record(NamedTuple):
    """The state after one epoch. A score is accuracy, mean absolute error or MAP. What is not measured is NaN."""

    restart: int
    epoch: int
    train_loss: float
    train_score: float = math.nan
    dev_loss: float = math.nan
    dev_score: float = math.nan

    def log_line(self) -> str:
        return json.dumps({name: value for name, value in self._asdict().items() if not math.isnan(value)}) + "\n"


Watch: TypeAlias = Callable[[Iterable[Record], int], Iterable[Record]]


class Journal:
    """`watch` wraps the epochs that are left, and is told the most that there can be. `kept` is the model's epoch."""

    def __init__(self, reporter: Reporter, checkpoint: FilePath | None = None, watch: Watch | None = None) -> None:
        self.reporter, self.checkpoint, self.watch = reporter, checkpoint, watch
        self.history: list[Record] = []
        self.kept: Record | None = None
        self._fingerprint = ""

    def resume(self, *run: object) -> dict[str, NDArray[Any]] | None:
        """Restore the history and return the state, if there is a checkpoint. It must be of the same `run`."""
        if not self.checkpoint:
            return None
        digest = hashlib.sha256()
        for part in run:
            digest.update(part if isinstance(part, bytes) else repr(part).encode())
        self._fingerprint = digest.hexdigest()
        if not Path(self.checkpoint).exists():
            return None
        try:
            fingerprint, state = container.read(self.checkpoint, "checkpoint")
        except InputError as error:
            raise InputError(error.message + _ADVICE, error.location) from None
        if fingerprint != self._fingerprint:
            place = Location(str(self.checkpoint))
            raise InputError(f"this checkpoint is of a run with other data or options{_ADVICE}", place)
        for restart, epoch, *figures in state.pop("history").tolist():
            self.history.append(Record(int(restart), int(epoch), *figures))
        self.reporter.note(f"resuming from {self.checkpoint}, after {len(self.history)} epoch(s)")
        return state

    def follow(self, epochs: Iterable[Record], most: int, state: Callable[[], container.Arrays]) -> None:
        """Run what is left of at `most` so many epochs. `state` gives all that the next epoch depends on."""
        due = -math.inf
        for record in self.watch(epochs, most - len(self.history)) if self.watch else epochs:
            self.history.append(record)
            if self.checkpoint and (start := monotonic()) >= due:
                arrays = {**state(), "history": np.array(self.history)}
                container.write(self.checkpoint, "checkpoint", self._fingerprint, arrays)
                due = monotonic() + _TRAINING_PER_WRITE * (monotonic() - start)
