"""Give a circuit from another library its words back, from the names of its symbols."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

from qnlpc.ir.circuit import Angle, Circuit
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError
from qnlpc.ir.symbols import Slot, read_symbol


class Affine(NamedTuple):
    """A host's expression as `constant + Σ factor · slot`, in radians."""

    constant: float
    factors: dict[Slot, float]

    @staticmethod
    def of(slot: Slot) -> Affine:
        return Affine(0.0, {slot: 1.0})


def with_words(circuit: Circuit, meanings: Iterable[Affine | None]) -> Circuit:
    """Replace each box of a circuit, which has one slot, by what it means in words' slots. None keeps the box."""
    sums = [meaning or Affine.of(Slot(box, 1, 0)) for box, meaning in zip(circuit.boxes, meanings, strict=True)]
    sizes: dict[Box, int] = {}
    for box, slots, _ in (slot for each in sums for slot in each.factors):
        if sizes.setdefault(box, slots) != slots:
            raise InputError(f"the symbols of {box.name!r} come from two ansätze, with {sizes[box]} and {slots} angles")
    first = dict(zip(sizes, accumulate(sizes.values(), initial=0)))
    angles = [
        Angle(constant, tuple(sorted([(first[slot.box] + slot.number, factor) for slot, factor in factors.items()])))
        for constant, factors in sums
    ]

    def substituted(angle: Angle) -> Angle:
        total = Angle(angle.constant)
        for slot, factor in angle.terms:
            total = total.plus(angles[slot].scaled(factor))
        return total

    ops = [op._replace(angle=substituted(op.angle)) if op.angle and op.angle.terms else op for op in circuit.ops]
    return replace(circuit, ops=tuple(ops), boxes=tuple(sizes), slots=tuple(sizes.values()))


def read_expression(
    expression: Any, symbols: Iterable[Any], slope: Callable[[Any], Any], bind: Callable[[Any], Any], unit: float
) -> Affine | None:
    """What a host's expression means in words' slots, or None if its symbols are all the user's own.

    The host gives the expression's `slope` in a symbol, a way to `bind` symbols, and its `unit` of angle in radians.
    """
    slots = {symbol: read_symbol(symbol.name) for symbol in symbols}
    known = {symbol: slot for symbol, slot in slots.items() if slot}
    if not known:
        return None
    try:
        # Rounding undoes the trip through the host's unit.
        factors = {slot: round(unit * float(slope(symbol)), 13) for symbol, slot in known.items()}
        return Affine(unit * float(bind(dict.fromkeys(known, 0))), factors)
    except TypeError:
        raise InputError(f"the angle {expression} is not a sum of multiples of words' angles") from None
