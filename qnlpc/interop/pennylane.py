"""Circuits for PennyLane."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from qnlpc.ir.circuit import POSTSELECT, Circuit, without_reuse
from qnlpc.ir.errors import LimitError, UsageError, require
from qnlpc.ir.unit import require_noiseless

MAX_QUBITS = 26
_NAMES = {
    "h": "Hadamard", "x": "PauliX", "y": "PauliY", "z": "PauliZ", "s": "S", "t": "T", "cx": "CNOT", "cz": "CZ",
    "ccx": "Toffoli", "swap": "SWAP", "cswap": "CSWAP", "rx": "RX", "ry": "RY", "rz": "RZ", "crx": "CRX", "cry": "CRY",
    "crz": "CRZ", "rzz": "IsingZZ", "rxx": "IsingXX",
}  # fmt: skip
_ADJOINTS = {"sdg": "S", "tdg": "T"}


def to_pennylane(circuit: Circuit, device: Any = "default.qubit", **options: Any) -> PennyLaneCircuit:
    """The circuit as a function of its angles, on a PennyLane `device` or its name. `options` go to the `QNode`."""
    if not isinstance(circuit, Circuit):
        raise UsageError(f"this takes a circuit, such as `compiler.lowered(sentence)`, not a {type(circuit).__name__}")
    require_noiseless(circuit)
    return PennyLaneCircuit(without_reuse(circuit), device, options)


class PennyLaneCircuit:
    """A function from the angles of the slots to the outputs' probabilities, in any of PennyLane's interfaces.

    `qnode` measures the post-selected qubits at the end, before the outputs, and its result is cut down afterwards.
    With PennyLane's own post-selection in mid-circuit, the parameter-shift rule would give wrong gradients.
    """

    def __init__(self, circuit: Circuit, device: Any, options: dict[str, Any]) -> None:
        if circuit.width > MAX_QUBITS:
            raise LimitError(f"without reuse the circuit has {circuit.width:,} qubits; the limit is {MAX_QUBITS}")
        self.circuit = circuit
        self._measured = [op.qubits[0] for op in circuit.ops if op.name == POSTSELECT] + list(circuit.outputs)
        if circuit.inputs or not self._measured:
            raise UsageError("PennyLane can run only a circuit that has no open inputs, and measures something")
        self._qml = qml = require("pennylane", "pennylane")
        opened = qml.device(device, wires=circuit.width) if isinstance(device, str) else device
        self.qnode = qml.QNode(self._gates, opened, **options)

    def __call__(self, angles: Sequence[float] = ()) -> Any:
        kept = self._kept(angles)
        return kept / kept.sum()

    def weights(self, angles: Sequence[float] = ()) -> Any:
        """|v|² for each outcome, before normalising."""
        return self._kept(angles) * math.exp(2 * self.circuit.log_scale)

    def _kept(self, angles: Sequence[float]) -> Any:
        if len(angles) != sum(self.circuit.slots):
            raise UsageError(f"the circuit has {sum(self.circuit.slots)} slots, but got {len(angles)} angles")
        return self.qnode(angles)[: 1 << len(self.circuit.outputs)]

    def _gates(self, angles: Sequence[float] = ()) -> Any:
        qml = self._qml
        for name, qubits, angle in self.circuit.ops:
            if name in _NAMES:
                getattr(qml, _NAMES[name])(*([] if angle is None else [angle.value(angles)]), wires=qubits)
            elif name in _ADJOINTS:
                qml.adjoint(getattr(qml, _ADJOINTS[name]))(wires=qubits)
        return qml.probs(wires=self._measured)
