"""Find the few odd labels of a corpus, which must decide neither its task nor the width of its model."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from qnlpc.corpus.labels import class_of
from qnlpc.ir.errors import InputError
from qnlpc.model.task import Labelled, are_scores, number_of
from qnlpc.reporting import Reporter

Row = TypeVar("Row", bound=Labelled)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|#NV|Err:\d+")
_MISSING = re.compile(r"n/?a|nan|null", re.IGNORECASE)
_KEEP = "--task classes keeps it"


def without_strays(
    examples: Sequence[Row], reporter: Reporter, kind: str | None = None, dev: Sequence[Labelled] = ()
) -> list[Row]:
    """A label that is a slip fails. A class that is seen once cannot be learnt, so it is left out with a note.

    `kind` is the task that the user asked for, if any.
    """
    counts = Counter(class_of(example.label) for example in examples if example.label is not None)
    slips: dict[str, str] = {}
    for find in (_errors, _words, _fractions, _other_spellings) if kind is None else (_errors,):
        slips |= find(counts)
        counts = Counter({label: count for label, count in counts.items() if label not in slips})
    if kind == "real":
        slips |= {label: "is not a number" for label in counts if number_of(label) is None}
    lone = set() if kind else _lone_classes(counts) - {class_of(example.label or "") for example in dev}
    if not (slips or lone):
        return list(examples)
    kept = []
    for example in examples:
        label = class_of(example.label or "")
        if label in slips:
            reporter.fail(InputError(f"the label {example.label!r} {slips[label]}", example.place))
        elif label in lone:
            reporter.note(f"{example.place}: leaving out the only example with the label {example.label!r} ({_KEEP})")
        else:
            kept.append(example)
    return kept


def _are_few(odd: Sequence[str], counts: Counter[str]) -> bool:
    """Whether the `odd` labels have one row or a twentieth of all, beside at least two classes that recur."""
    rows, others = sum(counts[label] for label in odd), len(counts) - len(odd)
    return rows <= max(1, counts.total() / 20) and others >= 2 and counts.total() - rows >= 3 * others


def _numbers(counts: Counter[str]) -> dict[str, float]:
    return {label: value for label in counts if (value := number_of(label)) is not None}


def _errors(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    return ((label, "is a spreadsheet's error") for label in counts if _SPREADSHEET_ERROR.fullmatch(label))


def _words(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    numbers = _numbers(counts)
    rows = sum(counts[label] for label in numbers)
    words = [label for label in counts if label not in numbers]
    if _are_few(words, counts) or (2 * rows > counts.total() and are_scores(list(numbers.values()), rows)):
        yield from ((label, f"is not a number, as the others are ({_KEEP})") for label in words)
    elif _are_few(missing := list(filter(_MISSING.fullmatch, words)), counts):
        yield from ((label, f"marks a missing value ({_KEEP})") for label in missing)


def _fractions(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    numbers = _numbers(counts)
    fractions = [label for label, value in numbers.items() if not value.is_integer()]
    whole = [value for value in numbers.values() if value.is_integer()]
    if len(numbers) == len(counts) and _are_few(fractions, counts) and not are_scores(whole, counts.total()):
        yield from ((label, "is a fraction among numbered classes (--task real keeps it)") for label in fractions)


def _other_spellings(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    commonest: dict[str, str] = {}
    for label, _ in counts.most_common():
        usual = commonest.setdefault(unicodedata.normalize("NFKC", label).casefold().strip(".,;:'\""), label)
        if usual != label and any(map(str.isalpha, label[1:])):
            yield label, f"is another spelling of {usual!r} ({_KEEP})"


def _lone_classes(counts: Counter[str]) -> set[str]:
    """Among scores, a value that is seen once is no surprise."""
    lone = [label for label, count in counts.items() if count == 1]
    values = [value for label, value in _numbers(counts).items() if counts[label] > 1]
    scores = len(values) == len(counts) - len(lone) and are_scores(values, counts.total())
    return set(lone) if _are_few(lone, counts) and not scores else set()
