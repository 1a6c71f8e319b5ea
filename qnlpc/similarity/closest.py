"""Classify by the closest vector, after Zeng and Coecke (arXiv:1608.01406).

Their quadratic speed-up needs quantum RAM, and is not claimed here: every overlap is its own circuit.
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
from qnlpc.similarity.fitting import Descent, Fitting, fit_squares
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

    classes: dict[Box, list[float]]
    others: Angles

    def of(self, box: Box, slots: int) -> Sequence[float]:
        return self.classes[box] if box in self.classes else self.others.of(box, slots)


class ClosestVector:
    """Fits one state to each class, near its own examples and far from the others.

    Words keep the compiler's angles if it was given any, and are trained too if not. Afterwards the
    compiler has the angles of both.
    """

    def __init__(self, compiler: Compiler, examples: Sequence[Sentence], fitting: Fitting | None = None) -> None:
        if not examples:
            raise InputError("this needs labelled sentences to take the classes from")
        if not isinstance(first := examples[0].ir, Diagram):
            raise InputError("classes are fitted to diagrams, and these examples are circuits or networks already")
        self.compiler, self.task = compiler, Task.infer(examples, "classes")
        self.labels = self.task.labels
        boxes = [Box(f"<class {label}>", (), first.cod) for label in self.labels]
        self.classes = [state_of(b, examples[0].place)._replace(label=k) for b, k in zip(boxes, self.labels)]
        planned = Overlaps(compiler, self.pairs(examples), differentiable=True)
        descent = Descent(planned, fitting or Fitting())
        free, slots_of = np.ones(len(descent.values)), planned.tape.slots_of
        for box in planned.tape.boxes.keys() - boxes if compiler.angles_given else ():
            descent.values[slots_of(box)] = compiler.angles.of(box, len(free[slots_of(box)]))
            free[slots_of(box)] = 0
        descent.load()
        targets = np.array(
            [self.task.value(pair.first) == self.task.value(pair.second) for pair in planned.pairs], float
        )
        fit_squares(descent, targets, len(targets), free)
        words = compiler.angles if compiler.angles_given else descent.model().angles(compiler.reporter)
        compiler.angles = _WithClasses({box: descent.values[slots_of(box)].tolist() for box in boxes}, words)
        compiler.angles_given = True

    def pairs(self, sentences: Sequence[Sentence]) -> list[Pair]:
        """Each sentence with each class."""
        return [Pair(sentence, state, sentence.place) for sentence in sentences for state in self.classes]

    def classify(
        self, sentences: Sequence[Sentence], backend: str | Sampler | None = None, method: Method = "swap-test"
    ) -> Iterator[Closest]:
        """Exactly, on `jit` or `numpy`; or from the shots of a sampler that was made from the same compiler."""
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
