"""The default settings for training a map. They were chosen on dev sets and by cross-validation."""

from __future__ import annotations

from statistics import fmean
from typing import NamedTuple

from qnlpc.passes.ghz import GHZ
from qnlpc.training.choices import is_real_text
from qnlpc.training.corpus import PlannedCorpus

# A map takes this many steps at every size, and so three epochs of a large corpus.
STEPS, BATCHES_PER_EPOCH = 400, 133


class Recipe(NamedTuple):
    """Adam's rate for a word's own weights, and how many examples the penalty on the squared weights is worth.

    The rates of the map's matrix, and of the types and the wiring, are these shares of the words'.
    `sharpness` is the power of the loss for classes.
    """

    rate: float = 0.002
    penalty: float = 10.0
    matrix_share: float = 0.5
    structure_share: float = 0.2
    sharpness: int = 2


def recipe_for(corpus: PlannedCorpus) -> Recipe:
    ansatz = corpus.compiler.ansatz
    if not isinstance(ansatz, GHZ):
        return Recipe()
    if ansatz.discard:
        # Each merge that discards weakens what it hands on, so the words must turn further, and a small lead must do.
        return Recipe(rate=0.008, penalty=0.6, sharpness=4)
    if is_real_text(corpus.sentences):
        return Recipe()
    # A made-up grammar has few words to overfit, and its labels often need the spiders to become something else.
    # But a step in a shared box counts once for each use, so in long sentences it must be smaller.
    length = fmean(len(each.parse.words) or 1 for each in corpus.sentences)
    return Recipe(rate=0.02 * min(1, 20 / length), structure_share=min(1, (4 / length) ** 2))
