"""What the network sees of a word: two word pieces and a few hashed spelling cues."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from zlib import crc32

SPELLING_ROWS = 4096
NO_PIECE, UNKNOWN_PIECE = 0, 1

_PLAIN = str.maketrans({"’": "'", "‘": "'", "ʼ": "'", "“": '"', "”": '"', "«": '"', "»": '"', "–": "--", "—": "--"})
_TREEBANK_SPELLINGS = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]"}
_PARTS = re.compile(r"[a-z0-9]+|[^a-z0-9]")
_LONGEST_PIECE = 18
_LONGEST_WORD = 48


def plain_spelling(word: str) -> str:
    """Reduce a word to ASCII that plays the same part in a sentence.

    >>> [plain_spelling(word) for word in ["Amélie", "n’t", "😀", "東京"]]
    ['Amelie', "n't", ':)', 'Xx']
    """
    if word.isascii():
        return _TREEBANK_SPELLINGS.get(word, word) or "-"
    if all(unicodedata.category(letter) == "Sc" for letter in word):
        return "$"
    plain = unicodedata.normalize("NFKD", word.translate(_PLAIN)).encode("ascii", "ignore").decode()
    if plain.strip():
        return plain
    if any(letter.isalnum() for letter in word):
        return "Xx"
    return "," if unicodedata.category(word[0])[0] == "P" else ":)"


def as_shown(words: Sequence[str]) -> list[str]:
    """A sentence as a network reads it, so that a first capital, title case and a final full stop change nothing.

    >>> as_shown(["owls", "hunt", "."]), as_shown(["Owls", "Hunt", "at", "Night"])
    (['Owls', 'hunt'], ['Owls', 'hunt', 'at', 'night'])
    """
    shown = list(words[:-1] if words[-1] == "." and len(words) > 1 else words)
    if not any(len(word) > 3 and word[0].islower() for word in shown[1:]):
        capitals = sum(word[:1].isupper() for word in shown[1:])
        if capitals >= 2 and 3 * capitals >= 2 * sum(word[:1].isalpha() for word in shown[1:]):
            shown = [word if word == "I" else word.lower() for word in shown]
    shown[0] = shown[0][:1].upper() + shown[0][1:]
    return shown


def word_pieces(word: str, pieces: Mapping[str, int], *, whole: bool = True) -> tuple[int, int]:
    """Return the first and last word piece of a lower-case word; a single piece counts as last.

    Training turns `whole` off now and then, so that common words stand in for rare ones.
    """
    if whole and word in pieces:
        return NO_PIECE, pieces[word]
    found = []
    for part in _PARTS.findall(word[:_LONGEST_WORD]):
        start = 0
        while start < len(part):
            end = min(len(part), start + _LONGEST_PIECE)
            if not whole and start == 0 and end > 2:
                end -= 1
            prefix = "##" if start else ""
            while end > start + 1 and prefix + part[start:end] not in pieces:
                end -= 1
            found.append(pieces.get(prefix + part[start:end], UNKNOWN_PIECE))
            start = end
    return (found[0] if len(found) > 1 else NO_PIECE), found[-1]


def _shape(word: str) -> str:
    if word.isalpha():
        return "x" if word.islower() else "X" if word.isupper() and len(word) > 1 else "Xx"
    marks = "".join(mark for mark in "-.@/':" if mark in word)
    return f"{word[0].isupper():d}{word[0].isdigit():d}{word[-1].isalpha():d}{marks}"


def word_features(word: str, pieces: Mapping[str, int], *, whole: bool = True) -> tuple[int, ...]:
    """Return two rows of the piece table, then five rows of the spelling table."""
    plain = plain_spelling(word)
    lower = plain.lower()
    cues = ("0" + _shape(plain), "1" + lower[-1:], "2" + lower[-2:], "3" + lower[-3:], "4" + lower[-4:])
    rows = [crc32(cue.encode()) % SPELLING_ROWS for cue in cues]
    return (*word_pieces(lower, pieces, whole=whole), *rows)
