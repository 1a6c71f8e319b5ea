"""The corpus reader that every command shares: files become examples."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from qnlpc.corpus.classes import class_files, class_name, class_names, names_a_class
from qnlpc.corpus.dialogues import dialogue, with_earlier_turns
from qnlpc.corpus.examples import Example, Layout, Turn
from qnlpc.corpus.markup import is_from_the_web, without_html, without_tags
from qnlpc.ir.errors import InputError, Location
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath, read_text, source_name

__all__ = ["Example", "Layout", "Turn", "dialogue", "read_corpus"]

_READERS = {
    "text": "plain:read_plain",
    "csv": "delimited:read_csv",
    "tsv": "delimited:read_tsv",
    "json": "records:read_json",
    "jsonl": "records:read_json_lines",
    "ir": "parsed:read_ir",
    "auto": "parsed:read_auto",
    "conllu": "parsed:read_conllu",
}
_ALIASES = {"ndjson": "jsonl", "tab": "tsv", "xlsm": "xlsx", "xlsx": "xlsx"}
_UNREAD = {"xls", "ods", "numbers", "parquet", "docx", "pdf"}
_ARCHIVES = {"gz", "bz2", "xz", "zst", "zip", "tar", "tgz"}
# Standard input has no name to go by.
_OPENINGS = {"jsonl": r'\s*\{\s*"[^\n]*\}\s*\n\s*\S', "json": r'\s*(\[\s*\{?|\{)\s*"', "ir": r"qnlpc \d+\n"}


def read_corpus(path: FilePath, layout: Layout | None = None, reporter: Reporter | None = None) -> Iterator[Example]:
    """Read a file, `-` for standard input, or a folder with one file or subfolder per class.

    The name's ending picks the format; anything unknown is plain text.
    """
    layout, reporter = layout or Layout(), reporter or Reporter()
    if _is_a_sentence(path):
        raise InputError(
            "there is no such file; to give a sentence, pipe it: echo '...' | qnlpc COMMAND -", Location(str(path))
        )
    examples = _folder(Path(path), layout, reporter) if Path(path).is_dir() else _file(path, layout, reporter)
    examples = without_tags(examples, layout, reporter)
    return with_earlier_turns(examples, reporter) if layout.wants_dialogues else examples


def _is_a_sentence(path: FilePath) -> bool:
    """Several words that name no file, with no folder before them and no ending after them."""
    return " " in str(path) and not re.search(r"[/\\]|\.\w+$", str(path)) and not os.path.exists(path)


def _format_by_name(path: FilePath) -> str | None:
    ending, place = Path(path).suffix.lower()[1:], Location(source_name(path))
    if ending in _UNREAD:
        raise InputError(f"qnlpc does not read .{ending} files; save it as .xlsx, .csv or .txt", place)
    if ending in _ARCHIVES:
        raise InputError("is compressed; unpack it, or pipe its contents to - as standard input", place)
    return ending if ending in _READERS else _ALIASES.get(ending)


def _file(path: FilePath, layout: Layout, reporter: Reporter, label: str | None = None) -> Iterator[Example]:
    source, kind = source_name(path), layout.input_format or _format_by_name(path)
    text = "" if kind == "xlsx" else read_text(path, layout.encoding, reporter)
    if kind != "xlsx" and (not text or text.isspace()):
        raise InputError("holds no sentences", Location(source))
    if kind is None and path == "-":
        kind = next((name for name, opening in _OPENINGS.items() if re.match(opening, text)), None)
    if layout.split_sentences and kind not in (None, "text"):
        reporter.note(f"{source}: keeping each example whole, since --split-sentences is for plain text")

    if label or layout.file_labels or (kind is None and names_a_class(Path(path), text, layout)):
        label = label or class_name(path, layout.labels)
        layout = replace(layout, labelled=False)
        reporter.note(f"{source}: every example has the label {label!r}, from the file's name")
    if kind == "xlsx":
        from qnlpc.corpus.workbook import read_workbook

        examples = read_workbook(path, layout, reporter)
    else:
        examples = resolve_name(f"{__name__}.{_READERS[kind or 'text']}")(text, source, layout, reporter)
    if layout.html or (layout.html is None and (kind not in (None, "text") or is_from_the_web(text))):
        examples = without_html(examples, source, reporter)
    return examples if label is None else (example._replace(label=label) for example in examples)


def _folder(folder: Path, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    classes = class_files(folder)
    for (entry, members), name in zip(classes.items(), class_names(list(classes), layout.labels)):
        if entry.is_file():
            yield from _file(entry, layout, reporter, name)
            continue
        reporter.note(f"{entry}: each of its {len(members):,} files is one example with the label {entry.name!r}")
        examples = (_whole_file(member, entry.name, layout, reporter) for member in members)
        yield from examples if layout.html is False else without_html(examples, str(entry), reporter)


def _whole_file(path: Path, label: str, layout: Layout, reporter: Reporter) -> Example:
    text = " ".join(read_text(path, layout.encoding, reporter).split())
    return Example(text, Location(str(path), 1, 1, text), label)
