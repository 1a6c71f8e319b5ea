"""A picture that has been laid out. Positions are columns and rows of a grid, so a terminal can show it as it is."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from qnlpc.ir.types import Simple

Cell: TypeAlias = tuple[int, int]
BlockShape: TypeAlias = Literal["state", "effect", "box"]

MAX_LETTERS, MAX_TITLE = 80, 2000
# Controls, line breaks, direction overrides, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Rough widths in columns, in a sans-serif font. Any other character takes what it takes in a terminal.
_WIDTHS = {
    **dict.fromkeys("ABCDEFGHKNOPQRSTUVXYZw&", 1.3),
    **dict.fromkeys("MWm%@ЖШЩЮжшщю", 1.7),
    **dict.fromkeys("fijlrtI.,:;!'|/\\()[] ", 0.6),
}


class Wire(NamedTuple):
    """A path of horizontal and vertical steps. A corner is rounded no further than the points next to it."""

    points: tuple[Cell, ...]


class Block(NamedTuple):
    """A named box, three rows high. `raised` is the superscript of its name."""

    shape: BlockShape
    left: int
    right: int
    top: int
    name: str
    raised: str = ""


class Mark(NamedTuple):
    shape: Literal["dot", "ground"]
    x: int
    y: int


class Tag(NamedTuple):
    """A wire's type, or the number of the leg that it meets."""

    x: int
    y: int
    label: Simple


class Text(NamedTuple):
    """A label, centred on `x`, except that a rule's name starts there."""

    x: float
    y: float
    text: str
    style: Literal["word", "category", "rule"] = "word"
    raised: str = ""


Item: TypeAlias = Wire | Block | Mark | Tag | Text


class Scene(NamedTuple):
    width: int
    height: int
    items: list[Item]


def legible(text: str, limit: int = MAX_LETTERS) -> str:
    """Cut a text short, and spell out the characters that would act on a terminal or spoil a file."""
    cut = text if len(text) <= limit else text[: limit - 1] + "…"
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), cut)


def cells(text: str) -> int:
    """The columns that a text takes in a terminal."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


@lru_cache(maxsize=4096)
def typeset_width(text: str) -> int:
    return math.ceil(sum([_WIDTHS.get(letter) or 1.1 * cells(letter) for letter in text]))


def side_by_side(scenes: Sequence[Scene], between: str) -> Scene:
    """The scenes in a row, with a sign between each and the next."""
    height = max(scene.height for scene in scenes)
    gap = max(cells(between), typeset_width(between)) + 4
    items: list[Item] = []
    left = 0
    for scene in scenes:
        if left:
            items.append(Text(left - (gap + 1) // 2, (height - 1) // 2, between))
        items += [_moved(item, left, (height - scene.height) // 2) for item in scene.items]
        left += scene.width + gap
    return Scene(left - gap, height, items)


def _moved(item: Item, across: int, down: int) -> Item:
    if isinstance(item, Wire):
        return Wire(tuple([(x + across, y + down) for x, y in item.points]))
    if isinstance(item, Block):
        return item._replace(left=item.left + across, right=item.right + across, top=item.top + down)
    return item._replace(x=item.x + across, y=item.y + down)  # type: ignore[arg-type]
