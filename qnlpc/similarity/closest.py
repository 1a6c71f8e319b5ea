"""Classify by the closest vector, after Zeng and Coecke (arXiv:1608.01406).

Here every overlap is measured on its own. `search.py` finds the greatest by amplitude estimation and Grover's search.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qnlpc.angles import Angles
from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.ir.diagram import Box, Diagram
from qnlpc.ir.errors import InputError
from qnlpc.model.task import Task
from qnlpc.similarity.circuits import Method, sample_overlaps
from qnlpc.similarity.fitting import Fitting, LeastSquares
from qnlpc.similarity.overlaps import Overlaps, overlaps
from qnlpc.similarity.pairs import Pair, state_of

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler


class Closest(NamedTuple):
    sentence: Sentence
    label: str
    overlaps: dict[str, float]


class _WithClasses(NamedTuple):
    """Angles for the classes' states, and the `others` for everything else."""

    classes: dict[Box, Sequence[float]]
    others: Angles

    def of(self, box: Box, slots: int) -> Sequence[float]:
        return self.classes[box] if box in self.classes else self.others.of(box, slots)


class ClosestVector:
    """Fits one state to each class, near its own examples and far from the others.

    Words keep the compiler's angles if it was given any, and are trained too if not. `self.compiler`
    has the angles of both, and the examples' root; parse with it what is to be classified.
    """

    def __init__(self, compiler: Compiler, examples: Sequence[Sentence], fitting: Fitting | None = None) -> None:
        if not examples:
            raise InputError("this needs labelled sentences to take the classes from")
        compiler = compiler.with_common_root(examples)
        examples = compiler.rerooted(examples)
        if not isinstance(first := examples[0].ir, Diagram):
            raise InputError("classes are fitted to diagrams, and these examples are circuits or networks already")
        self.task = Task.infer(examples, "classes")
        self.labels = self.task.labels
        boxes = [Box(f"<class {label}>", (), first.cod) for label in self.labels]
        self.classes = [state_of(b, examples[0].place)._replace(label=k) for b, k in zip(boxes, self.labels)]
        planned = Overlaps(compiler, self.pairs(examples), differentiable=True)
        targets = np.array(
            [self.task.value(each.first) == self.task.value(each.second) for each in planned.pairs], float
        )
        learner = LeastSquares(planned, targets, len(targets), fitting or Fitting())
        if compiler.angles_given:
            words = planned.evaluator.words
            learner.start.given = {box: compiler.angles.of(box, slots) for box, slots in words if box not in boxes}
            learner.free = np.repeat([float(box in boxes) for box, _ in words], [slots for _, slots in words])
        trained = learner.fit().angles
        own = {box: trained.of(box, compiler.ansatz.slots_of(box)) for box in boxes}
        self.compiler = compiler.with_angles(_WithClasses(own, compiler.angles if compiler.angles_given else trained))

    def pairs(self, sentences: Sequence[Sentence]) -> list[Pair]:
        """Each sentence with each class."""
        return [Pair(sentence, state, sentence.place) for sentence in sentences for state in self.classes]

    def classify(
        self, sentences: Sequence[Sentence], backend: str | Sampler | None = None, method: Method = "swap-test"
    ) -> Iterator[Closest]:
        """Exactly, on `jit` or `numpy`; or from the shots of a sampler that was made from `self.compiler`."""
        pairs = self.pairs(sentences)
        if backend is None or isinstance(backend, str):
            found = overlaps(self.compiler, pairs, backend)
        else:
            found = ((pair, estimate.value) for pair, estimate in sample_overlaps(backend, pairs, method))
        for _, group in groupby(found, lambda item: id(item[0].first)):
            measured, values = zip(*group)
            # A pair that failed has been reported, and leaves its sentence without an answer.
            if len(values) == len(self.labels):
                yield Closest(measured[0].first, self.labels[np.argmax(values)], dict(zip(self.labels, values)))
