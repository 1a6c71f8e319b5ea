"""What the compiler asks of a parser that takes any line of tokens, and the parsers that it knows by name."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar

from qnlpc.ir.categories import Category
from qnlpc.ir.derivation import Derivation
from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.registry import Registry

PARSERS = Registry(
    "parser",
    "qnlpc.parsers",
    {
        "english": "qnlpc.grammars.english:EnglishParser",
        "english-large": "qnlpc.frontend.large_parser:LargeEnglishParser",
    },
)


class Parser:
    """Turns lines of tokens into CCG derivations over those same tokens. A subclass implements `parse`.

    `root` is the category that is wanted of every line, if any is; the compiler converts a derivation that has
    another. A word in `overrides` should get one of the categories listed there.
    """

    weights: ClassVar[Path | None] = None
    """A file whose contents change whenever the parses do. A model records its digest, and so notices a change."""

    def __init__(
        self, root: Category | None = None, overrides: Mapping[str, Sequence[Category]] = MappingProxyType({})
    ) -> None:
        self.root, self.overrides = root, overrides

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Derivation]:
        """The best derivation of each sentence."""
        raise NotImplementedError

    def readings(self, sentences: Sequence[Sequence[str]]) -> list[list[Derivation]]:
        """Each sentence's derivations, starting with the one that `parse` gives."""
        return [[derivation] for derivation in self.parse(sentences)]


def require_parser(name: str) -> str:
    """Refuse a name that is neither a parser's nor `lexicon`, without loading a parser that is built in."""
    if name not in (*PARSERS.builtin, "lexicon"):
        parser_class(name)
    return name


@cache
def weights_digest(name: str) -> str | None:
    """The SHA-256 of a parser's weights, if it has any."""
    if (weights := parser_class(name).weights) is None:
        return None
    with weights.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def parser_class(name: str) -> type[Parser]:
    found = PARSERS.load(name)
    if not (isinstance(found, type) and issubclass(found, Parser)):
        raise UsageError(f"a parser is a subclass of Parser, which {name!r} is not")
    return found
