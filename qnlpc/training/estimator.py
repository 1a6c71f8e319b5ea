"""A scikit-learn classifier over raw sentences."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qnlpc.ir.errors import require
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import DIAGRAM
from qnlpc.training.api import train

if not TYPE_CHECKING:
    require("sklearn", "science")

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted


class Classifier(ClassifierMixin, BaseEstimator):
    """`X` is a sequence of strings. `settings` takes any other argument of `qnlpc.train`."""

    def __init__(
        self,
        *,
        kind: str = DIAGRAM,
        lexicon: str | None = None,
        reader: str | None = None,
        rewrite: str | None = None,
        ansatz: str | None = None,
        qubits: str | None = None,
        layers: int | None = None,
        optimizer: str = "adam",
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        seed: int = 0,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.kind, self.lexicon, self.reader, self.rewrite = kind, lexicon, reader, rewrite
        self.ansatz, self.qubits, self.layers = ansatz, qubits, layers
        self.optimizer, self.epochs, self.batch_size, self.learning_rate = optimizer, epochs, batch_size, learning_rate
        self.seed, self.settings = seed, settings

    def fit(self, X: Iterable[str], y: ArrayLike) -> Classifier:
        self.classes_, numbers = np.unique(np.asarray(y), return_inverse=True)
        settings = self.get_params()
        settings.update(settings.pop("settings") or {})
        self.model_ = train(list(zip(map(str, X), numbers, strict=True)), task="classes", **settings)
        return self

    def predict_proba(self, X: Iterable[str]) -> Floats:
        check_is_fitted(self)
        return np.array([prediction.probabilities for prediction in self.model_.predict(map(str, X))])

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        choices = self.predict_proba(X).argmax(1)
        return self.classes_[choices]
