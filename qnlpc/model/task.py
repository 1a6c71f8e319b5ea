"""What a model predicts, and how that maps to the outcomes of a measurement."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from qnlpc.corpus.labels import class_of
from qnlpc.ir.errors import InputError, Location, suggest
from qnlpc.ir.support.arrays import Floats

# More distinct numbers than this are scores, not classes.
_MAX_NUMBERED_CLASSES = 20


class Labelled(Protocol):
    @property
    def label(self) -> str | None: ...
    @property
    def place(self) -> Location: ...


def number_of(label: str) -> float | None:
    try:
        value = float(label)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def are_scores(values: Sequence[float], examples: int) -> bool:
    """Whether the different numbers that label so many examples are real values, and not classes."""
    if not all(value.is_integer() for value in values):
        return True
    if len(values) <= _MAX_NUMBERED_CLASSES:
        return False
    # Classes numbered from 0 or 1 leave no gap, and each has several examples.
    return not (max(values) - min(values) == len(values) - 1 and min(values) in (0, 1) and examples >= 3 * len(values))


def label_of(example: Labelled) -> str:
    if example.label is None:
        raise InputError("this example has no label", example.place)
    return example.label


@dataclass(frozen=True)
class Task:
    """Class i is outcome i of `labels`. With no labels, a real value runs from `low` to `high` as P(1) does.

    With `pairs`, each example is two texts.
    """

    labels: tuple[str, ...] = ()
    low: float = 0.0
    high: float = 1.0
    pairs: bool = False

    @classmethod
    def infer(cls, examples: Sequence[Labelled], kind: str | None = None) -> Task:
        """Fractions, or many whole numbers, are real values; anything else names classes."""
        spellings: dict[str, str] = {}
        for label in dict.fromkeys(map(label_of, examples)):
            spellings.setdefault(class_of(label), label)
        numbers = {label: number_of(label) for label in spellings.values()}
        values = [value for value in numbers.values() if value is not None]
        numeric = len(values) == len(numbers)
        source = Location(examples[0].place.source)
        if len(numbers) < 2:
            raise InputError(f"every example has the label {examples[0].label!r}, so there is nothing to learn", source)
        if kind is None and numeric:
            kind = "real" if are_scores(values, len(examples)) else "classes"
        if kind == "real":
            real = cls((), min(values, default=0.0), max(values, default=1.0))
            for example in examples:
                real.value(example)
            return real
        return cls(tuple(sorted(numbers, key=(lambda label: (float(label), label)) if numeric else None)))

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Task:
        return cls(tuple(stored["labels"]), float(stored["low"]), float(stored["high"]), bool(stored.get("pairs")))

    @property
    def outcomes(self) -> int:
        return len(self.labels) or 2

    @cached_property
    def _classes(self) -> dict[str, int]:
        return {class_of(label): number for number, label in enumerate(self.labels)}

    def value(self, example: Labelled) -> float:
        """The example's real value, or the number of its class."""
        label = label_of(example)
        if self.labels:
            if class_of(label) not in self._classes:
                raise InputError(
                    f"the label {label!r} is not in the training set{suggest(label, self.labels)}", example.place
                )
            return self._classes[class_of(label)]
        value = number_of(label)
        if value is None:
            raise InputError(f"the label {label!r} is not a number", example.place)
        return value

    def targets(self, values: Floats) -> Floats:
        """The distribution that each value asks for."""
        if self.labels:
            return (values[:, None] == np.arange(self.outcomes)).astype(float)
        share = (values - self.low) / ((self.high - self.low) or 1.0)
        return np.column_stack([1 - share, share])

    def decide(self, probabilities: Floats) -> Floats:
        """The class number or the real value that each row of probabilities gives."""
        if self.labels:
            return probabilities.argmax(-1)
        return self.low + (self.high - self.low) * probabilities[..., 1]

    def answer(self, probabilities: Floats) -> str | float:
        """The label, as it was spelt in training, or the real value."""
        value = self.decide(probabilities)
        return self.labels[int(value)] if self.labels else float(value)
