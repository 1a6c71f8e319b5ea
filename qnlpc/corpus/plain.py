"""Plain text: one example to a line, perhaps with a label at one end; or running prose."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from qnlpc.corpus.examples import Example, Layout
from qnlpc.corpus.hints import has_word_before_sentence, hint
from qnlpc.corpus.labels import NUMBER, is_expected, is_label
from qnlpc.corpus.prose import read_prose
from qnlpc.ir.errors import InputError, Location
from qnlpc.reporting import Reporter

_LINE = re.compile(r"[^\n]*\n?")
_FIRST = re.compile(r"\s*(?:__label__)?(?P<label>\S+)\s+(?P<text>\S.*)")
_LAST = re.compile(r"\s*+(?P<text>\S.*)\s(?P<label>\S++)\s*+$")
_ENDS = {"first": _FIRST, "1": _FIRST, "last": _LAST}
_HEADER = re.compile(r"(?i)\W*((label|class)\s+(sentence|text)|(sentence|text)\s+(label|class)|0\t1)\s*")
_SAMPLE = 200


def lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Only a line feed ends one: byte 0x85 occurs inside real sentences."""
    return ((number, match[0].rstrip("\n")) for number, match in enumerate(_LINE.finditer(text), 1) if match[0].strip())


def read_plain(text: str, source: str, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    if layout.split_sentences:
        return read_prose(text, source)
    sample = [line for _, line in islice(lines(text), _SAMPLE)]
    named_columns = layout.text_column or layout.delimiter or layout.label_column not in (None, *_ENDS)
    asked = bool(named_columns or layout.wants_pairs)
    spaced = layout.input_format is None and _is_spaced_table(sample)
    if asked or spaced or (layout.input_format is None and any(re.search("[\t,;]", line) for line in sample)):
        from qnlpc.corpus.delimited import even_delimiter, hidden_delimiter, read_csv

        delimiter = " " if spaced else hidden_delimiter(sample, layout)
        if asked and not (delimiter or layout.delimiter or (delimiter := even_delimiter(sample))):
            raise InputError(
                "expected columns, but found plain sentences; use tabs, or give --delimiter", Location(source)
            )
        if asked or delimiter:
            return read_csv(text, source, layout, reporter, delimiter)
    return _lines(text, source, _label_end(text, sample, source, layout, reporter), layout, reporter)


def _is_spaced_table(sample: list[str]) -> bool:
    """Lines of equally many words, where the first names the columns and one of those holds only numbers."""
    header, *rows = (line.strip().split(" ") for line in sample)
    if len(header) < 3 or len(rows) < 2 or not all(re.fullmatch(r"[^\W\d]\w*", name) for name in header):
        return False
    if any(len(row) != len(header) or any(map(str.__eq__, row, header)) for row in rows):
        return False
    return any(all(map(NUMBER.fullmatch, column)) for column in list(zip(*rows))[1:])


def _lines(
    text: str, source: str, end: re.Pattern[str] | None, layout: Layout, reporter: Reporter
) -> Iterator[Example]:
    if end is None:
        for number, line in lines(text):
            sentence = line.lstrip()
            yield Example(sentence.rstrip(), Location(source, number, len(line) - len(sentence) + 1, line))
        return
    # Among numbers, a word is the first of a sentence that has lost its label.
    numbered = all(map(NUMBER.fullmatch, layout.labels)) and _is_mostly_labels(end, text, layout)
    for number, line in _below_header(text, layout):
        match = end.match(line)
        if match and (layout.label_column or not numbered or is_label(match["label"], layout)):
            place = Location(source, number, match.start("text") + 1, line)
            yield Example(match["text"].rstrip(), place, match["label"])
        else:
            order = "a label and then a sentence" if end is _FIRST else "a sentence and then a label"
            reporter.fail(InputError(f"expected {order}", Location(source, number, 1, line)))


def _below_header(text: str, layout: Layout) -> Iterator[tuple[int, str]]:
    header = _HEADER.fullmatch(next(lines(text))[1]) if layout.header is None else layout.header
    return islice(lines(text), 1 if header else 0, None)


def _label_end(text: str, sample: list[str], source: str, layout: Layout, reporter: Reporter) -> re.Pattern[str] | None:
    """The pattern that cuts the label from a line, if the lines have labels."""
    if layout.labelled is False:
        return None
    if layout.label_column:
        return _ENDS[layout.label_column]
    if layout.labelled:
        end = _likelier_end(text, source, layout)
        if end is _LAST:
            reporter.note(f"{source}: reading what ends each line as its label (--label-column first overrides)")
        return end
    # Files are often sorted by class, so this sample is spread over the whole.
    top = next(_below_header(text, layout), (len(text), ""))[0]
    body = list(filter(str.strip, text.split("\n")[top - 1 :]))[:: text.count("\n") // _SAMPLE + 1]
    for end, place in ((_FIRST, "starts"), (_LAST, "ends")):
        if body and _has_labels(end, body, source, layout):
            reporter.note(f"{source}: reading what {place} each line as its label (--no-labelled keeps it)")
            return end
    if advice := hint(sample):
        reporter.note(f"{source}: {advice}")
    return None


def _has_labels(end: re.Pattern[str], body: list[str], source: str, layout: Layout) -> bool:
    """Whether nearly all lines have a label at one end. If that is open to doubt, it stops."""
    matches = [match for match in map(end.match, body) if match]
    words, numbers = [match["label"] for match in matches], all(map(NUMBER.fullmatch, layout.labels))
    if end is _FIRST:
        known = sum(match[0].startswith("__label__") or is_expected(match["label"], layout) for match in matches)
        some = 3 * known >= len(body) or (known > 0 and len(set(words)) <= 2 * len(layout.labels))
        some |= not numbers and all(map(has_word_before_sentence, body))
        plausible = some if layout.knows_labels else len(body) > 1 and 4 * known >= 3 * len(body)
    else:
        known = sum(word in layout.labels for word in words)
        set_apart = numbers or all(match["text"].rstrip()[-1] in ".!?" for match in matches)
        plausible = known == len(body) > 1 or (set_apart and 3 * known >= len(body))
    if len(body) > 1 and known >= 0.9 * len(body) and (end is _FIRST or numbers):
        return True
    if plausible:
        place, option = ("starts", "--labelled") if end is _FIRST else ("ends", "--label-column last")
        message = f"a line {place} with a label, or is it the sentence's own word? Give {option} or --no-labelled"
        raise InputError(message, Location(source))
    return False


def _is_mostly_labels(end: re.Pattern[str], text: str, layout: Layout) -> bool:
    matches = [end.match(line) for _, line in islice(_below_header(text, layout), _SAMPLE)]
    return sum(bool(match and is_label(match["label"], layout)) for match in matches) >= 0.75 * max(1, len(matches))


def _likelier_end(text: str, source: str, layout: Layout) -> re.Pattern[str]:
    """Labels are numbers, or else the few words that recur at one end of the lines."""
    for end in (_FIRST, _LAST):
        if _is_mostly_labels(end, text, layout):
            return end
    first, last = (
        Counter(match["label"] for _, line in _below_header(text, layout) if (match := end.match(line)))
        for end in (_FIRST, _LAST)
    )
    rare = sum(count == 1 for count in first.values())
    last_recurs = len(last) > 1 and all(label[-1].isalnum() for label in last) and last.total() >= 2 * len(last)
    if last_recurs and 2 * len(last) <= len(first):
        if rare:
            return _LAST
        message = "the label may be the first word of each line or the last; give --label-column first or last"
        raise InputError(message, Location(source))
    if rare > 3 and 3 * rare > len(first):
        raise InputError(
            f"the lines start with {len(first):,} different words, so they seem to have no labels. If each file is "
            "one class, give --file-labels; if those words are the labels, --label-column first",
            Location(source),
        )
    return _FIRST
