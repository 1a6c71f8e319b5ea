"""`qnlpc train`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from qnlpc.backends.engine import EXACT_BACKENDS
from qnlpc.cli.arguments import LayoutOptions, ModelOptions, OptimisationOptions, require_files
from qnlpc.cli.console import ConsoleReporter, counted, say, tracked
from qnlpc.cli.device_arguments import DeviceOptions, open_sampler
from qnlpc.cli.outputs import check_model_output
from qnlpc.corpus import Layout
from qnlpc.devices.settings import DeviceSettings
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.model import DIAGRAM
from qnlpc.model.metrics import format_score
from qnlpc.training import Settings, Trainer
from qnlpc.training.curves import LearningCurve, log_line
from qnlpc.training.search import Record

if TYPE_CHECKING:
    from qnlpc.zoo.training import Trainer as OtherTrainer

_NOTHING_TRAINED = "nothing was trained: mend these lines, or pass --skip-failures"


def command(
    *files: str,
    output: Annotated[str, Parameter(name=["-o", "--output"])],
    kind: str = DIAGRAM,
    dev: str | None = None,
    log: str | None = None,
    plot: str | None = None,
    resume: Annotated[bool | None, Parameter(negative="--no-resume")] = None,
    skip_failures: bool = False,
    backend: str | None = None,
    threads: int | None = None,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    settings: Annotated[Settings | None, Parameter(name="*", group="Training")] = None,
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
        The model: diagram; quantum-bow, qsvm, texttn or gqlm; or, for rows of query, candidate and relevance, cnm,
        nnqlm-1, nnqlm-2 or qmwf-lm. Its options go in brackets, as in `qsvm(encoding=amplitude)`.
    dev
        Labelled sentences that choose the best epoch, and stop training early.
    log
        Write each epoch's losses and scores here, as JSON Lines.
    plot
        Draw the learning curves into this .png, .svg or .pdf file.
    resume
        Carry on from OUTPUT.checkpoint. Default: if there is one.
    skip_failures
        Train on the other sentences when some cannot be read, instead of stopping.
    backend
        jit (the default) or numpy; or, for an optimizer without gradients, any that `qnlpc backends` lists.
    threads
        The most threads for the JIT to use. The model is the same with any number.
    """
    require_files(files)
    checkpoint = Path(f"{output}.checkpoint")
    check_model_output(output, [log, plot], [*files, dev, settings.vectors if settings else None])
    reporter = ConsoleReporter()
    if kind != DIAGRAM:
        from qnlpc.zoo.training import Trainer as OtherTrainer

        unused = {"plot": plot, "resume": resume, "backend": backend, "threads": threads}
        for name in [name for name, value in unused.items() if value]:
            raise UsageError(f"--{name} is for training diagrams, not --kind {kind}")
        if optimisation or device:
            raise UsageError(f"training --kind {kind} runs no circuit, so it takes no options of passes or devices")
        other = OtherTrainer(kind, options, settings, reporter)
        return _train_other(other, files, dev, layout, output, log, reporter, skip_failures=skip_failures)
    if resume and not checkpoint.exists():
        raise InputError("there is no checkpoint to resume from", Location(str(checkpoint)))
    curve = LearningCurve(plot) if plot else None
    exact = not (device or DeviceSettings()).samples(backend)
    trainer = Trainer(
        options,
        settings,
        backend=backend if backend in EXACT_BACKENDS else None,
        threads=threads,
        sampler=None if exact else partial(open_sampler, backend=backend or "jit", settings=device),
        reporter=reporter,
        **(vars(optimisation) if optimisation else {}),
    )
    sentences = [sentence for file in files for sentence in trainer.labelled(file, layout)]
    held_out = trainer.labelled(dev, layout) if dev else []
    if reporter.counts["failed"] and not skip_failures:
        return reporter.finish(_NOTHING_TRAINED)
    if resume is False:
        checkpoint.unlink(missing_ok=True)

    def watch(records: Iterable[Record], total: int) -> Iterator[Record]:
        with ExitStack() as stack:
            file = stack.enter_context(open(log, "w", buffering=1)) if log else None
            if file:
                file.writelines(map(log_line, trainer.history))
            for record in tracked(records, "training", total):
                if file:
                    file.write(log_line(record))
                yield record

    try:
        model = trainer.fit(sentences, held_out, checkpoint=checkpoint, watch=watch)
    except KeyboardInterrupt:
        say("interrupted" + (f"; the same command resumes from {checkpoint}" if checkpoint.exists() else ""))
        return 130
    model.save(output)
    checkpoint.unlink(missing_ok=True)
    best = trainer.best
    assert best is not None
    for name, scores in trainer.scores.items():
        print(format_score(name, scores))
    if curve:
        curve.draw(trainer.history, best, "accuracy" if model.labels else "mean absolute error")
    angles = counted(len(model.arrays["angles"]), "angle")
    reporter.finish(f"wrote {output}: {angles}, from epoch {best.epoch} of restart {best.restart}")
    return 0


def _train_other(
    trainer: "OtherTrainer",
    files: tuple[str, ...],
    dev: str | None,
    layout: Layout | None,
    output: str,
    log: str | None,
    reporter: ConsoleReporter,
    *,
    skip_failures: bool,
) -> int:
    examples = [example for file in files for example in trainer.labelled(file, layout)]
    held_out = trainer.labelled(dev, layout) if dev else []
    if reporter.counts["failed"] and not skip_failures:
        return reporter.finish(_NOTHING_TRAINED)

    def watch(records: Iterable[dict[str, float]], total: int) -> Iterator[dict[str, float]]:
        with open(log or os.devnull, "w", buffering=1) as file:
            for record in tracked(records, "training", total):
                file.write(dumps(record) + "\n")
                yield record

    try:
        model = trainer.fit(examples, held_out, watch)
    except KeyboardInterrupt:
        say("interrupted")
        return 130
    model.save(output)
    print(trainer.report(model))
    epoch = f", from epoch {model.details['epoch']}" if "epoch" in model.details else ""
    reporter.finish(f"wrote {output}: a {model.kind} model{epoch}")
    return 0
