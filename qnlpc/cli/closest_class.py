"""`qnlpc similar closest-class`."""

from dataclasses import replace
from json import dumps

from qnlpc.cli.arguments import Compilation, CompilationOptions, require_files
from qnlpc.cli.console import counted, say, show
from qnlpc.cli.device_arguments import DeviceOptions, chosen_sampler, plan_as_json
from qnlpc.corpus import Layout
from qnlpc.model.metrics import Scorecard, format_score
from qnlpc.model.strays import without_strays
from qnlpc.similarity import ClosestVector
from qnlpc.similarity.circuits import Method


def command(
    *files: str,
    examples: str,
    method: Method = "swap-test",
    backend: str | None = None,
    json: bool = False,
    given: CompilationOptions = Compilation(),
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
    compiler, reporter = given.compiler()
    layout = given.layout or Layout()
    labelled = list(compiler.read(examples, layout=replace(layout, labelled=True)))
    classes = ClosestVector(compiler, without_strays(labelled, reporter))
    compiler, unread_examples = classes.compiler, len(reporter.failures)
    sentences = list(compiler.read(*files, layout=layout.for_model(classes.labels)))
    runner = chosen_sampler(compiler, backend, device) or backend
    with plan_as_json(json):
        results, scorecard = list(classes.classify(sentences, runner, method)), Scorecard(classes.task, reporter)
    for sentence, label, overlaps in results:
        record = {"line": sentence.line, "text": sentence.text, "label": label, "overlaps": overlaps}
        show(dumps(record) if json else f"{sentence.line:>4}  {label}  {overlaps[label]:.4f}  {sentence.text}")
        scorecard.add(sentence, label)
    if scores := scorecard.scores(reporter.failures[unread_examples:]):
        say(format_score("against the labels", scores))
    return reporter.finish(f"labelled {counted(len(results), 'sentence')}")
