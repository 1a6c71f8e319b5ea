"""What an output format is."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence


class Artefact(NamedTuple):
    """One sentence's text, and what the manifest says about it."""

    text: str
    details: dict[str, object]


class Format(NamedTuple):
    """A way to write sentences. `header` opens each file, or the one stream.

    `binds` says whether the text holds numeric angles.
    """

    suffix: str
    emit: Callable[[Compiler, Sentence], Artefact]
    header: str = ""
    separator: str = ""
    binds: bool = False
