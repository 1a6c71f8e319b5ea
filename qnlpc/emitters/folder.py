"""Write compiled sentences to a stream, or to a folder with a manifest."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TextIO

from qnlpc.angles import SeededAngles
from qnlpc.compiler import Compiler, Text
from qnlpc.emitters import Format
from qnlpc.emitters.catalogue import find_format
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import InputError, Location, QnlpcError
from qnlpc.textfiles import FilePath

MANIFEST = "manifest.json"
MANIFEST_FORMAT, MANIFEST_VERSION = "qnlpc-manifest", 1
_OUR_FILE = re.compile(r"\d{4,}\.\w+")
_STAGING = re.compile(r"\.qnlpc-(?:(?P<process>\d{1,9})-)?\w{8}")


class Emitted(NamedTuple):
    """A compiled sentence: its artefact, and its entry in the manifest but for the file's name."""

    text: str
    entry: dict[str, object]


def emit_each(compiler: Compiler, sentences: Iterable[Text], format_: Format) -> Iterator[Emitted]:
    for sentence in compiler.sentences(sentences):
        try:
            artefact = format_.emit(compiler, sentence)
        except QnlpcError as error:
            compiler.reporter.fail(error, sentence.place)
        else:
            yield Emitted(artefact.text, _entry(sentence) | artefact.details)


def _artefacts(compiler: Compiler, sentences: Iterable[Text | Emitted], format_: Format) -> Iterator[Emitted]:
    """Workers hand over sentences that they have emitted already."""
    items: Any = [sentences] if isinstance(sentences, Text) else sentences
    for emitted, run in groupby(items, lambda item: isinstance(item, Emitted)):
        if emitted:
            yield from run
        else:
            yield from emit_each(compiler, run, format_)


def write_stream(
    compiler: Compiler, sentences: Iterable[Text | Emitted], stream: TextIO, emit: str | Format = "qasm2"
) -> int:
    """Returns the number of sentences written."""
    format_ = find_format(emit)
    count = 0
    for count, artefact in enumerate(_artefacts(compiler, sentences, format_), 1):
        stream.write((format_.header if count == 1 else format_.separator) + artefact.text)
    return count


def write_folder(
    compiler: Compiler, sentences: Iterable[Text | Emitted], folder: FilePath, emit: str | Format = "qasm2"
) -> int:
    """Write one file per sentence and the manifest; returns the number of sentences.

    What an earlier run wrote is replaced only once this one has something complete to put in its place.
    No other file is touched.
    """
    format_ = find_format(emit)
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    _clear_abandoned_staging(folder)
    earlier = _earlier_files(folder / MANIFEST)
    foreign = set(os.listdir(folder)) - earlier
    heading: dict[str, object] = {"format": MANIFEST_FORMAT, "version": MANIFEST_VERSION}
    if format_.binds and isinstance(compiler.angles, SeededAngles):
        heading["angles"] = f"untrained, from seed {compiler.angles.seed}"
    if compiler.model:
        heading["labels"] = compiler.model.labels
    names: list[str] = []
    with TemporaryDirectory(prefix=f".qnlpc-{os.getpid()}-", dir=folder) as staging:
        with open(f"{staging}/{MANIFEST}", "w", encoding="ascii") as manifest:
            manifest.write(json.dumps(heading)[:-1] + ', "sentences": [')
            for artefact in _artefacts(compiler, sentences, format_):
                name = f"{len(names) + 1:04}{format_.suffix}"
                if name in foreign:
                    raise _not_ours(folder / name)
                with open(f"{staging}/{name}", "wb") as file:
                    file.write((format_.header + artefact.text).encode("utf-8", "backslashreplace"))
                manifest.write(",\n" if names else "\n")
                manifest.write(json.dumps(artefact.entry | {"file": name}))
                names.append(name)
            manifest.write("\n]}\n")
        if names:
            # In this order, a kill leaves no file that the manifest describes wrongly or does not list.
            for name in earlier:
                (folder / name).unlink(missing_ok=True)
            for name in [MANIFEST, *names]:
                os.replace(f"{staging}/{name}", f"{folder}/{name}")
    return len(names)


def is_artefact_name(name: str) -> bool:
    """Whether `write_folder` may write, or remove, a file of this name."""
    return name == MANIFEST or _OUR_FILE.fullmatch(name) is not None


def _clear_abandoned_staging(folder: Path) -> None:
    """Remove what a run that was killed left half-written."""
    for path in folder.glob(".qnlpc-*"):
        staging = _STAGING.fullmatch(path.name)
        if not staging or (staging["process"] and _is_running(int(staging["process"]))):
            continue
        with suppress(OSError):
            if all(map(is_artefact_name, os.listdir(path))):
                shutil.rmtree(path)


def _is_running(process: int) -> bool:
    """In a container each run may get the same number, so this process's own is an earlier run's."""
    import psutil

    try:
        return process != os.getpid() and psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)


def _entry(sentence: Sentence) -> dict[str, object]:
    entry: dict[str, object] = {
        "source": sentence.place.source,
        "line": sentence.line,
        "text": sentence.text,
        "file": None,
    }
    if sentence.label is not None:
        entry["label"] = sentence.label
    return entry | sentence.parse.remarks


def _earlier_files(manifest: Path) -> set[str]:
    def file_only(fields: dict[str, Any]) -> Any:
        return fields if "sentences" in fields else fields.get("file")

    if not manifest.exists():
        return set()
    try:
        content = json.loads(manifest.read_bytes(), object_hook=file_only)
    except (ValueError, RecursionError):
        content = None
    match content:
        case {"format": str(name), "sentences": list(files)} if name == MANIFEST_FORMAT:
            return {file for file in files if isinstance(file, str) and _OUR_FILE.fullmatch(file)}
    raise _not_ours(manifest)


def _not_ours(path: Path) -> InputError:
    return InputError(
        "qnlpc did not write this file, so it will not replace it; choose another folder", Location(str(path))
    )
