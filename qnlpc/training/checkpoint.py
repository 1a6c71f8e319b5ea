"""The file from which an interrupted run resumes."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnlpc.ir.errors import InputError
from qnlpc.model import container
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath

# Writing a checkpoint can outlast a short epoch, so this much training passes for each second spent on that.
_TRAINING_PER_WRITE = 20


def checkpoint_of(model: str) -> str:
    """Where a command keeps the checkpoint of the model that it is training."""
    return f"{model}.checkpoint"


class Checkpoint:
    """The state of one run. `identity` lists everything that the run's result depends on."""

    def __init__(self, path: FilePath, identity: Iterable[object]) -> None:
        self.path, self._due = Path(path), 0.0
        digest = hashlib.sha256()
        for part in identity:
            # Single precision hides the last bits, in which one CPU differs from another.
            plain = part.astype(np.float32).tobytes() if isinstance(part, np.ndarray) else part
            digest.update(hashlib.sha256(plain if isinstance(plain, bytes) else repr(plain).encode()).digest())
        self.fingerprint = digest.hexdigest()

    def read(self, reporter: Reporter) -> dict[str, NDArray[Any]] | None:
        """This run's state, if it has one. That of another run is set aside, where that run will find it."""
        if self.path.exists():
            try:
                _, fingerprint, state = container.read(self.path, "checkpoint")
            except InputError as error:
                raise InputError(f"{error.message}; delete it to start afresh", error.location) from None
            if fingerprint == self.fingerprint:
                return state
            aside = self.path.replace(self._aside(fingerprint))
            reporter.note(f"{self.path} is of a run with other data or options, and is now kept as {aside}")
        if not self._aside(self.fingerprint).exists():
            return None
        self._aside(self.fingerprint).replace(self.path)
        return self.read(reporter)

    def write_if_due(self, state: Callable[[], container.Arrays]) -> None:
        if (start := monotonic()) >= self._due:
            container.write(self.path, "checkpoint", self.fingerprint, state())
            self._due = monotonic() + _TRAINING_PER_WRITE * (monotonic() - start)

    def _aside(self, fingerprint: object) -> Path:
        return self.path.with_name(f"{self.path.name}-{hashlib.sha256(str(fingerprint).encode()).hexdigest()[:8]}")
