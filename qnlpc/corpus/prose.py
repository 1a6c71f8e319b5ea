"""Running prose, whose sentences may span lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from qnlpc.corpus.examples import Example
from qnlpc.ir.errors import Location

_SENTENCE_END = re.compile(r"""[.!?]["'”’)]*\s*$""")
_WRAPPED_WIDTHS = range(40, 121)


def read_prose(text: str, source: str) -> Iterator[Example]:
    from qnlpc.grammars.tokeniser import split_sentences

    line, seen = 1, 0
    for offset, sentence in split_sentences(text):
        line, seen = line + text.count("\n", seen, offset), offset
        sentence = " ".join(sentence.split())
        yield Example(sentence, Location(source, line, 1, sentence))


def is_wrapped(lines: list[str]) -> bool:
    """Whether many of the lines stop in mid-sentence, at about the width of a page."""
    run_on = sum(
        len(line) in _WRAPPED_WIDTHS and not _SENTENCE_END.search(line) and following.lstrip()[0].islower()
        for line, following in pairwise(lines)
    )
    return 3 * run_on >= len(lines) and not lines[0].islower() and any(map(_SENTENCE_END.search, lines))
