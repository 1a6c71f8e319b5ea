"""Excel workbooks."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

from qnlpc.corpus.columns import is_header
from qnlpc.corpus.examples import Example, Layout
from qnlpc.corpus.tables import TITLE_ROWS, Row, read_table
from qnlpc.ir.errors import InputError, Location, QnlpcError, require
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath, cleaned, read_bytes, source_name


def read_workbook(path: FilePath, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    source = source_name(path)
    return read_table(_rows(read_bytes(path), source, layout, reporter), source, layout, reporter)


def _rows(content: bytes, source: str, layout: Layout, reporter: Reporter) -> Iterator[Row]:
    openpyxl = require("openpyxl", "xlsx")
    warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles and the like, which hold no text.
    try:
        sheets = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True).worksheets
        sheet = _choose(sheets, source, layout)
        if len(sheets) > 1:
            reporter.note(f"{source}: reading the sheet {sheet.title!r}")
        yield from _cells(sheet)
    except (QnlpcError, MemoryError):
        raise
    except Exception as error:  # A damaged workbook raises whatever its zip or XML reader does.
        raise InputError(f"is not a whole .xlsx workbook ({error})", Location(source)) from None


def _choose(sheets: list[Any], source: str, layout: Layout) -> Any:
    if layout.sheet:
        chosen = [sheet for sheet in sheets if sheet.title.casefold() == layout.sheet.casefold()]
    else:
        tops = {sheet: list(islice(_cells(sheet), TITLE_ROWS)) for sheet in sheets if sheet.sheet_state == "visible"}
        filled = [sheet for sheet, top in tops.items() if top] or sheets[:1]
        chosen = [sheet for sheet in filled if any(is_header(row.cells, layout) for row in tops.get(sheet, ()))]
        chosen = chosen or filled
    if len(chosen) != 1:
        names = ", ".join(repr(sheet.title) for sheet in sheets)
        raise InputError(f"give --sheet with one of its sheets: {names}", Location(source))
    return chosen[0]


def _cells(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table short.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_text(value) for value in values]
        if any(cells):
            yield Row(number, cells)


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else cleaned(str(value)).replace("_x000D_", "").strip()
