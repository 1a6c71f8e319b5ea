"""A training set and a dev set, planned once, on which any angles can be judged."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.metrics import Scores, score
from qnlpc.model.task import Task
from qnlpc.training.losses import Loss
from qnlpc.training.problem import Problem, Runner, Scorer


class PlannedCorpus:
    """`values` and `targets` have an entry for "train", and for "dev" unless that set is empty."""

    def __init__(
        self,
        compiler: Compiler,
        task: Task,
        sentences: Sequence[Sentence],
        dev: Sequence[Sentence],
        runner: Runner,
        *,
        differentiable: bool,
    ) -> None:
        self.compiler, self.task, self.sentences, self.dev = compiler, task, sentences, dev
        self.size = len(sentences)
        sets = {"train": sentences, "dev": dev} if dev else {"train": sentences}
        self.values = {name: np.array(list(map(task.value, group))) for name, group in sets.items()}
        self.targets = {name: task.targets(values) for name, values in self.values.items()}
        self.problem = Problem(compiler, sentences, task.outcomes, runner, differentiable=differentiable)
        self._scorer = Scorer(compiler, dev, self.problem.vocabulary, task.outcomes, runner) if dev else None

    @property
    def identity(self) -> tuple[object, ...]:
        """What a checkpoint of a run on this corpus depends on."""
        return (
            self.compiler.options,
            list(self.problem.vocabulary.slots),
            bytes(self.problem.engine.tape.steps),
            self.targets["train"].tobytes(),
            [(sentence.text, sentence.label) for sentence in self.dev],
        )

    def measure(self, loss: Loss, angles: Floats) -> list[float]:
        """The mean loss of each set, each followed by its accuracy or its mean absolute error."""
        figures = []
        for name, probabilities in self._probabilities(angles).items():
            errors = self.task.decide(probabilities) - self.values[name]
            figures.append(float(loss.rows(probabilities, self.targets[name]).mean()))
            figures.append(float(np.mean(errors == 0 if self.task.labels else abs(errors))))
        return figures

    def scores(self, angles: Floats) -> dict[str, Scores]:
        found = self._probabilities(angles).items()
        return {name: score(self.task, self.values[name], self.task.decide(rows)) for name, rows in found}

    def _probabilities(self, angles: Floats) -> dict[str, Floats]:
        self.problem.engine.angles = angles
        found = {"train": self.problem.engine.evaluate(self.problem.plain).probabilities}
        if self._scorer:
            found["dev"] = self._scorer.probabilities(angles)
        return found
