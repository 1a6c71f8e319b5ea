"""`qnlpc similar`."""

import sys
from collections.abc import Iterable
from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from qnlpc import similarity
from qnlpc.cli import closest_class, similar_training
from qnlpc.cli.arguments import Compilation, CompilationOptions, untrained_note
from qnlpc.cli.console import counted, show
from qnlpc.cli.device_arguments import DeviceOptions, chosen_sampler, plan_as_json
from qnlpc.emitters.folder import write_folder, write_stream
from qnlpc.ir.errors import UsageError
from qnlpc.similarity import Pair
from qnlpc.similarity.circuits import Method
from qnlpc.similarity.pairs import agreement, read_pairs

command = App(name="similar", default_parameter=Parameter(negative=()), result_action="return_value")
command.command(similar_training.train_pairs)
command.command(similar_training.train_words)
command.command(closest_class.command, name="closest-class")


@command.default
def compare(
    *texts: str,
    method: Method = "swap-test",
    emit: str | None = None,
    output: Annotated[str | None, Parameter(name=["-o", "--output"])] = None,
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
    is_phrase = len(texts) == 1 and texts[0].replace(" ", "").isalpha() and not Path(texts[0]).exists()
    if len(texts) not in (1, 2) or is_phrase:
        raise UsageError("give two texts, each in quotes, or one file of pairs")
    compiler, reporter = given.compiler()
    pairs = similarity.make_pairs(compiler, [texts]) if texts[1:] else read_pairs(compiler, texts[0], given.layout)
    if emit or output:
        circuits = [similarity.overlap_circuit(compiler, pair, method) for pair in pairs]
        if output:
            count = write_folder(compiler, circuits, output, emit or "qasm2")
        else:
            count = write_stream(compiler, circuits, sys.stdout, emit or "qasm2")
        return reporter.finish(f"compiled {counted(count, 'circuit')}{untrained_note(compiler)}")
    found: Iterable[tuple[Pair, tuple[float, ...]]]
    if sampler := chosen_sampler(compiler, backend, device):
        with plan_as_json(json):
            found = list(similarity.sample_overlaps(sampler, pairs, method))
    else:
        found = ((pair, (value,)) for pair, value in similarity.overlaps(compiler, pairs, backend))
    results = []
    for pair, (value, *interval) in found:
        results.append((pair, value))
        unseen = list(dict.fromkeys(compiler.unseen(pair.first) + compiler.unseen(pair.second)))
        if json:
            record = {"line": pair.place.line, "first": pair.first.text, "second": pair.second.text, "overlap": value}
            print(dumps(record | ({"interval": interval} if interval else {}) | {"unseen": unseen}))
        else:
            span = " [{:.4f}, {:.4f}]".format(*interval) if interval else ""
            note = f"  (unseen: {', '.join(unseen)})" if unseen else ""
            show(f"{value:.4f}{span}  {pair.first.text} | {pair.second.text}{note}")
    return reporter.finish(f"compared {counted(len(results), 'pair')}{untrained_note(compiler)}{agreement(results)}")
