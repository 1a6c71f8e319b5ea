"""Split a text into sentences, and read the coreference that a writer marks in it: `she{Alice}`, `they{Al+Bo}`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from qnlpc.grammars.tokeniser import Token, tokenise

_MARK = re.compile(r"(?<=\w)\{([^{}]{1,200})\}")
_ENDING = re.compile(r"[.!?。？！]+")
_CLOSERS = frozenset('"”’)]')


class Marked(NamedTuple):
    """One sentence's tokens, with (token's number, note) for each mark."""

    tokens: list[Token]
    marks: tuple[tuple[int, str], ...]


def split_text(text: str, *, pretokenised: bool = False) -> list[Marked]:
    notes = {match.start(): match[1] for match in _MARK.finditer(text)}
    # Blanks keep the columns of the words that follow, for errors.
    tokens = tokenise(_MARK.sub(lambda match: " " * len(match[0]), text), pretokenised=pretokenised)
    sentences: list[list[Token]] = []
    ended = True
    for token in tokens:
        is_ending = bool(_ENDING.fullmatch(token.text))
        trails = ended and sentences and (is_ending or (token.text in _CLOSERS and text[token.column - 1] != " "))
        if not trails:
            if ended:
                sentences.append([])
            ended = is_ending
        sentences[-1].append(token)
    ends = [[token.column + len(token.text) for token in sentence] for sentence in sentences]
    return [
        Marked(sentence, tuple([(place, notes[end]) for place, end in enumerate(columns) if end in notes]))
        for sentence, columns in zip(sentences, ends)
    ]


def annotate(words: Sequence[str], clusters: Mapping[str, Sequence[int]]) -> str:
    """Write another tool's coreference into a text. Each entity lists the numbers of its mentions' head words.

    >>> annotate("Ann met Bo . They left .".split(), {"Ann": [0, 4], "Bo": [2, 4]})
    'Ann{Ann} met Bo{Bo} . They{Ann+Bo} left .'
    """
    entities = defaultdict(list)
    for entity, mentions in clusters.items():
        for mention in mentions:
            entities[mention].append(entity)
    return " ".join(f"{word}{{{'+'.join(entities[i])}}}" if i in entities else word for i, word in enumerate(words))
