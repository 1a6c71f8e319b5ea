"""Lay out a diagram: columns from the order of its lanes, then each part in the first rows that are free."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from qnlpc.drawing.lanes import GAP, RAISED, Glyph, Lane, Sweep
from qnlpc.drawing.picture import Picture, ScenePicture
from qnlpc.drawing.scene import Block, BlockShape, Item, Mark, Scene, Tag, Wire, legible, side_by_side
from qnlpc.ir.diagram import Diagram, Kind
from qnlpc.ir.errors import LimitError
from qnlpc.ir.types import Simple

MAX_WIRES = 50_000
_WIDE = 12


class Equation(ScenePicture):
    """Diagrams in a row with a sign between them, or one after another in a GIF."""

    def __init__(self, diagrams: Sequence[Diagram], between: str, title: str = "") -> None:
        self.terms = [diagram_scene(diagram) for diagram in diagrams]
        super().__init__(side_by_side(self.terms, legible(between)), title)

    def frames(self) -> Sequence[Picture]:
        return [ScenePicture(term) for term in self.terms]


def diagram_scene(diagram: Diagram) -> Scene:
    if len(diagram.wires) > MAX_WIRES:
        raise LimitError(f"the diagram has {len(diagram.wires):,} wires, and a picture takes {MAX_WIRES:,}")
    sweep = Sweep(diagram)
    solid = [part for part in sweep.parts if part.kind not in (Kind.CUP, Kind.SWAP)]

    def centre(x: list[int]) -> None:
        for part in solid:
            _centre_outputs(part, x)
            x[part.left], x[part.right] = _snug(part, x)

    x = sweep.spacing.solve(centre)
    for part in solid:
        left, right = _snug(part, x)
        shift = max(0, x[part.left] - left) + min(0, x[part.right] - right)
        x[part.left], x[part.right] = max(x[part.left], left + shift), min(x[part.right], right + shift)
    start = min([x[part.left] for part in sweep.parts], default=0)
    stack = _Stack([at - start for at in x])
    for part in sweep.parts:
        stack.add(part)
    return stack.finish(sweep.outputs)


def _middle(lanes: Sequence[Lane], x: list[int]) -> int:
    return (x[lanes[0].x] + x[lanes[-1].x]) // 2


def _centre_outputs(part: Glyph, x: list[int]) -> None:
    if part.outputs and part.outputs[0].tag:
        steps = [2 * lane.half + GAP for lane in part.outputs]
        at = _middle(part.inputs or part.outputs, x) - (sum(steps) - (steps[0] + steps[-1]) // 2) // 2 - steps[0] // 2
        for lane, step in zip(part.outputs, steps):
            x[lane.x] = at + step // 2
            at += step


def _snug(part: Glyph, x: list[int]) -> tuple[int, int]:
    """The least that holds a part's lanes, widened evenly for its name."""
    sides = [lanes for lanes in (part.inputs, part.outputs) if lanes]
    if not sides:
        return x[part.left], x[part.left] + part.width
    left = min([x[lanes[0].x] - lanes[0].half - 1 for lanes in sides])
    right = max([x[lanes[-1].x] + lanes[-1].half + 1 for lanes in sides])
    spare = max(0, part.width - (right - left))
    return left - spare // 2, right + (spare + 1) // 2


class _Skyline:
    """Each column's first row below all that has been drawn. `rows[k]` holds from column `starts[k]` to the next."""

    def __init__(self) -> None:
        self.starts, self.rows = [0], [0]

    def first_free(self, left: int, right: int) -> int:
        return max(self.rows[bisect_right(self.starts, left) - 1 : bisect_right(self.starts, right)])

    def fill(self, left: int, right: int, free: int) -> None:
        covered = slice(bisect_left(self.starts, left), bisect_right(self.starts, right + 1))
        self.starts[covered], self.rows[covered] = (left, right + 1), (free, self.rows[covered.stop - 1])


class _Stack:
    """Turns parts into the items of a scene, each as high up as it fits."""

    def __init__(self, x: list[int]) -> None:
        self.x = x
        self.skyline = _Skyline()
        self.items: list[Item] = []
        self.width = 1

    def add(self, part: Glyph) -> None:
        left, right = self.x[part.left], self.x[part.right]
        top = self.skyline.first_free(max(0, left - 1), right + 1)
        match part.kind:
            case None:
                bottom = self._start(part.outputs, top)
            case Kind.CUP:
                a, b = part.inputs
                self.items.append(Wire((*a.points, (left, top), (right, top), *reversed(b.points))))
                bottom = top
            case Kind.SWAP:
                (lane,), (moved,) = part.inputs, part.outputs
                moved.points = lane.points
                moved.points += [(self.x[lane.x], top), (self.x[moved.x], top)]
                bottom = top + 1
            case Kind.DISCARD:
                self._end(part.inputs, top)
                self.items.append(Mark("ground", self.x[part.inputs[0].x], top))
                bottom = top + 1
            case Kind.CAP | Kind.SPIDER:
                bottom = self._knot(part, left, right, top)
            case _:
                bottom = self._block(part, left, right, top)
        self.skyline.fill(left, right, bottom + 1)
        self.width = max(self.width, right + 1)

    def finish(self, outputs: Sequence[Lane]) -> Scene:
        bottom = max(self.skyline.rows)
        self._end(outputs, bottom)
        return Scene(self.width, max(1, bottom + 1 if outputs else bottom), self.items)

    def _block(self, part: Glyph, left: int, right: int, top: int) -> int:
        if part.legs:
            self.items += [Tag(self.x[a.x], top + 1, Simple(str(leg + 1))) for a, leg in zip(part.inputs, part.legs)]
            top += 2
        self._end(part.inputs, top)
        shape: BlockShape = "state" if not part.inputs else "box" if part.outputs else "effect"
        self.items.append(Block(shape, left, right, top, part.name, RAISED[part.kind or Kind.BOX]))
        return self._start(part.outputs, top + 2)

    def _knot(self, part: Glyph, left: int, right: int, top: int) -> int:
        """A spider or a cap: wires that curve to one point."""
        reach = 2 if right - left > _WIDE else 1
        alone = next((lanes for lanes in (part.outputs, part.inputs) if len(lanes) == 1), None)
        x, y = self.x[alone[0].x] if alone else (left + right) // 2, top + (reach if part.inputs else 0)
        for lane in part.inputs:
            self.items.append(Wire((*lane.points, (self.x[lane.x], top), (self.x[lane.x], y), (x, y))))
        for lane in part.outputs:
            lane.points += [(x, y), (self.x[lane.x], y)]
        if part.kind is Kind.SPIDER:
            self.items.append(Mark("dot", x, y))
        return self._start(part.outputs, y + reach) if part.outputs else y + 1

    def _start(self, lanes: Sequence[Lane], row: int) -> int:
        """Begin the wires and tag them. Returns the last row that this takes."""
        tagged = bool(lanes and lanes[0].tag)
        for lane in lanes:
            lane.points.append((self.x[lane.x], row))
            if lane.tag:
                lane.points.append((self.x[lane.x], row + 1))
                self.items.append(Tag(self.x[lane.x], row + 1, lane.tag))
        return row + tagged

    def _end(self, lanes: Sequence[Lane], row: int) -> None:
        self.items += [Wire((*lane.points, (self.x[lane.x], row))) for lane in lanes]
