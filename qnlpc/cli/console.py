"""What the command says on standard error, and shows on standard output."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from qnlpc.ir.errors import Location, QnlpcError
from qnlpc.ir.support.printable import printable
from qnlpc.reporting import Reporter

if TYPE_CHECKING:
    from rich.console import Console

Item = TypeVar("Item")
_SUMMARIES = {
    "glued": "glued from pieces",
    "doubtful": "doubtful parse(s)",
    "rerooted": "given the common root",
    "unseen words": "unseen word(s) took the stand-in of their type",
    "mapped words": "unseen word(s) took their angles from the map",
    "unseen types": "word(s) of an unseen type took the nearest stand-in",
    "failed": "failed",
}


@cache
def terminal() -> Console:
    from rich.console import Console

    return Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False)


def say(message: str, style: str | None = None) -> None:
    """Rich is slow to import, so only a terminal gets it. A log that cannot be written does not stop the job."""
    message = printable(message)
    if sys.stderr.isatty():
        terminal().print(message, style=style)
    else:
        with suppress(OSError):
            print(message, file=sys.stderr)


def show(line: str) -> None:
    """Print a line of results, which may hold users' text."""
    print(printable(line))


def complain(error: QnlpcError) -> None:
    heading = f"{error.location or 'qnlpc'}: error: {error.message}"
    say(heading, "bold red")
    if error.location and error.location.text:
        say(error.location.excerpt())


@contextmanager
def encoding_warnings_as_notes() -> Iterator[None]:
    """A lexicon or a settings file is read with no reporter at hand, so it warns if it is not UTF-8."""

    def show_warning(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if category is UnicodeWarning:
            say(str(message), "dim")
        else:
            usual(message, category, *place, **more)

    with warnings.catch_warnings():
        usual, warnings.showwarning = warnings.showwarning, show_warning
        yield


def tracked(
    items: Iterable[Item], description: str, total: int | None = None, *, files: Sequence[str] = (), quiet: bool = False
) -> Iterable[Item]:
    """Show progress on a terminal: towards `total` items, or through the `files` that the items come from."""
    if quiet or not sys.stderr.isatty():
        return items
    from qnlpc.cli.progress import with_progress

    return with_progress(items, description, total, files, terminal())


class ConsoleReporter(Reporter):
    """Prints each failure and carries on. `failures` keeps their places and causes."""

    def __init__(self) -> None:
        super().__init__()
        self.failures: list[tuple[Location | None, str]] = []
        self._told: set[str] = set()

    def note(self, message: str) -> None:
        if message not in self._told:  # Each batch of a corpus may find the same thing.
            self._told.add(message)
            say(message, "dim")

    def failed(self, error: QnlpcError) -> None:
        self.failures.append((error.location, error.message))
        complain(error)

    def finish(self, done: str) -> int:
        """Print the summary, and return the exit status."""
        tallies = [f"{self.counts[key]:,} {phrase}" for key, phrase in _SUMMARIES.items() if self.counts[key]]
        say("; ".join([done, *tallies]))
        return 1 if self.counts["failed"] else 0


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
