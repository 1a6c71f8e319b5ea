"""A model whose words are the boxes of compiled diagrams."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.angles import parse_box
from qnlpc.compiler import Compiler
from qnlpc.ir.categories import category
from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.types import Simple
from qnlpc.model.base import Model
from qnlpc.model.task import Task
from qnlpc.model.vocabulary import TrainedAngles, Vocabulary
from qnlpc.options import Options
from qnlpc.reporting import Reporter
from qnlpc.textfiles import read_text

if TYPE_CHECKING:
    from qnlpc.model.prediction import Prediction

_OTHER_PARSER = (
    "the English parser's weights have changed since this model was trained: a word that now gets another type "
    "counts as unseen. Train the model again, or use the qnlpc that trained it"
)


@cache
def parser_weights() -> str:
    """The SHA-256 of the English parser's weights."""
    from qnlpc.grammars.english.network import WEIGHTS

    with WEIGHTS.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _parser(options: Options) -> str:
    return options.parser or ("lexicon" if options.lexicon else "english")


class DiagramModel(Model):
    """Its one array is "angles". Its details list their "vocabulary", and may identify the "parser_weights"."""

    @classmethod
    def of(cls, compiler: Compiler, task: Task, vocabulary: Vocabulary, angles: Floats, **details: Any) -> DiagramModel:
        """The model that reads text as this compiler does."""
        frontend, lexicon = compiler.frontend, compiler.options.lexicon
        root = str(frontend.root) if frontend.root else None
        options = replace(compiler.options, root=root, lexicon=lexicon and Path(lexicon).name)
        details["vocabulary"] = [[box.name, box.signature, len(slots)] for box, slots in vocabulary.slots.items()]
        if frontend.reader.parses and _parser(options) == "english":
            details["parser_weights"] = parser_weights()
        return cls(options, task, {"angles": angles}, details, frontend.lexicon_text)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary((parse_box(word, type_), slots) for word, type_, slots in self.details["vocabulary"])

    @property
    def parser_changed(self) -> bool:
        """Words are known by their types, and the parser chooses those."""
        return "parser_weights" in self.details and self.details["parser_weights"] != parser_weights()

    def angles(self, reporter: Reporter | None = None) -> TrainedAngles:
        if reporter and self.parser_changed:
            reporter.note(_OTHER_PARSER)
        return TrainedAngles(self.vocabulary, self.arrays["angles"], reporter)

    def predict(self, texts: Iterable[str] | str, backend: str | None = None) -> list[Prediction]:
        from qnlpc.model.prediction import predict

        if self.parser_changed:
            warnings.warn(_OTHER_PARSER, stacklevel=2)
        compiler = Compiler(model=self)
        return list(predict(compiler, compiler.parse(texts), backend))

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[float]:
        raise UsageError("this model is a compiled diagram; use it with `qnlpc predict`")

    def _verify_weights(self) -> None:
        angles = self.arrays["angles"]
        if not all(isinstance(word, str) and slots >= 0 for word, _, slots in self.details["vocabulary"]):
            raise ValueError("its vocabulary is malformed")
        if not (self.vocabulary.size and angles.shape == (self.vocabulary.size,) and np.isfinite(angles).all()):
            raise ValueError("its angles do not fit its vocabulary")

    def _check_option(self, name: str, value: Any) -> None:
        if name == "lexicon":
            agrees = read_text(value) == self.lexicon_text
        else:
            agrees = self._meaning(replace(self.options, **{name: value})) == self._meaning(self.options)
        if not agrees:
            trained = getattr(self.options, name)
            setting = f"the default --{name}" if trained is None else f"--{name} {trained}"
            raise UsageError(
                f"--{name} {value} contradicts the model, which was trained with {setting}; leave the option out"
            )

    def _meaning(self, options: Options) -> object:
        ansatz = options.make_ansatz()
        atoms = sorted({wire.atom for box in self.vocabulary.slots for wire in box.dom + box.cod})
        return (
            type(ansatz),
            [getattr(ansatz, each.name) for each in fields(ansatz) if each.name not in ("qubits", "dimensions")],
            [ansatz.dimension(Simple(atom)) for atom in atoms],
            _parser(options),
            bool(options.lowercase),
            options.root and category(options.root).type,
            options.reader or "discocat",
            (options.rewrite or "").replace(" ", ""),
        )
