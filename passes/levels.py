"""The passes behind each optimisation level. All are exact, so a level never changes the model."""

from __future__ import annotations

from qnlpc.ir.errors import UsageError
from qnlpc.passes.base import Pass
from qnlpc.passes.bending import BendCups
from qnlpc.passes.catalogue import PASSES
from qnlpc.passes.snakes import RemoveSnakes
from qnlpc.passes.swaps import RemoveSwaps

DEFAULT_LEVEL = 2


def diagram_pipeline(level: int = DEFAULT_LEVEL) -> list[Pass]:
    """The passes of a level that come before the ansatz."""
    return [RemoveSwaps(), RemoveSnakes(), BendCups()] if level else []


def circuit_pipeline(level: int = DEFAULT_LEVEL, *, reuse: bool = True) -> list[Pass]:
    """The passes of a level that go from circuit to circuit."""
    if level not in range(4):
        raise UsageError(f"the optimisation level is 0, 1, 2 or 3, not {level!r}")
    names = ["zx", "peephole"] if level >= 2 else []
    if level >= 2 and reuse:
        names.append("reuse-qubits")
    if level == 3:
        names += ["multiply-words", "rescale-edges"]
    return [PASSES.load(name)() for name in names]


def repeating_pipeline(level: int) -> list[Pass]:
    """What takes the place of `rescale-edges` in a program that repeats until success."""
    return [PASSES.load("balance-loops")(rescale=level == 3)] if level >= 2 else []
