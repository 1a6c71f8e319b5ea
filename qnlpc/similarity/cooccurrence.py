"""Train word states on co-occurrence counts, with a cost in the manner of GloVe.

The cost is Σ f(X_ij)·(g·|⟨i|j⟩|² + b_i + b_j - log X_ij)². An overlap is at most 1 and a log count is not, so
the gain g is trained too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import numpy as np

from qnlpc.compiler import Compiler
from qnlpc.grammars.tokeniser import split_words
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.ir.types import parse_type
from qnlpc.model import Model
from qnlpc.similarity.fitting import Fitting, OverlapLearner
from qnlpc.similarity.overlaps import Overlaps
from qnlpc.similarity.pairs import Pair, state_of
from qnlpc.training.loop import EpochLoop

MAX_WINDOW = 100
# GloVe's weighting, f(x) = min(1, x / 100) ** 0.75.
_FULL_WEIGHT_COUNT, _WEIGHT_POWER = 100, 0.75
_FIRST_GAIN = 4.0


def count_neighbours(texts: Iterable[str], most_words: int, window: int) -> tuple[list[str], Indices, Floats]:
    """The commonest words in lower case, their pairs (i < j), and counts in which a distance of d adds 1/d."""
    lines = [[word for word in split_words(text.lower()) if word[0].isalnum()] for text in texts]
    words = [word for word, _ in Counter(word for line in lines for word in line).most_common(most_words)]
    number = {word: index for index, word in enumerate(words)}
    stream = np.array([number.get(word, -1) for line in lines for word in line], np.intp)
    line_of = np.repeat(np.arange(len(lines)), list(map(len, lines)))
    keys, shares = [], []
    for distance in range(1, window + 1):
        low, high = np.sort([stream[:-distance], stream[distance:]], axis=0)
        kept = (low >= 0) & (low < high) & (line_of[:-distance] == line_of[distance:])
        found, counts = np.unique(low[kept] * len(words) + high[kept], return_counts=True)
        keys.append(found)
        shares.append(counts / distance)
    found, places = np.unique(np.concatenate(keys), return_inverse=True)
    totals = np.bincount(places, np.concatenate(shares)).astype(float)
    return words, np.column_stack(np.divmod(found, len(words) or 1)), totals


def train_words(
    compiler: Compiler,
    texts: Iterable[str],
    fitting: Fitting | None = None,
    *,
    most_words: int = 10_000,
    most_pairs: int = 300_000,
    window: int = 5,
    loop: EpochLoop | None = None,
) -> Model:
    """Each word gets the type that the reader gives a noun, so `--start` can pass it to a model of that reader."""
    if not 1 <= window <= MAX_WINDOW or most_words < 2 or most_pairs < 1:
        raise UsageError(f"the window is from 1 to {MAX_WINDOW} words, with at least two words and one pair")
    if not compiler.definition.reader.word_type:
        raise UsageError(
            f"this trains word states, and the words of --reader {compiler.definition.reader.name} are gates"
        )
    words, pairs, counts = count_neighbours(texts, most_words, window)
    if not len(pairs):
        raise InputError("no two different words share a line, so there is nothing to learn from")
    commonest = np.argsort(-counts, kind="stable")[:most_pairs]
    if len(commonest) < len(pairs):
        compiler.reporter.note(f"training on the commonest {most_pairs:,} of {len(pairs):,} pairs of words")
    pairs, counts = pairs[commonest], counts[commonest]
    type_, place = parse_type(compiler.definition.reader.word_type), Location("<counts>")
    states = [state_of(Box(word, (), type_), place) for word in words]
    overlaps = Overlaps(compiler, (Pair(states[i], states[j], place) for i, j in pairs.tolist()), differentiable=True)
    if len(overlaps.pairs) < len(pairs):
        raise InputError("the word states are too large to train")
    return _CountLearner(overlaps, pairs, counts, len(words), fitting or Fitting()).fit(loop)


class _CountLearner(OverlapLearner):
    """Its extra weights are each word's bias, and then the gain."""

    def __init__(self, overlaps: Overlaps, pairs: Indices, counts: Floats, words: int, fitting: Fitting) -> None:
        self.pairs, self.shares = pairs, np.minimum(1, counts / _FULL_WEIGHT_COUNT) ** _WEIGHT_POWER
        # The biases start where the counts of independent words would put them.
        logs, totals = np.log(counts), np.log(np.bincount(pairs.ravel(), counts.repeat(2), words) + 1) / 2
        biases = totals + np.average(logs - totals[pairs].sum(1) - _FIRST_GAIN / 2, weights=self.shares) / 2
        super().__init__(overlaps, logs, len(pairs), fitting, [*biases, _FIRST_GAIN])

    def descend(self, batch: Indices, found: Floats, gradient: Floats) -> float:
        weights, pairs, of_biases = self.state["weights"], self.pairs[batch], slice(self.vocabulary.size, -1)
        biases, gain = weights[of_biases], weights[-1]
        errors = gain * found + biases[pairs].sum(1) - self.targets[batch]
        slopes = 2 * self.shares[batch] * errors
        gradient[: self.used] = self.overlaps.gradient(batch, found, gain * slopes)
        gradient[of_biases], gradient[-1] = np.bincount(pairs.ravel(), slopes.repeat(2), len(biases)), slopes @ found
        return float(slopes @ errors) / 2 / len(batch)
