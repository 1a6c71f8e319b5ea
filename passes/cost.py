"""What makes one circuit cheaper than another with the same meaning."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from qnlpc.ir.circuit import POSTSELECT, RESET, Circuit
from qnlpc.ir.gates import GATES
from qnlpc.passes.reuse import ReuseQubits


class Cost(NamedTuple):
    """What a circuit takes to run. Among equal ones, the chance of keeping a shot goes as exp(-2·`log_scale`)."""

    log_scale: float
    cx: int
    postselections: int
    width: int
    operations: int
    resets: int

    @staticmethod
    def of(circuit: Circuit) -> Cost:
        counts = Counter([op.name for op in circuit.ops])
        cx = sum(count * GATES[name].cx_count for name, count in counts.items() if name in GATES)
        operations = len(circuit.ops) - counts[RESET] - counts["gphase"]
        return Cost(circuit.log_scale, cx, counts[POSTSELECT], circuit.width, operations, counts[RESET])

    def beats(self, other: Cost) -> bool:
        """Whether this is no worse in shots, CX, post-selections or qubits, and better in one or else shorter."""
        changes = (
            round(self.log_scale - other.log_scale, 9),
            self.cx - other.cx,
            self.postselections - other.postselections,
            self.width - other.width,
        )
        return max(changes) <= 0 and (min(changes) < 0 or self.operations < other.operations)


def cheapest(circuit: Circuit, candidates: Iterable[Circuit]) -> Circuit:
    """The first candidate that beats the circuit, or else the circuit. If that reuses qubits, so do they."""
    cost = Cost.of(circuit)
    for candidate in candidates:
        if candidate.log_scale < circuit.log_scale + 1e-9:
            if cost.resets:
                candidate = ReuseQubits()(candidate)
            if Cost.of(candidate).beats(cost):
                return candidate
    return circuit
