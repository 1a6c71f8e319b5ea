"""The table that `--stats` prints."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from qnlpc.emitters.folder import Emitted
from qnlpc.stats import Stats


class Summary:
    """Sums up the sentences of a format with `stats`: mean counts, and geometric means of the rest."""

    def __init__(self) -> None:
        self.count = 0
        self._totals = np.zeros((2, len(Stats._fields)))

    def watching(self, sentences: Iterable[Emitted]) -> Iterator[Emitted]:
        """The same sentences, with their figures ready for the manifest."""
        for text, entry in sentences:
            comparison: Any = entry["stats"]
            self.count += 1
            # A circuit without CX counts as having one, or it would make the geometric mean zero.
            self._totals += [(*stats[:-1], max(0.0, stats.log_cx_per_sample)) for stats in comparison]
            figures = {"before": comparison.before.details(), "after": comparison.after.details()}
            yield Emitted(text, entry | {"stats": figures})

    def __str__(self) -> str:
        *counts, success, cx = (self._totals / max(1, self.count)).T
        names = ("qubits", "depth", "two-qubit gates (CX)", "post-selections")
        logs = {"success probability": success, "shots per kept sample": -success, "CX per kept sample": cx}
        rows: list[tuple[str, ...]] = [
            (f"mean of {self.count:,} sentences" if self.count != 1 else "", "before", "after")
        ]
        rows += [(name, *(f"{round(value, 1):,g}" for value in pair)) for name, pair in zip(names, counts)]
        rows += [(name, *map(_exponential, pair)) for name, pair in logs.items()]
        return "\n".join("{:<26}{:>12}{:>12}".format(*row) for row in rows)


def _exponential(log: float) -> str:
    if not math.isfinite(log) or -7 < log < 11:
        return f"{float(f'{math.exp(log):.3g}'):,g}"
    exponent, fraction = divmod(round(log / math.log(10), 3), 1)
    return f"{10**fraction:.2f}e{exponent:+.0f}"
