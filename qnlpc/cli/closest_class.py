"""`qnlpc similar closest-class`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from json import dumps
from typing import NamedTuple

from qnlpc.cli.arguments import Compilation, CompilationOptions, require_files
from qnlpc.cli.circuit_arguments import NOT_WRITING, WritingOptions
from qnlpc.cli.console import counted, say, show
from qnlpc.cli.device_arguments import DeviceOptions, chosen_sampler, plan_as_json
from qnlpc.corpus import Layout
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import UsageError
from qnlpc.model.metrics import Scorecard, format_score
from qnlpc.model.strays import without_strays
from qnlpc.sampling.settings import DeviceSettings
from qnlpc.similarity import ClosestVector, overlap_circuit
from qnlpc.similarity.circuits import Method, built
from qnlpc.similarity.search import USEFUL_SHOTS, ClassSearch, Found


class _Answer(NamedTuple):
    """A sentence's label, with its `figures` for a person and its `fields` for JSON."""

    sentence: Sentence
    label: str
    figures: str
    fields: dict[str, object]


def command(
    *files: str,
    examples: str,
    method: Method | None = None,
    search: bool = False,
    bits: int | None = None,
    writing: WritingOptions = NOT_WRITING,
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
        The circuit that measures each overlap from shots. Default: swap-test.
    search
        Find the class by amplitude estimation and Dürr and Høyer's search, and count the queries.
    bits
        The bits of each estimate in the search. Default: 6, or more for a sentence that loses shots.
    backend
        jit (the default), numpy, or any that `qnlpc backends` lists.
    json
        Print one JSON object per sentence.
    """
    require_files(files)
    device = _settings(device or DeviceSettings(), backend, search=search, bits=bits, method=method)
    compiler, reporter = given.compiler()
    layout = given.layout or Layout()
    labelled = list(compiler.read(examples, layout=replace(layout, labelled=True)))
    classes = ClosestVector(compiler, without_strays(labelled, reporter))
    compiler, unread_examples = classes.compiler, len(reporter.failures)
    sentences = list(compiler.read(*files, layout=layout.for_model(classes.labels)))
    searcher, test = ClassSearch(classes, bits, device.shot_seed) if search else None, method or "swap-test"
    if writing.is_wanted:
        if searcher:
            return reporter.finish(writing.write(compiler, searcher.circuits(searcher.classify(sentences))))
        tests = built(compiler, classes.pairs(sentences), lambda compiler, pair: overlap_circuit(compiler, pair, test))
        return reporter.finish(writing.write(compiler, [each for _, each in tests]))
    runner = chosen_sampler(compiler, backend, device) or backend
    if searcher:
        answers = list(_searched(searcher.classify(sentences, runner)))
    else:
        with plan_as_json(json):
            answers = [
                _Answer(sentence, label, f"{overlaps[label]:.4f}", {"overlaps": overlaps})
                for sentence, label, overlaps in classes.classify(sentences, runner, test)
            ]
    scorecard = Scorecard(classes.task, reporter)
    for sentence, label, figures, fields in answers:
        record = {"line": sentence.line, "text": sentence.text, "label": label, **fields}
        show(dumps(record) if json else f"{sentence.line:>4}  {label}  {figures}  {sentence.text}")
        scorecard.add(sentence, label)
    if scores := scorecard.scores(reporter.failures[unread_examples:]):
        say(format_score("against the labels", scores))
    return reporter.finish(f"labelled {counted(len(answers), 'sentence')}")


def _settings(
    device: DeviceSettings, backend: str | None, *, search: bool, bits: int | None, method: Method | None
) -> DeviceSettings:
    """Refuse the options that would be ignored. A search needs few shots of each circuit."""
    if not search:
        if bits is not None:
            raise UsageError("--bits goes with --search")
        return device
    unsuited = {"method": method, "precision": device.precision, "dry-run": device.dry_run, "mitigate": device.mitigate}
    if flags := [flag for flag, value in unsuited.items() if value]:
        raise UsageError(
            f"--search picks each of its circuits from single shots of the last, so it takes no --{flags[0]}"
        )
    return replace(device, shots=device.shots or USEFUL_SHOTS) if device.samples(backend) else device


def _searched(results: Iterable[Found]) -> Iterator[_Answer]:
    queries = sampling = 0
    for found in results:
        queries, sampling = queries + found.queries, sampling + found.sampling_queries
        figures = f"{found.overlap:.4f}  {found.queries:,} queries (plain sampling: {found.sampling_queries:,})"
        fields = {"overlap": found.overlap, "bits": found.rounds[0].bits, "rounds": len(found.rounds)}
        counts = {"queries": found.queries, "sampling_queries": found.sampling_queries}
        yield _Answer(found.sentence, found.label, figures, {**fields, **counts})
    say(f"the search made {queries:,} queries; plain sampling would need {sampling:,} for the same precision")
