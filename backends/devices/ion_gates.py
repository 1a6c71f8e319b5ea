"""Spell a circuit in the gates of Quantinuum's ion traps: the pulse Rx, the free Rz, and ZZ at any angle.

pytket can do this for a plain circuit, but not through loops, and it takes ten times as long.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from qnlpc.ir.circuit import DISCARD, POSTSELECT, Angle, Circuit, Op, decomposed
from qnlpc.ir.gates import GATES, Matrix

_NEGLIGIBLE = 1e-12
_QUARTER_TURN = math.pi / 2


def in_ion_gates(circuit: Circuit) -> Circuit:
    """A bound circuit, with at most one pulse on a qubit between its ZZ gates. Every measurement keeps its odds."""
    ops: list[Op] = []
    waiting: dict[int, Matrix] = {}

    def pulse(qubit: int) -> None:
        """Apply what waits on a qubit, but for a last Rz, which commutes with ZZ and with a measurement."""
        if qubit not in waiting:
            return
        before, tilt, after = _euler_angles(waiting[qubit])
        if tilt > _NEGLIGIBLE:
            if abs(before) > _NEGLIGIBLE:
                ops.append(_rotation("rz", before, qubit))
            ops.append(_rotation("rx", tilt, qubit))
            waiting[qubit] = GATES["rz"].matrix(after)

    for op in with_only_zz(circuit.ops):
        name, qubits, angle = op
        if name in GATES and len(qubits) == 1:
            matrix = GATES[name].matrix(angle.constant if angle else 0.0)
            waiting[qubits[0]] = matrix @ waiting[qubits[0]] if qubits[0] in waiting else matrix
            continue
        for qubit in qubits:
            if name in ("rzz", POSTSELECT):
                pulse(qubit)
            if name in (POSTSELECT, DISCARD):
                waiting.pop(qubit, None)
        ops.append(op)
    for qubit in circuit.outputs:
        pulse(qubit)
    return replace(circuit, ops=tuple(ops))


def _euler_angles(matrix: Matrix) -> tuple[float, float, float]:
    """The angles of Rz, then Rx, then Rz, that make this matrix up to a phase."""
    (a, b), (c, d) = matrix.tolist()
    phase = cmath.sqrt(a * d - b * c)
    half_sum, half_difference = -cmath.phase(a / phase), cmath.phase(1j * c / phase)
    before = math.remainder(half_sum - half_difference, math.tau)
    return before, 2 * math.atan2(abs(c), abs(a)), half_sum + half_difference


def with_only_zz(ops: Iterable[Op]) -> Iterator[Op]:
    """The same operations with ZZ as the only gate on several qubits. Their angles may be free."""
    for op in ops:
        if (len(op.qubits) > 1 and op.name != "rzz") or op.name == "gphase":
            yield from with_only_zz(_pieces(op))
        else:
            yield op


def _pieces(op: Op) -> Iterable[Op]:
    angle = op.angle or Angle()
    match op.name, op.qubits:
        case "cz", (a, b):
            return [_rotation("rzz", _QUARTER_TURN, a, b), Op("sdg", (a,)), Op("sdg", (b,))]
        case "cx", (a, b):
            return [Op("h", (b,)), Op("cz", (a, b)), Op("h", (b,))]
        case "crz", (a, b):
            return [Op("rzz", (a, b), angle.scaled(-0.5)), Op("rz", (b,), angle.scaled(0.5))]
        case "rxx", (a, b):
            turn = [Op("h", (a,)), Op("h", (b,))]
            return [*turn, Op("rzz", (a, b), angle), *turn]
        case "ccx", (a, b, c):
            flip, turn = Op("cx", (a, b)), [Op("h", (c,))]
            phases = [_controlled_s(b, c, 1), [flip], _controlled_s(b, c, -1), [flip], _controlled_s(a, c, 1)]
            return [*turn, *(each for some in phases for each in some), *turn]
    return decomposed(op)


def _controlled_s(control: int, target: int, power: int) -> list[Op]:
    angle = power * _QUARTER_TURN
    return [_rotation("crz", angle, control, target), _rotation("rz", angle / 2, control)]


def _rotation(name: str, angle: float, *qubits: int) -> Op:
    return Op(name, qubits, Angle(angle))
