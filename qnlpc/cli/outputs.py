"""The guard that every command passes before it starts: no output may be an input, or another output."""

from __future__ import annotations

import os
import re
import stat
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from glob import escape, glob
from typing import TextIO

from qnlpc.ir.errors import InputError, Location, UsageError

# The parameters, of whichever command, that name files. A new one is guarded once it is listed here.
INPUTS = {
    "baseline", "config", "dev", "documents", "encoder", "examples", "file", "files", "lexicon", "model", "params",
    "qrels", "start", "test", "texts", "vectors",
}  # fmt: skip
OUTPUTS = {"bloch", "log", "metrics", "output", "plot", "report", "table", "write_qrels"}
_WRITING_FOLDERS = {
    ("compile",), ("born",), ("senses",), ("similar",), ("similar", "closest-class"), ("similar", "estimate-trace"),
    ("similar", "two-nouns"),
}  # fmt: skip
_WRITING_CHECKPOINTS = {
    ("train",),
    ("similar", "train-matches"),
    ("similar", "train-pairs"),
    ("similar", "train-words"),
}
_MAKING_FOLDERS = {"compile", "draw"}
LINE = "{line}"


def guard(command: tuple[str, ...], given: Mapping[str, Sequence[str]]) -> None:
    """`given` has the values of each parameter, from the command line or the settings."""
    named = [(name, value) for name, values in given.items() for value in values if value]
    outputs = [(name, value) for name, value in named if name in OUTPUTS]
    written = [path for name, value in outputs for path in _written(command, name, value)]
    for name, value in outputs:
        if not (name == "output" and command in _WRITING_FOLDERS):
            _check_writable(value, is_streamed=name == "log", needs_folder=command[0] not in _MAKING_FOLDERS)
    screen = _identity(sys.stdout)
    inputs = [path for name, value in named for path in _read(name, value) if path == "-" or os.path.exists(path)]
    if screen or any(map(os.path.isfile, written)):
        inputs += [member for path in inputs for member in _members(path)]
    taken = {_identity(sys.stdin if path == "-" else path): path for path in inputs}
    taken.pop(None, None)
    if screen in taken:
        raise UsageError(f"standard output goes to {taken[screen]}, which is an input of this command")
    taken |= {screen: "standard output"} if screen else {}
    for path in written:
        if (identity := _identity(path)) in taken:
            alias = "" if taken[identity] == path else f", as {taken[identity]}"
            raise UsageError(f"{path} is already an input or an output of this command{alias}")
        taken |= {identity: path} if identity else {}


def check_model_output(path: str) -> None:
    """Find out now, not after hours, that the model would replace something that is no model."""
    from qnlpc.model import container

    if os.path.isfile(path) and os.path.getsize(path):
        try:
            container.read(path, "model")
        except InputError as error:
            raise InputError(f"will not replace this file: {error.message}", error.location) from None


def _read(name: str, value: str) -> list[str]:
    """The files that one value of a parameter makes the command read. Any may name a `module:Class`."""
    if name == "vary":
        varied, _, values = value.partition("=")
        return [path for each in re.split(r"[\s,]+", values) for path in _read(varied.strip("- "), each)]
    modules = re.findall(r"\b([\w.]+):\w", value)
    return [value] if name in INPUTS else [module.replace(".", "/") + ".py" for module in modules]


def _written(command: tuple[str, ...], name: str, value: str) -> list[str]:
    """The files that one value of a parameter lets the command write or remove."""
    if name != "output":
        return [value]
    if command in _WRITING_FOLDERS:
        from qnlpc.emitters.folder import MANIFEST, is_artefact_name

        names = {MANIFEST, *filter(is_artefact_name, os.listdir(value) if os.path.isdir(value) else ())}
        return [value, *(os.path.join(value, each) for each in sorted(names))]
    if command == ("draw",) and LINE in value:
        return glob("[0-9]*".join(map(escape, value.split(LINE))))
    if command in _WRITING_CHECKPOINTS:
        from qnlpc.training.checkpoint import checkpoint_of

        return [value, checkpoint_of(value)]
    return [value]


def _members(path: str) -> Iterator[str]:
    """The files of a corpus or a model that is a folder."""
    return filter(os.path.isfile, glob(f"{escape(path)}/*") + glob(f"{escape(path)}/*/*"))


def _identity(file: str | TextIO) -> Hashable:
    """The same for all links to a file and all spellings of its path. None for a pipe or a device."""
    with suppress(OSError, ValueError):
        status = os.stat(file if isinstance(file, str) else file.fileno())
        return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode) else None
    return os.path.normcase(os.path.realpath(file)) if isinstance(file, str) and "\0" not in file else None


def _check_writable(name: str, *, is_streamed: bool, needs_folder: bool) -> None:
    if os.path.isdir(name):
        raise InputError("this is a folder", Location(name))
    if os.path.exists(name) and not (is_streamed or os.path.isfile(name)):
        raise InputError("this is a pipe or a device, which a new file would replace; name a file", Location(name))
    if needs_folder and not os.path.isdir(os.path.dirname(os.path.realpath(name))):
        raise InputError("its folder does not exist", Location(name))
