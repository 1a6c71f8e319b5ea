"""DisCoPy's pregroup diagrams in and out."""

from __future__ import annotations

from typing import Any

from qnlpc.frontend import Sentence
from qnlpc.interop.layers import Layer, as_diagram, from_layers, stacked, structural_kind, to_boxes
from qnlpc.ir.diagram import Box, Diagram, Kind
from qnlpc.ir.errors import InputError, require
from qnlpc.ir.types import Simple, Type


def from_discopy(diagram: Any) -> Diagram:
    """Read a diagram of `discopy.grammar.pregroup` or `discopy.rigid`."""
    return from_layers(_type(diagram.dom), map(_layer, diagram.boxes, diagram.offsets))


def to_discopy(item: Sentence | Diagram) -> Any:
    """A `discopy.grammar.pregroup.Diagram`."""
    pregroup, rigid = require("discopy.grammar.pregroup", "discopy"), require("discopy.rigid", "discopy")

    def type_of(type_: Type) -> Any:
        return pregroup.Ty(*[rigid.Ob(*simple) for simple in type_])

    diagram = as_diagram(item)
    boxes = to_boxes(diagram, pregroup, type_of, lambda type_, inputs, outputs: pregroup.Spider(inputs, outputs, type_))
    dom = type_of(diagram.dom)
    layers, cod = stacked(dom, boxes, pregroup.Diagram.layer_factory)
    return pregroup.Diagram(tuple(layers), dom, cod)


def _type(type_: Any) -> Type:
    return tuple([Simple(str(wire.name), getattr(wire, "z", 0)) for wire in type_.inside])


def _layer(box: Any, offset: int) -> Layer:
    dom, cod = _type(box.dom), _type(box.cod)
    if kind := structural_kind(box):
        return Layer(offset, kind, dom, cod)
    if getattr(box, "z", 0):
        raise InputError(f"the box {box} is rotated; write its transpose with cups and caps")
    if box.is_dagger:
        return Layer(offset, Kind.DAGGER, dom, cod, Box(str(box.name), cod, dom))
    return Layer(offset, Kind.BOX, dom, cod, Box(str(box.name), dom, cod))
