"""A scene as curves and lettering, in pixels. SVG and TikZ only differ in how they spell these."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple, TypeAlias

from qnlpc.drawing.scene import Block, Cell, Mark, Scene, Tag, Text, Wire

Point: TypeAlias = tuple[float, float]
Step: TypeAlias = tuple[Point, ...]

COLUMN, ROW, MARGIN = 8, 14, 16
DOT_RADIUS = 4
INK = "1F2328"
FILLS = {"state": "E3EEFB", "effect": "FCEBD7", "box": "E4F4E4"}
SIZES = {"word": 14, "category": 13, "type": 12, "rule": 10}
_PEAK = 6
# A wider curve could cut the corner of a box that stands one gap away.
_MAX_RADIUS = 40
# The share of a radius at which a Bézier curve's handles best imitate a quarter of an ellipse.
_HANDLE = 0.5523


class Stroke(NamedTuple):
    """The first step is the start. One point is then a line to it, and three are a Bézier curve."""

    steps: list[Step]
    fill: str | None = None


class Lettering(NamedTuple):
    """A piece of text on the page. `at` is on its baseline."""

    at: Point
    text: str
    style: str
    raised: str = ""

    @property
    def centred(self) -> bool:
        return self.style in ("word", "category")


class Ink:
    def __init__(self, scene: Scene) -> None:
        self.width, self.height = (scene.width - 1) * COLUMN + 2 * MARGIN, (scene.height - 1) * ROW + 2 * MARGIN
        self.strokes: list[Stroke] = []
        self.dots: list[Point] = []
        self.letterings: list[Lettering] = []
        for item in scene.items:
            match item:
                case Wire(points):
                    self.strokes.append(Stroke(_rounded(points)))
                case Block():
                    self._block(item)
                case Mark("dot", column, row):
                    self.dots.append(_at(column, row))
                case Mark("ground", column, row):
                    x, y = _at(column, row)
                    self.strokes += [Stroke([((x - r, y + 9 - r),), ((x + r, y + 9 - r),)]) for r in (9, 6, 3)]
                case Tag(column, row, label):
                    x, y = _at(column, row)
                    turns = "r" * label.winding or "l" * -label.winding
                    self.letterings.append(Lettering((x + 3, y + 1), label.atom, "type", turns))
                case Text():
                    x, y = _at(item.x, item.y)
                    self.letterings.append(
                        Lettering((x, y + SIZES[item.style] / 3), item.text, item.style, item.raised)
                    )

    def _block(self, block: Block) -> None:
        (left, top), (right, bottom) = _at(block.left, block.top), _at(block.right, block.top + 2)
        middle = (left + right) / 2
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        if block.shape == "state":
            corners[:2] = [(left, top + 3), (middle, top - _PEAK), (right, top + 3)]
        elif block.shape == "effect":
            corners[2:] = [(right, bottom - 3), (middle, bottom + _PEAK), (left, bottom - 3)]
        self.strokes.append(Stroke([(corner,) for corner in corners], block.shape))
        self.letterings.append(Lettering((middle, top + ROW + 5), block.name, "word", block.raised))


def _at(column: float, row: float) -> Point:
    return MARGIN + column * COLUMN, MARGIN + row * ROW


def _rounded(cells: tuple[Cell, ...]) -> list[Step]:
    points = [_at(*cell) for cell, _ in groupby(cells)]
    last = len(points) - 1
    turns = [0 < i < last and (points[i - 1][0] == x) != (points[i + 1][0] == x) for i, (x, _) in enumerate(points)]

    def reach(corner: int, towards: int) -> Point:
        """The way from a corner to where its curve ends. A wire that ends sideways, as at a spider, is all curve."""
        across, down = (b - a for a, b in zip(points[corner], points[towards]))
        share = 0.5 if turns[towards] else 1.0
        if down or towards not in (0, last):
            share = min(share, _MAX_RADIUS / abs(across + down))
        return across * share, down * share

    steps: list[Step] = [(points[0],)]
    for index, (x, y) in enumerate(points):
        if turns[index]:
            (ax, ay), (bx, by), near = reach(index, index - 1), reach(index, index + 1), 1 - _HANDLE
            if steps[-1][-1] != (x + ax, y + ay):
                steps.append(((x + ax, y + ay),))
            steps.append(((x + ax * near, y + ay * near), (x + bx * near, y + by * near), (x + bx, y + by)))
    return steps if steps[-1][-1] == points[-1] else [*steps, (points[-1],)]
