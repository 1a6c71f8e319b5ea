"""A trained model: its weights, and everything needed to use them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.angles import parse_box
from qnlpc.ir.categories import category
from qnlpc.ir.errors import InputError, Location, MissingExtraError, QnlpcError, UsageError
from qnlpc.ir.registry import Registry
from qnlpc.ir.types import Simple
from qnlpc.model import container
from qnlpc.model.task import Task
from qnlpc.model.vocabulary import TrainedAngles, Vocabulary
from qnlpc.options import Options
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath, read_text

if TYPE_CHECKING:
    from qnlpc.grammars.readers import Reader
    from qnlpc.model.prediction import Prediction

DIAGRAM = "diagram"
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


@dataclass(frozen=True, eq=False)
class Model:
    """A compiled diagram's `arrays` are its "angles", and its `details` list their "vocabulary".

    Another of the `KINDS` keeps what it likes in the two, and its own options in the details' "settings".
    """

    options: Options
    task: Task
    arrays: container.Arrays
    details: dict[str, Any] = field(default_factory=dict)
    lexicon_text: str | None = None
    kind: str = DIAGRAM

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    @cached_property
    def vocabulary(self) -> Vocabulary:
        if self.kind != DIAGRAM:
            raise UsageError(f"a {self.kind} model is not a compiled diagram")
        return Vocabulary((parse_box(word, type_), slots) for word, type_, slots in self.details["vocabulary"])

    @cached_property
    def method(self) -> Any:
        """The `qnlpc.zoo.kind.Kind` that was trained, with its options."""
        from qnlpc.passes.settings import configure

        if self.kind == DIAGRAM:
            raise UsageError("this model is a compiled diagram; use it with `qnlpc predict`")
        settings = self.details["settings"].items()
        return configure(KINDS.load(self.kind), {k: tuple(v) if isinstance(v, list) else v for k, v in settings})

    @cached_property
    def word_index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.details["words"])}

    @property
    def reader(self) -> Reader | None:
        """What makes a text's circuit, in place of a diagram's reader."""
        return None if self.kind == DIAGRAM else self.method.reader(self)

    def angles(self, reporter: Reporter | None = None) -> TrainedAngles:
        if self.kind != DIAGRAM:
            return TrainedAngles(Vocabulary(()), np.zeros(0), reporter)
        return TrainedAngles(self.vocabulary, self.arrays["angles"], reporter)

    def predict(self, texts: Iterable[str] | str, backend: str | None = None) -> list[Prediction]:
        from qnlpc.compiler import Compiler
        from qnlpc.model.prediction import predict

        if self.kind != DIAGRAM:
            return list(self.method.predict(self, [texts] if isinstance(texts, str) else texts, backend))
        compiler = Compiler(model=self)
        return list(predict(compiler, compiler.parse(texts), backend))

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[float]:
        """How well each candidate suits its query, for a model that ranks."""
        return self.method.score(self, pairs)

    def save(self, path: FilePath) -> None:
        description = {
            "kind": self.kind,
            "options": self.options.given(),
            "task": asdict(self.task),
            "lexicon": self.lexicon_text,
            "details": self.details,
        }
        container.write(path, "model", description, self.arrays)

    @classmethod
    def load(cls, path: FilePath) -> Model:
        stored, arrays = container.read(path, "model")
        try:
            task = Task(tuple(stored["task"]["labels"]), float(stored["task"]["low"]), float(stored["task"]["high"]))
            model = cls(
                Options(**stored["options"]), task, arrays, stored["details"], stored["lexicon"], stored["kind"]
            )
            model._verify()
        except MissingExtraError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RuntimeError, QnlpcError) as error:
            raise InputError(f"this model's description is not valid: {error}", Location(str(path))) from None
        return model

    def _verify(self) -> None:
        for option in fields(Options):
            value = getattr(self.options, option.name)
            expected = {"bool": bool, "int": int}.get(str(option.type).split()[0], str)
            if value is not None and type(value) is not expected:
                raise TypeError(f"the option {option.name} cannot be {value!r:.40}")
        if not all(isinstance(text, str) for text in (self.kind, self.lexicon_text or "", *self.labels)):
            raise TypeError("its kind, lexicon and labels must be text")
        if bool(self.options.lexicon) != bool(self.lexicon_text) or not isinstance(self.details, dict):
            raise ValueError("its lexicon or its details are missing")
        if self.kind == DIAGRAM:
            angles = self.arrays["angles"]
            if not all(isinstance(word, str) and slots >= 0 for word, _, slots in self.details["vocabulary"]):
                raise ValueError("its vocabulary is malformed")
            if not (self.vocabulary.size and angles.shape == (self.vocabulary.size,) and np.isfinite(angles).all()):
                raise ValueError("its angles do not fit its vocabulary")
        else:
            if not all(np.isfinite(array).all() for array in self.arrays.values()):
                raise ValueError("its weights are not finite")
            self.method.verify(self)

    def agreed_options(self, asked: Options) -> Options:
        """The model's options. Others may be given too, if they mean the same or only describe the input."""
        for name, value in asked.given().items():
            if name == "pretokenised":
                continue
            if self.kind != DIAGRAM:
                raise UsageError(f"--{name} means nothing to a {self.kind} model")
            if name == "lexicon":
                agrees = read_text(str(value)) == self.lexicon_text
            else:
                agrees = self._meaning(replace(self.options, **{name: value})) == self._meaning(self.options)  # type: ignore[arg-type]
            if not agrees:
                trained = getattr(self.options, name)
                raise UsageError(
                    f"--{name} {value} contradicts the model, which was trained "
                    + (f"with --{name} {trained}" if trained is not None else f"with the default --{name}")
                    + "; leave the option out"
                )
        return self.options if asked.pretokenised is None else replace(self.options, pretokenised=asked.pretokenised)

    def _meaning(self, options: Options) -> object:
        ansatz = options.make_ansatz()
        atoms = sorted({wire.atom for box in self.vocabulary.slots for wire in box.dom + box.cod})
        return (
            type(ansatz),
            [getattr(ansatz, each.name) for each in fields(ansatz) if each.name not in ("qubits", "dimensions")],
            [ansatz.dimension(Simple(atom)) for atom in atoms],
            options.parser or ("lexicon" if options.lexicon else "english"),
            bool(options.lowercase),
            options.root and category(options.root).type,
            options.reader or "discocat",
            (options.rewrite or "").replace(" ", ""),
        )
