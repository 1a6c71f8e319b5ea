"""The guard that every command passes before it starts: no output may be an input, or another output."""

from __future__ import annotations

import os
import re
import stat
import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from glob import escape, glob
from pathlib import Path
from typing import TextIO

from qnlpc.ir.errors import InputError, Location, UsageError

# The parameters, of whichever command, that name files. A new one is guarded once it is listed here.
INPUTS = {
    "config", "dev", "documents", "encoder", "examples", "file", "files", "lexicon", "model", "params", "qrels",
    "start", "texts", "vectors",
}  # fmt: skip
OUTPUTS = {"log", "metrics", "output", "plot", "report", "write_qrels"}
_WRITING_FOLDERS = {("compile",), ("similar",)}
_MAKING_FOLDERS = {"compile", "draw"}
LINE = "{line}"


def checkpoint_of(model: str) -> Path:
    return Path(f"{model}.checkpoint")


def guard(command: tuple[str, ...], given: Mapping[str, Sequence[str]]) -> None:
    """`given` has the values of each parameter, from the command line or the settings."""
    named = [(name, value) for name, values in given.items() for value in values if value]
    outputs = [(name, value) for name, value in named if name in OUTPUTS]
    written = [path for name, value in outputs for path in _written(command, name, value)]
    for name, value in outputs:
        if not (name == "output" and command in _WRITING_FOLDERS):
            _check_writable(value, needs_folder=command[0] not in _MAKING_FOLDERS)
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


def _read(name: str, value: str) -> list[str]:
    """The files that one value of a parameter makes the command read."""
    if name == "vary":
        varied, _, values = value.partition("=")
        return [path for each in re.split(r"[\s,]+", values) for path in _read(varied.strip("- "), each)]
    if name == "loss":
        return [value.partition(":")[0].replace(".", "/") + ".py"]
    return [value] if name in INPUTS else []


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
    return [value, str(checkpoint_of(value))] if command == ("train",) else [value]


def _members(path: str) -> Iterator[str]:
    """The files of a corpus or a model that is a folder."""
    for entry in _entries(path):
        yield from _entries(entry) if os.path.isdir(entry) else [entry]


def _entries(folder: str) -> Iterable[str]:
    return glob(os.path.join(escape(folder), "*")) if os.path.isdir(folder) else ()


def _identity(file: str | TextIO) -> Hashable:
    """The same for all links to a file and all spellings of its path. None for a pipe or a device."""
    with suppress(OSError, ValueError):
        status = os.stat(file if isinstance(file, str) else file.fileno())
        return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode) else None
    return os.path.normcase(os.path.realpath(file)) if isinstance(file, str) and "\0" not in file else None


def _check_writable(name: str, *, needs_folder: bool) -> None:
    if os.path.isdir(name):
        raise InputError("this is a folder", Location(name))
    if needs_folder and not os.path.isdir(os.path.dirname(os.path.realpath(name))):
        raise InputError("its folder does not exist", Location(name))
