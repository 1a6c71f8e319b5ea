"""Users' text, made safe to print."""

import re

# Control characters but for tab and line feed, and the marks that turn the rest of a line round.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out the characters that would act on a terminal."""
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
