"""Checks on the files that a command is about to write."""

from collections.abc import Iterable
from pathlib import Path

from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.model import container


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse an output that cannot be written, or that is also an input or another output."""
    taken = {Path(name).resolve() for name in inputs if name}
    for name in filter(None, outputs):
        path = Path(name).resolve()
        if path in taken:
            raise UsageError(f"{name} is already an input or an output of this command")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError("this is a folder" if path.is_dir() else "its folder does not exist", Location(name))
        taken.add(path)


def check_model_output(model: str, others: list[str | None], inputs: list[str | None]) -> None:
    """Find out now, not after hours, that an output would fail or would replace something else."""
    check_outputs([model, *others], inputs)
    if Path(model).exists() and Path(model).stat().st_size:
        try:
            container.read(model, "model")
        except InputError as error:
            raise InputError(f"will not replace this file: {error.message}", error.location) from None
