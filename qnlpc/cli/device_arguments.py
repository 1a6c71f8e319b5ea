"""The options of commands that can run on a device."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from json import dumps
from typing import TYPE_CHECKING, Annotated, TypeAlias

from cyclopts import Parameter

from qnlpc.cli.console import say
from qnlpc.cli.parallel_arguments import WorkerOptions, refuse_workers
from qnlpc.ir.errors import Stop
from qnlpc.sampling.settings import DeviceSettings

if TYPE_CHECKING:
    from qnlpc.compiler import Compiler
    from qnlpc.sampling.sampler import Sampler

DeviceOptions: TypeAlias = Annotated[DeviceSettings | None, Parameter(name="*", group="Devices")]


def chosen_sampler(
    compiler: "Compiler", backend: str | None, settings: DeviceSettings | None, workers: WorkerOptions = None
) -> "Sampler | None":
    """None if the options ask for exact results, and not for shots."""
    if not (settings or DeviceSettings()).samples(backend):
        return None
    refuse_workers(workers, "--jobs and --scheduler spread exact evaluation, not shots")
    return open_sampler(compiler, backend, settings)


def open_sampler(compiler: "Compiler", backend: str | None, settings: DeviceSettings | None) -> "Sampler":
    """A sampler that asks before it spends, if there is a terminal to ask on."""
    from qnlpc.sampling.sampler import Sampler

    return Sampler(compiler, backend, settings, confirm=_ask if sys.stdin.isatty() else None)


@contextmanager
def plan_as_json(json: bool) -> Iterator[None]:
    """With `json`, a dry run prints an object for each sentence, and then one with the totals."""
    try:
        yield
    except Stop as stop:
        from qnlpc.sampling.estimates import DryRun

        if json and isinstance(stop, DryRun):
            for sentence in stop.estimate.sentences:
                print(dumps(sentence._asdict()))
            print(dumps(stop.estimate.totals() | {"failed": stop.failed}))
        raise


def _ask(question: str) -> bool:
    say(f"{question} [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
