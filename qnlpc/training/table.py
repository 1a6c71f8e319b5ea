"""A sweep's results as a table: plain text, CSV, Markdown or LaTeX."""

from __future__ import annotations

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.printable import printable
from qnlpc.ir.support.storage import write_atomically
from qnlpc.model.metrics import aligned
from qnlpc.textfiles import FilePath
from qnlpc.training.trials import METRICS, Estimate, Trial, estimate

_WRITERS = {".csv": "csv", ".md": "markdown", ".tex": "latex", ".txt": "text"}


class Row(NamedTuple):
    """One combination of settings, with an estimate for "dev", and for "test" and "train" where they were scored."""

    label: str
    estimates: dict[str, Estimate]
    runs: int


def writer_for(path: FilePath) -> str:
    if Path(path).suffix.lower() not in _WRITERS:
        raise UsageError(f"{path}: a table's name ends in {', '.join(_WRITERS)}")
    return _WRITERS[Path(path).suffix.lower()]


class SweepTable:
    """The trials of a sweep, with one of the `rows` for each combination. The best on the dev set comes first."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        groups: dict[str, list[Trial]] = defaultdict(list)
        for trial in trials:
            if trial.error:
                raise trial.error
            groups[trial.label].append(trial._replace(model=None))
        if not groups:
            raise UsageError("a table needs at least one trial")
        ranked = sorted(groups.values(), key=lambda group: -fmean(trial.merit for trial in group))
        first = ranked[0][0]
        self.metric = first.metric
        self._parts = [part for part in ("dev", "test", "train") if part in first.scores]
        self._dev_name = "dev" if first.fold is None else "cross-validated"
        self.rows = [Row(g[0].label, {part: estimate(g, part) for part in self._parts}, len(g)) for g in ranked]

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def text(self) -> str:
        return "\n".join(aligned(self._cells())) + "\n"

    def markdown(self) -> str:
        head, *body = (
            [re.sub(r"([\\`*_<>|&!$~]|\](?=[(\[:]))", r"\\\1", cell) for cell in row] for row in self._cells()
        )
        return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *body])

    def latex(self) -> str:
        """A `tabular`, which needs the package booktabs."""
        from qnlpc.drawing.tikz import escape

        head, *body = (" & ".join(map(escape, row)) + r" \\" for row in self._cells())
        opening = r"\begin{tabular}{l" + "r" * (len(self._parts) + 1) + "}"
        return "\n".join([opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])

    def csv(self) -> str:
        """Unrounded numbers, with a column for each end of an interval."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        names = [f"{part}_{name}" for part in self._parts for name in Estimate._fields]
        writer.writerow(["settings", "metric", *names, "runs"])
        for label, estimates, runs in self.rows:
            numbers = ["" if math.isnan(number) else number for each in estimates.values() for number in each]
            writer.writerow([label, self.metric, *numbers, runs])
        return text.getvalue()

    def save(self, path: FilePath) -> None:
        """The name's ending picks the form: .csv, .md, .tex or .txt."""
        write_atomically(Path(path), getattr(self, writer_for(path))().encode())

    def _cells(self) -> list[list[str]]:
        title, form, *_ = METRICS[self.metric]

        def cell(part: str, found: Estimate) -> str:
            is_bare = part == "train" or math.isnan(found.low)
            return f"{found.mean:{form}}" + ("" if is_bare else f" [{found.low:{form}}, {found.high:{form}}]")

        head = ["settings", f"{self._dev_name} {title}", *self._parts[1:], "runs"]
        return [
            head,
            *(
                [printable(row.label), *map(cell, self._parts, row.estimates.values()), str(row.runs)]
                for row in self.rows
            ),
        ]
