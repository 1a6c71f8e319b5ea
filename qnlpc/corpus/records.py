"""JSON and JSON Lines: pregroup parses, or objects that are the rows of a table."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from qnlpc.corpus.examples import Example, Layout
from qnlpc.corpus.plain import lines
from qnlpc.grammars.jsonl import from_record
from qnlpc.ir.errors import InputError, Location, QnlpcError
from qnlpc.reporting import Reporter
from qnlpc.textfiles import cleaned, parse_json

_SAMPLE = 1000
_SECOND_OBJECT = re.compile(r"\s*\{[^\n]*\}\s*\n\s*\{")


def read_json(text: str, source: str, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    """A list, or an object that holds one or a list for each column. Places count its items, not lines."""
    if _SECOND_OBJECT.match(text):
        return read_json_lines(text, source, layout, reporter)
    content = parse_json(text, source)
    if isinstance(content, dict):
        content = _records_in(content, source)
    if not isinstance(content, list) or not content:
        raise InputError('expected a list of objects such as {"text": "owls hunt", "label": 1}', Location(source))
    return _examples(enumerate(content, 1), source, layout, reporter)


def _records_in(content: dict[str, Any], source: str) -> list[Any]:
    """pandas writes each column as an object with numbered keys, or the rows as `data` beside `columns`."""
    columns = {name: value for name, value in content.items() if isinstance(value, list) or _is_numbered(value)}
    objects = [value for value in columns.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    words = columns.get("words", columns.get("tokens"))
    if (
        not columns
        or {"types", "cups"} & content.keys()
        or (words and all(isinstance(word, str) and " " not in word for word in words))
    ):
        return [content]
    if len(objects) == 1:
        return objects[0]
    if {"columns", "data"} <= columns.keys() and all(isinstance(row, list) for row in columns["data"]):
        return [dict(zip(map(str, columns["columns"]), row)) for row in columns["data"]]
    if objects or len(set(map(len, columns.values()))) > 1:
        sizes = ", ".join(f"{name!r} with {len(value):,}" for name, value in islice(columns.items(), 12))
        raise InputError(f"expected one list, or columns of one length, but found {sizes}", Location(source))
    cells = {name: each if isinstance(each, dict) else dict(enumerate(each)) for name, each in columns.items()}
    shared = {"label": content["label"]} if "label" in content else {}
    return [shared | {name: cells[name].get(row) for name in cells} for row in next(iter(cells.values()))]


def _is_numbered(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(map(str.isdecimal, value))


def read_json_lines(text: str, source: str, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    def records() -> Iterator[tuple[int, Any]]:
        for number, line in lines(text):
            try:
                yield number, parse_json(line, source, number)
            except InputError as error:
                reporter.fail(error)

    if re.match(r'\s*(\[\s*\{|\{\s*\n\s*")', text):
        return read_json(text, source, layout, reporter)
    return _examples(records(), source, layout, reporter)


def _examples(records: Iterator[tuple[int, Any]], source: str, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    first = list(islice(records, 1))
    if not first:
        return
    keys = first[0][1].keys() if isinstance(first[0][1], dict) else set()
    parsed = not layout.text_column and (keys & {"types", "cups"} or ("words" in keys and keys <= {"words", "label"}))
    yield from (_parses if parsed else _table)(chain(first, records), source, layout, reporter)


def _parses(records: Iterable[tuple[int, Any]], source: str, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    for number, record in records:
        place = Location(source, number)
        try:
            if not isinstance(record, dict):
                raise InputError('expected an object with "words", "types" and "cups"')
            parse = from_record(record)
        except QnlpcError as error:
            reporter.fail(error, place)
            continue
        yield Example(" ".join(parse.words), place, _cell(record.get(layout.label_column or "label")) or None, parse)


def _table(records: Iterator[tuple[int, Any]], source: str, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    from qnlpc.corpus.tables import Row, read_table

    def fields(record: Any) -> dict[str, Any]:
        if isinstance(record, list):
            return {str(number): value for number, value in enumerate(record, 1)}
        return record if isinstance(record, dict) else {"text": record}

    sample = list(islice(records, _SAMPLE))
    names = list(dict.fromkeys(name for _, record in sample for name in fields(record)))

    def rows() -> Iterator[Row]:
        yield Row(0, names)
        for number, record in chain(sample, records):
            cells = list(map(_cell, map(fields(record).get, names)))
            if any(cells):
                yield Row(number, cells)
            else:
                reporter.fail(InputError("there is no text here", Location(source, number)))

    return read_table(rows(), source, replace(layout, header=True), reporter)


def _cell(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        value = " ".join(value)
    if isinstance(value, str):
        return cleaned(value).strip("\0").strip()
    return json.dumps(value) if isinstance(value, int | float) and value == value else ""
