"""From labelled sentences to a model of compiled diagrams."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from qnlpc.compiler import Compiler
from qnlpc.corpus import Layout
from qnlpc.evaluation import Evaluator
from qnlpc.frontend import Sentence
from qnlpc.grammars.readers import GENTLE_TRAINING
from qnlpc.grammars.recurrent import Sequential
from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.support.collector import collector_paused
from qnlpc.model import Model
from qnlpc.model.diagram import DiagramKind
from qnlpc.model.metrics import Scores, score
from qnlpc.model.task import Task
from qnlpc.options import Options
from qnlpc.parallel.workers import in_worker
from qnlpc.passes.multiplexed import Multiplexed
from qnlpc.passes.settings import configure_one
from qnlpc.training.base import BaseTrainer, Data, wording
from qnlpc.training.choices import leaves_model_open, with_ansatz, with_reader
from qnlpc.training.corpus import PlannedCorpus
from qnlpc.training.initial import Start
from qnlpc.training.learner import AngleLearner
from qnlpc.training.loop import EpochLoop, Schedule
from qnlpc.training.losses import LossFunction, find_loss, sharpened
from qnlpc.training.mapped import MapLearner, recipe_for
from qnlpc.training.neutral import needs_neutral_start
from qnlpc.training.optimisers import OPTIMISERS, Adam, Optimiser
from qnlpc.training.problem import Objective, plan, require_trainable
from qnlpc.training.settings import SMALL_CORPUS, Settings

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler

_BATCH_SIZE = 32
# A map takes this many steps at every size, and so three epochs of a large corpus.
_MAP_STEPS, _MAP_BATCHES = 400, 133


def _optimiser(settings: Settings, *defaults: Optimiser) -> Optimiser:
    rate = {} if settings.learning_rate is None else {"learning_rate": settings.learning_rate}
    return configure_one(OPTIMISERS, settings.optimizer, defaults, **rate)


class Trainer(BaseTrainer[Sentence, PlannedCorpus]):
    """Parse with `labelled`, then `fit`.

    The model is that of the best epoch on the dev set, or else on the training set, unless `keep_last` is set.
    `sampler` makes a sampler from a compiler, for training on shots; `loss` is a function of your own.
    Other keyword arguments go to the `Compiler`.
    """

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
        self.optimiser = _optimiser(settings)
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
        task = Task.infer(examples, self.settings.task)
        compiler = with_ansatz(compiler, self._options, self.settings, examples, task.outcomes)
        wants_map = compiler.definition.encoder or self.settings.angle_map or compiler.ansatz.neutral_at_zero
        mapped = bool(wants_map) and self.settings.can_map
        if not dev:
            # A map's run has a fixed length, so it needs no dev set to end it.
            examples, dev = self._split(examples, list(map(_group, examples)), stops_early=not mapped)
        by_gradient = self.optimiser.needs_gradients
        return PlannedCorpus(compiler, task, examples, dev, self._evaluator, differentiable=by_gradient, mapped=mapped)

    def _learn(self, corpus: PlannedCorpus, loop: EpochLoop) -> Model:
        learner, schedule = self._map_learner(corpus) if corpus.mapped else self._angle_learner(corpus)
        weights = loop.run(learner, schedule)
        self.probabilities = corpus.probabilities(learner.angles(weights))
        task = corpus.task
        self._scores = {
            name: score(task, corpus.values[name], task.decide(rows)) for name, rows in self.probabilities.items()
        }
        return self.kind.model(corpus.compiler.definition, task, learner.trained(weights))

    def _groups(self, corpus: PlannedCorpus) -> list[Hashable]:
        return list(map(_group, corpus.sentences))

    def _held_out(self, corpus: PlannedCorpus, held: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        kept = [sentence for sentence, is_held in zip(corpus.sentences, held) if not is_held]
        compiler, task, by_gradient = corpus.compiler, corpus.task, self.optimiser.needs_gradients
        part = PlannedCorpus(
            compiler, task, kept, (), self._evaluator, differentiable=by_gradient, mapped=corpus.mapped
        )
        learner, schedule = self._map_learner(part) if corpus.mapped else self._angle_learner(part)
        angles = learner.trained(EpochLoop().run(learner, schedule))
        evaluator = self._evaluator(outcomes=task.outcomes, single_use=True)
        for sentence in compress(corpus.sentences, held):
            plan(compiler, sentence, evaluator)
        return corpus.values["train"][held], task.decide(evaluator.bind(angles.of).evaluate().probabilities)

    def _map_learner(self, corpus: PlannedCorpus) -> tuple[MapLearner, Schedule]:
        recipe, settings = recipe_for(corpus), self.settings
        batch_size = settings.batch_size or max(_BATCH_SIZE, corpus.size // _MAP_BATCHES)
        epochs = settings.epochs or math.ceil(_MAP_STEPS / math.ceil(corpus.size / batch_size))
        loss = self._loss or (sharpened(recipe.sharpness) if corpus.task.labels else find_loss("cross-entropy"))
        # With nothing post-selected, the log norm is that of the share of shots that name a class.
        defaults = Adam(recipe.rate, decay=0.0, survival=float(isinstance(corpus.compiler.ansatz, Multiplexed)))
        adam = _optimiser(settings, defaults)
        assert isinstance(adam, Adam)
        objective = Objective(corpus.problem, corpus.targets["train"], loss, None)
        schedule = Schedule(
            epochs, settings.seed, settings.patience or 0, settings.restarts or 1, keeps_last=self._keep_last
        )
        return MapLearner(corpus, objective, adam, recipe, settings, epochs, batch_size), schedule

    def _angle_learner(self, corpus: PlannedCorpus) -> tuple[AngleLearner, Schedule]:
        compiler, by_gradient, reader = (
            corpus.compiler,
            self.optimiser.needs_gradients,
            corpus.compiler.definition.reader,
        )
        neutral = by_gradient and not reader.starts_neutral and needs_neutral_start(corpus.sentences, compiler.ansatz)
        settings = self.settings.with_defaults(GENTLE_TRAINING if neutral else reader.training)
        batch_size = min(corpus.size, settings.batch_size or (_BATCH_SIZE if by_gradient else corpus.size))
        epochs = settings.epochs or min(150, max(20, 1500 * batch_size // corpus.size))
        patience = settings.patience
        if patience is None:
            patience = max(5, epochs // 4) if corpus.dev else 0
        restarts = settings.restarts or (4 if by_gradient and corpus.size < SMALL_CORPUS else 1)
        settles = settings.restarts is None and bool(corpus.task.labels)
        loss = self._loss or find_loss("cross-entropy" if corpus.task.labels else "squared-error")
        sampler = self._sampler(compiler) if self._sampler else None
        objective = Objective(corpus.problem, corpus.targets["train"], loss, sampler)
        start = Start(compiler, corpus.problem.vocabulary, settings, corpus.shares, neutral=neutral)
        learner = AngleLearner(corpus, objective, _optimiser(settings), start, epochs, batch_size, settings)
        return learner, Schedule(epochs, settings.seed, patience, restarts, settles, self._keep_last)


def _group(sentence: Sentence) -> Hashable:
    return wording(sentence.parse.words) or sentence.ir
