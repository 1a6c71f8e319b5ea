"""A piece of IR together with the sentence that it came from."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from qnlpc.ir.circuit import Circuit
from qnlpc.ir.derivation import Derivation
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import InputError
from qnlpc.ir.network import Network
from qnlpc.ir.pregroup import Pregroup

IR: TypeAlias = Derivation | Pregroup | Diagram | Circuit | Network


class Unit(NamedTuple):
    """A piece of IR and the sentence that it came from. `line` is 0 where the origin is not known."""

    ir: IR
    line: int = 0
    text: str = ""
    label: str | None = None


def level_name(level: type) -> str:
    return level.__name__.lower()


def require_noiseless(ir: IR) -> None:
    if isinstance(ir, Circuit) and ir.is_noisy:
        raise InputError("the circuit holds noise channels, so it can only be evaluated exactly, as it stands")
