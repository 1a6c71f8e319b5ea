"""A trained model, and the kind that says what its weights mean."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from qnlpc.definition import Definition
from qnlpc.definition.stored import MissingClassError, describe, describe_part, restore, restore_part
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import InputError, Location, MissingExtraError, QnlpcError, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.support.printable import abridged
from qnlpc.ir.support.registry import Registry
from qnlpc.model import container
from qnlpc.model.angle_map import AngleMap
from qnlpc.model.migrations import from_version_1
from qnlpc.model.task import Task
from qnlpc.model.vocabulary import TrainedAngles, Vocabulary
from qnlpc.textfiles import FilePath

DIAGRAM = "diagram"
KINDS = Registry(
    "kind",
    "qnlpc.kinds",
    {
        DIAGRAM: "qnlpc.model.diagram:DiagramKind",
        "similarity": "qnlpc.model.diagram:SimilarityKind",
        "quantum-bow": "qnlpc.zoo.bag_of_words:BagOfWords",
        "qsvm": "qnlpc.zoo.qsvm:QSVM",
        "texttn": "qnlpc.zoo.texttn:TextTN",
        "waves": "qnlpc.zoo.waves:Waves",
        "qin": "qnlpc.zoo.qin:QIN",
        "gqlm": "qnlpc.zoo.gqlm:GQLM",
        "cnm": "qnlpc.zoo.cnm:CNM",
        "nnqlm-1": "qnlpc.zoo.nnqlm:NNQLM1",
        "nnqlm-2": "qnlpc.zoo.nnqlm:NNQLM2",
        "qmwf-lm": "qnlpc.zoo.qmwf:QMWF",
        "qinm": "qnlpc.zoo.qinm:QINM",
        "qlm": "qnlpc.zoo.qlm:QLM",
        "qlm-qe": "qnlpc.zoo.qlm:ExpandedQLM",
        "bm25": "qnlpc.zoo.collection:BM25",
    },
)


class Prediction(NamedTuple):
    """A model's answer. `label` is spelt as in training, or is a real value; `probabilities` follows the labels.

    `unseen` lists the words that the model does not know, and `result` is what the backend gave.
    """

    sentence: Sentence
    label: str | float
    probabilities: Floats
    unseen: list[str]
    result: Any

    def __repr__(self) -> str:
        share = f" ({self.probabilities.max():.3f})" if isinstance(self.label, str) else ""
        return f"<Prediction {self.label!r}{share} for {abridged(self.sentence.text)}>"


@dataclass(frozen=True)
class ModelKind:
    """A family of models. A subclass's fields are its options, and it overrides what its models can do.

    `trainer` is the `module:Class` that trains it, so that using a model loads no training code.
    `usage` completes "this model ...", for a user who asks for something else.
    """

    name: ClassVar[str]
    usage: ClassVar[str]
    trainer: ClassVar[str | None] = None
    reads_dialogues: ClassVar[bool] = False

    def verify(self, model: Model) -> None:
        """Raise if the parts of a loaded model do not fit each other."""
        raise self.refusal()

    def definition(self, model: Model) -> Definition:
        """How the compiler reads a text for this model."""
        if model.definition is None:
            raise self.refusal()
        return model.definition

    def caveat(self, model: Model, definition: Definition) -> str | None:
        """What a user should know before trusting this model, as it is to be used. Raises if it cannot be."""
        return None

    def predict(self, model: Model, texts: Iterable[str] | str, backend: Any, **settings: Any) -> list[Prediction]:
        raise self.refusal()

    def score(self, model: Model, pairs: Iterable[tuple[str, str]]) -> list[float]:
        raise self.refusal()

    def refusal(self) -> UsageError:
        return UsageError(f"a {self.name} model {self.usage}")


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model. Its `kind` says what its `arrays` and `details` hold.

    A model of compiled diagrams has a `definition`, the array "angles", and their "vocabulary" among its details.
    """

    kind: ModelKind
    task: Task
    arrays: container.Arrays = field(repr=False)
    details: dict[str, Any] = field(repr=False)
    definition: Definition | None = None

    def __repr__(self) -> str:
        circuit = f", {self.definition.reader.name} with {self.definition.ansatz.name}" if self.definition else ""
        labels = f", labels {abridged(', '.join(self.labels))}" if self.labels else ""
        return f"<Model: {self.kind.name}{circuit}{labels}>"

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Where each word's angles lie."""
        return Vocabulary.restored(self.details.get("vocabulary", ()))

    @cached_property
    def word_index(self) -> dict[str, int]:
        """The row of each of the "words" in the details, for a kind that lists those."""
        return {word: row for row, word in enumerate(self.details["words"])}

    @cached_property
    def angles(self) -> TrainedAngles:
        """The source of angles for a compiler."""
        values = self.arrays.get("angles", np.zeros(0))
        if "map" not in self.details or self.definition is None:
            return TrainedAngles(self.vocabulary, values)
        angle_map = AngleMap.restored(self.details["map"], self.arrays["map.mean"], self.arrays["map.weights"])
        return TrainedAngles(self.vocabulary, values, angle_map, self.definition.ansatz)

    def predict(self, texts: Iterable[str] | str, backend: Any = None, **settings: Any) -> list[Prediction]:
        """One prediction for each text, exactly or on any backend that a `Sampler` takes.

        The keywords are the fields of `DeviceSettings`, such as `shots`, and the sampler's `confirm`.
        """
        return self.kind.predict(self, texts, backend, **settings)

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[float]:
        """How well each candidate suits its query, for a model that ranks."""
        return self.kind.score(self, pairs)

    def save(self, path: FilePath) -> None:
        description = {
            "kind": describe_part(self.kind, KINDS),
            "definition": self.definition and describe(self.definition),
            "task": asdict(self.task),
            "details": self.details,
        }
        container.write(path, "model", description, self.arrays)

    @staticmethod
    def load(path: FilePath, classes: Iterable[type] = ()) -> Model:
        """`classes` supplies any reader, rewrite, ansatz or pass of your own that the model was trained with."""
        version, stored, arrays = container.read(path, "model")
        classes, place = list(classes), Location(str(path))
        try:
            stored = from_version_1(stored) if version == 1 else stored
            task = Task.restored(stored["task"])
            kind = restore_part(stored["kind"], KINDS, ModelKind, classes)
            definition = stored["definition"] and restore(stored["definition"], classes)
            model = Model(kind, task, arrays, dict(stored["details"]), definition or None)
            if not all(isinstance(label, str) for label in task.labels):
                raise TypeError("its labels must be text")
            if not all(np.isfinite(array).all() for array in arrays.values()):
                raise ValueError("its weights are not finite")
            kind.verify(model)
        except (MissingExtraError, MissingClassError) as error:
            error.location = place
            raise
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RuntimeError, QnlpcError) as error:
            raise InputError(f"this model's description is not valid: {error}", place) from None
        return model
