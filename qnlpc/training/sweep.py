"""Train over a grid of settings and several seeds, and compare the settings on the dev set."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any, NamedTuple

from qnlpc.corpus import Example
from qnlpc.ir.errors import LimitError, QnlpcError, UsageError, suggest
from qnlpc.model import Model
from qnlpc.options import Options
from qnlpc.parallel.recording import Recorder
from qnlpc.parallel.workers import WORTH_SECONDS, Workers, in_worker
from qnlpc.textfiles import read_bytes
from qnlpc.training import Settings, Trainer

MAX_TRIALS = 100_000
VARIABLE = {field.name: field for kind in (Options, Settings) for field in fields(kind) if field.name != "seed"}
_HOLDOUT = 0.2


class Trial(NamedTuple):
    """One run. `scores` has the figures of "train" and "dev", unless `error` stopped the run."""

    choice: dict[str, Any]
    seed: int
    scores: dict[str, dict[str, Any]]
    model: Model | None
    error: QnlpcError | None = None

    @property
    def metric(self) -> str:
        return "accuracy" if "accuracy" in self.scores["dev"] else "mean_squared_error"

    @property
    def merit(self) -> float:
        """Higher is better."""
        return self.scores["dev"][self.metric] * (1 if self.metric == "accuracy" else -1)


def mean_and_spread(trials: Sequence[Trial], part: str) -> tuple[float, float]:
    """The metric's mean over the seeds, and its sample standard deviation."""
    values = [trial.scores[part][trial.metric] for trial in trials]
    return statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else math.nan


def sweep(
    examples: Sequence[Example],
    dev: Sequence[Example] = (),
    grid: Mapping[str, Sequence[Any]] | None = None,
    seeds: int = 3,
    *,
    options: Options | None = None,
    settings: Settings | None = None,
    workers: Workers | None = None,
    skip_failures: bool = False,
    **training: Any,
) -> Iterator[Trial]:
    """Yield a trial for each seed of each combination in `grid`, whose keys are fields of `Options` and `Settings`.

    Without `dev`, a fifth of the examples is held out: the same ones in every trial. `training` goes to the `Trainer`.
    """
    grid, options, settings, workers = grid or {}, options or Options(), settings or Settings(), workers or Workers()
    for name in grid.keys() - VARIABLE.keys():
        raise UsageError(f"{name!r} is not an option that can vary{suggest(name, VARIABLE)}")
    count = seeds * math.prod(map(len, grid.values()))
    if count < 1:
        raise UsageError("a sweep needs at least one seed, and one value of each option")
    if count > MAX_TRIALS:
        raise LimitError(f"this is {count:,} trials, and a sweep takes {MAX_TRIALS:,}")
    if not dev:
        if settings.holdout == 0:
            raise UsageError("a sweep compares on a dev set; give --dev, or a --holdout above 0")
        settings = replace(settings, holdout=settings.holdout or _HOLDOUT)

    tasks = []
    files: dict[str, bytes] = {}
    for values in product(*grid.values()):
        choice = dict(zip(grid, values))
        chosen = _with(options, choice), _with(settings, choice)
        # A slip in the last combination should not wait for all the others.
        Trainer(*chosen, **training)
        files |= {path: read_bytes(path) for path in (chosen[0].lexicon, chosen[1].start) if path and path not in files}
        for seed in range(settings.seed, settings.seed + seeds):
            job = _Job(choice, chosen[0], replace(chosen[1], seed=seed), training, files, skip_failures)
            tasks.append(partial(_run, job, examples, dev))

    seconds = 0.0
    for done, task in enumerate(tasks):
        left = count - done
        if (workers.chosen or (left > 1 and seconds * left > WORTH_SECONDS)) and not workers.alone:
            yield from workers.results(tasks[done:], most=left)
            return
        start = process_time()
        yield task()
        seconds = process_time() - start


class _Job(NamedTuple):
    """`files` travel with the job, since a worker may be on another machine."""

    choice: dict[str, Any]
    options: Options
    settings: Settings
    training: dict[str, Any]
    files: dict[str, bytes]
    skip_failures: bool


def _with(group: Any, choice: dict[str, Any]) -> Any:
    return replace(group, **{name: value for name, value in choice.items() if hasattr(group, name)})


def _run(job: _Job, examples: Sequence[Example], dev: Sequence[Example]) -> Trial:
    training: dict[str, Any] = {"threads": 1 if in_worker() else None, **job.training}
    with TemporaryDirectory(prefix="qnlpc-") as folder:

        def copied(path: str | None, role: str) -> str | None:
            if path is None or not in_worker():
                return path
            copy = Path(folder, role, Path(path).name)
            copy.parent.mkdir()
            copy.write_bytes(job.files[path])
            return str(copy)

        try:
            trainer = Trainer(
                replace(job.options, lexicon=copied(job.options.lexicon, "lexicon")),
                replace(job.settings, start=copied(job.settings.start, "start")),
                reporter=Recorder() if job.skip_failures else None,
                **training,
            )
            model = trainer.fit(*(list(trainer.compiler.frontend.sentences(part)) for part in (examples, dev)))
            if "dev" not in trainer.scores:
                raise QnlpcError("there are too few examples to hold any out; give --dev")
        except QnlpcError as error:
            return Trial(job.choice, job.settings.seed, {}, None, error)
    return Trial(job.choice, job.settings.seed, trainer.scores, model)
