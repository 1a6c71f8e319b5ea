"""Circuits for pytket."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from qnlpc.backends.measurement import MEASURE, plan_readout
from qnlpc.ir.circuit import RESET, Angle, Circuit
from qnlpc.ir.errors import require
from qnlpc.ir.symbols import symbol_names

if TYPE_CHECKING:
    import pytket

TKET_NAMES = {
    "h": "H", "x": "X", "y": "Y", "z": "Z", "s": "S", "sdg": "Sdg", "t": "T", "tdg": "Tdg", "cx": "CX", "cz": "CZ",
    "ccx": "CCX", "swap": "SWAP", "cswap": "CSWAP", "rx": "Rx", "ry": "Ry", "rz": "Rz", "crx": "CRx", "cry": "CRy",
    "crz": "CRz", "rzz": "ZZPhase", "rxx": "XXPhase", RESET: "Reset",
}  # fmt: skip


def to_tket(circuit: Circuit, angles: Sequence[float] | None = None) -> pytket.Circuit:
    """A measured pytket circuit with the same registers as the QASM.

    Without `angles`, its symbols are the inputs of the QASM 3: they name their words, and stand for radians.
    """
    if angles is not None:
        return _converted(circuit.bind(angles), str, 1)
    names = [name for box, slots in zip(circuit.boxes, circuit.slots) for name in symbol_names(box, slots)]
    return _converted(circuit, names.__getitem__, 1 / math.pi)


def tket_json(circuit: Circuit) -> str:
    """The JSON that `pytket.Circuit.from_dict` reads, for a circuit whose angles are numbers.

    pytket's own `to_dict` takes time in the product of the gates and the bits.
    """
    readout = plan_readout(circuit)
    qubits = [["q", [qubit]] for qubit in range(circuit.width)]
    bits = [[name, [bit]] for name, size in readout.registers for bit in range(size)]
    written, commands, phase = map(bits.__getitem__, readout.bits), [], 0.0
    for name, on, angle in readout.ops:
        arguments = [qubits[qubit] for qubit in on]
        if name == MEASURE:
            commands.append({"args": [*arguments, next(written)], "op": {"type": "Measure"}})
        elif angle is None:
            commands.append({"args": arguments, "op": {"type": TKET_NAMES[name]}})
        elif name == "gphase":
            phase += angle.constant
        else:
            commands.append(
                {"args": arguments, "op": {"params": [_half_turns(angle.constant, 4)], "type": TKET_NAMES[name]}}
            )
    stored = {"bits": bits, "commands": commands, "created_qubits": [], "discarded_qubits": []}
    stored["implicit_permutation"] = [[qubit, qubit] for qubit in qubits]
    return json.dumps({**stored, "phase": _half_turns(phase, 2), "qubits": qubits}, check_circular=False)


def _half_turns(radians: float, period: int) -> str:
    return f"{radians / math.pi % period:.15f}"


def shape_to_tket(shape: Circuit) -> pytket.Circuit:
    """As `to_tket`, for a circuit whose slots belong to no word. Slot k is the symbol `pk`, in half-turns."""
    return _converted(shape, "p{}".format, 1)


def _converted(circuit: Circuit, name_of: Callable[[int], str], unit: float) -> pytket.Circuit:
    """The pytket circuit in which each slot is a symbol, whose `unit` is this many half-turns."""
    tket = require("pytket", "tket")
    readout = plan_readout(circuit)
    result = tket.Circuit(circuit.width)
    classical = [bit for name, size in readout.registers for bit in result.add_c_register(name, size).to_list()]
    bits = iter(readout.bits)

    def half_turns(angle: Angle) -> object:
        if not angle.terms:
            return angle.constant / math.pi
        symbol = require("sympy", "tket").Symbol
        # Arithmetic in sympy is slow, and most angles are one whole slot.
        first, *others = [symbol(name_of(slot)) * (1 if c * unit == 1 else c * unit) for slot, c in angle.terms]
        return sum([*others, angle.constant / math.pi] if angle.constant else others, first)

    for name, qubits, angle in readout.ops:
        parameters = [] if angle is None else [half_turns(angle)]
        if name == MEASURE:
            result.Measure(tket.Qubit(qubits[0]), classical[next(bits)])
        elif name == "gphase":
            result.add_phase(*parameters)
        else:
            result.add_gate(getattr(tket.OpType, TKET_NAMES[name]), parameters, list(qubits))
    return result
