"""`qnlpc born`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from json import dumps
from typing import Annotated

import numpy as np
from cyclopts import Parameter

from qnlpc.cli.arguments import LayoutOptions, OptimisationOptions, make_compiler, require_files
from qnlpc.cli.circuit_arguments import NOT_WRITING, WritingOptions
from qnlpc.cli.console import counted, show
from qnlpc.cli.device_arguments import DeviceOptions, chosen_sampler, plan_as_json
from qnlpc.corpus import Example, read_corpus
from qnlpc.frontend import Sentence
from qnlpc.grammars.readers import Parse
from qnlpc.grammars.tokeniser import split_words
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.prediction import outcomes
from qnlpc.reporting import Reporter
from qnlpc.zoo.born import BornMachine

# A pair that the data lacks is listed once the circuit gives it this much.
_NOTABLE = 0.001
_MOST_SAMPLES = 10_000_000


@dataclass(frozen=True)
class BornFitting:
    layers: int | None = None
    """Layers of Ry and CX. Default: 12."""
    steps: int | None = None
    """Steps of Adam from each start. Default: 600."""
    noise: float | None = None
    """The share of the uniform distribution in the first steps' target. Default: 0.1."""
    learning_rate: float | None = None
    """Adam's step in radians. Default: 0.1."""
    starts: int | None = None
    """Runs from different angles; the best is kept. Default: 6."""


def command(
    *files: str,
    exact: bool = False,
    samples: int | None = None,
    seed: int = 0,
    writing: WritingOptions = NOT_WRITING,
    backend: str | None = None,
    json: bool = False,
    fitting: Annotated[BornFitting | None, Parameter(name="*", group="Training")] = None,
    layout: LayoutOptions = None,
    optimisation: OptimisationOptions = None,
    device: DeviceOptions = None,
) -> int:
    """Fit a circuit to the distribution of pairs of words, and print each pair's probability in both.

    Parameters
    ----------
    files
        Text, in which every two neighbouring words of a line are a pair; or with --pairs, a table of them.
    exact
        Prepare the data's state exactly, in place of fitting a circuit to it.
    samples
        Print this many pairs that are drawn from the circuit's results, in place of the probabilities.
    seed
        Seeds the fit and the samples.
    backend
        jit (the default), numpy, or any that `qnlpc backends` lists.
    json
        Print one JSON object per pair.
    """
    require_files(files)
    settings = {name: value for name, value in vars(fitting or BornFitting()).items() if value is not None}
    if exact and settings:
        raise UsageError(f"--exact fits nothing, so it takes no --{next(iter(settings)).replace('_', '-')}")
    if seed < 0 or not 0 <= (samples or 0) <= _MOST_SAMPLES:
        raise UsageError(f"--seed cannot be negative, and --samples runs from 0 to {_MOST_SAMPLES:,}")
    compiler, reporter = make_compiler(None, optimisation)
    sampler = None if writing.is_wanted else chosen_sampler(compiler, backend, device)
    machine = BornMachine(_bigrams((each for file in files for each in read_corpus(file, layout, reporter)), reporter))
    summary = f"{counted(int(np.count_nonzero(machine.probabilities)), 'pair')} on {counted(machine.width, 'qubit')}"
    if exact:
        circuit = machine.exact_circuit()
    else:
        circuit, _, divergence = machine.fit(seed=seed, reporter=reporter, **settings)
        summary += f", fitted to a KL divergence of {max(0.0, divergence):.4f} nats"
    # The text goes into the QASM and the manifest, where it says which word each number stands for.
    text = dumps([machine.firsts, machine.seconds], ensure_ascii=False)
    sentence = Sentence(text, Location(files[0], 1), None, Parse(()), circuit)
    if writing.is_wanted:
        return reporter.finish(f"{writing.write(compiler, [sentence])}: {summary}")
    with plan_as_json(json):
        results = list(outcomes(compiler, [sentence], sampler or backend, None))
    for result in results:
        if samples is None:
            _print_table(machine, result.probabilities.reshape(machine.probabilities.shape), json)
        for first, second in machine.sample(samples, result.probabilities, seed) if samples else ():
            show(dumps({"first": first, "second": second}) if json else f"{first} {second}")
    return reporter.finish(summary)


def _bigrams(examples: Iterable[Example], reporter: Reporter) -> Iterator[tuple[str, str]]:
    for example in examples:
        if example.second is not None:
            yield example.text, example.second
            continue
        words = [word for word in split_words(example.text, pretokenised=False) if any(map(str.isalnum, word))]
        if len(words) < 2:
            reporter.fail(InputError("a line needs at least two words to make a pair"), example.place)
        yield from pairwise(words)


def _print_table(machine: BornMachine, measured: Floats, json: bool) -> None:
    named = measured[: len(machine.firsts), : len(machine.seconds)]
    wanted = machine.probabilities[: len(machine.firsts), : len(machine.seconds)]
    if not json:
        show("  data  circuit  pair")
    for row, column in np.argwhere((wanted > 0) | (named >= _NOTABLE)):
        first, second = machine.firsts[row], machine.seconds[column]
        data, found = float(wanted[row, column]), float(named[row, column])
        record = {"first": first, "second": second, "data": data, "circuit": found}
        show(dumps(record) if json else f"{data:.4f}   {found:.4f}  {first} {second}")
