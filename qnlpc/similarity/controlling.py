"""Gates under the control of other qubits, spelt in the gates of the table. All are exact, phase included."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from qnlpc.ir.circuit import Angle, Op, decomposed, inverted
from qnlpc.ir.gates import GATES

_WITH_A_CONTROL = {"x": "cx", "z": "cz", "cx": "ccx", "rx": "crx", "ry": "cry", "rz": "crz"}
_PHASES = {"s": math.pi / 2, "sdg": -math.pi / 2, "t": math.pi / 4, "tdg": -math.pi / 4}


def controlled(gates: Iterable[Op], control: int) -> Iterator[Op]:
    """Gates that act as these do where `control` is 1, and as the identity where it is 0."""
    for op in gates:
        name, qubits, angle = op
        if name in _WITH_A_CONTROL:
            yield Op(_WITH_A_CONTROL[name], (control, *qubits), angle)
        elif name in _PHASES:
            yield from controlled_phase(control, qubits[0], _PHASES[name])
        elif name == "gphase" and angle:
            yield from (Op("rz", (control,), angle), Op("gphase", (), angle.scaled(0.5)))
        elif name == "crz" and angle:
            for share in (0.5, -0.5):
                yield from (Op("crz", (control, qubits[1]), angle.scaled(share)), Op("cx", qubits))
        else:
            # Where the control is 0, the change of basis cancels by itself.
            basis, core = _as_conjugate(op)
            yield from (*basis, *controlled(core, control), *inverted(basis))


def _as_conjugate(op: Op) -> tuple[list[Op], list[Op]]:
    """A change of basis, and the simpler gates that the operation is in that basis."""
    target = op.qubits[-1:]
    if GATES[op.name].decomposition:
        pieces = list(decomposed(op))
        return pieces[: len(pieces) // 2], [pieces[len(pieces) // 2]]
    if op.name == "h":
        return [Op("ry", target, Angle(-math.pi / 4))], [Op("z", target)]
    if op.name == "y":
        return [Op("sdg", target)], [Op("x", target)]
    if op.name == "cz":
        return [Op("h", target)], [Op("cx", op.qubits)]
    first, second, last = op.qubits
    quarter, parity = math.pi / 2, Op("cx", (first, second))
    return [Op("h", target)], [
        *controlled_phase(first, last, quarter), *controlled_phase(second, last, quarter),
        parity, *controlled_phase(second, last, -quarter), parity,
    ]  # fmt: skip


def controlled_phase(first: int, second: int, angle: float) -> list[Op]:
    """Multiply by exp(i·angle) where both qubits are 1."""
    return [Op("crz", (first, second), Angle(angle)), *controlled([Op("gphase", (), Angle(angle / 2))], first)]


def flip_where(pattern: Mapping[int, int], target: int, borrowed: Sequence[int]) -> list[Op]:
    """X on `target` where each qubit of `pattern` has its value there.

    More than two controls need at least one `borrowed` qubit. It may hold anything, and is left as it was.
    """
    zeros = [Op("x", (qubit,)) for qubit, value in pattern.items() if not value]
    return [*zeros, *_toffoli(list(pattern), target, borrowed), *zeros]


def negate_where(pattern: Mapping[int, int], width: int) -> list[Op]:
    """Change the sign of the states that match `pattern`, which must leave one of the `width` qubits to borrow."""
    *controls, last = pattern
    basis = [Op("h", (last,))] if pattern[last] else [Op("x", (last,)), Op("h", (last,))]
    others = [qubit for qubit in range(width) if qubit not in pattern]
    return [*basis, *flip_where({qubit: pattern[qubit] for qubit in controls}, last, others), *basis[::-1]]


def _toffoli(controls: Sequence[int], target: int, borrowed: Sequence[int]) -> list[Op]:
    """X under any number of controls, in a linear number of gates, after Barenco and others (1995)."""
    if len(controls) <= 2:
        return [Op("c" * len(controls) + "x", (*controls, target))]
    if len(borrowed) < len(controls) - 2:
        # Each half of the controls borrows the other.
        middle = (len(controls) + 1) // 2
        first, second = controls[:middle], controls[middle:]
        return [*_toffoli(first, borrowed[0], [*second, target]), *_toffoli([*second, borrowed[0]], target, first)] * 2
    rungs = [controls[0], *borrowed[: len(controls) - 2], target]
    *ladder, top = [Op("ccx", step) for step in zip(controls[1:], rungs, rungs[1:])]
    return [top, *ladder[::-1], *ladder[1:]] * 2
