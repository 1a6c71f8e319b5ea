"""Train over a grid of settings and several seeds, and compare the settings on the dev set."""

from __future__ import annotations

import math
import pickle
import statistics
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
from qnlpc.model import DIAGRAM, Model
from qnlpc.model.metrics import Scores, main_metric
from qnlpc.options import Options
from qnlpc.parallel.workers import WORTH_SECONDS, Workers, in_worker
from qnlpc.reporting import TolerantReporter
from qnlpc.textfiles import read_bytes
from qnlpc.training.api import make_trainer
from qnlpc.training.base import BaseTrainer, Data
from qnlpc.training.settings import Settings

MAX_TRIALS = 100_000
# What can vary, with its default.
VARIABLE: dict[str, Any] = {"kind": DIAGRAM} | {
    each.name: each.default for group in (Options, Settings) for each in fields(group) if each.name != "seed"
}
_HOLDOUT = 0.2
# How many of the coming trials count towards starting workers.
_HORIZON = 1024


class Trial(NamedTuple):
    """One run. `scores` has the figures of "train" and "dev", unless `error` stopped the run."""

    choice: dict[str, Any]
    seed: int
    scores: dict[str, Scores]
    model: Model | None
    error: QnlpcError | None = None

    @property
    def metric(self) -> str:
        return main_metric(self.scores["dev"])

    @property
    def merit(self) -> float:
        """Higher is better."""
        return self.scores["dev"][self.metric] * (-1 if self.metric == "mean_squared_error" else 1)


def mean_and_spread(trials: Sequence[Trial], part: str) -> tuple[float, float]:
    """The metric's mean over the seeds, and its sample standard deviation."""
    values = [trial.scores[part][trial.metric] for trial in trials]
    return statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else math.nan


def sweep(
    data: Data,
    dev: Data = (),
    grid: Mapping[str, Sequence[Any]] | None = None,
    seeds: int = 3,
    *,
    kind: str = DIAGRAM,
    options: Options | None = None,
    settings: Settings | None = None,
    workers: Workers | None = None,
    skip_failures: bool = False,
    **training: Any,
) -> Iterator[Trial]:
    """Yield a trial for each seed of each combination in `grid`: of `kind`, and the fields of `Options` and `Settings`.

    Without `dev`, a fifth of the examples is held out: the same ones in every trial. `training` goes to the `Trainer`.
    """
    settings = settings or Settings()
    if not dev:
        if settings.holdout == 0:
            raise UsageError("a sweep compares on a dev set; give --dev, or a --holdout above 0")
        settings = replace(settings, holdout=settings.holdout or _HOLDOUT)
    combinations = _combinations(_Run({}, kind, options or Options(), settings), grid or {}, seeds)
    # A slip in the last combination should not wait for all the others.
    trainers = (make_trainer(job.kind, job.options, job.settings, **training) for job in combinations)
    reader, *others = {trainer.ranks: trainer for trainer in trainers}.values()
    if others:
        raise UsageError("kinds that rank cannot be compared with kinds that label")
    paths = {path for job in combinations for path in (job.options.lexicon, job.settings.start) if path}
    files = {path: read_bytes(path) for path in paths}
    study = _Study(list(reader.examples(data)), list(reader.examples(dev)), files, training, skip_failures)
    jobs = [
        job._replace(settings=replace(job.settings, seed=seed))
        for job in combinations
        for seed in range(settings.seed, settings.seed + seeds)
    ]
    return _trials(study, jobs, workers or Workers())


class _Run(NamedTuple):
    choice: dict[str, Any]
    kind: str
    options: Options
    settings: Settings

    @property
    def corpus_key(self) -> object:
        """Jobs with equal keys can share a prepared corpus."""
        settings = self.settings
        fixed = settings.optimizer, settings.task, settings.holdout, settings.angle_map, settings.can_map
        return self.kind, self.options, *fixed, bool(settings.start)


def _combinations(given: _Run, grid: Mapping[str, Sequence[Any]], seeds: int) -> list[_Run]:
    if unknown := sorted(grid.keys() - VARIABLE.keys()):
        raise UsageError(f"{unknown[0]!r} is not an option that can vary{suggest(unknown[0], VARIABLE)}")
    count = seeds * math.prod(map(len, grid.values()))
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
                model = self._fit(trainer, job.corpus_key)
                if "dev" not in trainer.scores:
                    raise QnlpcError("there are too few examples to hold any out; give --dev")
            except QnlpcError as error:
                return Trial(job.choice, settings.seed, {}, None, error)
        return Trial(job.choice, settings.seed, trainer.scores, model)

    def repays_workers(self, jobs: Sequence[_Run]) -> bool:
        """Each worker must prepare a corpus of its own before it can help."""
        corpora = {job.corpus_key for job in jobs} - self._prepared.keys()
        alone = len(corpora) * self.preparing_seconds + len(jobs) * self.learning_seconds
        return len(jobs) > 1 and alone > WORTH_SECONDS + 2 * self.preparing_seconds

    def _fit(self, trainer: BaseTrainer[Any, Any], key: object) -> Model:
        start = process_time()
        if key not in self._prepared:
            self._prepared.clear()
            self._prepared[key] = trainer.prepare(trainer.labelled(self.examples), trainer.labelled(self.dev))
            self.preparing_seconds, start = process_time() - start, process_time()
        model = trainer.learn(self._prepared[key])
        self.learning_seconds = process_time() - start
        return model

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
