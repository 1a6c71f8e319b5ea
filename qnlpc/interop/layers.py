"""Diagrams as lists of layers, which is how both lambeq and DisCoPy hold them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from types import ModuleType
from typing import Any, NamedTuple

from qnlpc.frontend import Sentence
from qnlpc.ir.diagram import Box, Diagram, DiagramBuilder, Kind
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.ir.pregroup import Pregroup
from qnlpc.ir.types import Simple, Type

_STRUCTURE = {"Cup": Kind.CUP, "Cap": Kind.CAP, "Swap": Kind.SWAP, "Spider": Kind.SPIDER}


class Layer(NamedTuple):
    """A node, and how many wires pass on its left. A `transposed` node is its box turned upside down."""

    offset: int
    kind: Kind
    dom: Type
    cod: Type
    box: Box | None = None
    transposed: bool = False


def structural_kind(box: object) -> Kind | None:
    return next((_STRUCTURE[kind.__name__] for kind in type(box).__mro__ if kind.__name__ in _STRUCTURE), None)


def from_layers(dom: Type, layers: Iterable[Layer]) -> Diagram:
    builder = DiagramBuilder(dom)
    wires = list(builder.inputs)
    for layer in layers:
        place = slice(layer.offset, layer.offset + len(layer.dom))
        made = _add(builder, layer, wires[place])
        wires[place] = [_twisted(builder, wire, simple) for wire, simple in zip(made, layer.cod)]
    diagram = builder.build(wires)
    diagram.verify()
    return diagram


def _add(builder: DiagramBuilder, layer: Layer, inputs: Sequence[int]) -> Sequence[int]:
    _, kind, _, cod, box, transposed = layer
    if kind is Kind.CUP:
        _join(builder, *inputs)
        return ()
    if kind is Kind.CAP:
        return builder.cap(*cod) if cod[1].cancels(cod[0]) else builder.cap(*cod[::-1])[::-1]
    if box is None:
        return builder.add(kind, inputs, cod)
    used, made = (box.dom, box.cod) if kind is Kind.BOX else (box.cod, box.dom)
    if not transposed:
        return builder.add(kind, [_twisted(builder, *pair) for pair in zip(inputs, used)], made, box)
    caps = [builder.cap(simple, simple.turned(-1)) for simple in used]
    for wire, leg in zip(reversed(inputs), builder.add(kind, [near for near, _ in caps], made, box)):
        _join(builder, wire, leg)
    return [far for _, far in reversed(caps)]


def _join(builder: DiagramBuilder, a: int, b: int) -> None:
    left, right = sorted((a, b), key=lambda wire: builder.wires[wire].winding)
    builder.cup(left, _twisted(builder, right, builder.wires[left].turned(1)))


def _twisted(builder: DiagramBuilder, wire: int, wanted: Simple) -> int:
    """Loop a wire until it has the wanted type. A loop changes the winding by two, and the meaning not at all."""
    while (simple := builder.wires[wire]) != wanted:
        if simple.atom != wanted.atom or (simple.winding - wanted.winding) % 2:
            raise InputError(f"a wire of type {simple} is used as {wanted}")
        if simple.winding < wanted.winding:
            onward, back = builder.cap(simple.turned(2), simple.turned(1))
            builder.cup(wire, back)
        else:
            back, onward = builder.cap(simple.turned(-1), simple.turned(-2))
            builder.cup(back, wire)
        wire = onward
    return wire


def gather(wires: list[int], group: Sequence[int]) -> list[tuple[int, int, int]]:
    """Bring a group of the wires together, in its order. Returns each swap: its offset, and the wires that enter it."""
    swaps = []
    for place, wire in enumerate(group, min(map(wires.index, group), default=0)):
        for offset in reversed(range(place, wires.index(wire))):
            swaps.append((offset, wires[offset], wire))
            wires[offset : offset + 2] = wire, wires[offset]
    return swaps


def stacked(dom: Any, boxes: Iterable[tuple[Any, int]], layer: Callable[[Any, Any, Any], Any]) -> tuple[list[Any], Any]:
    """The host's layers for boxes at their offsets, and the type at the end. Its own `>>` copies all layers so far."""
    wires, layers = dom, []
    for box, offset in boxes:
        left, right = wires[:offset], wires[offset + len(box.dom) :]
        layers.append(layer(left, box, right))
        wires = left @ box.cod @ right
    return layers, wires


def as_diagram(item: object) -> Diagram:
    ir = item.ir if isinstance(item, Sentence) else item
    if isinstance(ir, Pregroup):
        return ir.to_diagram()
    if not isinstance(ir, Diagram):
        raise UsageError(f"this takes a sentence or its diagram, not a {type(ir).__name__}")
    return ir


def to_boxes(
    diagram: Diagram, module: ModuleType, type_of: Callable[[Type], Any], spider: Callable[[Any, int, int], Any]
) -> Iterator[tuple[Any, int]]:
    """Each box and its offset, made from `module`'s classes, with swaps wherever wires are out of order."""
    wires, types = list(diagram.inputs), dict(enumerate(diagram.wires))

    def typed(*of: int) -> Any:
        return type_of(tuple([types[wire] for wire in of]))

    def box_of(box: Box) -> Any:
        name, dom, cod = box.name, type_of(box.dom), type_of(box.cod)
        return module.Box(name, dom, cod) if box.dom else module.Word(name, cod)

    def gathered(group: Sequence[int]) -> Iterator[tuple[Any, int]]:
        for offset, left, right in gather(wires, group):
            yield module.Swap(typed(left), typed(right)), offset

    def placed(box: Any, used: Sequence[int], made: Sequence[int]) -> Iterator[tuple[Any, int]]:
        yield from gathered(used)
        offset = wires.index(used[0]) if used else len(wires)
        wires[offset : offset + len(used)] = made
        yield box, offset

    for kind, used, made, index in diagram.nodes:
        if kind is Kind.BENT:
            legs = range(len(types), len(types) + len(used))
            types.update(zip(legs, diagram.boxes[index].cod))
            yield from placed(box_of(diagram.boxes[index]), (), legs)
            for pair in zip(used, legs):
                ends = sorted(pair, key=lambda wire: types[wire].winding)
                yield from placed(module.Cup(*map(typed, ends)), ends, ())
            continue
        if kind in (Kind.DISCARD, Kind.MIX):
            raise InputError("this diagram discards a wire, and the grammar diagrams there have no such box")
        if kind is Kind.SPIDER:
            box = spider(typed((used + made)[0]), len(used), len(made))
        elif index >= 0:
            box = box_of(diagram.boxes[index]) if kind is Kind.BOX else box_of(diagram.boxes[index]).dagger()
        else:
            box = getattr(module, kind.capitalize())(*map(typed, used or made))
        yield from placed(box, used, made)
    yield from gathered(diagram.outputs)
