"""`qnlpc train`."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from cyclopts import Parameter

from qnlpc.backends.engine import EXACT_BACKENDS
from qnlpc.cli.arguments import LayoutOptions, ModelOptions, OptimisationOptions, require_files
from qnlpc.cli.console import ConsoleReporter, counted, say, tracked
from qnlpc.cli.device_arguments import DeviceOptions, open_sampler
from qnlpc.cli.outputs import check_model_output
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.model import DIAGRAM, Model
from qnlpc.model.metrics import Scores, format_score
from qnlpc.sampling.settings import DeviceSettings
from qnlpc.training import Settings, make_trainer
from qnlpc.training.base import BaseTrainer, HasTask
from qnlpc.training.baseline import Baseline, baseline_name
from qnlpc.training.checkpoint import checkpoint_of
from qnlpc.training.curves import LearningCurve
from qnlpc.training.loop import EpochRecord

SettingsOptions: TypeAlias = Annotated[Settings | None, Parameter(name="*", group="Training", negative=None)]
NOTHING_TRAINED = "nothing was trained: mend these lines, or pass --skip-failures"


def command(
    *files: str,
    output: Annotated[str, Parameter(name=["-o", "--output"])],
    kind: str = DIAGRAM,
    dev: str | None = None,
    log: str | None = None,
    plot: str | None = None,
    baseline: bool = False,
    resume: Annotated[bool | None, Parameter(negative="--no-resume")] = None,
    skip_failures: bool = False,
    backend: str | None = None,
    noise: str | None = None,
    threads: int | None = None,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    settings: SettingsOptions = None,
    optimisation: OptimisationOptions = None,
    device: DeviceOptions = None,
) -> int:
    """Train a model on labelled sentences.

    Parameters
    ----------
    files
        Labelled sentences: each line is a label, then the text.
    output
        The model file to write.
    kind
        The model: diagram; quantum-bow, qsvm, texttn, waves or gqlm; qin, for conversations; or, for rows of query,
        candidate and relevance, cnm, nnqlm-1, nnqlm-2, qmwf-lm or qinm. Its options go in brackets, as in
        `qsvm(encoding=amplitude)`.
    dev
        Labelled sentences that choose the best epoch, and stop training early.
    log
        Write each epoch's losses and scores here, as JSON Lines.
    plot
        Draw the learning curves into this .png, .svg or .pdf file.
    baseline
        Also report logistic regression on the words, trained and judged on the same split.
    resume
        Carry on from OUTPUT.checkpoint. Default: if there is one of this very run.
    skip_failures
        Train on the other sentences when some cannot be read, instead of stopping.
    backend
        jit (the default) or numpy; or, for an optimizer without gradients, any that `qnlpc backends` lists.
    noise
        Train and score under the errors of this device, such as fake_kingston, or of a noise model in a .json file.
    threads
        The most threads for the JIT to use. The model is the same with any number.
    """
    require_files(files)
    checkpoint = Path(checkpoint_of(output))
    check_model_output(output)
    reporter = ConsoleReporter()
    running: dict[str, Any] = {"backend": backend, "threads": threads, **(vars(optimisation) if optimisation else {})}
    running |= {"noise": noise} if noise is not None else {}
    if (device or DeviceSettings()).samples(backend):
        if backend and backend not in EXACT_BACKENDS:
            from qnlpc.backends.devices import entry_for

            entry_for(backend)  # A name that is unknown is the fault, whatever the optimiser.
        running["sampler"] = partial(open_sampler, backend=backend or "jit", settings=device)
        running["backend"] = backend if backend in EXACT_BACKENDS else None
    trainer = make_trainer(kind, options, settings, reporter=reporter, **running)
    if (log or plot or resume) and not trainer.has_epochs:
        raise UsageError(f"--kind {kind} is fitted in one step, so it takes no --log, --plot or --resume")
    curve = LearningCurve(plot) if plot else None

    examples = [example for file in files for example in trainer.labelled(file, layout)]
    held_out = trainer.labelled(dev, layout) if dev else []
    if reporter.counts["failed"] and not skip_failures:
        return reporter.finish(NOTHING_TRAINED)
    corpus = trainer.prepare(examples, held_out)
    if reporter.counts["failed"] and not skip_failures:  # A stray label, or a line without the common root.
        return reporter.finish(NOTHING_TRAINED)
    of_baseline = _baseline_scores(trainer, corpus) if baseline else None
    if resume is False:
        checkpoint.unlink(missing_ok=True)
    try:
        model = trainer.learn(corpus, checkpoint=checkpoint, watch=partial(_logged, trainer, log, resume))
    except KeyboardInterrupt:
        say("interrupted" + (f"; the same command resumes from {checkpoint}" if checkpoint.exists() else ""))
        return 130
    model.save(output)
    if trainer.has_epochs:
        checkpoint.unlink(missing_ok=True)

    for name, scores in trainer.scores.items():
        print(format_score(name, scores))
    if not (trainer.ranks or "dev" in trainer.scores or "sampler" in running or trainer.settings.holdout == 0):
        estimate = trainer.cross_validate(corpus)
        print(
            format_score("held out", estimate) if estimate else "held out: none, as there are too few different texts"
        )
    if of_baseline:
        print(format_score(baseline_name(model.task), of_baseline))
    if curve and trainer.best:
        score_name = "MAP" if trainer.ranks else "accuracy" if model.labels else "mean absolute error"
        curve.draw(trainer.history, trainer.best, score_name)
    reporter.finish(f"wrote {output}: {_described(model, trainer.best)}")
    return 0


def _baseline_scores(trainer: BaseTrainer[Any, Any], corpus: HasTask) -> Scores:
    examples, dev = trainer.split(corpus)
    scores = Baseline(corpus.task, examples).assess(dev) if dev else trainer.cross_validate(corpus, baseline=True)
    if scores is None:
        raise InputError("there are too few different texts to judge a baseline on; give --dev")
    return scores


def _logged(
    trainer: BaseTrainer[Any, Any], log: str | None, resume: bool | None, records: Iterable[EpochRecord], most: int
) -> Iterator[EpochRecord]:
    if resume and not trainer.history:
        raise InputError("there is no checkpoint of this run to resume from")
    with open(log or os.devnull, "w", buffering=1) as file:
        file.writelines(record.log_line() for record in trainer.history)
        for record in tracked(records, "training", most):
            file.write(record.log_line())
            yield record


def _described(model: Model, kept: EpochRecord | None) -> str:
    size = counted(sum(array.size for array in model.arrays.values()), "weight")
    return f"a {model.kind.name} model of {size}" + (
        f", from epoch {kept.epoch} of restart {kept.restart}" if kept else ""
    )
