"""Print any level of the IR in the textual form that `text.lark` describes."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from functools import singledispatch

from qnlpc.ir.channels import DoubledChannel
from qnlpc.ir.circuit import Angle, Circuit
from qnlpc.ir.derivation import Derivation, Rule
from qnlpc.ir.diagram import Box, Diagram
from qnlpc.ir.network import BOX, WEIGHTS, Network
from qnlpc.ir.pregroup import Pregroup
from qnlpc.ir.types import format_type
from qnlpc.ir.unit import IR, Unit

FORMAT_VERSION = 1
HEADER = f"qnlpc {FORMAT_VERSION}\n"


def to_text(*items: IR | Unit) -> str:
    """A whole file of textual IR."""
    return HEADER + "".join(format_unit(item if isinstance(item, Unit) else Unit(item)) for item in items)


def format_unit(unit: Unit) -> str:
    """One unit, to follow the `HEADER` or another unit."""
    label = "" if unit.label is None else f" label {quoted(unit.label)}"
    origin = f"sentence {unit.line} {quoted(unit.text)}{label}\n" if unit.line or unit.text or label else ""
    heading, *statements = _lines(unit.ir)
    return "\n" + origin + heading + " {\n" + "".join(f"  {statement}\n" for statement in statements) + "}\n"


def quoted(text: str) -> str:
    """A JSON string on one line, whatever a reader takes for the end of a line."""
    return json.dumps(text, ensure_ascii=not text.isprintable())


def format_angle(angle: Angle, name: Callable[[int], str] = "p{}".format) -> str:
    terms = [name(slot) if factor == 1 else f"{factor!r}*{name(slot)}" for slot, factor in angle.terms]
    return " + ".join([*terms, repr(angle.constant)] if angle.constant or not terms else terms)


def _joined(*pieces: str) -> str:
    return " ".join(filter(None, pieces))


def _listed(prefix: str, numbers: Iterable[int]) -> str:
    return " ".join(f"{prefix}{number}" for number in numbers)


def _box(index: int, box: Box) -> str:
    dom = f"({format_type(box.dom)}) -> " if box.dom else ""
    return f"${index} = {quoted(box.name)} {dom}({format_type(box.cod)})"


def _angle(angle: Angle | None) -> str:
    return "" if angle is None else f"({format_angle(angle)})"


@singledispatch
def _lines(ir: object) -> Iterator[str]:
    raise TypeError(f"a {type(ir).__name__} is not IR")


@_lines.register
def _derivation(ir: Derivation) -> Iterator[str]:
    yield "derivation glued" if ir.glued else "derivation"
    for index, (rule, category, left, right) in enumerate(ir.steps):
        operands = quoted(ir.words[left]) if rule is Rule.WORD else _listed("#", [left] if right < 0 else [left, right])
        yield f"#{index} = {rule} `{category}` {operands}"


@_lines.register
def _pregroup(ir: Pregroup) -> Iterator[str]:
    yield "pregroup"
    yield from (f"{quoted(word)} ({format_type(type_)})" for word, type_ in zip(ir.words, ir.types))
    yield _joined("cups", *(f"[{left} {right}]" for left, right in ir.cups))
    if ir.spans is not None:
        yield _joined("spans", *(f"[{first} {last}]" for first, last in ir.spans))


@_lines.register
def _diagram(ir: Diagram) -> Iterator[str]:
    def typed(wires: Iterable[int]) -> str:
        return " ".join(f"%{wire}:{ir.wires[wire]}" for wire in wires)

    yield "diagram"
    yield from (_box(index, box) for index, box in enumerate(ir.boxes))
    if ir.inputs:
        yield f"input {typed(ir.inputs)}"
    for kind, inputs, outputs, box in ir.nodes:
        yield _joined(
            f"{typed(outputs)} =" if outputs else "", kind, f"${box}" if box >= 0 else "", _listed("%", inputs)
        )
    yield _joined("output", _listed("%", ir.outputs))


@_lines.register
def _circuit(ir: Circuit) -> Iterator[str]:
    yield f"circuit {ir.width}"
    yield from (f"{_box(index, box)} slots {slots}" for index, (box, slots) in enumerate(zip(ir.boxes, ir.slots)))
    if ir.log_scale:
        yield f"log_scale {ir.log_scale!r}"
    if ir.inputs:
        yield f"input {_listed('q', ir.inputs)}"
    yield from (_joined(name + _angle(angle), _listed("q", qubits)) for name, qubits, angle in ir.ops)
    yield _joined("output", _listed("q", ir.outputs))


@_lines.register
def _network(ir: Network) -> Iterator[str]:
    yield "network"
    for index, (box, slots, part) in enumerate(zip(ir.boxes, ir.slots, ir.parts)):
        yield f"{_box(index, box)} slots {slots}" + (" = {" if part else "")
        if part:
            yield from (f"  {line}" for line in _network_body(part))
            yield "}"
    if ir.log_scale:
        yield f"log_scale {ir.log_scale!r}"
    yield from _network_body(ir)


def _network_body(ir: Network) -> Iterator[str]:
    yield _joined("sizes", _listed("", ir.sizes))
    for name, indices, ref, angle, conjugate in ir.tensors:
        reference = {BOX: f"${ref}", WEIGHTS: f"p{ref}"}.get(name, "")
        marks = "conjugate" if conjugate else "", "doubled" if isinstance(name, DoubledChannel) else ""
        yield _joined(*marks, name + _angle(angle), reference, f"[{_listed('', indices)}]")
    if ir.discarded:
        yield f"discard {_listed('', ir.discarded)}"
    yield _joined("output", _listed("", ir.outputs))
