"""String diagrams as immutable port graphs. Wires are integers; only drawing gives them positions."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate, chain, count, repeat
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from qnlpc.ir.errors import VerificationError
from qnlpc.ir.support.printable import abridged
from qnlpc.ir.types import Simple, Type, format_type

if TYPE_CHECKING:
    import networkx


class Box(NamedTuple):
    """What owns a set of parameters: a word (no `dom`), or a process from `dom` to `cod`."""

    name: str
    dom: Type
    cod: Type

    @property
    def signature(self) -> str:
        """The type as text: `n.r s n.l` for a word, `s s -> s` for a process."""
        return f"{format_type(self.dom)} -> {format_type(self.cod)}" if self.dom else format_type(self.cod)


_box_types = attrgetter("dom", "cod")


class Kind(StrEnum):
    BOX = "box"
    BENT = "bent"  # a word's transpose: input i is the wire that was cupped to the word's leg i
    DAGGER = "dagger"  # a box's adjoint, from its cod to its dom
    CUP = "cup"
    CAP = "cap"
    SWAP = "swap"
    SPIDER = "spider"
    DISCARD = "discard"
    MIX = "mix"  # hands on one of its inputs, each with the same chance, and discards the others


class Node(NamedTuple):
    kind: Kind
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    box: int = -1


@dataclass(frozen=True, slots=True)
class Diagram:
    """Nodes in an order where each wire is made before it is used, and used exactly once.

    `wires` gives each wire's type, and a node's `box` indexes `boxes`. Names appear nowhere else, so
    sentences that differ only in their words have one `shape`.
    """

    wires: tuple[Simple, ...]
    nodes: tuple[Node, ...]
    boxes: tuple[Box, ...]
    outputs: tuple[int, ...]
    inputs: tuple[int, ...] = ()

    def __repr__(self) -> str:
        names = abridged(" ".join([box.name for box in self.boxes]))
        return f"<Diagram of {names}: {len(self.nodes)} nodes, {Box('', self.dom, self.cod).signature or 'a scalar'}>"

    @property
    def dom(self) -> Type:
        return self.type_of(self.inputs)

    @property
    def cod(self) -> Type:
        return self.type_of(self.outputs)

    @property
    def shape(self) -> Hashable:
        """All of the diagram but the names of its boxes."""
        return self.wires, self.nodes, self.outputs, self.inputs, tuple(map(_box_types, self.boxes))

    def type_of(self, wires: Iterable[int]) -> Type:
        return tuple([self.wires[wire] for wire in wires])

    def rewired(self, nodes: Iterable[Node], outputs: Sequence[int]) -> Diagram:
        """Replace the nodes and outputs, and renumber the wires that remain in order of appearance."""
        number = {wire: index for index, wire in enumerate(self.inputs)}
        renumbered = []
        for kind, used, made, box in nodes:
            first = len(number)
            for wire in made:
                number[wire] = len(number)
            renumbered.append(Node(kind, tuple([number[w] for w in used]), tuple(range(first, len(number))), box))
        outputs = tuple([number[wire] for wire in outputs])
        return Diagram(self.type_of(number), tuple(renumbered), self.boxes, outputs, tuple(range(len(self.inputs))))

    def to_networkx(self) -> networkx.MultiDiGraph:
        """An acyclic graph of the nodes, by number, and of `("input", n)` and `("output", n)`. Each wire is an edge."""
        import networkx

        graph = networkx.MultiDiGraph()
        sources: dict[int, tuple[Hashable, int]] = {}

        def add(key: Hashable, used: Sequence[int], made: Sequence[int], **attributes: str) -> None:
            graph.add_node(key, **attributes)
            for port, wire in enumerate(used):
                source, source_port = sources[wire]
                graph.add_edge(source, key, wire, type=str(self.wires[wire]), source_port=source_port, target_port=port)
            sources.update({wire: (key, port) for port, wire in enumerate(made)})

        for place, wire in enumerate(self.inputs):
            add(("input", place), (), [wire], kind="input")
        for number, (kind, inputs, outputs, box) in enumerate(self.nodes):
            named = {"name": self.boxes[box].name, "type": self.boxes[box].signature} if box >= 0 else {}
            add(number, inputs, outputs, kind=kind.value, **named)
        for place, wire in enumerate(self.outputs):
            add(("output", place), [wire], (), kind="output")
        return graph

    def verify(self) -> None:
        made: set[int] = set()
        live: set[int] = set()

        def connect(place: str, used: Sequence[int], new: Sequence[int]) -> None:
            for wire in used:
                if wire not in live:
                    raise VerificationError(
                        f"{place}: wire %{wire} is {'used twice' if wire in made else 'not made yet'}"
                    )
                live.remove(wire)
            for wire in new:
                if wire in made or not 0 <= wire < len(self.wires):
                    raise VerificationError(f"{place}: wire %{wire} is made twice, or has no type")
                made.add(wire)
                live.add(wire)

        connect("inputs", (), self.inputs)
        for index, node in enumerate(self.nodes):
            place = f"node {index} ({node.kind})"
            connect(place, node.inputs, node.outputs)
            if not self._is_well_typed(node):
                dom, cod = (format_type(self.type_of(wires)) for wires in (node.inputs, node.outputs))
                raise VerificationError(f"{place} cannot go from ({dom}) to ({cod})")
        connect("outputs", self.outputs, ())
        if live:
            raise VerificationError(f"wire %{min(live)} is never used")

    def _is_well_typed(self, node: Node) -> bool:
        dom, cod = self.type_of(node.inputs), self.type_of(node.outputs)
        match node.kind:
            case Kind.CUP:
                return len(dom) == 2 and not cod and dom[0].cancels(dom[1])
            case Kind.CAP:
                return len(cod) == 2 and not dom and cod[1].cancels(cod[0])
            case Kind.SWAP:
                return len(dom) == 2 and cod == dom[::-1]
            case Kind.SPIDER:
                return len(set(dom + cod)) == 1
            case Kind.DISCARD:
                return len(dom) == 1 and not cod
            case Kind.MIX:
                return len(cod) == 1 and set(dom) == set(cod)
        if not 0 <= node.box < len(self.boxes):
            return False
        box = self.boxes[node.box]
        if node.kind is Kind.BENT:
            meets = all(wire.cancels(leg) or leg.cancels(wire) for wire, leg in zip(dom, box.cod))
            return meets and len(dom) == len(box.cod) and not cod and not box.dom
        return (dom, cod) == ((box.dom, box.cod) if node.kind is Kind.BOX else (box.cod, box.dom))


@lru_cache(maxsize=1 << 14)
def _word_node(first_wire: int, width: int, box: int) -> Node:
    """Sentences share these, which saves their time and their memory."""
    return Node(Kind.BOX, (), tuple(range(first_wire, first_wire + width)), box)


class DiagramBuilder:
    """Builds a diagram in one sweep. Each method takes the wires that it uses and returns those it makes."""

    def __init__(self, dom: Type = ()) -> None:
        self.wires: list[Simple] = list(dom)
        self.inputs = tuple(range(len(dom)))
        self.nodes: list[Node] = []
        self.boxes: list[Box] = []

    def add(self, kind: Kind, inputs: Sequence[int], cod: Sequence[Simple], box: Box | None = None) -> tuple[int, ...]:
        outputs = tuple(range(len(self.wires), len(self.wires) + len(cod)))
        self.wires += cod
        self.nodes.append(Node(kind, tuple(inputs), outputs, -1 if box is None else len(self.boxes)))
        if box is not None:
            self.boxes.append(box)
        return outputs

    def box(self, box: Box, *inputs: int) -> tuple[int, ...]:
        return self.add(Kind.BOX, inputs, box.cod, box)

    def words(self, names: Sequence[str], types: Sequence[Type]) -> list[int]:
        """Add a row of words at once, which is several times faster than one by one."""
        first, widths = len(self.wires), list(map(len, types))
        self.nodes += map(_word_node, accumulate(widths, initial=first), widths, count(len(self.boxes)))
        self.boxes += map(tuple.__new__, repeat(Box), zip(names, repeat(()), types))
        self.wires += chain.from_iterable(types)
        return list(range(first, len(self.wires)))

    def dagger(self, box: Box, *inputs: int) -> tuple[int, ...]:
        return self.add(Kind.DAGGER, inputs, box.dom, box)

    def cup(self, left: int, right: int) -> None:
        self.nodes.append(Node(Kind.CUP, (left, right), ()))

    def cap(self, left: Simple, right: Simple) -> tuple[int, ...]:
        return self.add(Kind.CAP, (), (left, right))

    def swap(self, left: int, right: int) -> tuple[int, ...]:
        return self.add(Kind.SWAP, (left, right), (self.wires[right], self.wires[left]))

    def spider(self, type_: Simple, inputs: Sequence[int], outputs: int) -> tuple[int, ...]:
        return self.add(Kind.SPIDER, inputs, (type_,) * outputs)

    def discard(self, wire: int) -> None:
        self.add(Kind.DISCARD, (wire,), ())

    def mix(self, inputs: Sequence[int]) -> int:
        return self.add(Kind.MIX, inputs, (self.wires[inputs[0]],))[0]

    def build(self, outputs: Sequence[int]) -> Diagram:
        return Diagram(tuple(self.wires), tuple(self.nodes), tuple(self.boxes), tuple(outputs), self.inputs)
