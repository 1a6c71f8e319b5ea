"""From labelled sentences to a model of compiled diagrams."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from qnlpc.compiler import Compiler
from qnlpc.corpus import Example, Layout
from qnlpc.evaluation import Evaluator
from qnlpc.frontend import Sentence
from qnlpc.grammars.recurrent import Sequential
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.support.collector import collector_paused
from qnlpc.model import Model
from qnlpc.model.diagram import DiagramKind
from qnlpc.model.metrics import Scores, score
from qnlpc.model.task import Task
from qnlpc.options import Options
from qnlpc.parallel.workers import in_worker
from qnlpc.passes.multiplexed import Multiplexed
from qnlpc.training.base import BaseTrainer, Data, wording
from qnlpc.training.choices import leaves_model_open, with_ansatz, with_reader
from qnlpc.training.corpus import PlannedCorpus
from qnlpc.training.learner import AngleLearner
from qnlpc.training.loop import EpochLoop
from qnlpc.training.losses import LossFunction, find_loss
from qnlpc.training.mapped import MapLearner
from qnlpc.training.optimisers import optimiser_of
from qnlpc.training.problem import plan, require_trainable
from qnlpc.training.settings import Settings

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler


class Trainer(BaseTrainer[Sentence, PlannedCorpus]):
    """Parse with `labelled`, then `fit`.

    The model is that of the best epoch on the dev set, or else on the training set, unless `keep_last` is set.
    Afterwards `probabilities` has each set's results under that model.
    `sampler` makes a sampler from a compiler, for training on shots; `loss` is a function of your own.
    Other keyword arguments go to the `Compiler`.
    """

    labels_pairs = weighs_examples = True

    def __init__(
        self,
        options: Options | None = None,
        settings: Settings | None = None,
        *,
        backend: str | None = None,
        threads: int | None = None,
        sampler: Callable[[Compiler], Sampler] | None = None,
        loss: LossFunction | None = None,
        keep_last: bool = False,
        kind: DiagramKind | None = None,
        **compiling: Any,
    ) -> None:
        self.kind, self.compiler = kind or DiagramKind(), Compiler(options, **compiling)
        definition, settings = self.compiler.definition, settings or Settings()
        require_trainable(definition, mapped=settings.can_map)
        self._options = self.compiler.options
        if settings.angle_map and not settings.can_map:
            raise UsageError("--angle-map needs adam, and takes neither --start nor --vectors")
        self._picks_model = leaves_model_open(self._options, definition, settings)
        if self._picks_model:
            # Until the corpus has chosen the reader, its texts are only split into words.
            definition = replace(definition, reader=Sequential(), ansatz=Multiplexed())
            self.compiler = self.compiler.with_definition(replace(definition, encoder=None))
        self._definition = definition
        super().__init__(settings, self.compiler.reporter)
        self.optimiser = optimiser_of(settings)
        if sampler and self.optimiser.needs_gradients:
            raise UsageError(
                f"{self.optimiser.name} needs exact gradients, from jit or numpy; on shots, use --optimizer spsa"
            )
        own_loss = loss or settings.loss
        self._loss = find_loss(own_loss) if own_loss else None
        self._evaluator = partial(Evaluator, backend, 1 if threads is None and in_worker() else threads)
        self._sampler, self._keep_last = sampler, keep_last
        self._scores: dict[str, Scores] = {}
        self.probabilities: dict[str, Floats] = {}

    @property
    def scores(self) -> dict[str, Scores]:
        return self._scores

    def labelled(self, data: Data, layout: Layout | None = None) -> list[Sentence]:
        return self.compiler.parse(self.examples(data, layout))

    @collector_paused()
    def _prepare(self, examples: Sequence[Sentence], dev: Sequence[Sentence]) -> PlannedCorpus:
        compiler = self.compiler
        if self._picks_model:
            compiler = with_reader(compiler.with_definition(self._definition), examples, dev)
            examples, dev = compiler.reread(examples), compiler.reread(dev)
        if (rooted := compiler.with_common_root(examples)) is not compiler:
            compiler, examples, dev = rooted, rooted.rerooted(examples), rooted.rerooted(dev)
        task = replace(Task.infer(examples, self.settings.task), pairs=_are_pairs([*examples, *dev]))
        compiler = with_ansatz(compiler, self._options, self.settings, examples, task.outcomes)
        wants_map = compiler.definition.encoder or self.settings.angle_map or compiler.ansatz.neutral_at_zero
        mapped = bool(wants_map) and self.settings.can_map
        if not dev:
            # A map's run has a fixed length, so it needs no dev set to end it.
            examples, dev = self._split(examples, list(map(_group, examples)), stops_early=not mapped)
        by_gradient = self.optimiser.needs_gradients
        return PlannedCorpus(compiler, task, examples, dev, self._evaluator, differentiable=by_gradient, mapped=mapped)

    def _learn(self, corpus: PlannedCorpus, loop: EpochLoop) -> Model:
        learner = self._learner(corpus)
        weights = loop.run(learner, learner.schedule._replace(keeps_last=self._keep_last))
        self.probabilities = corpus.probabilities(learner.angles(weights))
        task = corpus.task
        self._scores = {name: score(task, corpus.values[name], rows) for name, rows in self.probabilities.items()}
        return self.kind.model(corpus.compiler.definition, task, learner.trained(weights))

    def split(self, corpus: PlannedCorpus) -> tuple[list[Example], list[Example]]:
        return [each.example for each in corpus.sentences], [each.example for each in corpus.dev]

    def _groups(self, corpus: PlannedCorpus) -> list[Hashable]:
        return list(map(_group, corpus.sentences))

    def _held_out(self, corpus: PlannedCorpus, held: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        kept = [sentence for sentence, is_held in zip(corpus.sentences, held) if not is_held]
        compiler, task, by_gradient = corpus.compiler, corpus.task, self.optimiser.needs_gradients
        part = PlannedCorpus(
            compiler, task, kept, (), self._evaluator, differentiable=by_gradient, mapped=corpus.mapped
        )
        learner = self._learner(part)
        angles = learner.trained(EpochLoop().run(learner, learner.schedule))
        evaluator = self._evaluator(outcomes=task.outcomes, single_use=True)
        for sentence in compress(corpus.sentences, held):
            diagram = angles.damped(sentence.ir) if isinstance(sentence.ir, Diagram) else sentence.ir
            plan(compiler, sentence._replace(ir=diagram), evaluator)
        return corpus.values["train"][held], evaluator.bind(angles.of).evaluate().probabilities

    def _learner(self, corpus: PlannedCorpus) -> MapLearner | AngleLearner:
        if corpus.mapped:
            return MapLearner(corpus, self.settings, self._loss)
        return AngleLearner(
            corpus, self.settings, self._loss, self._sampler(corpus.compiler) if self._sampler else None
        )


def _are_pairs(sentences: Sequence[Sentence]) -> bool:
    pairs = bool(sentences[0].sides)
    if odd := next((each for each in sentences if bool(each.sides) != pairs), None):
        raise InputError("a model labels either single texts or pairs, and these examples have both", odd.place)
    return pairs


def _group(sentence: Sentence) -> Hashable:
    return wording(sentence.parse.words) or sentence.ir
