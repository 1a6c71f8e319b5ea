"""Short circuits for given states: one edge for two qubits, and three CZ for three."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable

import numpy as np

from qnlpc.ir.circuit import Angle, Op, inverted
from qnlpc.ir.gates import GATES, Matrix

CX_FOR_ANY_STATE = {2: 1, 3: 3}
_H = GATES["h"].operator


def applied(gates: Iterable[Op], state: Matrix) -> Matrix:
    """Run gates whose angles are numbers on a state that has an axis for each qubit."""
    for name, qubits, angle in gates:
        state = GATES[name].applied(state, qubits, angle.constant if angle else 0.0)
    return state


def zero_state(width: int) -> Matrix:
    return np.eye(1, 1 << width, dtype=complex).reshape([2] * width)


def preparation(state: Matrix) -> list[Op] | None:
    """Gates that make a unit state of two or three qubits, phase and all; None if rounding spoils them."""
    gates = _two_qubits(state) if state.ndim == 2 else inverted(_disentangling(state))
    made = applied(gates, zero_state(state.ndim))
    phase = cmath.phase(np.vdot(made, state))
    if np.linalg.norm(cmath.exp(1j * phase) * made - state) > 1e-13:
        return None
    return [*gates, Op("gphase", (), Angle(phase))]


def _two_qubits(state: Matrix) -> list[Op]:
    """The Schmidt form. Rxx on |00⟩ reads as one edge of a ZX graph, which can then be rescaled."""
    left, (large, small), right = np.linalg.svd(state)
    edge = Op("rxx", (0, 1), Angle(2 * math.atan2(small, large)))
    return [edge, *_rotations(left, 0), *_rotations(right.T * [1, 1j], 1)]


def _disentangling(state: Matrix) -> list[Op]:
    gates: list[Op] = []

    def apply(more: list[Op]) -> None:
        nonlocal state
        gates.extend(more)
        state = applied(more, state)

    # Some mix of the two halves of the state is a product; turn it into |000⟩.
    whole, first, second = (np.linalg.det(half) for half in (state[0] + state[1], *state))
    roots = np.roots([second, whole - first - second, first])
    apply(_rotations(_sending_to_zero(np.conj([1, min(roots, key=abs)] if len(roots) else [0, 1])), 0))
    left, _, right = np.linalg.svd(state[0])
    apply(_rotations(left.conj().T, 1) + _rotations(right.conj(), 2))
    apply(_aligning(1, 2, state[1, 0], state[1, 1]))
    left, _, right = np.linalg.svd(state[1])
    apply(_aligning(0, 1, np.linalg.svd(state[0])[0][:, 0], left[:, 0]))
    apply(_aligning(0, 2, np.linalg.svd(state[0])[2][0], right[0]))
    for qubit in range(3):
        factor = np.linalg.svd(np.moveaxis(state, qubit, 0).reshape(2, -1))[0][:, 0]
        apply(_rotations(_sending_to_zero(factor), qubit))
    return gates


def _aligning(control: int, target: int, kept: Matrix, moved: Matrix) -> list[Op]:
    """A controlled reflection that turns the target from `moved` to `kept`, then some gate on the target."""
    kept, moved = (_sending_to_zero(vector)[0].conj() for vector in (kept, moved))
    halfway = kept + moved * cmath.exp(-1j * cmath.phase(np.vdot(kept, moved)))
    return [*_rotations(_sending_to_zero(halfway), target), Op("cz", (control, target))]


def _sending_to_zero(vector: Matrix) -> Matrix:
    norm = np.linalg.norm(vector)
    a, b = vector / norm if norm else (1, 0)
    return np.array([[np.conj(a), np.conj(b)], [-b, a]], dtype=complex)


def _rotations(unitary: Matrix, qubit: int) -> list[Op]:
    """Rx, Rz, Rx, equal to the unitary up to a phase."""
    (a, _), (b, _) = _H @ unitary @ _H / np.sqrt(complex(np.linalg.det(unitary)))
    total, difference = -cmath.phase(a), cmath.phase(1j * b)
    angles = total - difference, 2 * math.atan2(abs(b), abs(a)), total + difference
    return [Op(axis, (qubit,), Angle(angle)) for axis, angle in zip(("rx", "rz", "rx"), angles)]
