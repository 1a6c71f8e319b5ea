"""Sentences as a layer of a torch model, with the JIT as its forward and backward pass."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import starmap
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.backends.engine import Engine
from qnlpc.compiler import Compiler
from qnlpc.definition.resolving import require_agreement
from qnlpc.definition.stored import describe, restore
from qnlpc.evaluation import Evaluator
from qnlpc.frontend.context import MarkedWord
from qnlpc.ir.errors import InputError, UsageError, require
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.model import Model
from qnlpc.model.diagram import DiagramKind
from qnlpc.model.task import Task
from qnlpc.model.vocabulary import TrainedAngles, Vocabulary
from qnlpc.reporting import Reporter
from qnlpc.training.problem import Problem, plan, require_trainable

if not TYPE_CHECKING:
    require("torch", "torch")

import torch


class _Contract(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, angles: torch.Tensor, engine: Engine, batch: Indices) -> tuple[torch.Tensor, ...]:
        context.save_for_backward(angles)
        context.engine, context.batch = engine, batch
        engine.angles = angles.numpy(force=True)
        return tuple(torch.from_numpy(result).to(angles) for result in engine.evaluate(batch))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, *slopes: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        (angles,) = context.saved_tensors
        context.engine.angles = angles.numpy(force=True)
        gradient = context.engine.pullback(*(slope.numpy(force=True) for slope in slopes), context.batch)
        return torch.from_numpy(gradient).to(angles), None, None


class SentenceLayer(torch.nn.Module):
    """Maps sentences to the probabilities of their outcomes. Its one parameter is `angles`.

    `texts` fixes the vocabulary, and is planned once. The first angles are the compiler's. Other sentences
    are planned when they come, and their unseen words take stand-ins, which `word_dropout` trains.
    """

    def __init__(self, compiler: Compiler, texts: Sequence[str], *, word_dropout: float = 0.25) -> None:
        super().__init__()
        require_trainable(compiler.definition, mapped=False)
        sentences = compiler.parse(list(dict.fromkeys(texts)))
        self.compiler, self.word_dropout = compiler.with_common_root(sentences), word_dropout
        # A text whose words are damped has none of its own, and is planned when it comes.
        sentences = [
            each for each in self.compiler.rerooted(sentences) if not isinstance(each.ir.boxes[-1].name, MarkedWord)
        ]
        if not sentences:
            raise InputError("a layer needs a text that can be read, and that is no longer than its model's were")
        self._numbers = {sentence.text: number for number, sentence in enumerate(sentences)}
        network = self.compiler.network(sentences[0])
        self.outcomes = max(2, network.size_of(network.outputs))
        self._problem = Problem(self.compiler, sentences, Evaluator(outcomes=self.outcomes, differentiable=True))
        trained = compiler.model.vocabulary.words if compiler.model else []
        self._use(Vocabulary(dict([*self._problem.vocabulary.words, *trained]).items()))
        first = [angle for box, slots in self.vocabulary.words for angle in compiler.angles.of(box, slots)]
        self.angles = torch.nn.Parameter(torch.tensor(first))
        self.register_load_state_dict_pre_hook(_take_vocabulary)

    def to_model(self, labels: Sequence[object] = ("0", "1"), angles: torch.Tensor | None = None) -> Model:
        """The layer alone as a model, whose outcome i is `labels[i]`. Layers that follow it are no part of that."""
        if not 2 <= len(set(map(str, labels))) == len(labels) <= self.outcomes:
            raise UsageError(f"give from 2 to {self.outcomes} different labels, one for each of the first outcomes")
        trained = self._trained((self.angles if angles is None else angles).numpy(force=True).astype(float))
        return DiagramKind().model(self.compiler.definition, Task(tuple(map(str, labels))), trained)

    def get_extra_state(self) -> str:
        """What the angles mean, which goes with them into a `state_dict`."""
        return json.dumps({"definition": describe(self.compiler.definition), "vocabulary": self.vocabulary.stored()})

    def set_extra_state(self, state: str) -> None:
        stored, definition = json.loads(state), self.compiler.definition
        vocabulary = Vocabulary.restored(stored["vocabulary"])
        require_agreement(definition, restore(stored["definition"], map(type, definition.parts)), vocabulary.atoms)
        self._use(vocabulary)
        if len(self.angles) != vocabulary.size:
            self.angles.data, self.angles.grad = self.angles.new_zeros(vocabulary.size), None

    def _trained(self, values: Floats) -> TrainedAngles:
        """A model that the layer started from keeps its map, which serves unseen words and is not trained here."""
        model = self.compiler.model
        return TrainedAngles(self.vocabulary, values, model.angles.map if model else None, self.compiler.ansatz)

    def _use(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self._slots = vocabulary, vocabulary.gather(self._problem.vocabulary.words)

    def forward(self, texts: Sequence[str], angles: torch.Tensor | None = None) -> torch.Tensor:
        """Pass `angles` to have another network supply them, in the order of `vocabulary.slots`."""
        return self.results(texts, angles)[0]

    def results(self, texts: Sequence[str], angles: torch.Tensor | None = None) -> tuple[torch.Tensor, torch.Tensor]:
        """The probabilities, and the log norms."""
        angles = self.angles if angles is None else angles
        problem = self._problem
        if all(text in self._numbers for text in texts):
            numbers = [self._numbers[text] for text in texts]
            masked = (torch.rand(len(numbers)) < self.word_dropout * self.training).numpy()
            engine, angles = problem.engine, angles[self._slots]
            rows = np.where(masked, problem.masked[numbers], problem.plain[numbers])
        else:
            evaluator = Evaluator(outcomes=self.outcomes, differentiable=True)
            for sentence in self.compiler.sentences(texts, reporter=Reporter()):
                plan(self.compiler, sentence, evaluator)
            engine, rows, trained = evaluator.engine, np.arange(len(texts)), self._trained(np.zeros(len(angles)))
            slots, mapped, dampings = zip(*starmap(trained.terms, evaluator.words))
            damping = angles.new_tensor(np.repeat(dampings, list(map(len, slots))))
            angles = (angles[np.concatenate(slots)] + angles.new_tensor(np.concatenate(mapped))) * damping
        batch, places = np.unique(rows, return_inverse=True)
        probabilities, log_norms = _Contract.apply(angles, engine, batch)
        return probabilities[places], log_norms[places]


def _take_vocabulary(layer: SentenceLayer, state: dict[str, Any], prefix: str, *_: object) -> None:
    """torch copies the angles before it sets the extra state, but the vocabulary decides how many there are."""
    if (extra := state.get(f"{prefix}_extra_state")) is not None:
        layer.set_extra_state(extra)
