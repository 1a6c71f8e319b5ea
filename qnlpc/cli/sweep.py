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
from qnlpc.model.metrics import aligned
from qnlpc.model.strays import without_strays
from qnlpc.options import Options
from qnlpc.training import Settings, make_trainer
from qnlpc.training.sweep import VARIABLE, Trial, mean_and_spread, sweep

# A comma belongs to a value of these, as in `n=2,s=1`.
_LISTS = ("qubits", "dimensions", "rewrite")


def command(
    *files: str,
    vary: list[str] | None = None,
    seeds: int = 3,
    kind: str = DIAGRAM,
    dev: str | None = None,
    output: Annotated[str | None, Parameter(name=["-o", "--output"])] = None,
    json: bool = False,
    skip_failures: bool = False,
    backend: Literal["jit", "numpy"] | None = None,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    settings: SettingsOptions = None,
    workers: WorkerOptions = None,
) -> int:
    """Train with several seeds for each combination of settings, and rank the combinations on the dev set.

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
    output
        Write the best seed's model of the best combination here.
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
    grid, reporter = _grid(vary or []), ConsoleReporter()
    reader = make_trainer(grid.get("kind", [kind])[0], reporter=reporter)
    examples = [example for file in files for example in reader.examples(file, layout)]
    held_out = list(reader.examples(dev, layout)) if dev else []
    if not (reader.ranks or "task" in grid):
        examples = without_strays(examples, reporter, settings.task if settings else None, held_out)
    if reporter.counts["failed"] and not skip_failures:
        return reporter.finish(NOTHING_TRAINED)
    reporter.counts.clear()

    given: dict[str, Any] = {"kind": kind, "options": options, "settings": settings, "workers": workers}
    trials = sweep(examples, held_out, grid, seeds, skip_failures=skip_failures, backend=backend, **given)
    total = seeds * math.prod(map(len, grid.values()))
    shown = tracked(trials, "training", total, quiet=json and sys.stdout.isatty())
    ranked: list[list[Trial]] = []
    best, best_merit = None, -math.inf
    for _, group in groupby(_successes(shown, reporter, json=json), _label):
        done = list(group)
        ranked.append([trial._replace(model=None) for trial in done])
        if best is None or _merit(done) > best_merit:
            best, best_merit = max(done, key=lambda trial: trial.merit), _merit(done)
            # Saved at once, so that a sweep that is cut short still leaves its best.
            if output and best.model:
                best.model.save(output)
    if best is None:
        return reporter.finish("nothing was trained")
    if not json:
        print(_table(sorted(ranked, key=_merit, reverse=True)))
    saved = f"; wrote its seed {best.seed} to {output}" if output else ""
    return reporter.finish(f"ran {counted(total, 'trial')}; best on the dev set: {_label(best)}{saved}")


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
            reporter.note(f"{_label(trial)}, seed {trial.seed}, failed:")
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


def _label(trial: Trial) -> str:
    chosen = (f"{name.replace('_', '-')}={'default' if v is None else v}" for name, v in trial.choice.items())
    return " ".join(chosen) or "the given settings"


def _merit(trials: list[Trial]) -> float:
    return fmean(trial.merit for trial in trials)


def _record(trial: Trial) -> dict[str, object]:
    outcome = {"error": trial.error.message} if trial.error else trial.scores
    return {"settings": trial.choice, "seed": trial.seed, **outcome}


def _table(ranked: list[list[Trial]]) -> str:
    metric = ranked[0][0].metric

    def figure(trials: list[Trial], part: str) -> str:
        mean, spread = mean_and_spread(trials, part)
        form = {"accuracy": ".1%", "map": ".4f"}.get(metric, ".4g")
        return f"{mean:{form}}" + (f" ± {spread:{form}}" if len(trials) > 1 else "")

    rows = [["settings", f"dev {metric.replace('_', ' ').replace('map', 'MAP')}", "train", "seeds"]]
    rows += [[_label(each[0]), figure(each, "dev"), figure(each, "train"), str(len(each))] for each in ranked]
    return "\n".join(aligned(rows))
