"""Corpora kept as one file, or one folder, per class."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from qnlpc.corpus.examples import Layout
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.textfiles import FilePath

_FORMAT_ENDING = re.compile(r"\.(txt|text|csv|tsv|tab|jsonl?|ndjson|xls[xm]|ir|auto|conllu)$", re.IGNORECASE)
_NOT_DATA = re.compile(r"[.~_].*|.*(\.md|\.rst|~)|(readme|licen[cs]e|copying|notice)\b.*|thumbs\.db|desktop\.ini", re.I)
_SPLIT = re.compile(r"(.*[-_])?(train(ing)?|dev|val(id(ation)?)?|test)", re.IGNORECASE)
_USUAL_CLASSES = {"pos", "neg", "positive", "negative", "neutral", "subjective", "objective", "spam", "ham"}


def class_name(path: FilePath, known: Sequence[str] = ()) -> str:
    """`wild.txt`, `r.wild` and `r.wild.txt` hold the class `wild`. A longer name, as `talk.politics.misc`, is whole."""
    if path == "-":
        raise UsageError("--file-labels needs files with names, not standard input")
    whole = _whole_name(path)
    last = whole.rpartition(".")[2]
    is_short = whole.count(".") < 2 or last in known or last.lower() in _USUAL_CLASSES
    return last if is_short and whole not in known else whole


def class_names(paths: list[Path], known: Sequence[str]) -> list[str]:
    """The classes of a folder's files. Two files are two classes, unless they share a name such as `pos`."""
    names = [class_name(path, known) for path in paths]
    unusual = [name for name in names if name.lower() not in _USUAL_CLASSES and name not in known]
    apart = len(set(unusual)) == len(unusual) and not any("." in name for name in unusual)
    return [name if apart or name not in unusual else _whole_name(path) for name, path in zip(names, paths)]


def _whole_name(path: FilePath) -> str:
    return _FORMAT_ENDING.sub("", Path(path).name)


def names_a_class(path: Path, text: str, layout: Layout) -> bool:
    """Whether labels are wanted, the lines of this plain text have none, and its name is one."""
    if layout.file_labels is False or layout.labelled is False or layout.label_column or str(path) == "-":
        return False
    name = class_name(path, layout.labels)
    if name not in layout.labels and not (layout.labelled and name.lower() in _USUAL_CLASSES):
        return False
    own_label = re.compile(r"\s*(?:[-+]?\d+|" + "|".join(map(re.escape, [name, *layout.labels])) + r")\s")
    return not all(own_label.match(line) for line in text[:4096].split("\n")[:20] if line.strip())


def class_files(folder: Path) -> dict[Path, list[Path]]:
    """Each class's subfolder with its files; or, where there are no subfolders, each class's file."""

    def data(inside: Path) -> list[Path]:
        return sorted(entry for entry in inside.iterdir() if not _NOT_DATA.fullmatch(entry.name))

    entries = data(folder)
    classes = {entry: [file for file in data(entry) if file.is_file()] for entry in entries if entry.is_dir()}
    mixed = 0 < len(classes) < len(entries)
    classes = classes or {entry: [entry] for entry in entries}
    if mixed or len(classes) < 2 or not all(classes.values()):
        raise InputError(
            "a folder must hold either a file for each class, or a subfolder for each", Location(str(folder))
        )
    for members in classes.values():
        for path in (members[0], members[0].parent):
            if path != folder and _SPLIT.fullmatch(_whole_name(path).rpartition(".")[2]):
                raise InputError(f"{path} is a split, not a class; name the files to read", Location(str(folder)))
    return classes
