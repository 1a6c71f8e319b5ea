"""Each word's share in an answer, by integrated gradients."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from qnlpc.compiler import Compiler, Text
from qnlpc.evaluation import Evaluator
from qnlpc.frontend import Sentence
from qnlpc.frontend.context import DampedWord, word_places
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.base import Model, Prediction
from qnlpc.model.diagram import DiagramKind
from qnlpc.model.prediction import predict
from qnlpc.model.vocabulary import stand_in

SENTENCES_AT_ONCE = 256
_TOLERANCE = 1e-5


class Explanation(NamedTuple):
    """`blank` and the `shares` of the `words` sum to the exact probability of the label, or to the real value.

    `blank` is what the same circuit gives when every word is one that the model knows nothing of.
    """

    prediction: Prediction
    words: list[str]
    shares: Floats
    blank: float

    def __repr__(self) -> str:
        return f"<Explanation of {self.prediction.label!r}: {self.text()}>"

    def text(self) -> str:
        shown = (f"{word} {share:+.3f}" for word, share in zip(self.words, self.shares))
        return "  ".join([f"(blank {self.blank:.3f})", *shown])


def explain(model: Model, texts: Iterable[Text] | Text) -> list[Explanation]:
    """Predict, and share each answer out among the text's words."""
    compiler = Compiler(model=model)
    return list(explained(compiler, predict(compiler, compiler.parse(texts))))


def require_explainable(model: Model | None) -> Model:
    if model is None or not isinstance(model.kind, DiagramKind):
        raise UsageError("only a model of the kind `diagram` can share an answer out among words")
    return model


def explained(compiler: Compiler, predictions: Iterable[Prediction]) -> Iterator[Explanation]:
    task, predictions = require_explainable(compiler.model).task, iter(predictions)
    low, scale = (0.0, 1.0) if task.labels else (task.low, task.high - task.low)
    while batch := list(islice(predictions, SENTENCES_AT_ONCE)):
        path = AnglePath(compiler, [prediction.sentence for prediction in batch])
        outcomes = [task.labels.index(each.label) if isinstance(each.label, str) else 1 for each in batch]
        for prediction, words, shares, blank in zip(batch, path.words, *path.shares(outcomes)):
            yield Explanation(prediction, words, scale * shares, float(low + scale * blank))


class AnglePath:
    """Sentences whose words' angles move in a straight line, from those of their types' stand-ins to their own."""

    def __init__(self, compiler: Compiler, sentences: Sequence[Sentence]) -> None:
        self._reporter, self._task = compiler.reporter, require_explainable(compiler.model).task
        evaluator = Evaluator(outcomes=self._task.outcomes, differentiable=True)
        self.words: list[list[str]] = []
        # Each use of a word becomes a box of its own, so that it gets a gradient of its own.
        uses: dict[Box, tuple[Box, int]] = {}
        self._ends = [0]
        for sentence in sentences:
            network = compiler.network(sentence)
            words, places = _words_of(compiler, sentence, network.boxes)
            own = [box._replace(name=str(len(uses) + number)) for number, box in enumerate(network.boxes)]
            for use, box, place in zip(own, network.boxes, places):
                uses[use] = box, -1 if place is None else self._ends[-1] + place
            evaluator.add(replace(network, boxes=tuple(own)))
            self.words.append(words)
            self._ends.append(self._ends[-1] + len(words))
        angles = compiler.angles
        self._engine = evaluator.engine
        self._end = evaluator.bind(lambda use, slots: angles.of(uses[use][0], slots)).angles
        self._start = evaluator.bind(lambda use, slots: angles.of(_blank(*uses[use]), slots)).angles
        self._owners = np.array([uses[use][1] + 1 for use, slots in evaluator.words for _ in range(slots)], np.intp)

    def shares(self, outcomes: Sequence[int]) -> tuple[list[Floats], Floats]:
        """Each sentence's words' shares in the probability of its outcome, and that probability at the start."""
        from scipy.integrate import quad_vec

        engine, step = self._engine, self._end - self._start
        chosen = (np.array(outcomes)[:, None] == np.arange(self._task.outcomes)).astype(float)

        def probabilities(angles: Floats) -> Floats:
            engine.angles = angles
            return (engine.evaluate().probabilities * chosen).sum(1)

        def slopes(part: float) -> Floats:
            engine.angles = self._start + part * step
            return np.bincount(self._owners, engine.pullback(chosen) * step, self._ends[-1] + 1)[1:].astype(float)

        shares = np.split(quad_vec(slopes, 0, 1, epsabs=_TOLERANCE, norm="max", limit=400)[0], self._ends[1:-1])
        blank = probabilities(self._start)
        if (gap := max(abs(probabilities(self._end) - blank - list(map(sum, shares))))) > 100 * _TOLERANCE:
            self._reporter.note(f"post-selection makes some answers jump, so their shares miss by up to {gap:.2g}")
        return shares, blank


def _words_of(compiler: Compiler, sentence: Sentence, boxes: Sequence[Box]) -> tuple[list[str], list[int | None]]:
    """The words to report, and which of them each box comes from. A pair and bare IR report their boxes."""
    words = sentence.parse.words
    if sentence.sides or not words:
        found = word_places(boxes, words) if words else range(len(boxes))
        kept = [number for number, place in enumerate(found) if place is not None]
        place_of = {number: place for place, number in enumerate(kept)}
        return [str(boxes[number].name) for number in kept], list(map(place_of.get, range(len(boxes))))
    order = compiler.definition.reader.order(sentence.parse)
    places = word_places(boxes, [words[number] for number in order])
    return list(words), [None if place is None else order[place] for place in places]


def _blank(box: Box, place: int) -> Box:
    if place < 0:
        return box
    blank = stand_in(box)
    return blank._replace(name=DampedWord(blank.name, box.name.damping)) if isinstance(box.name, DampedWord) else blank
