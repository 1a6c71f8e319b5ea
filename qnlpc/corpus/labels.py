"""What a label looks like, and which labels look like slips."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from qnlpc.corpus.examples import Example, Layout
from qnlpc.ir.errors import Location
from qnlpc.reporting import Reporter

NUMBER = re.compile(r"[-+−]?(\d+([.,]\d+)?|\.\d+)([eE][-+]?\d+)?")
# With more distinct labels than this they are scores, and one seen once is no surprise.
_MOST_CLASSES = 1000


def is_label(value: str, layout: Layout) -> bool:
    """Sentences do start with `1,000`, so a number with a comma is a label only in a table."""
    return value in layout.labels or ("," not in value and NUMBER.fullmatch(value) is not None)


def are_labels(cells: list[str], layout: Layout) -> bool:
    """Whether a column holds only numbers, or single words among which is a label that was given."""
    if all(is_label(cell, layout) for cell in cells):
        return True
    return any(cell in layout.labels for cell in cells) and all(" " not in c or c in layout.labels for c in cells)


def is_expected(value: str, layout: Layout) -> bool:
    """Whether a value is a label that the model, if there is one, could give."""
    if not is_label(value, layout):
        return False
    if value in layout.labels or layout.expects_number(float(value.replace("−", "-"))):
        return True
    return class_of(value) in map(class_of, layout.labels)


def class_of(label: str) -> str:
    """`1.0` is the class `1`: spreadsheets and data frames write whole numbers both ways."""
    return re.sub(r"^([-+]?\d+)\.0+$", r"\1", label)


def pointing_out_rare_labels(examples: Iterable[Example], reporter: Reporter) -> Iterator[Example]:
    counts: Counter[str] = Counter()
    places: dict[str, Location] = {}
    for example in examples:
        if example.label is not None and len(counts) <= _MOST_CLASSES:
            label = class_of(example.label)
            counts[label] += 1
            places.setdefault(label, example.place)
        yield example
    scores = len(counts) > 20 and all(map(NUMBER.fullmatch, counts))
    if scores or len(counts) > min(_MOST_CLASSES, counts.total() // 2 + 1) or counts.total() < 4:
        return
    commonest: dict[str, str] = {}
    for label, count in counts.most_common():
        usual = commonest.setdefault(label.casefold(), label)
        if usual != label:
            reporter.note(f"{places[label]}: the label {label!r} is another class than {usual!r}; is that meant?")
        elif count == 1:
            reporter.note(f"{places[label]}: the label {label!r} is seen only here")
