"""`qnlpc sweep`."""

import math
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from json import dumps
from statistics import fmean
from typing import Annotated, Any, Literal, get_type_hints

from cyclopts import CycloptsError, Parameter, convert

from qnlpc.cli.arguments import LayoutOptions, ModelOptions, require_files
from qnlpc.cli.console import ConsoleReporter, counted, tracked
from qnlpc.cli.outputs import check_model_output
from qnlpc.cli.parallel_arguments import WorkerOptions
from qnlpc.cli.train import NOTHING_TRAINED, SettingsOptions
from qnlpc.ir.errors import UsageError, suggest
from qnlpc.model import DIAGRAM
from qnlpc.model.strays import without_strays
from qnlpc.options import Options
from qnlpc.reporting import TolerantReporter
from qnlpc.training import Settings, make_trainer, train
from qnlpc.training.sweep import VARIABLE, sweep
from qnlpc.training.table import SweepTable, writer_for
from qnlpc.training.trials import Trial

# A comma belongs to a value of these, as in `n=2,s=1`.
_LISTS = ("qubits", "dimensions", "rewrite", "class_weight")


def command(
    *files: str,
    vary: list[str] | None = None,
    seeds: int = 3,
    kind: str = DIAGRAM,
    dev: str | None = None,
    folds: int | None = None,
    test: str | None = None,
    metric: str | None = None,
    baseline: bool = False,
    table: list[str] | None = None,
    output: Annotated[str | None, Parameter(name=["-o", "--output"])] = None,
    json: bool = False,
    skip_failures: bool = False,
    backend: Literal["jit", "numpy"] | None = None,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    settings: SettingsOptions = None,
    workers: WorkerOptions = None,
) -> int:
    """Train with several seeds for each combination of settings, and rank the combinations on held-out examples.

    Parameters
    ----------
    files
        Labelled sentences, as for `qnlpc train`.
    vary
        A model or training option and its values, as in `layers=1,2` or `'qubits=1 n=2,s=1'`. May be repeated.
    seeds
        How many seeds each combination gets, counting from --seed.
    kind
        The model, as for `qnlpc train`. It can vary too.
    dev
        Labelled sentences to compare on. Default: a fifth of the corpus.
    folds
        Compare by cross-validation over this many folds, in place of a dev set.
    test
        Labelled sentences to score every trial on. They have no say in the ranking.
    metric
        What to rank by: accuracy, balanced_accuracy, macro_f1, calibration_error or brier_score; mean_squared_error,
        mean_absolute_error or correlation for real values; map or mrr for rankers. Default: the first that applies.
    baseline
        Add a row for logistic regression on the words, with the same splits.
    table
        Also write the table to this .csv, .md or .tex file. May be repeated.
    output
        Write the best seed's model of the best combination here. With --folds, it is trained on all examples.
    json
        Print one JSON object per trial as it ends, instead of the table.
    skip_failures
        Train on the other sentences when some cannot be read, instead of stopping.
    backend
        jit (the default) or numpy.
    """
    require_files(files)
    if output:
        check_model_output(output)
    for path in table or ():
        writer_for(path)
    grid, reporter = _grid(vary or []), ConsoleReporter()
    reader = make_trainer(grid.get("kind", [kind])[0], reporter=reporter)
    examples = [example for file in files for example in reader.examples(file, layout)]
    held_out, tested = (list(reader.examples(file, layout)) if file else [] for file in (dev, test))
    if not (reader.ranks or "task" in grid):
        examples = without_strays(examples, reporter, settings.task if settings else None, held_out)
    if reporter.counts["failed"] and not skip_failures:
        return reporter.finish(NOTHING_TRAINED)
    reporter.counts.clear()

    given: dict[str, Any] = {"kind": kind, "options": options, "settings": settings, "backend": backend}
    judging: dict[str, Any] = {"test": tested, "folds": folds, "metric": metric, "baseline": baseline}
    trials = sweep(examples, held_out, grid, seeds, workers=workers, skip_failures=skip_failures, **given, **judging)
    total = (folds or 1) * (seeds * math.prod(map(len, grid.values())) + baseline)
    shown = tracked(trials, "training", total, quiet=json and sys.stdout.isatty())
    done, best = _compared(_successes(shown, reporter, json=json), None if folds else output)
    if best is None:
        return reporter.finish("nothing was trained")
    results = SweepTable(done)
    print("" if json else results.text(), end="")
    for path in table or ():
        results.save(path)
    saved = f"; wrote its seed {best.seed} to {output}" if output else ""
    if output and folds:
        train(examples, reporter=TolerantReporter() if skip_failures else None, **given | best.choice).save(output)
        saved = f"; trained it on all examples, and wrote {output}"
    where = "across the folds" if folds else "on the dev set"
    return reporter.finish(f"ran {counted(total, 'trial')}; best {where}: {best.label}{saved}")


def _compared(trials: Iterable[Trial], output: str | None) -> tuple[list[Trial], Trial | None]:
    """All trials without their models, and the best trial of the best combination, which is never the baseline."""
    done: list[Trial] = []
    best, best_merit = None, -math.inf
    for _, group in groupby(trials, lambda trial: trial.label):
        runs = list(group)
        done += [trial._replace(model=None) for trial in runs]
        merit, leader = fmean(trial.merit for trial in runs), max(runs, key=lambda trial: trial.merit)
        if leader.model and (best is None or merit > best_merit):
            best, best_merit = leader, merit
            # Saved at once, so that a sweep that is cut short still leaves its best.
            if output:
                leader.model.save(output)
    return done, best


def _successes(trials: Iterable[Trial], reporter: ConsoleReporter, *, json: bool) -> Iterator[Trial]:
    """Failures are counted, and each different one is told once."""
    told = set()
    for trial in trials:
        if json:
            print(dumps(_record(trial)), flush=True)
        if trial.error is None:
            yield trial
            continue
        reporter.counts["failed"] += 1
        if str(trial.error) not in told:
            told.add(str(trial.error))
            reporter.note(f"{trial.label}, seed {trial.seed}, failed:")
            reporter.failed(trial.error)


def _grid(specifications: list[str]) -> dict[str, list[Any]]:
    hints = {"kind": str} | get_type_hints(Options) | get_type_hints(Settings)
    grid: dict[str, list[Any]] = {}
    for specification in specifications:
        written, _, values = specification.partition("=")
        name = written.strip("- ").replace("-", "_")
        if name not in VARIABLE:
            hint = "; use --seeds" if name == "seed" else suggest(name, VARIABLE)
            raise UsageError(f"--vary: {written!r} is not a model or training option that can vary{hint}")
        gap = r"(?<![,\s])\s+" if name in _LISTS else r"[\s,]+"
        texts = [text for text in re.split(gap + r"(?![^()]*\))", values.strip()) if text]
        if not texts or name in grid:
            raise UsageError(f"--vary: give {written} once, with its values, as in layers=1,2")
        try:
            grid[name] = list(dict.fromkeys(_value(name, hints[name], text) for text in texts))
        except (CycloptsError, ValueError):
            raise UsageError(f"--vary: {values!r} are not all values of --{name.replace('_', '-')}") from None
    return grid


def _value(name: str, hint: Any, text: str) -> Any:
    if text == "default":
        return VARIABLE[name]
    return int(text) if hint in (int, int | None) else convert(hint, [text])


def _record(trial: Trial) -> dict[str, object]:
    outcome = {"error": trial.error.message} if trial.error else trial.scores
    return {
        "settings": trial.choice,
        "seed": trial.seed,
        **({} if trial.fold is None else {"fold": trial.fold}),
        **outcome,
    }
