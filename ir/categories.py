"""CCG categories. They are interned, so equal categories are the same object."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TypeAlias

from qnlpc.ir.errors import InputError
from qnlpc.ir.types import Simple, Type, left_adjoint, right_adjoint

FORWARD, BACKWARD = "/", "\\"
MAX_ATOMS = 256
PUNCTUATION_ATOMS = frozenset({",", ".", ";", ":", "LRB", "RRB", "LQU", "RQU", "punc"})
_PREGROUP_ATOMS = {"np": "n", "pp": "p"}
_TOKEN = re.compile(r"([^\W\d]\w*|[,.;:])(?:\[(\w+)\])?|\S")


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Atom:
    """A basic category such as `NP` or `S[dcl]`. Build one with `atom`."""

    name: str
    feature: str
    type: Type

    def __str__(self) -> str:
        return f"{self.name}[{self.feature}]" if self.feature else self.name

    def __repr__(self) -> str:
        return f"category({str(self)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return atom, (self.name, self.feature)


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Functor:
    """A category `result/argument` or `result\\argument`. Build one with `functor`."""

    result: Category
    slash: str
    argument: Category
    type: Type

    def __str__(self) -> str:
        result, argument = (f"({c})" if isinstance(c, Functor) else str(c) for c in (self.result, self.argument))
        return result + self.slash + argument

    def __repr__(self) -> str:
        return f"category({str(self)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return functor, (self.result, self.slash, self.argument)


Category: TypeAlias = Atom | Functor


def atom(name: str, feature: str = "") -> Atom:
    return _intern_atom(name, feature)


@cache
def _intern_atom(name: str, feature: str) -> Atom:
    lower = name.lower()
    return Atom(name, feature, () if name in PUNCTUATION_ATOMS else (Simple(_PREGROUP_ATOMS.get(lower, lower)),))


@cache
def functor(result: Category, slash: str, argument: Category, /) -> Functor:
    if slash == FORWARD:
        return Functor(result, slash, argument, result.type + left_adjoint(argument.type))
    return Functor(result, slash, argument, right_adjoint(argument.type) + result.type)


def is_punctuation(of: Category) -> bool:
    return isinstance(of, Atom) and of.name in PUNCTUATION_ATOMS


def arity(of: Category) -> int:
    """Count the arguments that a category takes before it is an atom."""
    count = 0
    while isinstance(of, Functor):
        of, count = of.result, count + 1
    return count


@lru_cache(maxsize=4096)
def category(text: str) -> Category:
    """Read a category such as `(S[dcl]\\NP)/NP`. Slashes associate to the left."""

    def malformed(cause: str) -> InputError:
        return InputError(f"`{text[:80]}` is not a CCG category: {cause}")

    tokens = list(_TOKEN.finditer(text))
    if sum(token[1] is not None for token in tokens) > MAX_ATOMS:
        raise malformed(f"it has more than {MAX_ATOMS} atoms")
    enclosing: list[tuple[Category | None, str]] = []
    built: Category | None = None
    slash = ""
    for token in tokens:
        wants_operand = built is None or bool(slash)
        operand: Category
        if token[0] in (FORWARD, BACKWARD) and not wants_operand:
            slash = token[0]
            continue
        if token[0] == "(" and wants_operand:
            enclosing.append((built, slash))
            built, slash = None, ""
            continue
        if token[0] == ")" and enclosing and built is not None and not slash:
            operand = built
            built, slash = enclosing.pop()
        elif token[1] and wants_operand:
            operand = atom(token[1], token[2] or "")
        else:
            raise malformed(f"unexpected `{token[0]}`")
        built, slash = operand if built is None else functor(built, slash, operand), ""
    if enclosing:
        raise malformed("a bracket is not closed")
    if built is None or slash:
        raise malformed("it ends too early")
    return built
