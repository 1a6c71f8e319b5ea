"""The epochs of a model whose angles come from a trained map."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, compress, count
from statistics import fmean
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from qnlpc.backends.mapping import MappedEngine, column_starts
from qnlpc.backends.rows import MappedRow
from qnlpc.frontend import Sentence
from qnlpc.frontend.context import WordInContext, sources, spellings
from qnlpc.ir.diagram import Box
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.model.angle_map import STEM_SHARE, AngleMap, Family
from qnlpc.model.container import Arrays
from qnlpc.model.vocabulary import STAND_IN, TrainedAngles, Vocabulary, stand_in
from qnlpc.passes.multiplexed import Multiplexed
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


def _wiring(boxes: Sequence[Box], sentences: Sequence[Sentence]) -> NDArray[np.bool_]:
    """Which boxes are the reader's own, such as a tree's merges. They stand for no word, so the map leaves them out."""
    words = set(chain.from_iterable(sentence.parse.words for sentence in sentences))
    wiring = np.array([box.name not in words for box in boxes])
    if wiring.any():
        known = set(chain.from_iterable(map(spellings, words)))
        wiring[wiring] = [known.isdisjoint(sources(box)) for box in compress(boxes, wiring)]
    # Input that came as diagrams, or a rewrite that renames every word, leaves nothing to tell them by.
    return wiring & (wiring.sum() < len(boxes) / 2)


def _ranges(starts: Indices, lengths: Indices) -> Indices:
    """Several runs of numbers, end to end."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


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
        self.survival = self.adam.survival_weight(self.objective)
        batch_size = settings.batch_size or max(BATCH_SIZE, corpus.size // BATCHES_PER_EPOCH)
        self.batches = math.ceil(corpus.size / batch_size)
        epochs = settings.epochs or math.ceil(STEPS / self.batches)
        self.schedule = Schedule(epochs, settings.seed, settings.patience or 0, settings.restarts or 1)
        self.ansatz, self.words = corpus.compiler.ansatz, corpus.problem.vocabulary.words
        self._lay_out_types()
        self.start = Start(corpus.compiler, self.types, replace(settings, spread=0.0), corpus.shares, neutral=True)
        self._lay_out_weights()
        self._lay_out_dev()

    def _lay_out_types(self) -> None:
        """`types` has the stand-ins, and `centres` says where each word's type starts among them."""
        signatures = [(box.dom, box.cod, slots) for box, slots in self.words]
        stand_ins = {each: (Box(STAND_IN, *each[:2]), each[2]) for each in dict.fromkeys(signatures)}
        self.types = Vocabulary(dict(stand_ins.values()).items())
        self.types.gather(stand_ins.values())  # This refuses a type with two numbers of angles.
        starts = {signature: self.types.slots[box].start for signature, (box, _) in stand_ins.items()}
        self.centres = np.fromiter(map(starts.__getitem__, signatures), np.intp)

    def _lay_out_weights(self) -> None:
        """Make the map, and tell the engine which weights feed which angles."""
        engine, boxes = self.objective.engine, [box for box, _ in self.words]
        is_word = ~_wiring(boxes, self.corpus.sentences)
        self.wiring, words = set(compress(boxes, ~is_word)), list(compress(boxes, is_word))
        families, numbers = [Family.of(box, self.ansatz) for box in words], np.cumsum(is_word) - 1
        uses, rows = np.array(engine.tape.uses), engine.tape.sentences
        texts, wanted = np.repeat(np.arange(len(rows)), [row.last_use - row.first_use for row in rows]), is_word[uses]
        self.map, features = AngleMap.of_corpus(words, families, numbers[uses[wanted]], texts[wanted], len(rows))

        def for_all_boxes(of_words: NDArray[Any]) -> NDArray[Any]:
            return np.where(is_word, of_words[numbers], 0)

        width, blocks = len(self.map.mean), self.map.blocks(self.map.weights).values()
        sizes, ends = np.array([block.shape[1] for block in blocks]), np.cumsum([block.size for block in blocks])
        starts, columns = np.append(0, ends[:-1]), np.array(column_starts(sizes, width))
        family = for_all_boxes(np.fromiter(map(dict(zip(self.map.keys, count())).__getitem__, families), np.intp))
        self.slots = np.array([slots for _, slots in self.words])
        self.mapped = np.minimum(is_word * sizes[family], self.slots)
        own = self.slots - self.mapped
        self.ends = np.cumsum([ends[-1], self.types.size, own.sum()])
        places = MappedRow._make(
            [
                self.centres,
                self.ends[0] + self.centres,
                self.mapped,
                starts[family] + sizes[family] * for_all_boxes(features.word_rows),
                starts[family] + sizes[family] * for_all_boxes(features.stem_rows),
                numbers,
                columns[family],
                self.ends[1] + np.cumsum(own) - own,
            ]
        )
        scales, matrices = for_all_boxes(features.scales[:, 0]).astype(float), list(zip(ends - width * sizes, sizes))
        self.engine = MappedEngine(
            engine, places, scales, STEM_SHARE * scales, features.vectors, matrices, self.types.size, self.rates
        )

    @property
    def rates(self) -> NDArray[np.float32]:
        """Each weight's share of the rate."""
        rates = np.full(self.ends[-1], self.recipe.structure_share, np.float32)
        for block in self.map.blocks(rates[: self.ends[0]]).values():
            block[:], block[-len(self.map.mean) :] = 1, self.recipe.matrix_share
        return rates

    def _lay_out_dev(self) -> None:
        """The dev set is mapped once an epoch, by the arithmetic of a saved model."""
        self.vocabulary = Vocabulary.with_stand_ins(self.words)
        self.stand_in_slots = self.vocabulary.gather(self.types.words)
        words, known = self.corpus.dev_words, self.vocabulary.slots
        self.dev_slots = self.vocabulary.gather((box if box in known else stand_in(box), n) for box, n in words)
        members: dict[Family, dict[Box, int]] = defaultdict(dict)
        for start, (box, _) in zip(accumulate((slots for _, slots in words), initial=0), words):
            if box not in self.wiring:
                members[Family.of(box, self.ansatz)][box] = start
        self.dev_members = {
            family: (np.add.outer(list(some.values()), range(family.slots)), self.map.features(list(some), family))
            for family, some in members.items()
            if family in self.map.keys and family.slots
        }

    def begin(self, random: np.random.Generator) -> None:
        spread = _SPREAD if self.settings.spread is None else self.settings.spread
        weights = random.normal(0, spread, self.ends[-1]).astype(np.float32)
        weights[self.ends[0] : self.ends[1]] = 0
        for block in self.map.blocks(weights[: self.ends[0]]).values():
            # The first row stands for the words that training never saw. It has no gradient, and so stays zero.
            block[0] = block[-len(self.map.mean) :] = 0
        self.state = {
            "centres": self.start(random),
            "weights": weights,
            "moments": np.zeros((2, len(weights)), np.float32),
        }

    def run_epoch(self, epoch: int, random: np.random.Generator) -> dict[str, float]:
        order, steps = random.permutation(self.corpus.size), self.schedule.epochs * self.batches
        self.engine.load(**self.state)
        for step, batch in enumerate(np.array_split(order, self.batches), (epoch - 1) * self.batches + 1):
            self.step(batch, step, self.adam.learning_rate * (1 - (1 - self.adam.decay) * (step - 1) / steps))
        self.state |= {"weights": self.engine.weights, "moments": self.engine.moments}
        if not np.isfinite(self.state["weights"]).all():
            return {"train_loss": math.nan}
        return self.corpus.measure(self.objective.loss, self.angles(self.state), self.survival)

    def step(self, batch: Indices, number: int, rate: float) -> None:
        """One update of the weights that the engine holds."""
        self.engine.select(batch)
        self.objective.engine.differentiate(self.objective.for_engine(batch), self.survival)
        self.engine.adam_step(number, rate, self.recipe.penalty / self.corpus.size)

    def identity(self) -> Iterator[object]:
        yield from (self.settings, self.adam, *self.start.identity(), self.map.mean.round(3) + 0.0, self.ends)
        yield from (*self.corpus.identity(), *self.objective.identity())

    def angles(self, state: Arrays) -> dict[str, Floats]:
        """Those of the training set's words, and of any dev set's."""
        self.engine.load(state["centres"], state["weights"])
        self.engine.select(None)
        angles = {"train": self.objective.engine.angles}
        if self.corpus.dev:
            angles["dev"] = self._before_map(state)[self.dev_slots]
            blocks = self.map.blocks(state["weights"][: self.ends[0]])
            for family, (slots, features) in self.dev_members.items():
                angles["dev"][slots] += features.angles(blocks[family])
        return angles

    def trained(self, state: Arrays) -> TrainedAngles:
        """A word in context never comes again, so only the map is kept of it."""
        vocabulary, angles, of_words = self.vocabulary, self._before_map(state), self.angles(state)["train"]
        angles[: len(of_words)] = of_words
        if self.map.in_context:
            vocabulary = Vocabulary(word for word in vocabulary.words if not isinstance(word[0].name, WordInContext))
            angles = angles[self.vocabulary.gather(vocabulary.words)]
        angle_map = replace(self.map, weights=state["weights"][: self.ends[0]].copy())
        if isinstance(self.ansatz, Multiplexed):
            lengths = [len(each.ir.boxes) for each in (*self.corpus.sentences, *self.corpus.dev)]
            angle_map = replace(angle_map, lengths=(fmean(lengths), max(lengths)))
        return TrainedAngles(vocabulary, angles, angle_map, self.ansatz)

    def _before_map(self, state: Arrays) -> Floats:
        """The angles of the words and of the stand-ins, but for what the map adds."""
        _, offsets, own = np.split(state["weights"], self.ends[:2])
        angles, of_types = np.zeros(self.vocabulary.size), state["centres"] + offsets
        angles[self.stand_in_slots] = of_types
        angles[: self.slots.sum()] = of_types[_ranges(self.centres, self.slots)]
        angles[_ranges(np.cumsum(self.slots) - self.slots + self.mapped, self.slots - self.mapped)] += own
        return angles
