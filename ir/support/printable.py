"""Users' text, made safe to print, and the pieces of short reprs."""

import re
from dataclasses import fields
from typing import Any

# Control characters but for tab and line feed, and the marks that turn the rest of a line round.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out the characters that would act on a terminal."""
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def changed_fields(settings: Any) -> str:
    """The repr of a dataclass, with only the fields that are not at their defaults."""
    changed = [
        (each.name, value) for each in fields(settings) if (value := getattr(settings, each.name)) != each.default
    ]
    return f"{type(settings).__name__}({', '.join(f'{name}={value!r}' for name, value in changed)})"


def abridged(text: str, most: int = 60) -> str:
    """A text in quotes, cut short enough for a repr."""
    return repr(text if len(text) <= most else text[: most - 1] + "…")
