"""lambeq's diagrams, circuits and trained weights in and out."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from qnlpc.angles import AngleTable
from qnlpc.frontend import Sentence
from qnlpc.interop.lambeq_circuits import circuit_boxes, owner_of, read_circuit
from qnlpc.interop.layers import Layer, as_diagram, from_layers, stacked, structural_kind, to_boxes
from qnlpc.ir.circuit import Circuit, without_reuse
from qnlpc.ir.diagram import Box, Diagram, Kind
from qnlpc.ir.errors import InputError, UsageError, require
from qnlpc.ir.types import Simple, Type


def from_lambeq(diagram: Any) -> Diagram | Circuit:
    """Read a grammar diagram, or the circuit that any ansatz made of one.

    In a circuit, the symbols are their words' angles. `Compiler.parse` takes either result.
    """
    if not hasattr(diagram, "category"):
        raise UsageError(f"this takes one of lambeq's diagrams or circuits, not a {type(diagram).__name__}")
    if diagram.category.name == "quantum":
        return read_circuit(diagram)
    if diagram.category.name != "grammar":
        raise InputError(f"cannot read a {diagram.category.name} diagram; give the diagram before its ansatz")
    diagram = diagram.to_diagram()
    return from_layers(_type(diagram.dom), map(_layer, diagram.boxes, diagram.offsets))


def to_lambeq(item: Sentence | Diagram | Circuit) -> Any:
    """A grammar diagram or a circuit. A circuit's slots are symbols with the names that lambeq would give them."""
    module = require(f"lambeq.backend.{'quantum' if isinstance(item, Circuit) else 'grammar'}", "lambeq")

    def type_of(type_: Type) -> Any:
        return module.Ty().tensor(module.Ty(), *[module.Ty(atom, z=winding) for atom, winding in type_])

    if isinstance(item, Circuit):
        dom, boxes = module.qubit ** len(item.inputs), circuit_boxes(without_reuse(item), module)
    else:
        diagram = as_diagram(item)
        dom, boxes = type_of(diagram.dom), to_boxes(diagram, module, type_of, module.Spider)
    layers, cod = stacked(dom, boxes, module.Layer)
    return module.Diagram(dom, cod, layers)


def angles_from_lambeq(weights: Any) -> AngleTable:
    """The weights of a lambeq model, or of a mapping from its symbols to their values.

    The model may be of any circuit ansatz, or of `TensorAnsatz`.
    """
    pairs = weights.items() if isinstance(weights, Mapping) else zip(weights.symbols, weights.weights, strict=True)
    symbols: dict[Box, list[float]] = {}
    words: dict[Box, dict[int, float]] = defaultdict(dict)
    for symbol, value in pairs:
        name = str(getattr(symbol, "name", symbol))
        numbers = np.ravel(value.tolist() if hasattr(value, "tolist") else value).tolist()
        symbols[Box(name, (), ())] = [math.tau * numbers[0]]
        box, slot = owner_of(name)
        if box:
            words[box].update(enumerate(numbers) if slot is None else {slot: math.tau * numbers[0]})
    table = {box: [angles[slot] for slot in sorted(angles)] for box, angles in words.items()}
    return AngleTable(symbols | table, "the lambeq model")


def _type(type_: Any) -> Type:
    return tuple([Simple(wire.name, wire.z) for wire in type_])


def _layer(box: Any, offset: int) -> Layer:
    dom, cod = _type(box.dom), _type(box.cod)
    if kind := structural_kind(box):
        return Layer(offset, kind, dom, cod)
    if hasattr(box, "components"):
        raise InputError(f"{box.name!r} is a frame; make the diagram with sandwich=True")
    daggered = type(box).__name__ == "Daggered"
    plain = (box.box if daggered else box).unwind()
    # In lambeq an odd rotation conjugates a box, and so the dagger of one transposes it.
    mirrored = box.z % 2 == 1
    kind = Kind.DAGGER if daggered != mirrored else Kind.BOX
    return Layer(offset, kind, dom, cod, Box(plain.name, _type(plain.dom), _type(plain.cod)), mirrored)
