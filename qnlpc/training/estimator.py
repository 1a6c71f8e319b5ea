"""A scikit-learn classifier over raw sentences."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import DIAGRAM
from qnlpc.training.api import train


class Classifier(ClassifierMixin, BaseEstimator):
    """`X` is a sequence of strings, or of pairs of them. `settings` takes any other argument of `qnlpc.train`."""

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
        class_weight: str | Mapping[Any, float] | None = None,
        seed: int = 0,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.kind, self.lexicon, self.reader, self.rewrite = kind, lexicon, reader, rewrite
        self.ansatz, self.qubits, self.layers = ansatz, qubits, layers
        self.optimizer, self.epochs, self.batch_size, self.learning_rate = optimizer, epochs, batch_size, learning_rate
        self.class_weight, self.seed, self.settings = class_weight, seed, settings

    def fit(self, X: Iterable[Any], y: ArrayLike, sample_weight: Iterable[float] | None = None) -> Classifier:
        self.classes_, numbers = np.unique(np.asarray(y), return_inverse=True)
        settings = self.get_params()
        settings.update(settings.pop("settings") or {})
        if isinstance(self.class_weight, Mapping):
            number_of = {label: number for number, label in enumerate(self.classes_.tolist())}
            if strays := self.class_weight.keys() - number_of.keys():
                raise UsageError(f"class_weight: no example has the label {strays.pop()!r}")
            settings["class_weight"] = {number_of[label]: factor for label, factor in self.class_weight.items()}
        rows = list(zip(_texts(X), numbers, strict=True))
        self.model_ = train(rows, task="classes", sample_weight=sample_weight, **settings)
        return self

    def predict_proba(self, X: Iterable[Any]) -> Floats:
        check_is_fitted(self)
        predictions = self.model_.predict(_texts(X))
        # A class whose examples all weigh nothing is not among the model's.
        rows = np.zeros((len(predictions), len(self.classes_)))
        rows[:, list(map(int, self.model_.labels))] = [prediction.probabilities for prediction in predictions]
        return rows

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        choices = self.predict_proba(X).argmax(1)
        return self.classes_[choices]


def _texts(X: Iterable[Any]) -> list[Any]:
    """A table of two columns holds pairs, and one of a single column holds texts."""
    rows = np.asarray(X if hasattr(X, "shape") else list(X), object)
    return [tuple(map(str, row)) if len(row) > 1 else str(row[0]) for row in rows.reshape(len(rows), -1)]
