"""How much each example counts in training: by its own weight, and by that of its class."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from qnlpc.corpus import Example
from qnlpc.corpus.labels import class_of
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import InputError, UsageError, suggest
from qnlpc.model.task import label_of

Row = TypeVar("Row", Example, Sentence)
BALANCED = "balanced"


def with_sample_weights(examples: Iterable[Example], weights: Iterable[float]) -> list[Example]:
    examples, weights = list(examples), list(weights)
    if len(examples) != len(weights):
        raise UsageError(f"sample_weight has {len(weights):,} numbers, for {len(examples):,} examples")
    for example, weight in zip(examples, weights):
        if not _is_weight(weight):
            raise InputError(f"a weight is a number that is not negative, and {weight!r} is none", example.place)
    # An example that counts for nothing must not even lend its words or its label.
    return [example._replace(weight=float(weight)) for example, weight in zip(examples, weights) if float(weight)]


def class_factors(setting: str | Mapping[str, float], examples: Sequence[Row]) -> dict[str, float]:
    """The factor of each class that has one. `setting` is `balanced`, a mapping, or text such as `spam=5,ham=1`."""
    classes = [class_of(label_of(example)) for example in examples]
    if setting == BALANCED:
        from sklearn.utils.class_weight import compute_class_weight

        names, own = np.unique(classes), [example.weight for example in examples]
        return dict(zip(names.tolist(), compute_class_weight(BALANCED, classes=names, y=classes, sample_weight=own)))
    parts = [part.rpartition("=")[::2] for part in setting.split(",")] if isinstance(setting, str) else setting.items()
    factors = {}
    for label, factor in parts:
        if label == "" or not (_is_weight(factor) and float(factor)):
            raise UsageError(f"--class-weight is balanced, or positive factors such as spam=5,ham=1, not {setting!r}")
        if (name := class_of(str(label).strip())) not in classes:
            raise UsageError(f"--class-weight: no example has the label {label!r}{suggest(name, set(classes))}")
        factors[name] = float(factor)
    return factors


def weighted(examples: Sequence[Row], factors: Mapping[str, float]) -> list[Row]:
    return [each._replace(weight=each.weight * factors.get(class_of(label_of(each)), 1.0)) for each in examples]


def _is_weight(value: str | float) -> bool:
    try:
        return 0 <= float(value) < math.inf
    except (TypeError, ValueError):
        return False
