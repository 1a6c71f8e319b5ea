"""A training set and a dev set, planned once, on which any angles can be judged."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from qnlpc.backends.engine import Results
from qnlpc.compiler import Compiler
from qnlpc.evaluation import Evaluator
from qnlpc.frontend import Sentence
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.model.task import Task
from qnlpc.training.losses import Loss
from qnlpc.training.problem import Problem, plan, tape_identity

_MANY_OBJECTS = 100_000


def _weights(sentences: Sequence[Sentence]) -> Floats:
    """A column with a mean of 1, so that the rate and the penalty keep their sense."""
    weights = np.array([[sentence.weight] for sentence in sentences])
    return weights / weights.mean()


class PlannedCorpus:
    """Planned sentences with their labels. `values` and `targets` have "train", and "dev" unless that is empty."""

    def __init__(
        self,
        compiler: Compiler,
        task: Task,
        sentences: Sequence[Sentence],
        dev: Sequence[Sentence],
        evaluator: Callable[..., Evaluator],
        *,
        differentiable: bool,
        mapped: bool,
    ) -> None:
        self.compiler, self.task, self.sentences, self.dev = compiler, task, sentences, dev
        self.size, self.mapped = len(sentences), mapped
        sets = {"train": sentences, "dev": dev} if dev else {"train": sentences}
        self.values = {name: np.array(list(map(task.value, group))) for name, group in sets.items()}
        self.targets = {name: task.targets(self.values[name]) * _weights(group) for name, group in sets.items()}
        training = evaluator(outcomes=task.outcomes, differentiable=differentiable)
        self.problem = Problem(compiler, sentences, training, masks=not mapped)
        self._dev = evaluator(outcomes=task.outcomes)
        for sentence in dev:
            plan(compiler, sentence, self._dev)
        self.dev_words = self._dev.words
        if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
            # The plans last as long as the training, so this makes them old without the collector's scan of them.
            gc.freeze()
            gc.unfreeze()

    @property
    def shares(self) -> Floats:
        """The distribution to start from: even over the classes, or that of the mean value."""
        return np.ones(self.task.outcomes) if self.task.labels else self.targets["train"].mean(0)

    def with_stand_ins(self, angles: Floats) -> dict[str, Floats]:
        """Each set's angles, where the dev set's unseen words take stand-ins."""
        return {"train": angles, "dev": angles[self._dev_slots]}

    @cached_property
    def _dev_slots(self) -> Indices:
        return self.problem.vocabulary.gather(self.dev_words)

    def identity(self) -> Iterator[object]:
        yield from (self.compiler.definition, self.task, *self.targets.values())
        yield from (*tape_identity(self.problem.evaluator.tape), *tape_identity(self._dev.tape))

    def measure(self, loss: Loss, angles: dict[str, Floats], survival: float) -> dict[str, float]:
        """An epoch's figures. The objective is the last set's loss, less the reward for the shots that it keeps."""
        figures = {}
        for name, (probabilities, log_norms) in self._results(angles).items():
            errors = self.task.decide(probabilities) - self.values[name]
            figures[f"{name}_loss"] = mean = float(loss.rows(probabilities, self.targets[name]).mean())
            figures[f"{name}_score"] = float(np.mean(errors == 0 if self.task.labels else abs(errors)))
            figures["objective"] = mean - survival * float(log_norms.mean()) if survival else mean
        return figures

    def probabilities(self, angles: dict[str, Floats]) -> dict[str, Floats]:
        return {name: results.probabilities for name, results in self._results(angles).items()}

    def _results(self, angles: dict[str, Floats]) -> dict[str, Results]:
        self.problem.engine.angles = angles["train"]
        found = {"train": self.problem.engine.evaluate(self.problem.plain)}
        if self.dev:
            self._dev.engine.angles = angles["dev"]
            found["dev"] = self._dev.engine.evaluate()
        return found
