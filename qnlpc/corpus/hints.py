"""Notes on plain text that is read as it stands, though it looks as if it needs an option."""

from __future__ import annotations

import re

from qnlpc.corpus.labels import NUMBER
from qnlpc.corpus.prose import is_wrapped

_OPENING_WORD = re.compile(
    r"the|an?|th(is|at|ese|ose|ere)|my|y?our|his|her|its?|their|i|you|s?he|we|they|wh\w+|how|no|yes|some|every|all",
    re.IGNORECASE,
)


def hint(lines: list[str]) -> str | None:
    """For lines that were each taken as one example, with no label."""
    if is_wrapped(lines):
        return "each line is one example, but sentences seem to run on from line to line; --split-sentences joins them"
    rows = [words for words in map(str.split, lines) if len(words) > 1]
    if len(rows) < len(lines):
        return None
    if len(rows) > 1 and all(NUMBER.fullmatch(row[0]) for row in rows):
        return "the numbers that start the lines are read as text; if they are labels, give --labelled"
    starts_a_sentence = all(row[0].istitle() and row[1].islower() for row in rows)
    if all("\t" in line.strip() for line in lines) or not starts_a_sentence:
        firsts = [row[0] for row in rows]
        if _are_few(firsts) and not any(map(_OPENING_WORD.fullmatch, firsts)):
            return f"words such as {firsts[0]!r} are read as text; if they are labels, give --label-column first"
    set_apart = all(re.search(r"[\t.!?]\s*\w+\s*$", line) for line in lines)
    if set_apart and _are_few([row[-1] for row in rows]):
        return f"words such as {rows[0][-1]!r} are read as text; if they are labels, give --label-column last"
    return None


def has_word_before_sentence(line: str) -> bool:
    """As in `sport She kicks a ball.`, where a lower-case word stands before a capital and a full stop follows."""
    first, *rest = line.split()
    return first.islower() and len(rest) > 1 and rest[0].istitle() and rest[-1][-1] in ".!?"


def _are_few(words: list[str]) -> bool:
    """Whether the words recur as labels do."""
    return 2 <= len(set(words)) <= min(50, len(words) / 2)
