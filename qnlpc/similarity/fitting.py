"""Train words so that the overlaps of pairs match their scores."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from qnlpc.compiler import Compiler
from qnlpc.ir.errors import InputError
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.model import Model
from qnlpc.model.diagram import SimilarityKind
from qnlpc.model.task import Task
from qnlpc.model.vocabulary import TrainedAngles, Vocabulary
from qnlpc.similarity.overlaps import Overlaps
from qnlpc.similarity.pairs import Pair, rerooted, sides
from qnlpc.training.adam import adam_update
from qnlpc.training.initial import Start
from qnlpc.training.loop import EpochLoop, Learner, Schedule
from qnlpc.training.problem import require_trainable, tape_identity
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


class OverlapLearner(Learner):
    """Adam on the first `count` examples. Its weights are the vocabulary's angles, then `extra` numbers of the loss's.

    The vocabulary also has a stand-in of each type, which stays near where its type's words started.
    """

    def __init__(
        self, overlaps: Overlaps, targets: Floats, count: int, fitting: Fitting, extra: ArrayLike = ()
    ) -> None:
        require_trainable(overlaps.compiler.definition, mapped=False)
        self.overlaps, self.targets, self.count, self.fitting, self.extra = overlaps, targets, count, fitting, extra
        self.used = overlaps.evaluator.tape.slot_count
        if not self.used:
            raise InputError("there are no pairs with angles to train")
        self.vocabulary = Vocabulary.with_stand_ins(overlaps.evaluator.words)
        self.start = Start(overlaps.compiler, self.vocabulary, Settings(**vars(fitting)))
        self.batches = math.ceil(count / fitting.batch_size)
        self.epochs = fitting.epochs or max(20, _LEAST_STEPS // self.batches)

    @abstractmethod
    def descend(self, batch: Indices, found: Floats, gradient: Floats) -> float:
        """Write the gradient of the batch's loss, given its overlaps, and return the loss."""

    def begin(self, random: np.random.Generator) -> None:
        weights = np.concatenate([self.start(random), self.extra])
        self.state = {"weights": weights, "moments": np.zeros((2, len(weights)))}

    def run_epoch(self, epoch: int, random: np.random.Generator) -> dict[str, float]:
        weights, losses = self.state["weights"], []
        for done, batch in enumerate(
            np.array_split(random.permutation(self.count), self.batches), (epoch - 1) * self.batches
        ):
            gradient = np.zeros(len(weights))
            losses.append(self.descend(batch, self._overlaps(batch), gradient))
            # Only what the batch touches moves.
            moved, rate = gradient.nonzero()[0], self.fitting.learning_rate * (1 - done / (self.epochs * self.batches))
            adam_update(weights, self.state["moments"], moved, gradient[moved], done + 1, rate)
        held = np.arange(self.count, len(self.targets))
        error = self.dev_loss(held, self._overlaps(held)) if held.size else math.nan
        return {"train_loss": float(np.mean(losses)), "dev_loss": error, "objective": error}

    def pairs_of(self, batch: Indices) -> Indices:
        """The pairs that these examples are made of. Unless a subclass groups them, each example is one pair."""
        return batch

    def dev_loss(self, held: Indices, found: Floats) -> float:
        return float(np.mean((found - self.targets[held]) ** 2))

    def identity(self) -> Iterator[object]:
        yield from (
            self.overlaps.compiler.definition,
            self.fitting,
            self.count,
            self.targets,
            self.overlaps.rows.tobytes(),
        )
        yield from (*tape_identity(self.overlaps.evaluator.tape), *self.start.identity())

    def fit(self, loop: EpochLoop | None = None) -> Model:
        weights = (loop or EpochLoop()).run(self, Schedule(self.epochs, self.fitting.seed))["weights"]
        definition = self.overlaps.compiler.definition
        return SimilarityKind().model(
            definition, Task(), TrainedAngles(self.vocabulary, weights[: self.vocabulary.size])
        )

    def _overlaps(self, batch: Indices) -> Floats:
        self.overlaps.engine.angles = self.state["weights"][: self.used]
        return np.nan_to_num(self.overlaps.values(self.pairs_of(batch)))


class LeastSquares(OverlapLearner):
    """Brings each overlap near its target, moving the `free` angles. Pairs past the count choose the epoch."""

    free: Floats | float = 1.0

    def descend(self, batch: Indices, found: Floats, gradient: Floats) -> float:
        errors = found - self.targets[batch]
        gradient[: self.used] = self.free * self.overlaps.gradient(batch, found, 2 * errors / len(batch))
        return float(np.mean(errors**2))


def train_pairs(
    compiler: Compiler,
    pairs: Sequence[Pair],
    dev: Sequence[Pair] = (),
    fitting: Fitting | None = None,
    *,
    loop: EpochLoop | None = None,
) -> Model:
    """The lowest score asks for an overlap of 0, and the highest for 1. A `loop` can watch, or keep a checkpoint."""
    compiler = compiler.with_common_root(sides(pairs))
    pairs, dev = rerooted(compiler, pairs), rerooted(compiler, dev)
    overlaps = Overlaps(compiler, [*pairs, *dev], differentiable=True)
    held = set(map(id, dev))
    count = sum(id(pair) not in held for pair in overlaps.pairs)
    if not count:
        raise InputError("there are no pairs to train on")
    scale = Task.infer(overlaps.pairs[:count], "real")
    targets = scale.targets(np.array(list(map(scale.value, overlaps.pairs))))[:, 1]
    return LeastSquares(overlaps, targets, count, fitting or Fitting()).fit(loop)
