"""OpenQASM for a circuit in a device's native gates. Those that the standard header lacks are defined in the file."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from qnlpc.backends.devices.tket_backend import bit_order
from qnlpc.backends.measurement import split_register
from qnlpc.backends.qasm import PREAMBLE, bit_names, declarations, real_literal
from qnlpc.ir.errors import UsageError

if TYPE_CHECKING:
    import pytket

_STANDARD = {"X", "Y", "Z", "H", "S", "Sdg", "T", "Tdg", "Rx", "Ry", "Rz", "U1", "U2", "U3", "CX", "CZ", "Reset"}
# Each holds up to a global phase. Qiskit reads the parameters of a QASM 3 gate in alphabetical order.
# A reader compiles the definition and not the name, so none has more than one gate on two qubits.
_DEFINED = {
    "SX": ("sx", "a { rx(pi/2) a; }"),
    "ECR": ("ecr", "a, b { s a; rx(pi/2) b; cx a, b; x a; }"),
    "PhasedX": ("phasedx", "(alpha, beta) a { rz(-beta) a; rx(alpha) a; rz(beta) a; }"),
    "ZZPhase": ("rzz", "(theta) a, b { rz(theta) b; crz(-2*theta) a, b; }"),
    "ZZMax": ("zzmax", "a, b { rz(pi/2) b; crz(-pi) a, b; }"),
}


def native_qasm(circuit: pytket.Circuit, version: int, comments: str = "") -> str:
    """The program of a measured pytket circuit with numeric angles. Its qubits keep their numbers on the device."""
    ours = bit_order(circuit.bits)
    registers = split_register("c", len(ours))
    bits = dict(zip(ours, bit_names(registers)))
    lines = declarations(max(qubit.index[0] for qubit in circuit.qubits) + 1, registers, version)
    measure = "measure {0} -> {1};" if version == 2 else "{1} = measure {0};"
    definitions = {}
    for command in circuit:
        kind, operands = command.op.type.name, ", ".join(f"q[{qubit.index[0]}]" for qubit in command.qubits)
        if kind == "Measure":
            lines.append(measure.format(operands, bits[command.bits[0]]))
            continue
        if kind not in _STANDARD and kind not in _DEFINED:
            raise UsageError(f"the device's gate {kind} has no spelling in QASM here; use --emit tket")
        name, definition = _DEFINED.get(kind, (kind.lower(), ""))
        if definition and (name, version) != ("sx", 3):
            definitions[name] = f"gate {name} {definition}"
        angles = ", ".join(real_literal(float(half_turns) * math.pi) for half_turns in command.op.params)
        lines.append(f"{name}({angles}) {operands};" if angles else f"{name} {operands};")
    return PREAMBLE[version] + comments + "\n".join([*definitions.values(), *lines]) + "\n"
