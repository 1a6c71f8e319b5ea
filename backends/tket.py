"""Circuits for pytket."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from qnlpc.backends.measurement import MEASURE, plan_readout
from qnlpc.ir.circuit import RESET, Angle, Circuit
from qnlpc.ir.errors import require

TKET_NAMES = {
    "h": "H", "x": "X", "y": "Y", "z": "Z", "s": "S", "sdg": "Sdg", "t": "T", "tdg": "Tdg", "cx": "CX", "cz": "CZ",
    "ccx": "CCX", "swap": "SWAP", "cswap": "CSWAP", "rx": "Rx", "ry": "Ry", "rz": "Rz", "crx": "CRx", "cry": "CRy",
    "crz": "CRz", "rzz": "ZZPhase", "rxx": "XXPhase", RESET: "Reset",
}  # fmt: skip


def to_tket(circuit: Circuit, angles: Sequence[float] | None = None) -> Any:
    """A measured `pytket.Circuit` with the same registers as the QASM.

    Without `angles`, slot k is the symbol `pk`, in half-turns as is pytket's custom.
    """
    pytket = require("pytket", "tket")
    readout = plan_readout(circuit)
    result = pytket.Circuit(circuit.width)
    classical = [bit for name, size in readout.registers for bit in result.add_c_register(name, size).to_list()]
    bits = iter(readout.bits)

    def half_turns(angle: Angle) -> Any:
        if angles is not None or not angle.terms:
            return angle.value(() if angles is None else angles) / math.pi
        symbol = require("sympy", "tket").Symbol
        # Arithmetic in sympy is slow, and most angles are one whole slot.
        first, *others = [symbol(f"p{slot}") * (1 if factor == 1 else factor) for slot, factor in angle.terms]
        return sum([*others, angle.constant / math.pi] if angle.constant else others, first)

    for name, qubits, angle in readout.ops:
        parameters = [] if angle is None else [half_turns(angle)]
        if name == MEASURE:
            result.Measure(pytket.Qubit(qubits[0]), classical[next(bits)])
        elif name == "gphase":
            result.add_phase(*parameters)
        else:
            result.add_gate(getattr(pytket.OpType, TKET_NAMES[name]), parameters, list(qubits))
    return result
