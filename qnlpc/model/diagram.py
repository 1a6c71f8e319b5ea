"""The kinds of model whose words are the boxes of compiled diagrams."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from qnlpc.compiler import Compiler
from qnlpc.definition import Definition
from qnlpc.frontend import Sentence
from qnlpc.frontend.known_types import has_other_parser
from qnlpc.grammars.parsers import weights_digest
from qnlpc.ir.errors import InputError
from qnlpc.model.base import DIAGRAM, Model, ModelKind, Prediction
from qnlpc.model.prediction import Predictor, class_weights, outcomes
from qnlpc.model.task import Task
from qnlpc.model.vocabulary import TrainedAngles

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler


@dataclass(frozen=True)
class _Compiled(ModelKind):
    def model(self, definition: Definition, task: Task, angles: TrainedAngles) -> Model:
        arrays: dict[str, Any] = {"angles": angles.values}
        details: dict[str, Any] = {"vocabulary": angles.vocabulary.stored()}
        if angles.map:
            arrays |= {"map.mean": angles.map.mean, "map.weights": angles.map.weights}
            details["map"] = angles.map.stored()
        if definition.parses_english:
            details["parser_weights"] = weights_digest(definition.parser)
        if definition.encoder:
            from qnlpc.frontend.encoder import open_encoder

            arrays["encoder.probe"] = open_encoder(definition.encoder).probe()
        return Model(self, task, arrays, details, definition)

    def verify(self, model: Model) -> None:
        self.definition(model)
        if not all(isinstance(word, str) and slots >= 0 for word, _, slots in model.details["vocabulary"]):
            raise ValueError("its vocabulary is malformed")
        if not (model.vocabulary.size and model.angles.values.shape == (model.vocabulary.size,)):
            raise ValueError("its angles do not fit its vocabulary")

    def caveat(self, model: Model, definition: Definition) -> str | None:
        if definition.encoder:
            from qnlpc.frontend.encoder import open_encoder

            open_encoder(definition.encoder).require_same(model.arrays["encoder.probe"])
        if not has_other_parser(model.details, definition):
            return None
        return (
            "the English parser's weights have changed since this model was trained, so readings with the types that "
            "it knows are preferred. Training it again may make it more accurate"
        )


@dataclass(frozen=True)
class SimilarityKind(_Compiled):
    """Diagrams whose overlaps were trained."""

    name = "similarity"
    usage = "is trained for similarity, and used, with `qnlpc similar`"


@dataclass(frozen=True)
class DiagramKind(_Compiled, Predictor):
    """Diagrams whose outcomes name the classes."""

    name = DIAGRAM
    trainer = "qnlpc.training.trainer:Trainer"

    def predictions(
        self,
        model: Model,
        compiler: Compiler,
        sentences: Iterable[Sentence],
        backend: str | Sampler | None,
        threads: int | None,
    ) -> Iterator[Prediction]:
        for result in outcomes(compiler, sentences, backend, threads):
            sentence = result.sentence
            try:
                weights = class_weights(result.probabilities, result.weight, model.task.outcomes)
                if not weights.any():
                    raise InputError("no outcome that names a class occurred; with shots, take more")
            except InputError as error:
                compiler.reporter.fail(error, sentence.place)
                continue
            weights = weights / weights.sum()
            yield Prediction(sentence, model.task.answer(weights), weights, compiler.unseen(sentence), result)
