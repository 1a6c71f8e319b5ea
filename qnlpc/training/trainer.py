"""From labelled sentences to a model of compiled diagrams."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from qnlpc.compiler import Compiler
from qnlpc.corpus import Layout
from qnlpc.evaluation import Evaluator
from qnlpc.frontend import Sentence
from qnlpc.grammars.readers import GENTLE_TRAINING
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.collector import collector_paused
from qnlpc.model import Model
from qnlpc.model.diagram import DiagramKind
from qnlpc.model.metrics import Scores
from qnlpc.model.task import Task
from qnlpc.options import Options
from qnlpc.parallel.workers import in_worker
from qnlpc.passes.ansatz import parse_counts
from qnlpc.passes.settings import configure, configure_one
from qnlpc.training.base import BaseTrainer, Data, wording
from qnlpc.training.corpus import PlannedCorpus
from qnlpc.training.initial import Start
from qnlpc.training.learner import AngleLearner
from qnlpc.training.loop import EpochLoop, Schedule
from qnlpc.training.losses import LossFunction, find_loss
from qnlpc.training.neutral import needs_neutral_start
from qnlpc.training.optimisers import OPTIMISERS, Optimiser
from qnlpc.training.problem import Objective, require_trainable
from qnlpc.training.settings import SMALL_CORPUS, Settings

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler

_BATCH_SIZE = 32


def _optimiser(settings: Settings) -> Optimiser:
    rate = {} if settings.learning_rate is None else {"learning_rate": settings.learning_rate}
    return configure_one(OPTIMISERS, settings.optimizer, (), **rate)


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
        require_trainable(self.compiler.definition)
        settings = (settings or Settings()).with_defaults(self.compiler.definition.reader.training)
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

    @property
    def scores(self) -> dict[str, Scores]:
        return self._scores

    def labelled(self, data: Data, layout: Layout | None = None) -> list[Sentence]:
        return self.compiler.parse(self.examples(data, layout))

    @collector_paused()
    def _prepare(self, examples: Sequence[Sentence], dev: Sequence[Sentence]) -> PlannedCorpus:
        compiler = self.compiler.with_common_root(examples)
        if compiler is not self.compiler:
            examples, dev = compiler.rerooted(examples), compiler.rerooted(dev)
        task = Task.infer(examples, self.settings.task)
        if not dev:
            examples, dev = self._split(examples, [wording(each.parse.words) or each.ir for each in examples])
        compiler = _with_room(compiler, examples[0], task)
        by_gradient = self.optimiser.needs_gradients
        return PlannedCorpus(compiler, task, examples, dev, self._evaluator, differentiable=by_gradient)

    def _learn(self, corpus: PlannedCorpus, loop: EpochLoop) -> Model:
        compiler, vocabulary = corpus.compiler, corpus.problem.vocabulary
        neutral = self._turns_neutral(corpus)
        settings = self.settings.with_defaults(GENTLE_TRAINING) if neutral else self.settings
        by_gradient = self.optimiser.needs_gradients
        batch_size = min(corpus.size, settings.batch_size or (_BATCH_SIZE if by_gradient else corpus.size))
        schedule = self._schedule(corpus, batch_size)
        loss = self._loss or find_loss("cross-entropy" if corpus.task.labels else "squared-error")
        sampler = self._sampler(compiler) if self._sampler else None
        objective = Objective(corpus.problem, corpus.targets["train"], loss, sampler)
        start = Start(compiler, vocabulary, settings, neutral=neutral)
        learner = AngleLearner(corpus, objective, _optimiser(settings), start, schedule.epochs, batch_size, settings)
        angles = loop.run(learner, schedule)["angles"]
        self._scores = corpus.scores(angles)
        return self.kind.model(compiler.definition, corpus.task, vocabulary, angles)

    def _turns_neutral(self, corpus: PlannedCorpus) -> bool:
        """Whether this corpus needs the neutral start and the gentle steps that other readers always take."""
        if corpus.compiler.definition.reader.starts_neutral or not self.optimiser.needs_gradients:
            return False
        return needs_neutral_start(corpus.sentences, corpus.compiler.ansatz)

    def _schedule(self, corpus: PlannedCorpus, batch_size: int) -> Schedule:
        settings = self.settings
        epochs = settings.epochs or min(150, max(20, 1500 * batch_size // corpus.size))
        patience = settings.patience
        if patience is None:
            patience = max(5, epochs // 4) if corpus.dev else 0
        restarts = settings.restarts or (4 if self.optimiser.needs_gradients and corpus.size < SMALL_CORPUS else 1)
        settles = settings.restarts is None and bool(corpus.task.labels)
        return Schedule(epochs, settings.seed, patience, restarts, settles, self._keep_last)


def _with_room(compiler: Compiler, sentence: Sentence, task: Task) -> Compiler:
    """Give the output wire an outcome for every class, unless the user has fixed its width."""
    ansatz = compiler.ansatz
    outputs = sentence.ir.cod if isinstance(sentence.ir, Diagram) else ()
    room = math.prod(map(ansatz.dimension, outputs))
    is_truth_value = (room, task.outcomes) == (1, 2)
    if not outputs or room >= task.outcomes or is_truth_value:
        return compiler
    name, needed = (
        ("qubits", (task.outcomes - 1).bit_length()) if ansatz.makes_circuits else ("dimensions", task.outcomes)
    )
    given, atom = getattr(ansatz, name, ""), outputs[0].atom
    counts = {} if given == getattr(type(ansatz), name, "") else parse_counts(given, name, 0, 10**9)
    if len(outputs) > 1 or atom in counts:
        raise UsageError(f"{task.outcomes} classes need --{name} {atom}={needed} or more")
    widened = ",".join(f"{each}={count}" for each, count in (counts | {atom: needed}).items())
    compiler.reporter.note(f"using --{name} {widened} for {task.outcomes} classes")
    return compiler.with_definition(
        replace(compiler.definition, ansatz=configure(type(ansatz), {name: widened}, [ansatz]))
    )
