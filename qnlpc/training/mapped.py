"""The epochs of a model whose angles come from a trained map."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from qnlpc.frontend import Sentence
from qnlpc.frontend.context import WordInContext, sources, spellings
from qnlpc.ir.diagram import Box
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.model.angle_map import AngleMap, Family, Features
from qnlpc.model.container import Arrays
from qnlpc.model.vocabulary import TrainedAngles, Vocabulary, stand_in
from qnlpc.passes.ansatz import Ansatz
from qnlpc.passes.multiplexed import Multiplexed
from qnlpc.training.adam import adam_update
from qnlpc.training.corpus import PlannedCorpus
from qnlpc.training.initial import Start
from qnlpc.training.loop import Learner, Schedule
from qnlpc.training.losses import Loss, find_loss, sharpened
from qnlpc.training.optimisers import Adam, optimiser_of
from qnlpc.training.problem import Objective
from qnlpc.training.recipes import BATCHES_PER_EPOCH, STEPS, recipe_for
from qnlpc.training.settings import BATCH_SIZE, Settings

# Exact zeros are a saddle, from which a memory qubit would never come into use.
_SPREAD = 0.005


class _Members(NamedTuple):
    """The words of a tape that belong to one family: their numbers, their slots, and their features."""

    family: Family
    words: Indices
    slots: Indices
    features: Features

    def among(self, chosen: NDArray[np.bool_]) -> _Members:
        rows = np.flatnonzero(chosen[self.words])
        return _Members(self.family, self.words[rows], self.slots[rows], self.features.of(rows))


def _wiring(sentences: Sequence[Sentence]) -> set[Box]:
    """The reader's own boxes, such as a tree's merges. They stand for no word, so the map leaves them alone."""
    words = {word for sentence in sentences for word in sentence.parse.words}
    known = {spelling for word in words for spelling in spellings(word)}
    boxes = {box for sentence in sentences for box in sentence.ir.boxes}
    wiring = {box for box in boxes if known.isdisjoint(sources(box))}
    # Input that came as diagrams, or a rewrite that renames every word, leaves nothing to tell them by.
    return wiring if len(wiring) < len(boxes) / 2 else set()


def _members(angle_map: AngleMap, ansatz: Ansatz, words: Sequence[tuple[Box, int]], wiring: set[Box]) -> list[_Members]:
    starts, numbers = np.cumsum([0, *(slots for _, slots in words)]), defaultdict(list)
    for number, (box, _) in enumerate(words):
        if box not in wiring:
            numbers[Family.of(box, ansatz)].append(number)
    return [
        _Members(
            family,
            np.array(some),
            starts[some, None] + np.arange(family.slots),
            angle_map.features([words[number][0] for number in some], family),
        )
        for family, some in numbers.items()
        if family in angle_map.keys and family.slots
    ]


class MapLearner(Learner):
    """Adam, with a penalty on their squares, on three groups of weights.

    They are the map's; each type's offsets, which its stand-in shows; and each box's own angles past the map's.
    """

    def __init__(self, corpus: PlannedCorpus, settings: Settings, loss: Loss | None) -> None:
        self.corpus, self.settings, self.recipe = corpus, settings, recipe_for(corpus)
        loss = loss or (sharpened(self.recipe.sharpness) if corpus.task.labels else find_loss("cross-entropy"))
        self.objective = Objective(corpus.problem, corpus.targets["train"], loss, None)
        # With nothing post-selected, the log norm is that of the share of shots that name a class.
        survival = float(isinstance(corpus.compiler.ansatz, Multiplexed))
        self.adam = cast(Adam, optimiser_of(settings, Adam(self.recipe.rate, decay=0.0, survival=survival)))
        batch_size = settings.batch_size or max(BATCH_SIZE, corpus.size // BATCHES_PER_EPOCH)
        self.batches = math.ceil(corpus.size / batch_size)
        epochs = settings.epochs or math.ceil(STEPS / self.batches)
        self.schedule = Schedule(epochs, settings.seed, settings.patience or 0, settings.restarts or 1)
        self._lay_out()

    def _lay_out(self) -> None:
        """Find which weights feed which angles, and give each weight its share of the rate."""
        corpus, settings, recipe = self.corpus, self.settings, self.recipe
        compiler, tape, words = corpus.compiler, corpus.problem.evaluator.tape, corpus.problem.vocabulary.words
        self.ansatz, self.used = compiler.ansatz, tape.slot_count
        self.vocabulary = Vocabulary.with_stand_ins(words)
        self.start = Start(compiler, self.vocabulary, replace(settings, spread=0.0), corpus.shares, neutral=True)
        wiring = _wiring(corpus.sentences)
        texts = [[box for box in each.ir.boxes if box not in wiring] for each in corpus.sentences]
        self.map = AngleMap.of_corpus(texts, self.ansatz)
        self.members, self.dev_members = (
            _members(self.map, self.ansatz, some, wiring) for some in (words, corpus.dev_words)
        )
        self.dev_slots = self.vocabulary.gather(
            (box if box in self.vocabulary.slots else stand_in(box), slots) for box, slots in corpus.dev_words
        )
        uses = np.array(tape.uses)
        self.words_of = [uses[row.first_use : row.last_use] for row in tape.sentences]
        self.offsets = (
            self.vocabulary.gather((stand_in(box), slots) for box, slots in self.vocabulary.words) - self.used
        )
        is_own = np.ones(self.used, bool)
        for members in self.members:
            is_own[members.slots] = False
        self.own = np.flatnonzero(is_own)
        self.ends = np.cumsum([len(self.map.weights), self.vocabulary.size - self.used, len(self.own)])
        self.rates = np.full(self.ends[-1], recipe.structure_share, np.float32)
        for block in self.map.blocks(self.rates[: self.ends[0]]).values():
            # The first row stands for the words that training never saw, and so stays zero.
            block[:], block[0], block[-len(self.map.mean) :] = 1, 0, recipe.matrix_share

    def begin(self, random: np.random.Generator) -> None:
        spread = _SPREAD if self.settings.spread is None else self.settings.spread
        weights = random.normal(0, spread, len(self.rates)).astype(np.float32)
        weights[self.ends[0] : self.ends[1]] = 0
        for block in self.map.blocks(weights[: self.ends[0]]).values():
            block[0] = block[-len(self.map.mean) :] = 0
        self.state = {
            "centres": self.start(random),
            "weights": weights,
            "moments": np.zeros((2, len(weights)), np.float32),
        }

    def run_epoch(self, epoch: int, random: np.random.Generator) -> dict[str, float]:
        size, weights = self.corpus.size, self.state["weights"]
        batches = np.array_split(random.permutation(size), self.batches)
        steps, survival = self.schedule.epochs * len(batches), self.adam.survival_weight(self.objective)
        for step, batch in enumerate(batches, (epoch - 1) * len(batches) + 1):
            gradient = self.gradient(batch, survival) + np.float32(self.recipe.penalty / size) * weights
            share = 1 - (1 - self.adam.decay) * (step - 1) / steps
            rates = np.float32(share * self.adam.learning_rate) * self.rates
            adam_update(weights, self.state["moments"], slice(None), gradient, step, rates)
        if not np.isfinite(weights).all():
            return {"train_loss": math.nan}
        return self.corpus.measure(self.objective.loss, self.angles(self.state), survival)

    def identity(self) -> Iterator[object]:
        yield from (self.settings, self.adam, *self.start.identity(), self.map.mean.round(3) + 0.0)
        yield from (*self.corpus.identity(), *self.objective.identity())

    def angles(self, state: Arrays) -> dict[str, Floats]:
        """Those of the training set's words, and of the dev set's."""
        plain = self._before_map(state)
        dev = self._with_map(plain[self.dev_slots], self.dev_members, state)
        return {"train": self._with_map(plain[: self.used], self.members, state), "dev": dev}

    def trained(self, state: Arrays) -> TrainedAngles:
        """A word in context never comes again, so only the map is kept of it."""
        angles = self._with_map(self._before_map(state), self.members, state)
        kept = Vocabulary(word for word in self.vocabulary.words if not isinstance(word[0].name, WordInContext))
        angle_map = replace(self.map, weights=state["weights"][: self.ends[0]].astype(np.float32))
        if isinstance(self.ansatz, Multiplexed):
            lengths = [len(each.ir.boxes) for each in (*self.corpus.sentences, *self.corpus.dev)]
            angle_map = replace(angle_map, lengths=(fmean(lengths), max(lengths)))
        return TrainedAngles(kept, angles[self.vocabulary.gather(kept.words)], angle_map, self.ansatz)

    def _before_map(self, state: Arrays) -> Floats:
        _, offsets, own = np.split(state["weights"], self.ends[:2])
        angles = state["centres"] + offsets[self.offsets]
        angles[self.own] += own
        return angles

    def _with_map(self, angles: Floats, members: list[_Members], state: Arrays) -> Floats:
        blocks = self.map.blocks(state["weights"][: self.ends[0]])
        for family, _, slots, features in members:
            angles[slots] += features.angles(blocks[family])
        return angles

    def gradient(self, batch: Indices, survival: float) -> NDArray[np.float32]:
        """The gradient of the batch's objective in all of the weights."""
        engine, objective = self.objective.engine, self.objective
        chosen = np.zeros(len(engine.tape.words), bool)
        chosen[np.concatenate([self.words_of[row] for row in batch])] = True
        members = [each.among(chosen) for each in self.members]
        engine.angles = self._with_map(self._before_map(self.state)[: self.used], members, self.state)
        slopes = objective.loss.slopes(engine.evaluate(batch).probabilities, objective.targets[batch])
        in_angles = engine.pullback(slopes, -survival / len(batch), batch)
        gradient = np.zeros(len(self.rates), np.float32)
        of_map, of_offsets, of_own = np.split(gradient, self.ends[:2])
        blocks = self.map.blocks(of_map)
        for family, _, slots, features in members:
            features.pull_back(in_angles[slots], blocks[family])
        of_offsets[:] = np.bincount(self.offsets[: self.used], in_angles, len(of_offsets))
        of_own[:] = in_angles[self.own]
        return gradient
