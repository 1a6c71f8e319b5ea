"""Split text into sentences and tokens, keeping every token's place and spelling."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from qnlpc.grammars.language import looks_english


class Token(NamedTuple):
    """A word or punctuation mark, and its 0-based offset in the text."""

    text: str
    column: int


# Zero-width spaces and byte order marks separate words, though Unicode does not call them spaces.
_CHUNK = re.compile(r"[^\s\u200b\ufeff]+")

# The pattern below reads a chunk's outline (see `_outline`), so it needs no Unicode tables.
_SYMBOL, _MODIFIER, _JOINER, _FLAG_HALF = "\x80", "\x81", "\x82", "\x83"
_LETTER = rf"[\w{_MODIFIER}{_JOINER}]"
_TOKEN = re.compile(
    rf"""
      (?:[a-z]+://|www\.)\S*[\w/=]                              # web address
    | \w[\w.+-]{{0,63}}@\w[\w-]*(?:\.\w[\w-]*)+                 # mail address
    | (?:[a-z]\.){{2,}}(?!\w)                                   # U.S., e.g.
    | (?:mrs?|ms|dr|prof|st|jr|sr|vs|inc|ltd)\.(?![\w.])
    | (?:c\+\+|[cf]\#)(?!\w)
    | ^(?:[:;]-?[()dp]|<3)$                                     # emoticon
    | ^'(?:s|m|d|t|re|ve|ll|em|\d\ds?)(?![\w'])                 # a clitic already split, '90s
    | (?:^[\#@]|^-(?=\d)|^\.(?=\d))?
      {_LETTER}+(?:(?:[-'&]|(?<=\d)[.,:/](?=\d)|\.(?=(?:com|org|net|edu|gov)\b)){_LETTER}+)*
    | {_FLAG_HALF}{{2}}
    | {_SYMBOL}(?:{_MODIFIER}|{_JOINER}{_SYMBOL}?)*             # emoji
    | \.{{2,}} | -{{2,}} | [!?]+ | `` | '' | .
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_CLITIC = re.compile(r"(?<=\w)(?:n['’]t|['’](?:s|m|d|re|ve|ll))$", re.IGNORECASE)
_LONGEST_CLITIC = 3
_EDGE_APOSTROPHE = re.compile(r"['’‘](?:(?<=[^\W\d].)(?!\w)|(?<!\w.)(?=[^\W\d])(?!(?i:[smdt]|re|ve|ll|em)\b))")
_PLAINLY_ENGLISH = re.compile(r"`|\b(?:the|and|of)\b", re.IGNORECASE)
# Thai, Lao, Burmese, Khmer, hiragana and Han. A run of katakana is one word, as in Unicode's own rules.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u309f\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)
_MEAN_SPACED_WORD = 3


def _outline(character: str) -> str:
    """Stand in for any character with one that tells only how it behaves in a token."""
    if character.isascii():
        return character
    if character in "’‐‑":
        return "'" if character == "’" else "-"
    if character in "\u200c\u200d":
        return _JOINER
    if "\U0001f1e6" <= character <= "\U0001f1ff":
        return _FLAG_HALF
    kind = unicodedata.category(character)
    if kind[0] == "M" or kind == "Cf" or "\U0001f3fb" <= character <= "\U0001f3ff":
        return _MODIFIER
    return "0" if kind[0] == "N" else "x" if kind[0] == "L" else _SYMBOL


def split_clitics(word: str) -> list[str]:
    """Split English contractions as the treebanks do.

    >>> split_clitics("shouldn't've")
    ['should', "n't", "'ve"]
    """
    ends = [len(word)]
    while clitic := _CLITIC.search(word, max(0, ends[-1] - _LONGEST_CLITIC), ends[-1]):
        ends.append(clitic.start())
    ends.reverse()
    return [word[start:end] for start, end in zip([0, *ends], ends, strict=False)]


@lru_cache(maxsize=1 << 16)
def _split_chunk(chunk: str) -> tuple[str, ...]:
    if len(chunk) == 1 or chunk.isalnum():
        return (chunk,)
    return _cut(chunk, "".join(map(_outline, chunk)))


def _split_foreign_chunk(chunk: str, *, apostrophes_are_letters: bool, by_character: bool) -> tuple[str, ...]:
    spelling = _EDGE_APOSTROPHE.sub("x", chunk) if apostrophes_are_letters else chunk
    outline = (_SYMBOL if by_character and c.isalpha() and _UNSPACED.match(c) else _outline(c) for c in spelling)
    return _cut(chunk, "".join(outline))


def _cut(chunk: str, outline: str) -> tuple[str, ...]:
    return tuple(part for match in _TOKEN.finditer(outline) for part in split_clitics(chunk[slice(*match.span())]))


def _chunk_splitter(text: str) -> Callable[[str], tuple[str, ...]]:
    """Outside English an apostrophe may be a letter, so that `ke'` is not `ke`; and some scripts have no spaces."""
    is_ascii = text.isascii()
    if is_ascii and "'" not in text:
        return _split_chunk
    apostrophes_are_letters = bool(_EDGE_APOSTROPHE.search(text)) and not _PLAINLY_ENGLISH.search(text)
    by_character = not is_ascii and _lacks_spaces(text)
    if not (apostrophes_are_letters or by_character) or looks_english([text]):
        return _split_chunk
    return partial(_split_foreign_chunk, apostrophes_are_letters=apostrophes_are_letters, by_character=by_character)


def _lacks_spaces(text: str) -> bool:
    """Whether the text is in a script without spaces, and nobody has put them between its words."""
    if not _UNSPACED.search(text):
        return False
    lengths = [length for chunk in text.split() if (length := sum(map(str.isalpha, _UNSPACED.findall(chunk))))]
    return len(lengths) == 1 or sum(lengths) > _MEAN_SPACED_WORD * len(lengths)


def tokenise(text: str, *, pretokenised: bool = False) -> list[Token]:
    """Split text into words and punctuation; if it is `pretokenised`, at spaces only.

    >>> [token.text for token in tokenise("Dr. Who isn't well-known, is he?")]
    ['Dr.', 'Who', 'is', "n't", 'well-known', ',', 'is', 'he', '?']
    """
    tokens, split = [], None if pretokenised else _chunk_splitter(text)
    for match in _CHUNK.finditer(text):
        chunk, column = match.group(), match.start()
        for part in split(chunk) if split else (chunk,):
            tokens.append(Token(part, column))
            column += len(part)
    return tokens


def split_words(text: str, *, pretokenised: bool = False) -> tuple[str, ...]:
    """The texts of `tokenise`, several times faster for leaving out their places."""
    chunks = _CHUNK.findall(text)
    return tuple(chunks if pretokenised else chain.from_iterable(map(_chunk_splitter(text), chunks)))


def split_sentences(text: str) -> list[tuple[int, str]]:
    """Return each sentence of running prose with its offset. A sentence may span lines.

    >>> split_sentences("Dr. Lee left. Did he?")
    [(0, 'Dr. Lee left.'), (14, 'Did he?')]
    """
    from sentencex import get_sentence_boundaries

    # Cutting at the starts alone means that no text can be lost between two sentences.
    encodable = text.encode(errors="replace").decode()
    starts = sorted({0, *(found["start_index"] for found in get_sentence_boundaries("en", encodable))})
    pieces = [(start, text[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
    return [
        (start + len(piece) - len(piece.lstrip()), piece.strip()) for start, piece in pieces if _CHUNK.search(piece)
    ]
