"""What a label looks like."""

from __future__ import annotations

import re

from qnlpc.corpus.examples import Layout

NUMBER = re.compile(r"[-+−]?(\d+([.,]\d+)?|\.\d+)([eE][-+]?\d+)?")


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
