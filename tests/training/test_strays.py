"""A few odd labels change neither the task nor the width of the model."""

import pytest

from qnlpc.corpus import Example
from qnlpc.ir.errors import Location
from qnlpc.model.strays import without_strays
from qnlpc.model.task import Task
from qnlpc.reporting import TolerantReporter

SCORES = [f"{number / 7:.2f}" for number in range(40)]
NUMBERS, WORDS = ["0", "1"] * 20, ["tame", "wild"] * 20


def examples(labels):
    return [Example("owls hunt", Location("t.csv", line), label) for line, label in enumerate(labels, 1)]


@pytest.mark.parametrize(
    ("labels", "odd"),
    [
        (SCORES, ["#DIV/0!"]),
        (SCORES, ["unsure"] * 10),
        (SCORES, ["3..5", "inf"]),
        (NUMBERS, ["l"]),
        (NUMBERS, ["?", "?"]),
        (NUMBERS, ["0.5"]),
        (WORDS, ["#N/A"] * 9),
        (WORDS, ["nan", "nan"]),
        (WORDS, ["Wild"] * 15),
        (WORDS, ["wild.", "wild.", "ｗｉｌｄ"]),
    ],
)
def test_a_slip_fails_at_its_line(labels, odd):
    reporter = TolerantReporter()
    kept = without_strays(examples(labels + odd), reporter)
    assert kept == examples(labels)
    assert [failure.location.line for failure in reporter.failures] == list(range(41, 41 + len(odd)))


@pytest.mark.parametrize(
    ("labels", "lone"), [(NUMBERS[:8], "2"), (WORDS, "wlid"), (WORDS, "7"), (list(map(str, range(20))) * 3, "99")]
)
def test_a_class_that_is_seen_once_is_left_out_unless_it_is_asked_for(labels, lone):
    reporter, rows = TolerantReporter(), examples([lone, *labels])
    assert set(Task.infer(without_strays(rows, reporter)).labels) == set(labels)
    assert [note.partition(": ")[0] for note in reporter.notes] == ["t.csv:1:1"]
    assert without_strays(rows, reporter, "classes") == without_strays(rows, reporter, dev=rows[:1]) == rows
    assert reporter.failures == []


@pytest.mark.parametrize(
    "labels",
    [
        SCORES,
        ["0.5", "1.5"] * 20 + ["2.5"],
        list(map(str, range(0, 300, 7))),
        ["a", "b", "c"],
        ["1", "2", "2.5"],
        [*NUMBERS, *["other"] * 10],
        ["A", "a"] * 20,
        [*WORDS, "rare", "rare"],
    ],
)
def test_other_corpora_are_kept_whole(labels):
    reporter = TolerantReporter()
    assert without_strays(examples(labels), reporter) == examples(labels)
    assert reporter.notes == reporter.failures == []
