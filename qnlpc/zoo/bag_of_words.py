"""The quantum bag of words (Widdows and others, 2022): a rotation for each word and topic, and an adder."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, count, repeat

import numpy as np

from qnlpc.ir.circuit import DISCARD, Angle, Circuit, Op
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import Model
from qnlpc.zoo.kind import CircuitClassifier, Fitted, Lesson, Words, bounded, choice, softmax

# Every text holds this word once. Its rotations carry the topics' prior.
_ALWAYS = ""
# An adder's P(1) nears a half as its evidence grows, and past this much no number of shots could read it.
_MOST_EVIDENCE = 2.0


def adder(*topics: Sequence[float]) -> Circuit:
    """Output t is flipped by one Rx(θ)|0⟩ for each angle of topic t, so its P(1) is (1 − ∏ cos θ) / 2."""
    ops, width = [], len(topics)
    for output, angles in enumerate(topics):
        for angle in filter(None, angles):
            ops += [Op("rx", (width,), Angle(float(angle))), Op("cx", (width, output)), Op(DISCARD, (width,))]
            width += 1
    return Circuit(width, tuple(ops), tuple(range(len(topics))))


@dataclass(frozen=True)
class BagOfWords(CircuitClassifier):
    """The topic with the greatest P(1) wins. The adder sums −ln cos θ, which is a word's evidence for a topic."""

    name = "quantum-bow"

    weights: str = choice("bayes", "counts")
    """`bayes` makes the evidence a log likelihood ratio. With `counts`, each occurrence adds a fixed angle."""
    step: float = bounded(math.pi / 24, 1e-6, 1)
    """The evidence for one nat, or the angle for one occurrence."""
    words: int = bounded(0, 0)
    """Keep only so many of the most topical words; 0 keeps all."""

    def fit(self, lesson: Lesson) -> Fitted:
        topics, labels = range(lesson.task.outcomes), [int(item.value) for item in lesson.items]
        words: dict[str, int] = defaultdict(count().__next__)
        rows = np.fromiter(map(words.__getitem__, chain.from_iterable(item.words for item in lesson.items)), np.intp)
        counts = np.zeros((len(words), len(topics)))
        np.add.at(counts, (rows, np.repeat(labels, [len(item.words) for item in lesson.items])), 1)
        if self.weights == "counts":
            # What all topics share tells them nothing, and past a quarter turn more would count as less.
            excess = np.vstack([counts - counts.min(1, keepdims=True), np.zeros(len(topics))])
            angles = excess * min(self.step, math.pi / 2.1 / (excess.max() or 1))
        else:
            sizes = np.bincount(labels, minlength=len(topics))
            logs = np.log(np.vstack([(counts + 1) / (counts + 1).sum(0), sizes + 1]))
            angles = np.arccos(np.exp(-self.step * (logs - logs.min(1, keepdims=True))))
        if self.words:
            angles[np.argsort(-np.ptp(counts, axis=1), kind="stable")[self.words :]] = 0
        return Fitted({"angles": angles}, {"words": [*words, _ALWAYS]})

    def _evidence(self, model: Model, words: Words) -> Floats:
        """Each word's −ln cos θ, as topics × words."""
        index = model.word_index
        return -np.log(np.cos(model.arrays["angles"][[index[word] for word in (*words, _ALWAYS) if word in index]].T))

    def _shrinking(self, evidence: Floats) -> float:
        """What keeps a long text's adders readable. It is the same for all topics, and so favours none."""
        return _MOST_EVIDENCE / max(_MOST_EVIDENCE, evidence.max(0).sum())

    def _angles(self, model: Model, words: Words) -> list[list[float]]:
        evidence = self._evidence(model, words)
        return np.arccos(np.exp(-evidence * self._shrinking(evidence))).tolist()

    def probabilities(self, model: Model, texts: Sequence[Words]) -> Floats:
        words = chain.from_iterable((*text, _ALWAYS) for text in texts)
        rows = np.fromiter(map(model.word_index.get, words, repeat(-1)), np.intp)
        evidence = -np.log(np.cos(model.arrays["angles"][rows])) * (rows >= 0)[:, None]
        starts = np.cumsum([0, *(len(text) + 1 for text in texts)])[:-1]
        return softmax(np.add.reduceat(evidence, starts) / self.step)

    def circuit(self, model: Model, words: Words) -> Circuit:
        return adder(*self._angles(model, words))

    def circuits(self, model: Model, words: Words) -> list[Circuit]:
        return list(map(adder, self._angles(model, words)))

    def decoder(self, model: Model, words: Words) -> Callable[[Sequence[Floats]], Floats]:
        step = self.step * self._shrinking(self._evidence(model, words))
        # Shot noise can push P(1) past a half, where the evidence is beyond measuring.
        return lambda outcomes: softmax(-np.log([max(zero - one, 1e-12) for zero, one in outcomes]) / step)
