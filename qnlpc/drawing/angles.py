"""Angles as they are written on gates and spiders: slot k is θₖ, and numbers are in radians."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from itertools import accumulate

from qnlpc.drawing.scene import legible
from qnlpc.ir.circuit import Angle, Circuit

_DIGITS, _SUBSCRIPTS = "0123456789", "₀₁₂₃₄₅₆₇₈₉"
_LOWERED, _RESTORED = str.maketrans(_DIGITS, _SUBSCRIPTS), str.maketrans(_SUBSCRIPTS, _DIGITS)
_LATEX = str.maketrans({"θ": r"\theta", "π": r"\pi", "−": "-", "⟨": r"\langle ", "⟩": r"\rangle"})


def angle_label(angle: Angle) -> str:
    terms = [_multiple(factor, _symbol(slot)) or f"{factor:+.3g}{_symbol(slot)}" for slot, factor in angle.terms]
    if angle.constant:
        terms.append(_multiple(angle.constant / math.pi, "π") or f"{angle.constant:+.3g}")
    return "".join(terms).removeprefix("+").replace("-", "−") or "0"


def as_latex(label: str) -> str:
    return re.sub(f"[{_SUBSCRIPTS}]+", lambda run: f"_{{{run[0].translate(_RESTORED)}}}", label).translate(_LATEX)


def symbol_key(circuit: Circuit) -> str:
    """Which word owns which symbols."""
    return ", ".join(
        f"{_symbol(stop - count)}{f'–{_symbol(stop - 1)}' if count > 1 else ''} {legible(box.name)}"
        for box, count, stop in zip(circuit.boxes, circuit.slots, accumulate(circuit.slots))
        if count
    )


def _symbol(slot: int) -> str:
    return "θ" + str(slot).translate(_LOWERED)


def _multiple(factor: float, symbol: str) -> str | None:
    """A signed simple fraction of a symbol, if the factor is one."""
    fraction = Fraction(factor).limit_denominator(8)
    if not fraction or abs(fraction - factor) > 1e-9:
        return None
    numerator, denominator = abs(fraction).as_integer_ratio()
    multiple = f"{'-' if factor < 0 else '+'}{numerator if numerator > 1 else ''}{symbol}"
    return multiple if denominator == 1 else f"{multiple}/{denominator}"
