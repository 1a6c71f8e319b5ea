"""Where a long job sends its notes, and the failures of single sentences."""

from __future__ import annotations

from collections import Counter

from qnlpc.ir.errors import Location, MissingExtraError, QnlpcError, Stop, UsageError
from qnlpc.ir.support.wording import for_the_caller


class Reporter:
    """Raises the first failure, and keeps notes in `notes`. A subclass may override `failed` to carry on.

    `counts` tallies things worth a summary, such as glued parses.
    """

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.counts: Counter[str] = Counter()

    def note(self, message: str) -> None:
        self.notes.append(for_the_caller(message))

    def fail(self, error: QnlpcError, place: Location | None = None) -> None:
        """Record that one sentence failed. What would fail them all, such as a wrong option, always raises."""
        if isinstance(error, UsageError | MissingExtraError | Stop):
            raise error
        error.location = error.location or place
        self.counts["failed"] += 1
        self.failed(error)

    def failed(self, error: QnlpcError) -> None:
        raise error


class TolerantReporter(Reporter):
    """Keeps each failure in `failures`, and carries on."""

    def __init__(self) -> None:
        super().__init__()
        self.failures: list[QnlpcError] = []

    def failed(self, error: QnlpcError) -> None:
        self.failures.append(error)
