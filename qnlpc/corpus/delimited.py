"""Cut CSV, TSV and their relatives into rows."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from qnlpc.corpus.columns import is_header
from qnlpc.corpus.examples import Example, Layout
from qnlpc.corpus.labels import are_labels, is_label
from qnlpc.corpus.tables import TITLE_ROWS, Row, read_table
from qnlpc.ir.errors import UsageError
from qnlpc.reporting import Reporter
from qnlpc.textfiles import MAX_FILE_BYTES

_DELIMITERS = "\t;,|"
_SAMPLE = 200
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\W*')


def read_tsv(text: str, source: str, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    return read_csv(text, source, layout, reporter, "\t" if "\t" in text else None)


def read_csv(
    text: str, source: str, layout: Layout, reporter: Reporter, delimiter: str | None = None
) -> Iterator[Example]:
    lines = text.split("\n")
    if hint := _EXCEL_HINT.fullmatch(lines[0]):
        lines[0], delimiter = "", hint[1]
    if layout.delimiter is not None:
        delimiter = "\t" if layout.delimiter in ("tab", r"\t") else layout.delimiter
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise UsageError(f"--delimiter takes one character or `tab`, not {delimiter!r}")
    delimiter = delimiter or max(_DELIMITERS, key=lambda each: _fitness(lines, each, layout))
    return read_table(_rows(lines, delimiter), source, layout, reporter, delimiter)


def _fitness(lines: list[str], delimiter: str, layout: Layout) -> tuple[bool, int, int, bool]:
    rows = [row.cells for row in islice(_rows(lines, delimiter), _SAMPLE)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    headed = any(len(cells) > 1 and is_header(cells, layout) for cells in rows[:TITLE_ROWS])
    # Punctuation has a space after it, and a delimiter as a rule has not.
    tight = re.compile(re.escape(delimiter) + r"(?! )")
    uses = sum(tight.search(line) is not None for line in lines[:_SAMPLE])
    return headed, widths.total() + uses, max(widths.values(), default=0), not widths and delimiter == ","


def hidden_delimiter(lines: list[str], layout: Layout) -> str | None:
    """The delimiter, if the first lines of what is named as plain text can only be a table."""
    for delimiter in "\t;,":
        rows = list(_rows(lines, delimiter))
        if any(is_header(row.cells, layout, surely=True) for row in rows[:TITLE_ROWS]):
            return delimiter
        fewest = 1 if layout.labelled or layout.labels else 2
        if len(rows) < fewest or layout.labelled is False or any(len(row.cells) < 2 for row in rows):
            continue
        first, last = (layout.labelled or are_labels([row.cells[end] for row in rows], layout) for end in (0, -1))
        starts_labelled = all(is_label(line.split()[0], layout) for line in lines)
        if delimiter == "\t":
            even = len({len(row.cells) for row in rows}) == 1
            # A label, a tab and a sentence is plain text, in which quotes are the sentence's own.
            if even and (first or last) and not (starts_labelled and len(rows[0].cells) == 2):
                return delimiter
        elif not starts_labelled:
            # Not the comma of `1,000`, nor one with a space after it.
            ends = [(first, rf"^[^\s{delimiter}]+{delimiter}[^\s\d]"), (last, rf"\D{delimiter}[^\s{delimiter}]+\s*$")]
            if any(labelled and all(re.search(pattern, row.raw) for row in rows) for labelled, pattern in ends):
                return delimiter
    return None


def even_delimiter(lines: list[str]) -> str | None:
    """A delimiter that cuts nearly all of the lines alike, as punctuation does not."""
    for delimiter in _DELIMITERS:
        widths = Counter(len(row.cells) for row in _rows(lines, delimiter))
        if any(width > 1 and count >= 0.75 * widths.total() for width, count in widths.items()):
            return delimiter
    return None


def _rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    """The rows that are not blank. A quote that does not enclose a cell is part of the text."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    padding = re.compile(rf'(?<=") +(?={re.escape(delimiter)}|$)')
    # Each stray quote is followed in search of its partner; this keeps that search linear in the file.
    patience = 10 * len(lines)

    def quoted(start: int) -> tuple[list[str], int] | None:
        nonlocal patience
        for tidy in (str, partial(padding.sub, "")):
            following = (tidy(lines[n]) + "\n" for n in range(start, len(lines) if patience > 0 else start + 1))
            reader = csv.reader(following, delimiter=delimiter, strict=True, skipinitialspace=delimiter != " ")
            with suppress(csv.Error):
                cells = next(reader)
                # Much TSV is written without quoting, so two stray quotes may seem to enclose the rows between them.
                if delimiter != "\t" or not any("\n" in cell and "\t" in cell for cell in cells):
                    return cells, reader.line_num
            patience -= reader.line_num - 1
        return None

    number = 0
    while number < len(lines):
        line = lines[number]
        cells, used = ('"' in line and quoted(number)) or (line.split(delimiter), 1)
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield Row(number + 1, cells, line)
        number += used
