"""Read the textual IR. Everything that it returns has passed its verifier."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache, wraps
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from lark import Token, Transformer

from qnlpc.ir.categories import MAX_ATOMS, category
from qnlpc.ir.channels import Channel, read_channel
from qnlpc.ir.circuit import Angle, Circuit, Op
from qnlpc.ir.derivation import Derivation, Rule, Step
from qnlpc.ir.diagram import Box, Diagram, Kind, Node
from qnlpc.ir.errors import InputError, Location, QnlpcError
from qnlpc.ir.network import Network, Tensor
from qnlpc.ir.pregroup import Pregroup
from qnlpc.ir.printer import FORMAT_VERSION, HEADER
from qnlpc.ir.syntax import locate, parse_syntax
from qnlpc.ir.types import Simple, Type, parse_simple, parse_type
from qnlpc.ir.unit import IR, Unit

Choice = TypeVar("Choice", bound=StrEnum)
Children = list[Any]


def read_units(text: str, source: str) -> Iterator[Unit]:
    """Read from one `sentence` line to the next, so that a large corpus is never held as IR all at once."""
    version = re.search(r"^qnlpc (\d{1,9})\b", text, re.MULTILINE)
    if version and int(version[1]) != FORMAT_VERSION:
        raise InputError(f"this is IR format {version[1]}, but this qnlpc reads {FORMAT_VERSION}", Location(source))
    cuts = [origin.start() for origin in re.finditer(r"^sentence ", text, re.MULTILINE)][1:]
    for start, stop in pairwise([0, *cuts, len(text)]):
        piece = HEADER + text[start:stop] if start else text[:stop]
        try:
            yield from _parse(piece, source)
        except InputError as error:
            place = error.location
            if start and place:
                place = place._replace(line=place.line + text.count("\n", 0, start) - 1)
            raise InputError(error.message, place) from None


def _parse(text: str, source: str) -> list[Unit]:
    try:
        return parse_syntax("qnlpc.ir", "text.lark", text, source, _Builder)
    except _Fault as fault:
        message, token = fault.args
        raise InputError(message, locate(text, source, token.line, token.column)) from None


class _Fault(Exception):
    """A message and its token. The builder serves every file, so it cannot name the place itself."""


class _Declared(NamedTuple):
    token: Token
    box: Box
    slots: int
    part: Network | None


def _number(token: str) -> int:
    return int(token[1:])


@lru_cache(maxsize=1 << 14)
def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))


@lru_cache(maxsize=1 << 14)
def _typed(text: str) -> tuple[tuple[int, Simple], ...]:
    pairs = re.findall(r"%(\d+)\s*:\s*([^\s%]+)", text)
    return tuple([(int(wire), parse_simple(simple)) for wire, simple in pairs])


@lru_cache(maxsize=1 << 14)
def _angle(text: str) -> Angle:
    constant, terms = 0.0, []
    for term in re.split(r"(?<![eE])\+", text):
        factor, is_slot, slot = term.partition("p")
        if is_slot:
            terms.append((int(slot), float(factor.replace("*", "").strip() or 1)))
        else:
            constant += float(term)
    return Angle(constant, tuple(terms))


def _one_of(choices: type[Choice], name: Token) -> Choice:
    try:
        return choices(name.value)
    except ValueError:
        raise _Fault(f"`{name}` is not one of {', '.join(choices)}", name) from None


def _name(token: Token) -> str:
    try:
        return read_channel(token.value) if token.type == "CHANNEL" else token.value
    except QnlpcError as error:
        raise _Fault(error.message, token) from None


def _in_order(tokens: list[Token]) -> None:
    for expected, token in enumerate(tokens):
        if _number(token) != expected:
            raise _Fault(f"found {token} where {token[0]}{expected} is due", token)


def _table(boxes: list[_Declared]) -> dict[str, Any]:
    return {"boxes": tuple(entry.box for entry in boxes), "slots": tuple(entry.slots for entry in boxes)}


def _level(build: Callable[[Any, Children], IR]) -> Callable[[Any, Children], IR]:
    """Verify what a rule builds. A fault of the whole is placed at the keyword that opens it."""

    @wraps(build)
    def verified(builder: Any, children: Children) -> IR:
        try:
            ir = build(builder, children[1:])
            ir.verify()
        except QnlpcError as error:
            raise _Fault(error.message, children[0]) from None
        return ir

    return verified


class _Builder(Transformer[Token, list[Unit]]):
    """Each method is called as its rule of `text.lark` is read, so no syntax tree is ever held."""

    INT = staticmethod(int)
    NUMBER = staticmethod(float)
    STRING = staticmethod(json.loads)
    SLOT = staticmethod(_number)
    QUBITS = WIRES = INTS = staticmethod(lambda token: _numbers(token.value))
    TYPED_WIRES = staticmethod(lambda token: _typed(token.value))
    TYPE = staticmethod(lambda token: parse_type(token[1:-1]))
    ANGLE = staticmethod(lambda token: _angle(token[1:-1]))
    ops = tensors = nodes = origin = staticmethod(tuple)

    def start(self, children: Children) -> list[Unit]:
        return children[1:]

    def unit(self, children: Children) -> Unit:
        origin, ir = children
        return Unit(ir, *(origin or ()))

    def ints(self, children: Children) -> tuple[int, ...]:
        return children[0] or ()

    qubits = ints

    def step(self, children: Children) -> Children:
        token, name, written, *operands = children
        rule = _one_of(Rule, name)
        if (rule is Rule.WORD) == isinstance(operands[0], Token):
            raise _Fault("`word` takes a string, and every other rule takes steps", token)
        try:
            return [token, rule, category(written[1:-1]), operands]
        except InputError as error:
            raise _Fault(error.message, written) from None

    @_level
    def derivation(self, children: Children) -> Derivation:
        glued, *rows = children
        _in_order([row[0] for row in rows])
        words: list[str] = []
        steps = []
        for _, rule, result, operands in rows:
            steps.append(Step(rule, result, *([len(words)] if rule is Rule.WORD else map(_number, operands))))
            words += operands if rule is Rule.WORD else []
        return Derivation(tuple(words), tuple(steps), glued is not None)

    def pairs(self, children: Children) -> tuple[tuple[Any, Any], ...]:
        return tuple(zip(children[::2], children[1::2]))

    words = pairs

    @_level
    def pregroup(self, children: Children) -> Pregroup:
        words, cups, spans = children
        if any(len(type_) > MAX_ATOMS for _, type_ in words):
            raise InputError(f"a word has more than {MAX_ATOMS} wires")
        return Pregroup(tuple(word for word, _ in words), tuple(type_ for _, type_ in words), cups, spans)

    def box(self, children: Children) -> _Declared:
        token, name, first, second, slots, part = children
        types: tuple[Type, Type] = ((), first) if second is None else (first, second)
        return _Declared(token, Box(name, *types), slots or 0, part)

    def boxes(self, children: list[_Declared]) -> list[_Declared]:
        _in_order([entry.token for entry in children])
        return children

    def node(self, children: Children) -> tuple[Node, Any]:
        made, name, box, inputs = children
        outputs = tuple([wire for wire, _ in made or ()])
        return Node(_one_of(Kind, name), inputs or (), outputs, _number(box) if box else -1), made or ()

    @_level
    def diagram(self, children: Children) -> Diagram:
        boxes, inputs, nodes, outputs = children
        typed = sorted([*(inputs or ()), *[pair for _, made in nodes for pair in made]])
        for expected, (wire, _) in enumerate(typed):
            if wire != expected:
                raise InputError(f"found %{wire} where %{expected} is due")
        return Diagram(
            tuple([simple for _, simple in typed]),
            tuple([node for node, _ in nodes]),
            tuple([entry.box for entry in boxes]),
            outputs or (),
            tuple([wire for wire, _ in inputs or ()]),
        )

    def scale(self, children: Children) -> float:
        return children[0]

    part = scale

    def op(self, children: Children) -> Op:
        name, angle, qubits = children
        return Op(_name(name), qubits or (), angle)

    @_level
    def circuit(self, children: Children) -> Circuit:
        width, boxes, scale, inputs, ops, outputs = children
        return Circuit(width, ops, outputs or (), log_scale=scale or 0.0, inputs=inputs or (), **_table(boxes))

    def tensor(self, children: Children) -> Tensor:
        conjugate, doubled, token, ref, angle, indices = children
        name = _name(token)
        if doubled:
            if not isinstance(name, Channel):
                raise _Fault("only a channel can be doubled", doubled)
            name = name.doubled
        ref = -1 if ref is None else _number(ref) if isinstance(ref, Token) else ref
        return Tensor(name, indices or (), ref, angle, conjugate is not None)

    def body(self, children: Children) -> Network:
        sizes, tensors, discarded, outputs = children
        return Network(sizes or (), tensors, outputs or (), discarded or ())

    @_level
    def network(self, children: Children) -> Network:
        boxes, scale, body = children
        return replace(body, parts=tuple(entry.part for entry in boxes), log_scale=scale or 0.0, **_table(boxes))
