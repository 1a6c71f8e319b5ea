"""From labelled sentences to a model of compiled diagrams."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from qnlpc.compiler import Compiler
from qnlpc.corpus import Layout
from qnlpc.frontend import Sentence
from qnlpc.grammars.readers import GENTLE_TRAINING
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.collector import collector_paused
from qnlpc.model import Model
from qnlpc.model.diagram import DiagramModel
from qnlpc.model.metrics import Scores
from qnlpc.model.task import Task
from qnlpc.options import Options
from qnlpc.passes.ansatz import CircuitAnsatz, parse_counts
from qnlpc.passes.settings import configure_one
from qnlpc.training.base import BaseTrainer, Data
from qnlpc.training.corpus import PlannedCorpus
from qnlpc.training.initial import Start
from qnlpc.training.journal import Journal
from qnlpc.training.losses import LossFunction, find_loss
from qnlpc.training.neutral import needs_neutral_start
from qnlpc.training.optimisers import OPTIMISERS, Optimiser
from qnlpc.training.problem import Objective, Runner
from qnlpc.training.search import Schedule, Search
from qnlpc.training.settings import SMALL_CORPUS, Settings

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler

_BATCH_SIZE = 32


def _optimiser(settings: Settings) -> Optimiser:
    rate = {} if settings.learning_rate is None else {"learning_rate": settings.learning_rate}
    return configure_one(OPTIMISERS, settings.optimizer, **rate)


class Trainer(BaseTrainer[Sentence, PlannedCorpus]):
    """Parse with `labelled`, then `fit`.

    The model is that of the epoch with the least dev loss, or training loss, unless `keep_last` is set.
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
        **compiling: Any,
    ) -> None:
        self.compiler = Compiler(options, **compiling)
        settings = (settings or Settings()).with_defaults(self.compiler.frontend.reader.training)
        super().__init__(settings, self.compiler.reporter)
        self.optimiser = _optimiser(settings)
        if sampler and self.optimiser.needs_gradients:
            raise UsageError(
                f"{self.optimiser.name} needs exact gradients, from jit or numpy; on shots, use --optimizer spsa"
            )
        own_loss = loss or settings.loss
        self._loss = find_loss(own_loss) if own_loss else None
        self._runner, self._sampler, self._compiling = Runner(backend, threads), sampler, compiling
        self._keep_last = keep_last
        self._scores: dict[str, Scores] = {}

    @property
    def scores(self) -> dict[str, Scores]:
        return self._scores

    @collector_paused()
    def labelled(self, data: Data, layout: Layout | None = None) -> list[Sentence]:
        return list(self.compiler.frontend.sentences(self.examples(data, layout)))

    @collector_paused()
    def _prepare(self, examples: Sequence[Sentence], dev: Sequence[Sentence]) -> PlannedCorpus:
        task = Task.infer(examples, self.settings.task)
        if not dev:
            places = range(len(examples))
            examples, dev = self._split(examples, places, places)
        compiler = self._fitted_compiler(examples[0], task)
        return PlannedCorpus(compiler, task, examples, dev, self._runner, differentiable=self.optimiser.needs_gradients)

    def _learn(self, corpus: PlannedCorpus, journal: Journal) -> Model:
        compiler, vocabulary, schedule = corpus.compiler, corpus.problem.vocabulary, self._schedule(corpus)
        loss = self._loss or find_loss("cross-entropy" if corpus.task.labels else "squared-error")
        sampler = self._sampler(compiler) if self._sampler else None
        neutral = self._turns_neutral(corpus)
        settings = self.settings.with_defaults(GENTLE_TRAINING) if neutral else self.settings
        start = Start(compiler, vocabulary, settings, neutral=neutral)
        objective = Objective(corpus.problem, corpus.targets["train"], loss, sampler)
        search = Search(objective, _optimiser(settings), schedule, start, partial(corpus.measure, loss))

        if state := journal.resume(*corpus.identity, settings, loss.name, start.given, bool(sampler)):
            search.restore(journal.history, state)
        if sampler:
            steps = (schedule.most_epochs - len(journal.history)) * math.ceil(corpus.size / schedule.batch_size)
            sampler.expect(steps * self.optimiser.evaluations_per_step(vocabulary.size))
        journal.follow(search.epochs(), schedule.most_epochs, search.snapshot)

        journal.kept = search.last if self._keep_last else search.best
        angles = search.state["angles"].copy() if self._keep_last else search.best_angles
        self._scores = corpus.scores(angles)
        return DiagramModel.of(compiler, corpus.task, vocabulary, angles)

    def _turns_neutral(self, corpus: PlannedCorpus) -> bool:
        """Whether this corpus needs the neutral start and the gentle steps that other readers always take."""
        if corpus.compiler.frontend.reader.starts_neutral or not self.optimiser.needs_gradients:
            return False
        return needs_neutral_start(corpus.sentences, corpus.compiler.ansatz)

    def _schedule(self, corpus: PlannedCorpus) -> Schedule:
        settings, by_gradient = self.settings, self.optimiser.needs_gradients
        batch_size = min(corpus.size, settings.batch_size or (_BATCH_SIZE if by_gradient else corpus.size))
        epochs = settings.epochs or min(150, max(20, 1500 * batch_size // corpus.size))
        patience = settings.patience
        if patience is None:
            patience = max(5, epochs // 4) if corpus.dev else 0
        restarts = settings.restarts or (4 if by_gradient and corpus.size < SMALL_CORPUS else 1)
        settle = settings.restarts is None and bool(corpus.task.labels)
        return Schedule(epochs, batch_size, patience, restarts, settle, settings.word_dropout, settings.seed)

    def _fitted_compiler(self, sentence: Sentence, task: Task) -> Compiler:
        """Fix the root that the corpus settled on, and give the output wire room for every class."""
        root = self.compiler.frontend.root
        options = replace(self.compiler.options, root=str(root) if root else None, **self._widening(sentence, task))
        return Compiler(options, **{key: value for key, value in self._compiling.items() if key not in options.given()})

    def _widening(self, sentence: Sentence, task: Task) -> dict[str, Any]:
        """The --qubits or --dimensions that the classes need, if the given ones are too few."""
        ansatz = self.compiler.ansatz
        outputs = sentence.ir.cod if isinstance(sentence.ir, Diagram) else ()
        room = math.prod(map(ansatz.dimension, outputs))
        is_truth_value = (room, task.outcomes) == (1, 2)
        if not outputs or room >= task.outcomes or is_truth_value:
            return {}
        quantum, atom = isinstance(ansatz, CircuitAnsatz), outputs[0].atom
        name, needed = ("qubits", (task.outcomes - 1).bit_length()) if quantum else ("dimensions", task.outcomes)
        counts = parse_counts(getattr(self.compiler.options, name) or "", name, 0, 10**9)
        if len(outputs) > 1 or atom in counts:
            raise UsageError(f"{task.outcomes} classes need --{name} {atom}={needed} or more")
        widened = ",".join(f"{each}={count}" for each, count in (counts | {atom: needed}).items())
        self.reporter.note(f"using --{name} {widened} for {task.outcomes} classes")
        return {name: widened}
