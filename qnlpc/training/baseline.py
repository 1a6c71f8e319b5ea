"""The classical model to stand beside: logistic regression on the tf-idf weights of the words."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from qnlpc.corpus import Example
from qnlpc.ir.errors import InputError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.metrics import Scorecard, Scores
from qnlpc.model.task import Task
from qnlpc.reporting import Reporter


def baseline_name(task: Task) -> str:
    return "logistic regression" if task.labels else "ridge regression"


class Baseline:
    """A linear model of these examples. Each text of a pair has features of its own, and real values take a ridge."""

    def __init__(self, task: Task, examples: Sequence[Example]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression, Ridge

        self.task, self._features = task, TfidfVectorizer(analyzer=_words, sublinear_tf=True)
        self.name = baseline_name(task)
        values, weights = np.array(list(map(task.value, examples))), [example.weight for example in examples]
        if not any(map(_words, examples)) or len(set(values)) < 2:
            raise InputError(f"{self.name} needs words to count, and two different labels")
        self._model = LogisticRegression(C=10, max_iter=1000) if task.labels else Ridge()
        wanted = values if task.labels else task.targets(values)
        self._model.fit(self._features.fit_transform(examples), wanted, sample_weight=weights)

    def probabilities(self, examples: Sequence[Example]) -> Floats:
        features = self._features.transform(examples)
        if not self.task.labels:
            return self._model.predict(features)
        rows = np.zeros((len(examples), self.task.outcomes))
        rows[:, self._model.classes_.astype(int)] = self._model.predict_proba(features)
        return rows

    def assess(self, examples: Sequence[Example]) -> Scores:
        scorecard = Scorecard(self.task, Reporter())
        for example, row in zip(examples, self.probabilities(examples)):
            scorecard.add(example, self.task.answer(row), row)
        return scorecard.required()


def _words(example: Example) -> list[str]:
    texts = example.text or " ".join(getattr(example.given, "words", ())), example.second or ""
    return [f"{side} {word}" for side, text in enumerate(texts) for word in re.findall(r"\w+", text.lower())]
