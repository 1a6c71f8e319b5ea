"""The folds of a cross-validation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from qnlpc.corpus import Example
from qnlpc.corpus.labels import class_of
from qnlpc.grammars.tokeniser import split_words
from qnlpc.ir.errors import UsageError
from qnlpc.training.base import wording


def fold_numbers(examples: Sequence[Example], folds: int, *, ranks: bool) -> list[int]:
    """The fold that holds each example out. Classes are spread evenly, and equal texts or queries share a fold.

    So do the turns of a dialogue.
    """
    from sklearn.model_selection import KFold, StratifiedKFold

    groups = [_group(example, ranks) for example in examples]
    labels = {group: class_of(example.label or "") for group, example in zip(groups, examples)}
    if not 2 <= folds <= len(labels):
        raise UsageError(f"--folds must be from 2 to {len(labels):,}, the number of different texts, not {folds}")
    can_spread = not ranks and min(Counter(labels.values()).values()) >= folds
    splitter = (StratifiedKFold if can_spread else KFold)(folds, shuffle=True, random_state=0)
    distinct, parts = list(labels), splitter.split(np.zeros(len(labels)), list(labels.values()))
    fold_of = {distinct[place]: fold for fold, (_, held) in enumerate(parts) for place in held}
    return [fold_of[group] for group in groups]


def _group(example: Example, ranks: bool) -> Hashable:
    if example.turn:
        return example.turn.dialogue
    texts = example.sides[:1] if ranks else example.sides
    return tuple([wording(split_words(side.text)) or side.given for side in texts])
