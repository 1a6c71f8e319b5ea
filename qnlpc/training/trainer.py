"""From labelled sentences to a model."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.backends.kernels import Floats
from qnlpc.compiler import Compiler
from qnlpc.corpus import Layout
from qnlpc.frontend import Sentence
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.model import Model
from qnlpc.model.metrics import score
from qnlpc.model.task import Task
from qnlpc.options import Options
from qnlpc.passes.ansatz import CircuitAnsatz, parse_counts
from qnlpc.passes.settings import configure_one
from qnlpc.textfiles import FilePath
from qnlpc.training.initial import Start
from qnlpc.training.losses import LossFunction, find_loss
from qnlpc.training.optimisers import OPTIMISERS, Optimiser
from qnlpc.training.problem import SMALL_CORPUS, Objective, Problem, Runner, Scorer
from qnlpc.training.search import Checkpoint, Record, Schedule, Search
from qnlpc.training.settings import Settings

if TYPE_CHECKING:
    from qnlpc.devices import Sampler

_BATCH_SIZE = 32


class Trainer:
    """Parse with `compiler`, then `fit`. Afterwards `history` has every epoch and `scores` the final figures.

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
        **compiling: Any,
    ) -> None:
        self.compiler = Compiler(options, **compiling)
        self.settings = settings = (settings or Settings()).with_defaults(self.compiler.frontend.reader.training)
        rate = {} if settings.learning_rate is None else {"learning_rate": settings.learning_rate}
        self.optimiser: Optimiser = configure_one(OPTIMISERS, settings.optimizer, **rate)
        if sampler and self.optimiser.needs_gradients:
            raise UsageError(f"shots give no gradient for {self.optimiser.name}; use --optimizer spsa")
        own_loss = loss or settings.loss
        self._loss = find_loss(own_loss) if own_loss else None
        self._runner, self._sampler, self._compiling = Runner(backend, threads), sampler, compiling
        self.history: list[Record] = []
        self.best: Record | None = None
        self.scores: dict[str, dict[str, Any]] = {}

    def labelled(self, data: FilePath | Iterable[tuple[str, object]], layout: Layout | None = None) -> list[Sentence]:
        """Parse a labelled file, or (text, label) pairs."""
        if isinstance(data, str | PathLike):
            layout = layout or Layout()
            return list(self.compiler.read(data, layout=replace(layout, labelled=layout.labelled is not False)))
        pairs = list(data)
        sentences = self.compiler.parse([text for text, _ in pairs])
        return [sentence._replace(label=str(pairs[sentence.line - 1][1])) for sentence in sentences]

    def fit(
        self,
        sentences: Sequence[Sentence],
        dev: Sequence[Sentence] = (),
        *,
        checkpoint: FilePath | None = None,
        keep_last: bool = False,
        watch: Callable[[Iterable[Record], int], Iterable[Record]] = lambda records, total: records,
    ) -> Model:
        """An existing `checkpoint` is resumed, and rewritten after each epoch. `watch` wraps the epochs.

        The model is that of the epoch with the least dev loss, or training loss, unless `keep_last` is set.
        """
        if not sentences:
            raise InputError("there are no sentences to train on")
        settings = self.settings
        task = Task.infer(sentences, settings.task)
        sentences, dev = self._split(sentences, dev)
        compiler = self._fitted_compiler(sentences[0], task)
        sets = {"train": sentences, "dev": dev} if dev else {"train": sentences}
        values = {name: np.array([task.value(sentence) for sentence in group]) for name, group in sets.items()}
        targets = {name: task.targets(values[name]) for name in sets}
        loss = self._loss or find_loss("cross-entropy" if task.labels else "squared-error")
        schedule = self._schedule(len(sentences), task, has_dev=bool(dev))

        problem = Problem(
            compiler, sentences, task.outcomes, self._runner, differentiable=self.optimiser.needs_gradients
        )
        scorer = Scorer(compiler, dev, problem.vocabulary, task.outcomes, self._runner) if dev else None
        sampler = self._sampler(compiler) if self._sampler else None
        if sampler:
            per_epoch = self.optimiser.evaluations_per_step(problem.vocabulary.size) * -(
                -len(sentences) // schedule.batch_size
            )
            sampler.expect(schedule.restarts * schedule.epochs * per_epoch)

        def probabilities(angles: Floats) -> dict[str, Floats]:
            problem.engine.angles = angles
            found = {"train": problem.engine.evaluate(problem.plain).probabilities}
            return found | {"dev": scorer.probabilities(angles)} if scorer else found

        def measure(angles: Floats) -> Any:
            figures = []
            for name, found in probabilities(angles).items():
                errors = task.decide(found) - values[name]
                figures += [
                    loss.rows(found, targets[name]).mean(),
                    (errors == 0 if task.labels else abs(errors)).mean(),
                ]
            return [*map(float, figures), math.nan, math.nan][:4]

        first_angles = Start(compiler, problem.vocabulary, settings)
        search = Search(
            Objective(problem, targets["train"], loss, sampler), self.optimiser, schedule, first_angles, measure
        )
        self.history = search.history
        saved = None
        if checkpoint:
            run = (
                compiler.options,
                settings,
                schedule,
                loss.name,
                first_angles.given,
                bool(sampler),
                targets["train"].tobytes(),
            )
            saved = Checkpoint(Path(checkpoint), _fingerprint(run, problem, dev))
            if saved.path.exists():
                saved.restore(search)
                compiler.reporter.note(f"resuming from {saved.path}, after {len(search.history)} epoch(s)")
        for _ in watch(search.epochs(), schedule.restarts * schedule.epochs - len(search.history)):
            if saved:
                saved.save(search)

        self.best, angles = (
            (self.history[-1], search.state["angles"]) if keep_last else (search.best, search.best_angles)
        )
        self.scores = {n: score(task, values[n], task.decide(p)) for n, p in probabilities(angles).items()}
        held_out = self.scores.get("dev", {})
        no_better = held_out.get("accuracy", math.inf) < held_out.get("majority_baseline", 0) + 0.05
        if no_better and len(sentences) >= SMALL_CORPUS and compiler.frontend.reader.name == "discocat":
            compiler.reporter.note("this is near chance; on real text, try --reader tree-unibox")
        vocabulary = [[box.name, box.signature, len(slots)] for box, slots in problem.vocabulary.slots.items()]
        options = replace(compiler.options, lexicon=compiler.options.lexicon and Path(compiler.options.lexicon).name)
        return Model(options, task, {"angles": angles}, {"vocabulary": vocabulary}, compiler.frontend.lexicon_text)

    def _split(
        self, sentences: Sequence[Sentence], dev: Sequence[Sentence]
    ) -> tuple[Sequence[Sentence], Sequence[Sentence]]:
        share = self.settings.holdout
        if share is None:
            share = 0.1 * (len(sentences) >= SMALL_CORPUS)
        count = 0 if dev else int(share * len(sentences))
        if not count:
            return sentences, dev
        self.compiler.reporter.note(f"holding out {count:,} examples as the dev set (--holdout 0 trains on all)")
        # The same examples for every seed, so that runs can be compared.
        held = set(np.random.default_rng(0).permutation(len(sentences))[:count].tolist())
        return [s for i, s in enumerate(sentences) if i not in held], [s for i, s in enumerate(sentences) if i in held]

    def _schedule(self, examples: int, task: Task, *, has_dev: bool) -> Schedule:
        settings, by_gradient = self.settings, self.optimiser.needs_gradients
        batch_size = min(examples, settings.batch_size or (_BATCH_SIZE if by_gradient else examples))
        epochs = settings.epochs or min(150, max(20, 1500 * batch_size // examples))
        patience = max(5, epochs // 4) * has_dev if settings.patience is None else settings.patience
        restarts = settings.restarts or (4 if by_gradient and examples < SMALL_CORPUS else 1)
        settle = settings.restarts is None and bool(task.labels)
        return Schedule(epochs, batch_size, patience, restarts, settle, settings.word_dropout, settings.seed)

    def _fitted_compiler(self, sentence: Sentence, task: Task) -> Compiler:
        """Fix the root that the corpus settled on, and give the output wire room for every class."""
        frontend, ansatz = self.compiler.frontend, self.compiler.ansatz
        options = replace(self.compiler.options, root=str(frontend.root) if frontend.root else None)
        cod = sentence.ir.cod if isinstance(sentence.ir, Diagram) else ()
        room = math.prod(map(ansatz.dimension, cod))
        if cod and room < task.outcomes and (room, task.outcomes) != (1, 2):
            quantum = isinstance(ansatz, CircuitAnsatz)
            name, needed = ("qubits", (task.outcomes - 1).bit_length()) if quantum else ("dimensions", task.outcomes)
            counts = parse_counts(getattr(options, name) or "", name, 0, 10**9)
            if len(cod) > 1 or cod[0].atom in counts:
                raise UsageError(f"{task.outcomes} classes need --{name} {cod[0].atom}={needed} or more")
            counts[cod[0].atom] = needed
            options = replace(options, **{name: ",".join(f"{atom}={count}" for atom, count in counts.items())})  # type: ignore[arg-type]
            self.compiler.reporter.note(f"using --{name} {getattr(options, name)} for {task.outcomes} classes")
        compiling = {key: value for key, value in self._compiling.items() if key not in options.given()}
        return Compiler(options, **compiling)


def _fingerprint(run: object, problem: Problem, dev: Sequence[Sentence]) -> str:
    digest = hashlib.sha256(repr((run, list(problem.vocabulary.slots), [(s.text, s.label) for s in dev])).encode())
    digest.update(problem.engine.tape.steps)
    return digest.hexdigest()


def train(
    data: FilePath | Iterable[tuple[str, object]],
    dev: FilePath | Iterable[tuple[str, object]] | None = None,
    **settings: Any,
) -> Model:
    """Train on a labelled file, or on (text, label) pairs.

    Keyword arguments are the fields of `Options` and `Settings`, and those of `Trainer`.
    """
    names = {field.name for field in fields(Settings)} - ({"loss"} if callable(settings.get("loss")) else set())
    search = Settings(**{name: settings.pop(name) for name in names & settings.keys()})
    trainer = Trainer(settings=search, **settings)
    return trainer.fit(trainer.labelled(data), () if dev is None else trainer.labelled(dev))
