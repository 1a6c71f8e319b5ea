"""Names for a word's angles in other tools. A name spells out its word, so a circuit that comes back still has them.

The first of the two angles of "hunt", of type `n.r s n.l`, is `w_hunt_nR_s_nL_2_0`. A process has `To` between its
inputs and its outputs. Any other character is its hexadecimal code between two Zs, so that a name is an identifier.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from qnlpc.ir.diagram import Box
from qnlpc.ir.types import Simple, Type

_CODE = "Z(?:10|[0-9a-f])?[0-9a-f]{1,4}Z"
_WIRES = f"(?:_(?:[a-z]|{_CODE})(?:[a-z0-9]|{_CODE})*(?:R*|L*))"
_NAME = f"w_((?:[A-Ya-z0-9]|{_CODE})*)(?:({_WIRES}+)_To)?({_WIRES}*)_([0-9]{{1,7}})_([0-9]{{1,7}})"


class Slot(NamedTuple):
    """One of the `slots` angles of a box, by its `number` from 0."""

    box: Box
    slots: int
    number: int


@lru_cache(maxsize=1 << 14)
def _stem(box: Box) -> str:
    def wires(type_: Type) -> list[str]:
        return [_escaped(atom, "[^a-z0-9]") + ("R" * winding or "L" * -winding) for atom, winding in type_]

    inputs = [*wires(box.dom), "To"] if box.dom else []
    return "_".join(["w", _escaped(box.name, "[^A-Ya-z0-9]"), *inputs, *wires(box.cod)])


def symbol_names(box: Box, slots: int) -> list[str]:
    """The name of each of a box's angles."""
    stem = _stem(box)
    return [f"{stem}_{slots}_{number}" for number in range(slots)]


def read_symbol(name: str) -> Slot | None:
    """The angle that `symbol_names` calls by this name, if any."""

    def wires(text: str | None) -> Type:
        spellings = text.split("_")[1:] if text else []
        return tuple([Simple(_unescaped(w.rstrip("RL")), w.count("R") - w.count("L")) for w in spellings])

    match = re.fullmatch(_NAME, name)
    if not match or int(match[5]) >= int(match[4]):
        return None
    return Slot(Box(_unescaped(match[1]), wires(match[2]), wires(match[3])), int(match[4]), int(match[5]))


def _escaped(text: str, unsafe: str) -> str:
    return re.sub(unsafe, lambda match: f"Z{ord(match[0]):x}Z", text)


def _unescaped(text: str) -> str:
    return re.sub(_CODE, lambda match: chr(int(match[0][1:-1], 16)), text)
