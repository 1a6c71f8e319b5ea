"""`qnlpc run`."""

import sys

from qnlpc.cli.arguments import Compilation, CompilationOptions, require_files, untrained_note
from qnlpc.cli.console import counted, say, tracked
from qnlpc.cli.device_arguments import DeviceOptions, chosen_sampler, plan_as_json
from qnlpc.cli.parallel_arguments import WorkerOptions
from qnlpc.cli.results import print_exact, print_samples, print_states
from qnlpc.ir.errors import UsageError
from qnlpc.parallel import evaluated
from qnlpc.sampling.settings import DeviceSettings


def command(
    *files: str,
    backend: str | None = None,
    noise: str | None = None,
    state: bool = False,
    json: bool = False,
    threads: int | None = None,
    given: CompilationOptions = Compilation(),
    device: DeviceOptions = None,
    workers: WorkerOptions = None,
) -> int:
    """Evaluate sentences: print the probability of each outcome.

    Parameters
    ----------
    files
        The sentences, in any form that `qnlpc compile` reads.
    backend
        jit (the default), numpy, or any that `qnlpc backends` lists.
    noise
        Evaluate exactly under the errors of this device, such as fake_kingston, or of a noise model in a .json file.
    state
        Print each sentence's amplitudes, or its density matrix if qubits are discarded.
    json
        Print one JSON object per sentence.
    threads
        The most threads for the JIT to use. Default: one per core.
    """
    require_files(files)
    compiler, reporter = given.compiler(noise=noise)
    if state:
        if (device or DeviceSettings()).samples(backend):
            raise UsageError("--state is exact, so it takes neither a device nor shots")
        count = print_states(compiler.states(compiler.read(*files, layout=given.layout), backend), json)
        return reporter.finish(f"evaluated {counted(count, 'sentence')}{untrained_note(compiler)}")
    if not (sampler := chosen_sampler(compiler, backend, device, workers)):
        results = evaluated(compiler, files, backend, threads, workers, layout=given.layout)
        count = print_exact(tracked(results, "evaluating", files=files, quiet=sys.stdout.isatty()), backend, json)
        return reporter.finish(f"evaluated {counted(count, 'sentence')}{untrained_note(compiler)}")
    sentences = compiler.read(*files, layout=given.layout)
    if sampler.paid and not compiler.angles_given:
        say("the angles are untrained; give --model to run a trained model", "bold")
    with plan_as_json(json):
        print_samples(sampler.sample(sentences), json)
    made = " and ".join(f"{counted(count, 'sentence')} on {name}" for name, count in sampler.made.items())
    return reporter.finish(f"ran {made or 'no sentences'}{untrained_note(compiler)}")
