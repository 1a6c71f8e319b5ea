"""Rows of cells become examples, whichever kind of file held them."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

from qnlpc.corpus.columns import Choice, Column, choose_columns, is_header
from qnlpc.corpus.examples import Example, Layout, Turn
from qnlpc.corpus.labels import NUMBER
from qnlpc.ir.errors import InputError, LimitError, Location
from qnlpc.reporting import Reporter

MAX_COLUMNS = 16_384
TITLE_ROWS = 12
_SAMPLE = 2000
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_TOTAL = re.compile("(Grand )?[Tt]otals?:?|TOTAL|Sum|Average|Mean")
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}


class Row(NamedTuple):
    """Cells without the space around them. `raw` is the line on which the row starts, if the file has lines."""

    line: int
    cells: list[str]
    raw: str = ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def read_table(
    rows: Iterator[Row], source: str, layout: Layout, reporter: Reporter, delimiter: str = ""
) -> Iterator[Example]:
    sample = list(islice(rows, _SAMPLE))
    if layout.header is None and sample and _numbers_columns(sample[0]):
        reporter.note(f"{source}:{sample.pop(0).line}: leaving out the row that numbers the columns")
    start, headed = _find_top(sample, layout)
    header, body = sample[start].cells if headed else [], sample[start + headed :]
    if not body:
        raise InputError("holds no sentences", Location(source))
    if start:
        reporter.note(f"{source}: the table starts on line {sample[start].line}; what is above it is left out")
    width = len(header) or _usual_width(body)
    if width > MAX_COLUMNS:
        raise LimitError(f"the table has {width:,} columns, and qnlpc takes {MAX_COLUMNS:,}", Location(source))
    whole = [row for row in body if not any(row.cells[width:]) and row.cells != header] or body
    columns = _columns(header or [""] * width, whole)
    try:
        choice = choose_columns(columns, layout)
    except InputError as error:
        raise InputError(error.message, Location(source)) from None
    reporter.note(f"{source}: {choice}")
    # With nothing but a text and its label, a delimiter too many can only be the text's own.
    mends = bool(delimiter) and not (choice.second or choice.speaker) and width == 1 + (choice.label is not None)
    for row, following in pairwise(chain(body, rows, [None])):
        if row is None or row.cells == header:
            continue
        if following is None and (header or choice.text[0].prose) and _is_total(row):
            reporter.note(f"{source}:{row.line}: leaving out the row of totals")
            continue
        try:
            if any(row.cells[width:]):
                if not mends and delimiter:
                    raise InputError(f"this row has {len(row.cells)} cells, not {width}; quote text with {delimiter!r}")
                row = _rejoined(row, choice, delimiter) if mends else row
            example = _example(row, choice, source, layout, delimiter)
        except InputError as error:
            reporter.fail(error, Location(source, row.line, 1, row.raw))
        else:
            yield example


def _columns(names: list[str], rows: list[Row]) -> list[Column]:
    columns = [Column(index, name, []) for index, name in enumerate(names)]
    for row in rows:
        for column, cell in zip(columns, row.cells):
            if cell:
                column.values.append(cell)
    return columns


def _numbers_columns(row: Row) -> bool:
    """pandas heads the columns that have no names with 0, 1 and so on."""
    return row.line > 0 and list(filter(None, row.cells)) == list(map(str, range(row.filled)))


def _is_total(row: Row) -> bool:
    name, *figures = filter(None, row.cells)
    return bool(_TOTAL.fullmatch(name) and figures and all(map(NUMBER.fullmatch, figures)))


def _usual_width(rows: list[Row]) -> int:
    """Text with unquoted delimiters makes some rows wider, so this is the least width that is common."""
    widths = Counter(max(i for i, cell in enumerate(row.cells, 1) if cell) for row in rows)
    common = [width for width, count in widths.items() if 4 * count >= max(widths.values())]
    return min(common, key=lambda width: (width == 1 and 2 * widths[1] <= len(rows), width))


def _find_top(rows: list[Row], layout: Layout) -> tuple[int, bool]:
    """Which row the table starts at, below any title, and whether that row is a header."""
    if not rows or rows[0].line == 0:
        return 0, bool(rows)
    width = _usual_width(rows)
    if layout.header is not False:
        for index, row in enumerate(rows[:TITLE_ROWS]):
            below_title = all(above.filled < max(2, row.filled) for above in rows[:index]) and row.filled > 1
            if is_header(row.cells, layout, surely=index > 0 and not below_title):
                titled = row.filled == 1 < width and any(is_header(r.cells, layout) for r in rows[1:TITLE_ROWS])
                if not titled and not _recurs(row, rows[index + 1 :]):
                    return index, True
    titles = (row.filled == 1 < width and bool(row.cells[0]) for row in rows[:TITLE_ROWS])
    start = next((index for index, title in enumerate(titles) if not title), 0)
    while start and _lacks_only_its_label(rows[start - 1], rows[start:]):
        start -= 1
    return start, _stands_out(rows[start], rows[start + 1 :]) if layout.header is None else layout.header


def _lacks_only_its_label(lone: Row, rest: list[Row]) -> bool:
    """A sentence right on top of a column of sentences is one of them. A title has a capital and no full stop."""
    text, (below,) = lone.cells[0], _columns([""], rest)
    return lone.line + 1 == rest[0].line and below.prose and (text[0].islower() or text.endswith(tuple(".!?")))


def _recurs(top: Row, rest: list[Row]) -> bool:
    """A label such as `question` comes again in its column, and a column's name does not."""
    others = [row.cells for row in rest if row.cells != top.cells]
    return top.filled > 1 and sum(any(a and a == b for a, b in zip(top.cells, cells)) for cells in others) > 1


def _stands_out(top: Row, rest: list[Row]) -> bool:
    """Whether a row with no usual column names is still a header: words over numbers, or a word over sentences."""
    if top.filled < 2 or not rest or _recurs(top, rest) or any(NUMBER.fullmatch(cell) for cell in top.cells):
        return False
    if any(len(cell.split()) > 2 or cell in _MISSING - {""} or cell.endswith(tuple(".!?")) for cell in top.cells):
        return False
    return any(
        cell and (column.numeric or (" " not in cell and len(rest) > 2 and all(" " in v for v in column.values)))
        for cell, column in zip(top.cells, _columns(top.cells, rest))
        if column.values
    )


def _rejoined(row: Row, choice: Choice, delimiter: str) -> Row:
    if '"' in row.raw and re.search(rf'(^|{re.escape(delimiter)})\s*"', row.raw):
        raise InputError(f"this row has more cells than the table; quote the whole of a text with {delimiter!r}")
    line = row.raw.rstrip(delimiter + " ")
    if choice.label is None:
        return row._replace(cells=[line.strip()])
    cut = line.split(delimiter, 1) if choice.label.index == 0 else line.rsplit(delimiter, 1)
    return row._replace(cells=[cell.strip() for cell in cut])


def _example(row: Row, choice: Choice, source: str, layout: Layout, delimiter: str) -> Example:
    def joined(columns: list[Column], needed: bool = True) -> str:
        value = " ".join(" ".join([row.cells[each.index] for each in columns if each.index < len(row.cells)]).split())
        if needed and not value:
            raise InputError(f"{columns[0]} is empty in this row")
        return value

    text, second = joined(choice.text), joined(choice.second) if choice.second else None
    label = joined([choice.label], layout.needs_labels) if choice.label else ""
    if choice.label and choice.label.numeric:
        if label in _MISSING and layout.needs_labels:
            raise InputError(f"{choice.label} holds {label!r} in this row, not a number")
        label = "" if label in _MISSING else _number(label, choice.label, delimiter)
    offset = row.raw.find(text)
    place = Location(source, row.line, offset + 1, row.raw) if offset >= 0 else Location(source, row.line, 1, text)
    dialogue = joined(choice.dialogue) if choice.dialogue else ""
    turn = Turn(f"{source}:{dialogue}", joined([choice.speaker])) if choice.speaker else None
    return Example(text, place, label or None, None, second, turn=turn)


def _number(label: str, column: Column, delimiter: str) -> str:
    """Spell a decimal comma as a point."""
    label = unicodedata.normalize("NFKC", label)
    if _THOUSANDS.fullmatch(label) and delimiter != ";" and not column.decimal_commas:
        raise InputError(f"{label} may be a fraction or thousands; write it with a point, or without the comma")
    return label.replace(",", ".").replace("−", "-") if NUMBER.fullmatch(label) else label
