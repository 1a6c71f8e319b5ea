"""The progress bar. A corpus is streamed, so how far a job has got is told by its latest item's line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    ProgressColumn,
    TaskProgressColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from qnlpc.textfiles import read_bytes

Item = TypeVar("Item")
_WITHOUT_LINES = {".json", ".xlsx", ".xlsm"}


def with_progress(
    items: Iterable[Item], description: str, total: int | None, files: Sequence[str], console: Console
) -> Iterator[Item]:
    lengths = list(map(_count_lines, files))
    by_line = bool(lengths) and all(lengths)
    lines_before = dict(zip(files, accumulate(lengths, initial=0)))
    goal = sum(lengths) if by_line else total
    count = "{task.fields[count]:,}" + (f"/{total:,}" if total else "")
    columns: list[str | ProgressColumn] = ["{task.description}", BarColumn(), count]
    columns += [TaskProgressColumn(), TimeRemainingColumn(), "left"] if goal else [TimeElapsedColumn()]
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(description, total=goal, count=0)
        for done, item in enumerate(items, 1):
            yield item
            progress.update(task, completed=_line_reached(item, lines_before) if by_line else done, count=done)


def _count_lines(name: str) -> int:
    """0 if it cannot be told. A pipe is never opened here, since it can be read only once."""
    path = Path(name)
    if name == "-" or not path.is_file() or path.suffix.lower() in _WITHOUT_LINES:
        return 0
    content = read_bytes(path)
    return max(content.count(b"\n"), content.count(b"\r"))


def _line_reached(item: Any, lines_before: dict[str, int]) -> int:
    """The item is an artefact, a sentence, or some result for a sentence."""
    if hasattr(item, "entry"):
        return lines_before.get(item.entry["source"], 0) + item.entry["line"]
    place = getattr(item, "sentence", item).place
    return lines_before.get(place.source, 0) + place.line
