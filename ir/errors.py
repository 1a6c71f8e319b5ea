"""Every error that qnlpc raises on purpose. The command prints these without a traceback."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from types import ModuleType
from typing import NamedTuple

from qnlpc.ir.support.wording import for_the_caller

_EXCERPT_WIDTH = 100


class Location(NamedTuple):
    """A place in a source. Lines and columns count from 1; `text` is the whole line."""

    source: str
    line: int = 0
    column: int = 1
    text: str = ""
    width: int = 1

    def __str__(self) -> str:
        return f"{self.source}:{self.line}:{self.column}" if self.line else self.source

    def excerpt(self) -> str:
        """Show the line, cut to a readable length, with a caret under the place."""
        from rich.cells import cell_len

        start = max(0, self.column - 1 - _EXCERPT_WIDTH // 2) if len(self.text) > _EXCERPT_WIDTH else 0
        shown = "".join(c if c.isprintable() else " " for c in self.text[start : start + _EXCERPT_WIDTH])
        offset = self.column - 1 - start
        carets = "^" * max(1, cell_len(shown[offset : offset + self.width]))
        return f"  {shown}\n  {' ' * cell_len(shown[:offset])}{carets}"


class QnlpcError(Exception):
    """A fault in what the user gave, with its place where one is known."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message, location)
        self._message = message
        self.location = location

    @property
    def message(self) -> str:
        return for_the_caller(self._message)

    @message.setter
    def message(self, message: str) -> None:
        self._message = message

    def __str__(self) -> str:
        if self.location is None:
            return self.message
        heading = f"{self.location}: {self.message}"
        return f"{heading}\n{self.location.excerpt()}" if self.location.text else heading


class InputError(QnlpcError):
    """A file or a sentence cannot be read."""


class UsageError(QnlpcError):
    """Options are wrong, or contradict each other."""


class VerificationError(QnlpcError):
    """A piece of IR breaks one of its invariants."""


class LimitError(QnlpcError):
    """The job is past a stated limit, or would not fit in memory."""


class Stop(QnlpcError):
    """The job ends early because the user asked for that, as with a dry run. The command exits with `status`."""

    status = 0


class MissingExtraError(QnlpcError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {module}, which cannot be imported ({error}); in the qnlpc checkout, run: "
            f"pip install '.[{extra}]'"
        ) from error


def nearest(name: str, known: Iterable[str], cutoff: float = 0.0) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name[:100], list(known), n=1, cutoff=cutoff)), None)


def suggest(name: str, known: Iterable[str]) -> str:
    """Return "; did you mean 'x'?" if one of the `known` names is close, or else nothing."""
    close = nearest(name, known, 0.5)
    return f"; did you mean {close!r}?" if close else ""
