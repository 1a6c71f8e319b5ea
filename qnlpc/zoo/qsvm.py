"""A support vector machine on the fidelity kernel |⟨φ(x)|φ(y)⟩|² (Widdows and others, 2022)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qnlpc.ir.circuit import Circuit, inverted
from qnlpc.ir.errors import LimitError, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import Model
from qnlpc.zoo.encodings import AmplitudeMap, ZZMap
from qnlpc.zoo.kind import CircuitClassifier, Fitted, Lesson, Words, bounded, choice, softmax
from qnlpc.zoo.word_table import WordTable

MAX_EXAMPLES, MAX_QUBITS = 20_000, 12
_ROWS_PER_PASS = 512


@dataclass(frozen=True)
class QSVM(CircuitClassifier):
    """A text is the mean of its word vectors. Each class has a machine that sets it against the rest."""

    name = "qsvm"
    takes = ("vectors",)

    encoding: str = choice("zz", "amplitude")
    dimension: int = bounded(8, 1, 4096)
    layers: int = bounded(2, 1, 100)
    scale: float = bounded(0.1, 1e-9, 1e3)
    """The typical length of a text's vector. If it is large, the ZZ map makes all texts nearly orthogonal."""
    c: float = bounded(10.0, 1e-9, 1e9)

    @property
    def feature_map(self) -> ZZMap | AmplitudeMap:
        return ZZMap(self.layers) if self.encoding == "zz" else AmplitudeMap()

    def fit(self, lesson: Lesson) -> Fitted:
        from sklearn import svm

        if self.feature_map.width(self.dimension) > MAX_QUBITS:
            raise UsageError(f"qsvm: the zz encoding takes a dimension up to {MAX_QUBITS}; try encoding=amplitude")
        if len(lesson.items) > MAX_EXAMPLES:
            raise LimitError(
                f"qsvm compares all pairs, so it takes {MAX_EXAMPLES:,} examples, not {len(lesson.items):,}"
            )
        table = WordTable.of_lesson(lesson, self.dimension)
        means = _means(table, [item.words for item in lesson.items])
        centre = means.mean(0)
        gain = self.scale / (np.linalg.norm(means - centre, axis=1).mean() or 1)
        points = (means - centre) * gain
        kernel, classes = self._kernel(points, points), np.array([item.value for item in lesson.items])
        weights, biases = np.zeros((len(points), lesson.task.outcomes)), np.zeros(lesson.task.outcomes)
        # Of two classes, the first keeps the score 0.
        for label in range(len(biases) == 2, len(biases)):
            machine = svm.SVC(C=self.c, kernel="precomputed").fit(kernel, classes == label)
            weights[machine.support_, label], biases[label] = machine.dual_coef_[0], machine.intercept_[0]
        used = weights.any(1)
        arrays = {"centre": centre, "support": points[used], "weights": weights[used], "biases": biases}
        return table.stored(arrays, gain=float(gain))

    def _kernel(self, left: Floats, right: Floats) -> Floats:
        bras, kernel = self.feature_map.states(right).conj().T, np.zeros((len(left), len(right)))
        for start in range(0, len(left), _ROWS_PER_PASS):
            rows = slice(start, start + _ROWS_PER_PASS)
            kernel[rows] = abs(self.feature_map.states(left[rows]) @ bras) ** 2
        return kernel

    def _points(self, model: Model, texts: Sequence[Words]) -> Floats:
        return (_means(WordTable.of_model(model), texts) - model.arrays["centre"]) * model.details["gain"]

    def _decide(self, model: Model, kernel: Floats) -> Floats:
        return softmax(kernel @ model.arrays["weights"] + model.arrays["biases"])

    def probabilities(self, model: Model, texts: Sequence[Words]) -> Floats:
        return self._decide(model, self._kernel(self._points(model, texts), model.arrays["support"]))

    def circuit(self, model: Model, words: Words) -> Circuit:
        """It prepares |φ(x)⟩."""
        point = self._points(model, [words])[0]
        width = self.feature_map.width(len(point))
        return Circuit(width, tuple(self.feature_map.gates(point)), tuple(range(width)))

    def circuits(self, model: Model, words: Words) -> list[Circuit]:
        """One for each support vector y: prepare |φ(x)⟩ and undo |φ(y)⟩. All zeros has the kernel's probability."""
        own = self.circuit(model, words)
        undoings = (inverted(self.feature_map.gates(point)) for point in model.arrays["support"])
        return [Circuit(own.width, (*own.ops, *undoing), own.outputs) for undoing in undoings]

    def decode(self, model: Model, outcomes: Sequence[Floats]) -> Floats:
        return self._decide(model, np.array([distribution[0] for distribution in outcomes]))


def _means(table: WordTable, texts: Sequence[Words]) -> Floats:
    """An unknown word says nothing, so it is left out."""
    rows = ([table.index[word] for word in text if word in table.index] for text in texts)
    return np.array([table.vectors[known].sum(0, float) / max(1, len(known)) for known in rows])
