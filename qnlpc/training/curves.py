"""A run's history as a picture."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from qnlpc.ir.errors import UsageError, require
from qnlpc.training.loop import EpochRecord


class LearningCurve:
    """Made before training, so that a missing library or a wrong ending costs no run."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.figure = require("matplotlib.figure", "draw").Figure(figsize=(9, 3.5), layout="constrained")
        if Path(path).suffix[1:].lower() not in self.figure.canvas.get_supported_filetypes():
            raise UsageError(f"--plot {path}: end the name with .png, .svg or .pdf")

    def draw(self, history: Sequence[EpochRecord], best: EpochRecord, score_name: str) -> None:
        """The kept restart is solid, the others are faint, and a line marks the kept epoch."""
        for axes, quantity, title in zip(self.figure.subplots(1, 2), ("loss", "score"), ("loss", score_name)):
            for restart, group in groupby(history, lambda record: record.restart):
                records, kept = list(group), restart == best.restart
                for part, colour in (("train", "C0"), ("dev", "C1")):
                    if math.isnan(getattr(best, f"{part}_{quantity}")):
                        continue
                    values = [getattr(record, f"{part}_{quantity}") for record in records]
                    style = {"label": part} if kept else {"alpha": 0.2}
                    axes.plot([record.epoch for record in records], values, colour, **style)
            axes.axvline(best.epoch, color="grey", linestyle=":")
            axes.set(xlabel="epoch", ylabel=title)
            if axes.get_legend_handles_labels()[0]:
                axes.legend()
        self.figure.savefig(self.path, dpi=150)
