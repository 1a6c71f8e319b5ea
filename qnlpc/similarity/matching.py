"""Pairs that are known to match, such as translations: train on them, and choose among candidates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, groupby
from random import Random
from typing import NamedTuple

import numpy as np

from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.grammars.discocirc import DisCoCirc
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.model import Model
from qnlpc.similarity.fitting import Fitting, OverlapLearner
from qnlpc.similarity.overlaps import Overlaps, overlaps
from qnlpc.similarity.pairs import Pair, rerooted, sides
from qnlpc.training.loop import EpochLoop

# The nearest rows are sought among this many at most, which keeps the time linear.
_POOL = 2000
# The softmax's inverse temperature.
_SHARPNESS = 5.0


class Match(NamedTuple):
    """The candidate that overlaps most with a pair's first text. It is right only if no wrong one ties with it."""

    pair: Pair
    chosen: Sentence
    overlap: float

    @property
    def is_right(self) -> bool:
        return self.chosen is self.pair.second


def choices(pairs: Sequence[Pair], nearest: int, drawn: int, seed: int = 0) -> list[list[Pair]]:
    """For each pair, its first text with second texts that no row gives it, and last the pair itself.

    They come from the `nearest` rows, whose first texts share the most words with its own, and from `drawn` others.
    """
    random, listed = Random(seed), {(pair.first.text, pair.second.text) for pair in pairs}
    words = [{word.lower() for word in pair.first.parse.words} for pair in pairs]
    size = min(len(pairs), max(_POOL if nearest else 0, 8 * (nearest + drawn)))
    found = []
    for pair, own in zip(pairs, words):
        pool = {pairs[row].second.text: row for row in random.sample(range(len(pairs)), size)}
        rows = [row for text, row in pool.items() if (pair.first.text, text) not in listed]
        near = dict.fromkeys(sorted(rows, key=lambda row: len(own ^ words[row]))[:nearest])
        others = [row for row in rows if row not in near][:drawn]
        found.append([*(pair._replace(second=pairs[row].second) for row in (*near, *others)), pair])
    return found


def _require_common_wires(compiler: Compiler) -> None:
    reader = compiler.definition.reader
    if isinstance(reader, DisCoCirc) and not reader.about:
        raise UsageError(
            "discocirc compares each row on its own entities, so the texts of different rows do not compare"
        )


class _Contrastive(OverlapLearner):
    """Each example is a group of pairs, of which the last is right. Its target is its number of pairs.

    The loss is the cross-entropy of a softmax over the group's overlaps, less the right pair's overlap.
    """

    @cached_property
    def _groups(self) -> list[Indices]:
        return np.split(np.arange(len(self.overlaps.pairs)), self.targets.cumsum()[:-1].astype(int))

    def pairs_of(self, batch: Indices) -> Indices:
        return np.concatenate([self._groups[example] for example in batch])

    def descend(self, batch: Indices, found: Floats, gradient: Floats) -> float:
        loss, slopes = self._loss(batch, found)
        gradient[: self.used] = self.overlaps.gradient(self.pairs_of(batch), found, slopes)
        return loss

    def dev_loss(self, held: Indices, found: Floats) -> float:
        return self._loss(held, found)[0]

    def _loss(self, batch: Indices, found: Floats) -> tuple[float, Floats]:
        """The mean loss, and its slope in each overlap."""
        sizes, weights = self.targets[batch].astype(int), np.exp(_SHARPNESS * found)
        ends = sizes.cumsum()
        shares, right = weights / np.add.reduceat(weights, ends - sizes).repeat(sizes), ends - 1
        slopes = _SHARPNESS * shares
        slopes[right] -= _SHARPNESS + 1
        return float(np.mean(1 - found[right] - np.log(shares[right]))), slopes / len(batch)


def train_matches(
    compiler: Compiler,
    pairs: Sequence[Pair],
    dev: Sequence[Pair] = (),
    fitting: Fitting | None = None,
    *,
    rivals: int = 8,
    loop: EpochLoop | None = None,
) -> Model:
    """Make each pair overlap more than its first text does with `rivals` other rows' second texts.

    Half of those rows are the nearest, which teaches the small differences, and half are drawn at random.
    """
    if rivals < 1:
        raise UsageError(f"each pair needs at least one rival, not {rivals}")
    _require_common_wires(compiler)
    compiler, fitting = compiler.with_common_root(sides(pairs)), fitting or Fitting()
    training, held = (
        choices(rerooted(compiler, some), rivals // 2, rivals - rivals // 2, fitting.seed) for some in (pairs, dev)
    )
    if all(len(choice) == 1 for choice in training):
        raise InputError("matches are learnt by telling them apart, so this needs at least two different ones")
    sizes = np.array(list(map(len, training + held)), float)
    planned = Overlaps(compiler, chain(*training, *held), differentiable=True)
    if len(planned.pairs) < sizes.sum():
        raise InputError("some of the texts do not compare, so nothing was trained")
    fitting = replace(fitting, batch_size=max(1, fitting.batch_size // (1 + rivals)))
    return _Contrastive(planned, sizes, len(training), fitting).fit(loop)


def best_matches(
    compiler: Compiler,
    pairs: Sequence[Pair],
    candidates: int = 10,
    backend: str | None = None,
    *,
    nearest: bool = False,
    seed: int = 0,
) -> Iterator[Match]:
    """Choose for each first text among its own second text and those of other rows: drawn, or the `nearest`."""
    if candidates < 2:
        raise UsageError(f"a choice needs at least 2 candidates, not {candidates}")
    _require_common_wires(compiler)
    offered = choices(pairs, candidates - 1, 0, seed) if nearest else choices(pairs, 0, candidates - 1, seed)
    owners = {id(each): choice[-1] for choice in offered for each in choice}
    for choice in offered:
        if len(choice) < candidates:
            raise InputError(f"the pairs give this text {len(choice)} candidate(s), not {candidates}", choice[-1].place)
    found = overlaps(compiler, [each for choice in offered for each in choice], backend)
    for _, group in groupby(found, lambda item: id(owners[id(item[0])])):
        # The pair's own text comes last, so that it loses a tie. A candidate that failed has been reported.
        if len(results := list(group)) == candidates:
            best, overlap = max(results, key=lambda item: round(item[1], 12))
            yield Match(owners[id(best)], best.second, overlap)
