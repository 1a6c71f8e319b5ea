"""`qnlpc similar estimate-trace` and `qnlpc similar two-nouns`."""

from collections.abc import Sequence

from qnlpc.cli.arguments import Compilation, CompilationOptions, require_files, untrained_note
from qnlpc.cli.circuit_arguments import NOT_WRITING, WritingOptions
from qnlpc.cli.comparing import compiler_for_texts, given_pairs, overlap_fields, report, with_interval
from qnlpc.cli.console import counted
from qnlpc.cli.device_arguments import DeviceOptions, chosen_sampler, plan_as_json
from qnlpc.frontend import Sentence
from qnlpc.similarity import Pair, nouns, traces
from qnlpc.similarity.circuits import built


def estimate_trace(
    *texts: str,
    writing: WritingOptions = NOT_WRITING,
    backend: str | None = None,
    json: bool = False,
    given: CompilationOptions = Compilation(),
    device: DeviceOptions = None,
) -> int:
    """Measure the normalised trace of one text's gates, undone, after the other's (DQC1).

    Parameters
    ----------
    texts
        The two texts or words, or one file of pairs. The reader is discocirc by default.
    backend
        jit (the default), numpy, or any that `qnlpc backends` lists.
    json
        Print one JSON object per pair.
    """
    compiler, reporter, pairs = given_pairs(texts, given, processes=True)
    if writing.is_wanted:
        circuits = [each for _, parts in built(compiler, pairs, traces.trace_circuits) for each in parts]
        return reporter.finish(writing.write(compiler, circuits) + untrained_note(compiler))
    found: list[tuple[Pair, Sequence[Sequence[float]]]]
    if sampler := chosen_sampler(compiler, backend, device):
        with plan_as_json(json):
            found = list(traces.sample_traces(sampler, pairs))
    else:
        found = [(pair, ([z.real], [z.imag])) for pair, z in traces.exact_traces(compiler, pairs, backend)]
    for pair, (real, imaginary) in found:
        modulus = min(1.0, abs(complex(real[0], imaginary[0])))
        fields: dict[str, object] = {"modulus": modulus, "real": real[0], "imaginary": imaginary[0]}
        fields |= {"real_interval": real[1:], "imaginary_interval": imaginary[1:]} if sampler else {}
        figures = f"{modulus:.4f}  real {with_interval(*real)}  imaginary {with_interval(*imaginary)}"
        report(compiler, pair, figures, fields, json)
    return reporter.finish(f"compared {counted(len(found), 'pair')}{untrained_note(compiler)}")


def two_nouns(
    first: str,
    second: str,
    /,
    *files: str,
    writing: WritingOptions = NOT_WRITING,
    backend: str | None = None,
    json: bool = False,
    given: CompilationOptions = Compilation(),
    device: DeviceOptions = None,
) -> int:
    """Compare two nouns by a swap test, after each text has acted on them.

    Parameters
    ----------
    first
        One noun.
    second
        The other noun.
    files
        The texts, which the reader discocirc reads.
    backend
        jit (the default), numpy, or any that `qnlpc backends` lists.
    json
        Print one JSON object per text.
    """
    require_files(files)
    compiler, reporter = compiler_for_texts(given)
    states = nouns.noun_states(compiler, compiler.read(*files, layout=given.layout), first, second)
    if writing.is_wanted:
        circuits = [each for _, each in built(compiler, states, nouns.noun_circuit)]
        return reporter.finish(writing.write(compiler, circuits) + untrained_note(compiler))
    found: list[tuple[Sentence, Sequence[float]]]
    if sampler := chosen_sampler(compiler, backend, device):
        with plan_as_json(json):
            found = list(nouns.sample_noun_overlaps(sampler, states))
    else:
        found = [(state, [value]) for state, value in nouns.noun_overlaps(compiler, states, backend)]
    for state, numbers in found:
        report(compiler, state, with_interval(*numbers), overlap_fields(*numbers), json)
    return reporter.finish(f"compared the nouns in {counted(len(found), 'text')}{untrained_note(compiler)}")
