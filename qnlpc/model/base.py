"""What every trained model has: its weights, and everything needed to use them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

from qnlpc.ir.errors import InputError, Location, MissingExtraError, QnlpcError
from qnlpc.model import container
from qnlpc.model.task import Task
from qnlpc.model.vocabulary import TrainedAngles, Vocabulary
from qnlpc.options import Options
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath

if TYPE_CHECKING:
    from qnlpc.grammars.readers import Reader
    from qnlpc.model.prediction import Prediction

DIAGRAM = "diagram"


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """Its `kind` says what its `arrays` and `details` hold."""

    options: Options
    task: Task
    arrays: container.Arrays = field(repr=False)
    details: dict[str, Any] = field(repr=False)
    lexicon_text: str | None = field(default=None, repr=False)
    kind: str = DIAGRAM

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    @property
    def reader(self) -> Reader | None:
        """What makes a text's circuit, in place of the reader that the options name."""
        return None

    @property
    @abstractmethod
    def vocabulary(self) -> Vocabulary:
        """Where each word's angles lie in `arrays["angles"]`."""

    @abstractmethod
    def angles(self, reporter: Reporter | None = None) -> TrainedAngles:
        """The source of angles for a compiler."""

    @abstractmethod
    def predict(self, texts: Iterable[str] | str, backend: str | None = None) -> list[Prediction]:
        """One prediction for each text."""

    @abstractmethod
    def score(self, pairs: Iterable[tuple[str, str]]) -> list[float]:
        """How well each candidate suits its query, for a model that ranks."""

    @abstractmethod
    def _verify_weights(self) -> None:
        """Raise if the arrays and the details do not fit each other."""

    @abstractmethod
    def _check_option(self, name: str, value: Any) -> None:
        """Raise if the option would change what the model means."""

    def agreed_options(self, asked: Options) -> Options:
        """The model's options. Others may be given too, if they mean the same or only describe the input."""
        for name, value in asked.given().items():
            if name != "pretokenised":
                self._check_option(name, value)
        return self.options if asked.pretokenised is None else replace(self.options, pretokenised=asked.pretokenised)

    def save(self, path: FilePath) -> None:
        description = {
            "kind": self.kind,
            "options": self.options.given(),
            "task": asdict(self.task),
            "lexicon": self.lexicon_text,
            "details": self.details,
        }
        container.write(path, "model", description, self.arrays)

    @staticmethod
    def load(path: FilePath) -> Model:
        from qnlpc.model.diagram import DiagramModel
        from qnlpc.model.kinds import KindModel

        stored, arrays = container.read(path, "model")
        try:
            task = Task(tuple(stored["task"]["labels"]), float(stored["task"]["low"]), float(stored["task"]["high"]))
            parts = Options(**stored["options"]), task, arrays, stored["details"], stored["lexicon"], stored["kind"]
            model = DiagramModel(*parts) if stored["kind"] == DIAGRAM else KindModel(*parts)
            model._verify_description()
            model._verify_weights()
        except MissingExtraError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RuntimeError, QnlpcError) as error:
            raise InputError(f"this model's description is not valid: {error}", Location(str(path))) from None
        return model

    def _verify_description(self) -> None:
        for option in fields(Options):
            value = getattr(self.options, option.name)
            expected = {"bool": bool, "int": int}.get(str(option.type).split()[0], str)
            if value is not None and type(value) is not expected:
                raise TypeError(f"the option {option.name} cannot be {value!r:.40}")
        if not all(isinstance(text, str) for text in (self.kind, self.lexicon_text or "", *self.labels)):
            raise TypeError("its kind, lexicon and labels must be text")
        if bool(self.options.lexicon) != bool(self.lexicon_text) or not isinstance(self.details, dict):
            raise ValueError("its lexicon or its details are missing")
