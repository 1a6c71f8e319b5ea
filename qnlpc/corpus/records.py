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
    """One list, alone or as the only list in an object. Places count its items, not lines."""
    if _SECOND_OBJECT.match(text):
        return read_json_lines(text, source, layout, reporter)
    content = parse_json(text, source)
    if isinstance(content, dict):
        lists = [value for value in content.values() if isinstance(value, list)]
        content = lists[0] if len(lists) == 1 and lists[0] and isinstance(lists[0][0], dict) else [content]
    if not isinstance(content, list) or not content:
        raise InputError('expected a list of objects such as {"text": "owls hunt", "label": 1}', Location(source))
    return _examples(enumerate(content, 1), source, layout, reporter)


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
