"""Run a lark grammar, and turn its complaints into errors with a place and a cause."""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from qnlpc.ir.errors import InputError, Location

if TYPE_CHECKING:
    from lark import Lark

_SHOWN_ALTERNATIVES = 8


def locate(text: str, source: str, line: int, column: int = 1, width: int = 1) -> Location:
    lines = text.split("\n", line)
    return Location(source, line, column, lines[line - 1] if line <= len(lines) else "", width)


@cache
def _parser(package: str, grammar: str, builder: type | None) -> Lark:
    from lark import Lark

    return Lark(files(package).joinpath(grammar).read_text("utf-8"), parser="lalr", transformer=builder and builder())


def parse_syntax(package: str, grammar: str, text: str, source: str, builder: type | None = None) -> Any:
    """The syntax tree, or else what `builder`, a lark `Transformer`, makes of the rules as they are read."""
    from lark import UnexpectedCharacters, UnexpectedToken

    parser = _parser(package, grammar, builder)

    def describe(name: str) -> str:
        if name in ("$END", "_NL"):
            return "the end of the line" if name == "_NL" else "the end"
        pattern = parser.get_terminal(name).pattern
        return f"`{pattern.value}`" if pattern.type == "str" else name.lower().strip("_").replace("_", " ")

    try:
        return parser.parse(text + "\n")
    except (UnexpectedCharacters, UnexpectedToken) as error:
        if isinstance(error, UnexpectedToken):
            ended = error.token.type in ("$END", "_NL")
            found, allowed = describe(error.token.type) if ended else f"`{error.token[:40]}`", error.accepts
        else:
            found, allowed = f"`{error.char}`" if error.char.isprintable() else repr(error.char), error.allowed
        expected = " or ".join(sorted(set(map(describe, allowed or ())))[:_SHOWN_ALTERNATIVES])
        place = locate(text, source, error.line, error.column)
        raise InputError(f"expected {expected}, but found {found}", place) from None
