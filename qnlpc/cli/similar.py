"""`qnlpc similar`."""

from collections.abc import Iterable
from functools import partial

from cyclopts import App, Parameter

from qnlpc import similarity
from qnlpc.cli.arguments import Compilation, CompilationOptions, untrained_note
from qnlpc.cli.circuit_arguments import NOT_WRITING, WritingOptions
from qnlpc.cli.comparing import given_pairs, overlap_fields, report, with_interval
from qnlpc.cli.console import counted
from qnlpc.cli.device_arguments import DeviceOptions, chosen_sampler, plan_as_json
from qnlpc.similarity import Pair
from qnlpc.similarity.circuits import Method, built
from qnlpc.similarity.pairs import agreement

# Each is imported only when it runs.
_SUBCOMMANDS = {
    "train-pairs": ("similar_training:train_pairs", "Train words so that the overlaps of pairs follow their scores."),
    "train-matches": ("similar_training:train_matches", "Train words on texts that match, such as translations."),
    "train-words": ("similar_training:train_words", "Train word states on how often words occur together."),
    "best-match": ("best_match:command", "Choose each text's match among candidates."),
    "estimate-trace": ("similar_texts:estimate_trace", "Measure the normalised trace between two texts' gates (DQC1)."),
    "two-nouns": ("similar_texts:two_nouns", "Compare two nouns by a swap test, after each text has acted on them."),
    "closest-class": ("closest_class:command", "Label each sentence with the class whose state it overlaps most."),
}

command = App(name="similar", default_parameter=Parameter(negative=()), result_action="return_value")
for _name, (_function, _summary) in _SUBCOMMANDS.items():
    command.command(f"qnlpc.cli.{_function}", name=_name, help=_summary)


@command.default
def compare(
    *texts: str,
    processes: bool = False,
    method: Method = "swap-test",
    writing: WritingOptions = NOT_WRITING,
    backend: str | None = None,
    json: bool = False,
    given: CompilationOptions = Compilation(),
    device: DeviceOptions = None,
) -> int:
    """Measure the overlap of two words, sentences or texts, from 0 to 1.

    Parameters
    ----------
    texts
        The two texts; or one file of pairs, whose scores, if it has any, are compared with the overlaps.
    processes
        Compare what the texts' gates do to any input, and not the states that they leave. The reader is then
        discocirc by default.
    method
        The circuit for shots and for --emit.
    backend
        jit (the default), numpy, or any that `qnlpc backends` lists.
    json
        Print one JSON object per pair.
    """
    compiler, reporter, pairs = given_pairs(texts, given, processes)
    if writing.is_wanted:
        circuits = [each for _, each in built(compiler, pairs, partial(similarity.overlap_circuit, method=method))]
        return reporter.finish(writing.write(compiler, circuits) + untrained_note(compiler))
    found: Iterable[tuple[Pair, tuple[float, ...]]]
    if sampler := chosen_sampler(compiler, backend, device):
        with plan_as_json(json):
            found = list(similarity.sample_overlaps(sampler, pairs, method))
    else:
        found = ((pair, (value,)) for pair, value in similarity.overlaps(compiler, pairs, backend))
    results = []
    for pair, numbers in found:
        results.append((pair, numbers[0]))
        report(compiler, pair, with_interval(*numbers), overlap_fields(*numbers), json)
    return reporter.finish(f"compared {counted(len(results), 'pair')}{untrained_note(compiler)}{agreement(results)}")
