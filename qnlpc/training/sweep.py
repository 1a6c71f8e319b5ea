"""Train over a grid of settings and several seeds, and compare the settings on a dev set or by folds."""

from __future__ import annotations

import math
import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any, NamedTuple

import cloudpickle

from qnlpc.corpus import Example
from qnlpc.ir.errors import LimitError, QnlpcError, UsageError, suggest
from qnlpc.model import DIAGRAM
from qnlpc.model.task import Task
from qnlpc.options import Options
from qnlpc.parallel.workers import WORTH_SECONDS, Workers, in_worker
from qnlpc.reporting import TolerantReporter
from qnlpc.textfiles import read_bytes
from qnlpc.training.api import make_trainer
from qnlpc.training.base import BaseTrainer, Data
from qnlpc.training.baseline import Baseline
from qnlpc.training.folds import fold_numbers
from qnlpc.training.settings import Settings
from qnlpc.training.trials import Trial, metric_named

MAX_TRIALS = 100_000
# What can vary, with its default.
VARIABLE: dict[str, Any] = {"kind": DIAGRAM} | {
    each.name: each.default for group in (Options, Settings) for each in fields(group) if each.name != "seed"
}
_HOLDOUT = 0.2
# How many of the coming trials count towards starting workers.
_HORIZON = 1024


def sweep(
    data: Data,
    dev: Data = (),
    grid: Mapping[str, Sequence[Any]] | None = None,
    seeds: int = 3,
    *,
    test: Data = (),
    folds: int | None = None,
    metric: str | None = None,
    baseline: bool = False,
    kind: str = DIAGRAM,
    options: Options | None = None,
    settings: Settings | None = None,
    workers: Workers | None = None,
    skip_failures: bool = False,
    **training: Any,
) -> Iterator[Trial]:
    """Yield a trial for each seed of each combination in `grid`: of `kind`, and the fields of `Options` and `Settings`.

    Without `dev` or `folds`, a fifth of the examples is held out: the same ones in every trial. `test` is scored, and
    chooses nothing. `baseline` adds logistic regression on the same splits. `training` goes to the `Trainer`.
    """
    settings, metric = settings or Settings(), metric and metric_named(metric)
    if dev and folds is not None:
        raise UsageError("give either --dev or --folds; to use every example, cross-validate on both files")
    if not dev and folds is None:
        if settings.holdout == 0:
            raise UsageError("a sweep compares on a dev set; give --dev, or a --holdout above 0")
        settings = replace(settings, holdout=settings.holdout or _HOLDOUT)
    combinations = _combinations(
        _Run({}, kind, options or Options(), settings), grid or {}, seeds * (1 if folds is None else max(folds, 1))
    )
    # A slip in the last combination should not wait for all the others.
    trainers = (make_trainer(job.kind, job.options, job.settings, **training) for job in combinations)
    reader, *others = {trainer.ranks: trainer for trainer in trainers}.values()
    if others:
        raise UsageError("kinds that rank cannot be compared with kinds that label")
    paths = {path for job in combinations for path in (job.options.lexicon, job.settings.start) if path}
    files = {path: read_bytes(path) for path in paths}
    if baseline and reader.ranks:
        raise UsageError("--baseline is for kinds that label; compare a ranker with `qnlpc rank --kind bm25`")
    examples, held_out, tested = (list(reader.examples(part)) for part in (data, dev, test))
    fold_of = [] if folds is None else fold_numbers(examples, folds, ranks=reader.ranks)
    study = _Study(examples, held_out, tested, fold_of, metric, files, training, skip_failures)
    parts: Sequence[int | None] = range(folds) if folds else [None]
    jobs = [
        job._replace(settings=replace(job.settings, seed=seed), fold=fold)
        for job, fold, seed in product(combinations, parts, range(settings.seed, settings.seed + seeds))
    ]
    if baseline:
        jobs += [jobs[-1]._replace(fold=fold, is_baseline=True) for fold in parts]
    return _trials(study, jobs, workers or Workers())


class _Run(NamedTuple):
    choice: dict[str, Any]
    kind: str
    options: Options
    settings: Settings
    fold: int | None = None
    is_baseline: bool = False

    @property
    def corpus_key(self) -> object:
        """Jobs with equal keys can share a prepared corpus."""
        settings = self.settings
        fixed = settings.optimizer, settings.task, settings.holdout, settings.angle_map, settings.can_map
        return self.kind, self.options, *fixed, bool(settings.start), str(settings.class_weight), self.fold


def _combinations(given: _Run, grid: Mapping[str, Sequence[Any]], runs: int) -> list[_Run]:
    if unknown := sorted(grid.keys() - VARIABLE.keys()):
        raise UsageError(f"{unknown[0]!r} is not an option that can vary{suggest(unknown[0], VARIABLE)}")
    count = runs * math.prod(map(len, grid.values()))
    if count < 1:
        raise UsageError("a sweep needs at least one seed, and one value of each option")
    if count > MAX_TRIALS:
        raise LimitError(f"this is {count:,} trials, and a sweep takes {MAX_TRIALS:,}")

    def chosen(group: Any, choice: dict[str, Any]) -> Any:
        return replace(group, **{name: value for name, value in choice.items() if hasattr(group, name)})

    choices = (dict(zip(grid, values)) for values in product(*grid.values()))
    return [
        _Run(choice, choice.get("kind", given.kind), chosen(given.options, choice), chosen(given.settings, choice))
        for choice in choices
    ]


@dataclass
class _Study:
    """What the trials share. `files` travel with it, since a worker may be on another machine.

    Parsing and planning can take longer than training, so the last prepared corpus is kept for the next trial.
    """

    examples: list[Example]
    dev: list[Example]
    test: list[Example]
    fold_of: list[int]
    metric: str | None
    files: dict[str, bytes]
    training: dict[str, Any]
    skip_failures: bool
    preparing_seconds: float = 0.0
    learning_seconds: float = 0.0
    _prepared: dict[object, object] = field(init=False, default_factory=dict)

    def run(self, job: _Run) -> Trial:
        with TemporaryDirectory(prefix="qnlpc-") as folder:
            options = replace(job.options, lexicon=self._local(job.options.lexicon, Path(folder, "lexicon")))
            settings = replace(job.settings, start=self._local(job.settings.start, Path(folder, "start")))
            keywords = {"reporter": TolerantReporter() if self.skip_failures else None}
            try:
                trainer = make_trainer(job.kind, options, settings, **keywords | self.training)
                trial = self._baseline(trainer, job) if job.is_baseline else self._trained(trainer, job)
            except QnlpcError as error:
                trial = Trial(
                    {"baseline": "baseline"} if job.is_baseline else job.choice, settings.seed, {}, None, error
                )
        return trial._replace(fold=job.fold, ranked_by=self.metric)

    def repays_workers(self, jobs: Sequence[_Run]) -> bool:
        """Each worker must prepare a corpus of its own before it can help."""
        corpora = {job.corpus_key for job in jobs} - self._prepared.keys()
        alone = len(corpora) * self.preparing_seconds + len(jobs) * self.learning_seconds
        return len(jobs) > 1 and alone > WORTH_SECONDS + 2 * self.preparing_seconds

    def _trained(self, trainer: BaseTrainer[Any, Any], job: _Run) -> Trial:
        corpus, start = self._corpus(trainer, job), process_time()
        model = trainer.learn(corpus)
        judged = {"dev": self._fold(job, held=True), "test": self.test}
        scores = trainer.scores | {part: trainer.assess(model, some) for part, some in judged.items() if some}
        self.learning_seconds = process_time() - start
        if "dev" not in scores:
            raise QnlpcError("there are too few examples to hold any out; give --dev")
        return Trial(job.choice, job.settings.seed, scores, model)

    def _baseline(self, trainer: BaseTrainer[Any, Any], job: _Run) -> Trial:
        examples, dev = self._fold(job, held=False), self.dev or self._fold(job, held=True)
        if not dev:
            examples, dev = trainer.split(self._corpus(trainer, job))
        baseline = Baseline(Task.infer(examples, job.settings.task), examples)
        judged = {"train": examples, "dev": dev, "test": self.test}
        scores = {part: baseline.assess(some) for part, some in judged.items() if some or part == "dev"}
        return Trial({"baseline": baseline.name}, 0, scores, None)

    def _fold(self, job: _Run, *, held: bool) -> list[Example]:
        if job.fold is None:
            return [] if held else self.examples
        return [example for example, fold in zip(self.examples, self.fold_of) if (fold == job.fold) == held]

    def _corpus(self, trainer: BaseTrainer[Any, Any], job: _Run) -> object:
        if (key := job.corpus_key) not in self._prepared:
            start = process_time()
            self._prepared.clear()
            examples = trainer.labelled(self._fold(job, held=False))
            self._prepared[key] = trainer.prepare(examples, trainer.labelled(self.dev))
            self.preparing_seconds = process_time() - start
        return self._prepared[key]

    def _local(self, path: str | None, folder: Path) -> str | None:
        if path is None or not in_worker():
            return path
        copy = folder / Path(path).name
        folder.mkdir()
        copy.write_bytes(self.files[path])
        return str(copy)


def _trials(study: _Study, jobs: list[_Run], workers: Workers) -> Iterator[Trial]:
    for done, job in enumerate(jobs):
        left = jobs[done : done + _HORIZON]
        if (workers.chosen or study.repays_workers(left)) and not workers.alone:
            study = replace(study)  # Without the prepared corpus, which holds machine code.
            sent = cloudpickle.dumps(study)
            tasks = (partial(_run_elsewhere, sent, job) for job in jobs[done:])
            yield from map(pickle.loads, workers.results(tasks, most=len(left)))
            return
        yield study.run(job)


_received = lru_cache(maxsize=1)(pickle.loads)


def _run_elsewhere(study: bytes, job: _Run) -> bytes:
    """The model may hold a class from a notebook, which only cloudpickle can send back."""
    return cloudpickle.dumps(_received(study).run(job))
