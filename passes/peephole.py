"""Peephole optimisation of circuits."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

from qnlpc.ir.circuit import DISCARD, Angle, Circuit, Op
from qnlpc.ir.gates import GATES
from qnlpc.passes.base import Pass

_INVERSES = {name: gate.inverse for name, gate in GATES.items()}
_UNDIRECTED = ("cz", "rzz", "rxx")


@dataclass(frozen=True)
class Peephole(Pass):
    """Cancel and merge neighbouring gates, drop those just before a discard, and turn swaps into renaming."""

    name = "peephole"
    accepts = Circuit
    exact = True
    by_shape = True

    def __call__(self, circuit: Circuit) -> Circuit:
        kept: list[Op | None] = []
        history: list[list[int]] = [[] for _ in range(circuit.width)]
        moved: dict[int, int] = {}

        def drop(index: int, op: Op) -> None:
            kept[index] = None
            for qubit in op.qubits:
                history[qubit].pop()

        for op in circuit.ops:
            name, qubits, angle = op
            if name == "swap":
                a, b = qubits
                moved[a], moved[b] = moved.get(b, b), moved.get(a, a)
                continue
            if moved:
                op = Op(name, qubits := tuple([moved.get(qubit, qubit) for qubit in qubits]), angle)
            line = history[qubits[0]] if qubits else []
            while (
                name == DISCARD and line and (last := kept[line[-1]]) and last.name in GATES and len(last.qubits) == 1
            ):
                drop(line[-1], last)
            if line and (last := kept[line[-1]]) and last.name == _INVERSES.get(name) and _follows(op, last, history):
                drop(line[-1], last)
                if angle is None or last.angle is None:
                    continue
                angle = last.angle.plus(angle)
                op = Op(name, qubits, angle)
            if angle is None or angle.terms or not _is_identity(name, angle.constant):
                for qubit in qubits:
                    history[qubit].append(len(kept))
                kept.append(op)
        outputs = tuple([moved.get(qubit, qubit) for qubit in circuit.outputs])
        return replace(circuit, ops=tuple(filter(None, kept)), outputs=outputs)


@lru_cache(maxsize=1 << 10)
def _is_identity(name: str, angle: float) -> bool:
    return Angle(angle * GATES[name].frequency).is_whole_turns()


def _follows(op: Op, last: Op, history: list[list[int]]) -> bool:
    """Whether `op` comes straight after `last` on all of its qubits, in the same roles."""
    alike = op.qubits == last.qubits or (op.name in _UNDIRECTED and op.qubits == last.qubits[::-1])
    return alike and len({history[qubit][-1] for qubit in op.qubits}) == 1
