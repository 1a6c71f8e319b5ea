"""`qnlpc similar`."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from json import dumps
from typing import Annotated, TypeAlias

from cyclopts import App, Parameter

from qnlpc import similarity
from qnlpc.artefacts import write_folder, write_stream
from qnlpc.cli.arguments import (
    AngleOptions,
    LayoutOptions,
    ModelOptions,
    OptimisationOptions,
    make_compiler,
    require_files,
    untrained_note,
)
from qnlpc.cli.console import ConsoleReporter, counted, say
from qnlpc.cli.device_arguments import DeviceOptions, open_sampler
from qnlpc.cli.outputs import check_model_output
from qnlpc.compiler import Compiler
from qnlpc.corpus import Layout, read_corpus
from qnlpc.devices.settings import DeviceSettings
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.model import Model
from qnlpc.model.task import Task
from qnlpc.similarity import Fitting, Pair
from qnlpc.similarity.circuits import Method

FittingOptions: TypeAlias = Annotated[Fitting | None, Parameter(name="*", group="Training")]
Output: TypeAlias = Annotated[str, Parameter(name=["-o", "--output"])]

command = App(name="similar", default_parameter=Parameter(negative=()), result_action="return_value")


@command.default
def compare(
    *texts: str,
    method: Method = "swap-test",
    emit: str | None = None,
    output: Annotated[str | None, Parameter(name=["-o", "--output"])] = None,
    backend: str | None = None,
    json: bool = False,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    angles: AngleOptions = None,
    optimisation: OptimisationOptions = None,
    device: DeviceOptions = None,
) -> int:
    """Measure the overlap of two words, sentences or texts, from 0 to 1.

    Parameters
    ----------
    texts
        The two texts; or one file of pairs, whose scores, if it has any, are compared with the overlaps.
    method
        The circuit for shots and for --emit.
    emit
        Write the circuits in this format, such as qasm2, instead of running them.
    output
        Write the circuits to this folder, with a manifest.
    backend
        jit (the default), numpy, or any that `qnlpc backends` lists.
    json
        Print one JSON object per pair.
    """
    if len(texts) not in (1, 2):
        raise UsageError("give two texts, each in quotes, or one file of pairs")
    compiler, reporter = make_compiler(options, angles, optimisation)
    pairs = similarity.make_pairs(compiler, [texts]) if texts[1:] else similarity.read_pairs(compiler, texts[0], layout)
    if emit or output:
        circuits = [similarity.overlap_circuit(compiler, pair, method) for pair in pairs]
        if output:
            count = write_folder(compiler, circuits, output, emit or "qasm2")
        else:
            count = write_stream(compiler, circuits, sys.stdout, emit or "qasm2")
        return reporter.finish(f"compiled {counted(count, 'circuit')}{untrained_note(compiler)}")
    found: Iterable[tuple[Pair, tuple[float, ...]]]
    if (device or DeviceSettings()).samples(backend):
        found = similarity.sample_overlaps(open_sampler(compiler, backend, device), pairs, method)
    else:
        found = ((pair, (value,)) for pair, value in similarity.overlaps(compiler, pairs, backend))
    results = []
    for pair, (value, *interval) in found:
        results.append((pair, value))
        if json:
            record = {"line": pair.place.line, "first": pair.first.text, "second": pair.second.text, "overlap": value}
            print(dumps(record | ({"interval": interval} if interval else {})))
        else:
            span = " [{:.4f}, {:.4f}]".format(*interval) if interval else ""
            print(f"{value:.4f}{span}  {pair.first.text} | {pair.second.text}")
    return reporter.finish(f"compared {counted(len(results), 'pair')}{untrained_note(compiler)}{_agreement(results)}")


def _agreement(results: list[tuple[Pair, float]]) -> str:
    try:
        scores = [Task().value(pair) for pair, _ in results]
    except InputError:
        return ""
    return f"; Spearman {similarity.spearman([value for _, value in results], scores):.3f}" if scores[1:] else ""


@command.command
def train_pairs(
    *files: str,
    output: Output,
    dev: str | None = None,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    fitting: FittingOptions = None,
) -> int:
    """Train words so that the overlaps of pairs follow their scores.

    Parameters
    ----------
    files
        Tables of two texts and a score.
    output
        The model file to write.
    dev
        Scored pairs that choose the best epoch.
    """
    require_files(files)
    check_model_output(output, [], [*files, dev])
    compiler, reporter = make_compiler(options)
    sets = {"train": [pair for file in files for pair in similarity.read_pairs(compiler, file, layout)]}
    sets |= {"dev": similarity.read_pairs(compiler, dev, layout)} if dev else {}
    if reporter.counts["failed"]:
        return reporter.finish("nothing was trained: mend these lines")
    model = similarity.train_pairs(compiler, sets["train"], sets.get("dev", ()), fitting)
    for name, pairs in sets.items():
        results = list(similarity.overlaps(Compiler(model=model, reporter=reporter), pairs))
        print(f"{name}: {counted(len(results), 'pair')}{_agreement(results)}")
    return _save(model, output, reporter)


@command.command
def train_words(
    *files: str,
    output: Output,
    most_words: int = 10_000,
    most_pairs: int = 300_000,
    window: int = 5,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    fitting: FittingOptions = None,
) -> int:
    """Train word states on how often words occur together. `qnlpc train --start` takes the result.

    Parameters
    ----------
    files
        Any text.
    output
        The model file to write.
    most_words
        How many of the commonest words to train.
    most_pairs
        How many of the commonest pairs of words to train on.
    window
        How many words apart two words may be, and still count.
    """
    require_files(files)
    check_model_output(output, [], list(files))
    compiler, reporter = make_compiler(options)
    texts = (example.text for file in files for example in read_corpus(file, layout, reporter))
    limits = {"most_words": most_words, "most_pairs": most_pairs, "window": window}
    return _save(similarity.train_words(compiler, texts, fitting, **limits), output, reporter)


def _save(model: Model, output: str, reporter: ConsoleReporter) -> int:
    model.save(output)
    return reporter.finish(f"wrote {output}: {counted(len(model.arrays['angles']), 'angle')}")


@command.command
def closest_class(
    *files: str,
    examples: str,
    method: Method = "swap-test",
    backend: str | None = None,
    json: bool = False,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    angles: AngleOptions = None,
    optimisation: OptimisationOptions = None,
    device: DeviceOptions = None,
) -> int:
    """Label each sentence with the class whose state it overlaps most.

    Parameters
    ----------
    files
        The sentences to label.
    examples
        Labelled sentences, to which the classes' states are fitted; so are the words, unless angles are given.
    method
        The circuit for shots.
    backend
        jit (the default), numpy, or any that `qnlpc backends` lists.
    json
        Print one JSON object per sentence.
    """
    require_files(files)
    compiler, reporter = make_compiler(options, angles, optimisation)
    layout = layout or Layout()
    classes = similarity.ClosestVector(compiler, list(compiler.read(examples, layout=replace(layout, labelled=True))))
    sentences = list(compiler.read(*files, layout=replace(layout, labels=layout.labels or classes.labels)))
    runner = open_sampler(compiler, backend, device) if (device or DeviceSettings()).samples(backend) else backend
    results = list(classes.classify(sentences, runner, method))
    for sentence, label, overlaps in results:
        record = {"line": sentence.line, "text": sentence.text, "label": label, "overlaps": overlaps}
        print(dumps(record) if json else f"{sentence.line:>4}  {label}  {overlaps[label]:.4f}  {sentence.text}")
    if right := [found.label == found.sentence.label for found in results if found.sentence.label is not None]:
        say(f"accuracy {sum(right) / len(right):.1%}")
    return reporter.finish(f"labelled {counted(len(results), 'sentence')}")
