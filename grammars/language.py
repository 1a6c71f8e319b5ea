"""Tell whether texts are English, by how many of their words the English parser knows."""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

_WEIGHTS = Path(__file__).parent / "english" / "weights.safetensors"
_SAMPLED_TEXTS, _SAMPLED_CHARACTERS = 200, 500
_ENGLISH_SHARE = 0.65
_NOT_WORDS = re.compile(r"://\S+|n['’]t\b|['’](?:s|m|d|re|ve|ll)\b", re.IGNORECASE)
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W_]+")
# The parser's list has nearly every pair of letters, and the small words of other languages.
_SHORT_WORDS = re.compile("[ai]|a[hmnst]|b[ey]|do|go|h[ei]|i[fnst]|m[ery]|no|o[fhknrx]|so|t[ov]|u[ps]|we")
_FOREIGN_WORDS = re.compile("aus|con|das|de[lnrs]|est|las|les|los|mit|non|par|por|que|sur|un[ade]|v[ao]n")
_ENDINGS = re.compile(r"(\w{3,}?)(?:e?s|e?d|ing|ers?|est|ly|ful|less|ness|ie[sd])")


def looks_english(texts: Sequence[str]) -> bool:
    """Whether most words of a sample of `texts` are English. Other languages and codes such as `M17` are not.

    >>> looks_english(["owls hunt mice"]), looks_english(["Eulen jagen Mäuse"])
    (True, False)
    """
    sample = texts[:: len(texts) // _SAMPLED_TEXTS + 1]
    words = _WORD.findall(_NOT_WORDS.sub("", " ".join(text[:_SAMPLED_CHARACTERS] for text in sample)))
    votes = [vote for vote in map(_is_english, words) if vote is not None]
    if not votes:
        return not (words and all(map(str.isdigit, words)))
    # One rare word must not decide for a single short sentence.
    return any(votes) and sum(votes) + 1 >= _ENGLISH_SHARE * (len(votes) + 1)


def _is_english(word: str) -> bool | None:
    """None for what tells nothing: a number, or what may be a name."""
    if word.isdigit():
        return None
    lower = word.lower()
    if _SHORT_WORDS.fullmatch(lower) if len(lower) < 3 else _is_known(lower):
        return True
    is_latin = max(word) < "\u0250"
    return None if word.istitle() and word.isalpha() and is_latin else False


def _is_known(word: str) -> bool:
    inflected = _ENDINGS.fullmatch(word)
    forms = [inflected[1] + ending for ending in ("", "e", "y")] if inflected else []
    forms += [word, word.removesuffix("e") + "ed"]
    return not _FOREIGN_WORDS.fullmatch(word) and not _known_words().isdisjoint(forms)


@cache
def _known_words() -> frozenset[str]:
    """The list is in the weights' header, which is read without NumPy."""
    with _WEIGHTS.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    return frozenset(filter(str.isalpha, json.loads(header["__metadata__"]["about"])["pieces"]))
