"""Give a diagram's wires a left-to-right order, in one sweep down its nodes.

Every wire runs straight down a lane, and boxes stretch to meet the lanes. Where a node's wires are not
next to each other, one of them jogs across to a new lane. A swap only renames two lanes: its crossing shows
wherever they are next used.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import NamedTuple

from qnlpc.drawing.scene import Cell, cells, legible, typeset_width
from qnlpc.drawing.spacing import Spacing
from qnlpc.ir.diagram import Diagram, Kind, Node
from qnlpc.ir.types import Simple

GAP = 2
RAISED = {Kind.BOX: "", Kind.BENT: "T", Kind.DAGGER: "†", Kind.MIX: ""}
_ANY_ORDER = (Kind.CUP, Kind.SPIDER, Kind.BENT)
_NEARBY = 8


@dataclass(eq=False, slots=True)
class Lane:
    """A wire's column. `x` is an unknown of the spacing, and `half` the room that the tag needs on each side.

    A wall is the edge of the last part that stood beside the lane; the lane's own next part keeps clear of it.
    """

    x: int
    half: int
    tag: Simple | None = None
    left_wall: int | None = None
    right_wall: int | None = None
    points: list[Cell] = field(default_factory=list)


class Glyph(NamedTuple):
    """Something to draw. `kind` is a node's, or None for the diagram's inputs; SWAP stands for the jog of one lane.

    `left` and `right` are unknowns, at least `width` apart. `legs` numbers the inputs of a bent word.
    """

    kind: Kind | None
    inputs: Sequence[Lane]
    outputs: Sequence[Lane]
    left: int
    right: int
    width: int = 0
    name: str = ""
    legs: Sequence[int] = ()


class Sweep:
    """A diagram in lanes. `parts` are in an order in which they stack; `outputs` are the lanes at the bottom."""

    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram
        self.spacing = Spacing()
        self.parts: list[Glyph] = []
        self._live = [Lane(self.spacing.position(), 0), Lane(self.spacing.position(), 0)]  # the two margins
        self._lanes: dict[int, Lane] = {}
        self._last_found = 0
        self._cursor: int | None = None  # where the last cup was, unless a word has come since
        # A cap has no place in the sentence, so it waits until one of its wires is wanted.
        self._waiting: dict[int, Node] = {}

        if diagram.inputs:
            self._append(None, diagram.inputs)
        for node in diagram.nodes:
            if node.kind in RAISED and not node.inputs:  # a word
                self._append(node, node.outputs)
            elif node.outputs and not node.inputs:
                self._waiting.update(dict.fromkeys(node.outputs, node))
            else:
                lanes = self._take(node.inputs, any_order=node.kind in _ANY_ORDER)
                if node.kind is Kind.CUP:
                    self._cup(lanes)
                elif node.kind is Kind.SWAP:
                    self._lanes.update(zip(node.outputs, reversed(lanes)))
                else:
                    self._join(node, lanes)
        self.outputs = self._gather(self._take(diagram.outputs))

    def _where(self, lane: Lane) -> int:
        """Its place among the live lanes. Searching outwards from the last one found keeps a sweep linear."""
        reach = _NEARBY
        while True:
            start = max(0, min(self._last_found, len(self._live)) - reach)
            if lane in (nearby := self._live[start : start + 2 * reach]):
                self._last_found = start + nearby.index(lane)
                return self._last_found
            if reach > len(self._live):
                raise ValueError("the lane has ended")
            reach *= 4

    def _append(self, node: Node | None, made: Sequence[int]) -> None:
        """Words stand to the right of all that came before, so they share the top row."""
        self._cursor = None
        margin = self._live[-1].x
        self._live[-1] = Lane(self.spacing.position(), 0)
        self.spacing.keep(margin, 0, self._place(node, len(self._live) - 1, [], made).left)

    def _take(self, wires: Sequence[int], *, any_order: bool = False) -> list[Lane]:
        """The lanes of these wires. A waiting node goes in next to a wire that is wanted along with its own."""
        first = next((index for index, wire in enumerate(wires) if wire in self._lanes), None)
        if first is None:
            # Caps nest if they are put in from the middle outwards: right legs lie to its left, left legs to its right.
            right_legs = list(takewhile(lambda wire: wire == self._waiting[wire].outputs[-1], wires))
            first = max(0, len(right_legs) - 1)
        for index in [*range(first, len(wires)), *reversed(range(first))]:
            wire = wires[index]
            if wire in self._lanes:
                continue
            node = self._waiting[wire]
            if index != first:
                beside = self._lanes[wires[index - 1 if index > first else index + 1]]
                on_right = wire == node.outputs[0] if any_order and len(node.outputs) > 1 else index > first
                self._place(node, self._where(beside) + on_right, [], node.outputs)
            elif self._cursor is None:
                self._append(node, node.outputs)
            else:
                self._place(node, min(self._cursor, len(self._live) - 1), [], node.outputs)
        return [self._lanes.pop(wire) for wire in wires]

    def _cup(self, lanes: list[Lane]) -> None:
        start, stop = sorted(map(self._where, lanes))
        right, left = self._live.pop(stop), self._live.pop(start)
        self.parts.append(Glyph(Kind.CUP, (left, right), (), left.x, right.x))
        self._cursor = start

    def _join(self, node: Node, lanes: list[Lane]) -> None:
        legs: list[int] = []
        if node.kind in _ANY_ORDER:
            legs = sorted(range(len(lanes)), key=lambda leg: self._where(lanes[leg]))
            lanes = [lanes[leg] for leg in legs]
        lanes = self._gather(lanes)
        at = self._where(lanes[0]) if lanes else 1
        self._place(node, at, lanes, node.outputs, legs if node.kind is Kind.BENT and len(legs) > 1 else ())

    def _gather(self, lanes: list[Lane]) -> list[Lane]:
        """Bring lanes together in this order. The longest run that is already so stays where it is."""
        runs = [1]
        for a, b in pairwise(map(self._where, lanes)):
            runs.append(runs[-1] + 1 if b == a + 1 else 1)
        last = runs.index(max(runs))
        for index in reversed(range(last + 1 - runs[last])):
            lanes[index] = self._jog(lanes[index], lanes[index + 1], on_right=False)
        for index in range(last + 1, len(lanes)):
            lanes[index] = self._jog(lanes[index], lanes[index - 1], on_right=True)
        return lanes

    def _jog(self, lane: Lane, beside: Lane, *, on_right: bool) -> Lane:
        start, at = self._where(lane), self._where(beside) + on_right
        if at in (start, start + 1):
            return lane
        moved = Lane(self.spacing.position(), lane.half)
        self._space([self._live[at - 1], moved, self._live[at]])
        self._live.insert(at, moved)
        del self._live[self._where(lane)]
        ends = (lane.x, moved.x) if start < at else (moved.x, lane.x)
        self.parts.append(Glyph(Kind.SWAP, (lane,), (moved,), *ends))
        return moved

    def _place(
        self, node: Node | None, at: int, inputs: list[Lane], made: Sequence[int], legs: Sequence[int] = ()
    ) -> Glyph:
        """Put a part where its inputs are, which start at `at`."""
        keep, position = self.spacing.keep, self.spacing.position
        name, width = "", 0
        if node and node.kind in RAISED:
            name = legible(self.diagram.boxes[node.box].name if node.box >= 0 else node.kind)
            width = (max(cells(name) + 1, typeset_width(name)) + len(RAISED[node.kind]) + 3) // 2 * 2
        outputs = self._outputs(node, inputs, made)
        left, right = position(), position()
        keep(left, width, right)
        for lanes in filter(None, (inputs, outputs)):
            keep(left, lanes[0].half + 1, lanes[0].x)
            self._space(lanes)
            keep(lanes[-1].x, lanes[-1].half + 1, right)

        before, after = self._live[at - 1], self._live[at + len(inputs)]
        keep(before.x, before.half + 1, left)
        keep(right, after.half + 1, after.x)
        if inputs and inputs[0].left_wall is not None:
            keep(inputs[0].left_wall, GAP, left)
        if inputs and inputs[-1].right_wall is not None:
            keep(right, GAP, inputs[-1].right_wall)
        if after is self._live[-1]:
            keep(right, GAP, after.x)
        before.right_wall, after.left_wall = left, right

        self._live[at : at + len(inputs)] = outputs
        self._lanes.update(zip(made, outputs))
        self.parts.append(Glyph(node.kind if node else None, inputs, outputs, left, right, width, name, legs))
        return self.parts[-1]

    def _outputs(self, node: Node | None, inputs: list[Lane], made: Sequence[int]) -> list[Lane]:
        """Wires that a box hands on unchanged go straight through it, and need no second tag."""
        types = self.diagram.type_of(made)
        if node and types == self.diagram.type_of(node.inputs):
            return [Lane(lane.x, lane.half) for lane in inputs]
        return [Lane(self.spacing.position(), max(1, cells(str(type_)) // 2), type_) for type_ in types]

    def _space(self, lanes: Sequence[Lane]) -> None:
        for a, b in pairwise(lanes):
            self.spacing.keep(a.x, a.half + GAP + b.half, b.x)
