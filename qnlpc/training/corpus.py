"""A training set and a dev set, planned once, on which any angles can be judged."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from qnlpc.backends.engine import Results
from qnlpc.compiler import Compiler
from qnlpc.evaluation import Evaluator
from qnlpc.frontend import Sentence
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.metrics import Scores, score
from qnlpc.model.task import Task
from qnlpc.training.losses import Loss
from qnlpc.training.problem import Problem, plan, tape_identity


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
    ) -> None:
        self.compiler, self.task, self.sentences, self.dev = compiler, task, sentences, dev
        self.size = len(sentences)
        sets = {"train": sentences, "dev": dev} if dev else {"train": sentences}
        self.values = {name: np.array(list(map(task.value, group))) for name, group in sets.items()}
        self.targets = {name: task.targets(values) for name, values in self.values.items()}
        self.problem = Problem(compiler, sentences, evaluator(outcomes=task.outcomes, differentiable=differentiable))
        self._dev = evaluator(outcomes=task.outcomes)
        for sentence in dev:
            plan(compiler, sentence, self._dev)
        self._dev_slots = self.problem.vocabulary.gather(self._dev.words)

    def identity(self) -> Iterator[object]:
        yield from (self.compiler.definition, self.task, *self.values.values())
        yield from (*tape_identity(self.problem.evaluator.tape), *tape_identity(self._dev.tape))

    def measure(self, loss: Loss, angles: Floats, survival: float) -> dict[str, float]:
        """An epoch's figures. The objective is the last set's loss, less the reward for the shots that it keeps."""
        figures = {}
        for name, (probabilities, log_norms) in self._results(angles).items():
            errors = self.task.decide(probabilities) - self.values[name]
            figures[f"{name}_loss"] = mean = float(loss.rows(probabilities, self.targets[name]).mean())
            figures[f"{name}_score"] = float(np.mean(errors == 0 if self.task.labels else abs(errors)))
            figures["objective"] = mean - survival * float(log_norms.mean()) if survival else mean
        return figures

    def scores(self, angles: Floats) -> dict[str, Scores]:
        found = self.probabilities(angles).items()
        return {name: score(self.task, self.values[name], self.task.decide(rows)) for name, rows in found}

    def probabilities(self, angles: Floats) -> dict[str, Floats]:
        return {name: results.probabilities for name, results in self._results(angles).items()}

    def _results(self, angles: Floats) -> dict[str, Results]:
        self.problem.engine.angles = angles
        found = {"train": self.problem.engine.evaluate(self.problem.plain)}
        if self.dev:
            self._dev.engine.angles = angles[self._dev_slots]
            found["dev"] = self._dev.engine.evaluate()
        return found
