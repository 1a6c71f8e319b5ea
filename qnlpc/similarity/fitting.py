"""Train words so that the overlaps of pairs match their scores."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qnlpc.backends.runtime import ADAM_EPSILON, BETA1, BETA2
from qnlpc.compiler import Compiler
from qnlpc.ir.errors import InputError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import Model
from qnlpc.model.diagram import DiagramModel
from qnlpc.model.task import Task
from qnlpc.model.vocabulary import Vocabulary, stand_in
from qnlpc.similarity.overlaps import Overlaps
from qnlpc.similarity.pairs import Pair
from qnlpc.training.initial import Start
from qnlpc.training.settings import Settings

_LEAST_STEPS = 400


@dataclass(frozen=True)
class Fitting:
    """The settings of training on overlaps."""

    epochs: int | None = None
    """Passes over the pairs. Default: 20, or more for few pairs."""
    batch_size: int = 256
    """Pairs per step."""
    learning_rate: float = 0.05
    """Adam's first step; it falls to zero."""
    spread: float = 0.3
    """How far a word's first angles lie from those of its type."""
    start: str | None = None
    """A model, or a JSON file of angles, whose words start from their values there."""
    vectors: str | None = None
    """Pretrained word vectors to start from: a GloVe or word2vec file, or the name of a Hugging Face model."""
    seed: int = 0
    """Seeds the first angles and the order of the batches."""

    def __post_init__(self) -> None:
        Settings(**vars(self))


class Descent:
    """Adam on one vector of `values`: the overlaps' angles, then `extra` numbers of the loss's own.

    The vocabulary also has a stand-in of each type, which stays near where its type's words started.
    """

    def __init__(self, overlaps: Overlaps, fitting: Fitting, extra: ArrayLike = ()) -> None:
        self.overlaps, self.fitting, tape = overlaps, fitting, overlaps.tape
        if not tape.slot_count:
            raise InputError("there are no pairs with angles to train")
        words = {box: word.slots for box, word in zip(tape.boxes, tape.words)}
        self.vocabulary = Vocabulary((words | {stand_in(box): slots for box, slots in words.items()}).items())
        self.random = np.random.default_rng(fitting.seed)
        angles = Start(overlaps.compiler, self.vocabulary, Settings(**vars(fitting)))(self.random)
        self.stand_ins = angles[tape.slot_count :]
        self.values = np.concatenate([angles[: tape.slot_count], extra])
        self._moments = np.zeros((2, len(self.values)))
        self._step = self._steps = 0
        self.load()

    def load(self) -> None:
        self.overlaps.engine.angles = self.values[: self.overlaps.tape.slot_count]

    def epochs(self, count: int) -> Iterator[list[NDArray[np.intp]]]:
        """Each epoch's batches of the first `count` pairs."""
        batches = math.ceil(count / self.fitting.batch_size)
        epochs = self.fitting.epochs or max(20, _LEAST_STEPS // batches)
        self._steps = epochs * batches
        for _ in range(epochs):
            yield np.array_split(self.random.permutation(count), batches)

    def step(self, gradient: Floats) -> None:
        """Only what the batch touches moves."""
        moved = gradient.nonzero()[0]
        rate = self.fitting.learning_rate * (1 - self._step / self._steps)
        self._step += 1
        slopes, (mean, square) = gradient[moved], self._moments[:, moved]
        mean, square = BETA1 * mean + (1 - BETA1) * slopes, BETA2 * square + (1 - BETA2) * slopes**2
        self._moments[:, moved] = mean, square
        size = np.sqrt(square / (1 - BETA2**self._step)) + ADAM_EPSILON
        self.values[moved] -= rate / (1 - BETA1**self._step) * mean / size
        self.load()

    def model(self) -> Model:
        angles = np.concatenate([self.values[: self.overlaps.tape.slot_count], self.stand_ins])
        return DiagramModel.of(self.overlaps.compiler, Task(), self.vocabulary, angles, purpose="similarity")


def fit_squares(descent: Descent, targets: Floats, count: int, free: Floats | float = 1.0) -> None:
    """Least squares on the first `count` pairs, moving the `free` angles. Any further pairs choose the epoch."""
    overlaps, best, least = descent.overlaps, descent.values, math.inf
    for batches in descent.epochs(count):
        for batch in batches:
            found = np.nan_to_num(overlaps.values(batch))
            descent.step(free * overlaps.gradient(batch, found, 2 * (found - targets[batch]) / len(batch)))
        if count < len(targets):
            error = np.mean((np.nan_to_num(overlaps.values(slice(count, None))) - targets[count:]) ** 2)
            if error < least:
                best, least = descent.values.copy(), float(error)
    descent.values = best
    descent.load()


def train_pairs(
    compiler: Compiler, pairs: Sequence[Pair], dev: Sequence[Pair] = (), fitting: Fitting | None = None
) -> Model:
    """The lowest score asks for an overlap of 0, and the highest for 1."""
    overlaps = Overlaps(compiler, [*pairs, *dev], differentiable=True)
    held = set(map(id, dev))
    count = sum(id(pair) not in held for pair in overlaps.pairs)
    if not count:
        raise InputError("there are no pairs to train on")
    scale = Task.infer(overlaps.pairs[:count], "real")
    descent = Descent(overlaps, fitting or Fitting())
    fit_squares(descent, scale.targets(np.array(list(map(scale.value, overlaps.pairs))))[:, 1], count)
    return descent.model()
