"""Scenes as text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from unicodedata import bidirectional

from qnlpc.drawing.scene import Block, Cell, Mark, Scene, Tag, Text, Wire, cells
from qnlpc.ir.errors import LimitError

MAX_CELLS = 20_000_000
MIN_WIDTH = 20
# Indexed by the directions in which lines leave a cell.
_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_LINES = " │││─╯╮┤─╰╭├─┴┬┼"
_ADDING = {way: bytes([cell | way for cell in range(256)]) for way in (_UP, _DOWN, _LEFT, _RIGHT)}
_MARKS = {"dot": "●", "ground": "╧"}
_RAISED = {"T": "ᵀ"}
_PLAIN = {
    "|": "│║", "-": "─−–", "'": "╯╰", ".": "╮╭", "*": "●■", "=": "╧═", "+": "†", "T": "ᵀ", "<": "«⟨", ">": "»⟩→",
    **{str(digit): chr(ord("₀") + digit) for digit in range(10)},
}  # fmt: skip
_ASCII = dict.fromkeys(range(ord("─"), ord("╿") + 1), "+") | {
    ord(fancy): plain for plain, fancies in _PLAIN.items() for fancy in fancies
}


def to_terminal(scene: Scene, width: int | None = None) -> str:
    """A picture wider than `width` goes on below, as a score does, with » and « at the cuts."""
    if scene.width * scene.height > MAX_CELLS:
        raise LimitError(f"the picture would take more than {MAX_CELLS:,} characters; write it to an SVG file")
    grid = _line_grid(scene)
    lettered: set[int] = set()

    def write(text: str, twice_middle: float, y: float) -> None:
        size = cells(text)
        start = max(0, int(twice_middle + 1 - size) // 2)
        # The mark stops a terminal from reordering neighbouring right-to-left words.
        ending = "\u200e" if not text.isascii() and {"R", "AL"} & set(map(bidirectional, text)) else ""
        if size:
            grid[int(y)][start : start + size] = [text + ending] + [""] * (size - 1)
        lettered.update(range(start + 1, start + size))

    for item in scene.items:
        match item:
            case Block(_, left, right, top, name, raised):
                grid[top][left], grid[top][right], grid[top + 2][left], grid[top + 2][right] = "┌┐└┘"
                write(name + _RAISED.get(raised, raised), left + right, top + 1)
            case Mark(shape, x, y):
                grid[y][x] = _MARKS[shape]
            case Tag(x, y, label):
                write(str(label), 2 * x, y)
            case Text():
                write(item.text, 2 * item.x, item.y)
    if width is None or scene.width <= width:
        return "".join(["".join(row).rstrip() + "\n" for row in grid])
    return _folded(grid, max(width, MIN_WIDTH) - 2, lettered)


def as_ascii(picture: str) -> str:
    """Lines and symbols in ASCII, column for column. Greek words keep their letters."""
    return re.sub(r"(?<![^\W\d])π(?!\w)", "P", re.sub("θ(?=[₀-₉])", "t", picture)).translate(_ASCII)


def _line_grid(scene: Scene) -> list[list[str]]:
    """The wires, and the outlines of the boxes."""
    width = scene.width
    directions = bytearray(width * scene.height)
    for path in _paths(scene):
        for first, last in map(sorted, pairwise([y * width + x for x, y in path])):
            step, onward, back = (1, _RIGHT, _LEFT) if last - first < width else (width, _DOWN, _UP)
            for run, direction in (slice(first, last, step), onward), (slice(first + step, last + 1, step), back):
                directions[run] = directions[run].translate(_ADDING[direction])
    drawn = directions.decode().translate(_LINES)
    return [list(drawn[start : start + width]) for start in range(0, len(drawn), width)]


def _paths(scene: Scene) -> Iterator[Sequence[Cell]]:
    for item in scene.items:
        match item:
            case Wire(points):
                yield points
            case Block(_, left, right, top):
                yield (left, top), (right, top), (right, top + 2), (left, top + 2), (left, top)


def _folded(grid: list[list[str]], width: int, lettered: set[int]) -> str:
    """Cuts fall between the boxes of the top row where they can, and never inside a word."""
    total, bands, start = len(grid[0]), [], 0
    while start < total:
        stop = min(total, start + width)
        if stop < total:
            cuts = [cut for cut in range(stop, start + width // 2, -1) if cut not in lettered]
            later = (cut for cut in range(stop, total + 1) if cut not in lettered)
            stop = next((cut for cut in cuts if grid[0][cut] == " "), cuts[0] if cuts else next(later))
        rows = []
        for row in grid:
            opening = "" if not start else "«" if row[start] in "─╯╮┤┴┬┼┐┘" and row[start] else " "
            closing = "»" if stop < total and row[stop - 1] in "─╰╭├┴┬┼┌└" and row[stop - 1] else ""
            rows.append((opening + "".join(row[start:stop]) + closing).rstrip())
        bands.append("\n".join(rows).rstrip() + "\n")
        start = stop
    return "\n".join(bands)
