"""The models that are not compiled diagrams. Each is found by name, so that only the one in use is imported."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.registry import Registry
from qnlpc.model.base import Model
from qnlpc.model.vocabulary import TrainedAngles, Vocabulary
from qnlpc.passes.settings import configure
from qnlpc.reporting import Reporter

if TYPE_CHECKING:
    from qnlpc.grammars.readers import Reader
    from qnlpc.model.prediction import Prediction

KINDS = Registry(
    "kind",
    "qnlpc.kinds",
    {
        "quantum-bow": "qnlpc.zoo.bag_of_words:BagOfWords",
        "qsvm": "qnlpc.zoo.qsvm:QSVM",
        "texttn": "qnlpc.zoo.texttn:TextTN",
        "gqlm": "qnlpc.zoo.gqlm:GQLM",
        "cnm": "qnlpc.zoo.cnm:CNM",
        "nnqlm-1": "qnlpc.zoo.nnqlm:NNQLM1",
        "nnqlm-2": "qnlpc.zoo.nnqlm:NNQLM2",
        "qmwf-lm": "qnlpc.zoo.qmwf:QMWF",
        "qlm": "qnlpc.zoo.qlm:QLM",
        "qlm-qe": "qnlpc.zoo.qlm:ExpandedQLM",
        "bm25": "qnlpc.zoo.collection:BM25",
    },
)


class KindModel(Model):
    """Its details list its "words" and its kind's "settings". The rest, and the arrays, are up to the kind."""

    @cached_property
    def method(self) -> Any:
        """The `qnlpc.zoo.kind.Trained` that made this model, with its options."""
        settings = self.details["settings"].items()
        return configure(KINDS.load(self.kind), {k: tuple(v) if isinstance(v, list) else v for k, v in settings})

    @cached_property
    def word_index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.details["words"])}

    @property
    def reader(self) -> Reader:
        return self.method.reader(self)

    @property
    def vocabulary(self) -> Vocabulary:
        raise UsageError(f"a {self.kind} model is not a compiled diagram")

    def angles(self, reporter: Reporter | None = None) -> TrainedAngles:
        """None: its circuits come with their angles filled in."""
        return TrainedAngles(Vocabulary(()), np.zeros(0), reporter)

    def predict(self, texts: Iterable[str] | str, backend: str | None = None) -> list[Prediction]:
        return list(self.method.predict(self, [texts] if isinstance(texts, str) else texts, backend))

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[float]:
        return self.method.score(self, pairs)

    def _verify_weights(self) -> None:
        if not all(np.isfinite(array).all() for array in self.arrays.values()):
            raise ValueError("its weights are not finite")
        self.method.verify(self)

    def _check_option(self, name: str, value: Any) -> None:
        raise UsageError(f"--{name} means nothing to a {self.kind} model")
