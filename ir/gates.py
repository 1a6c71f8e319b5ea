"""The gate table. Matrices, derivatives, transposes, tensors and QASM all derive from it.

Angles are in radians, and a matrix's first qubit is its most significant bit.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.complex128]


class Subgate(NamedTuple):
    """One gate of a decomposition: its qubits within the whole, and its share of the whole's angle."""

    gate: str
    qubits: tuple[int, ...]
    share: float = 1.0


@dataclass(frozen=True, eq=False)
class Gate:
    """A fixed gate is `operator`. A rotation is exp(-i·frequency·θ·operator), with eigenvalues in {0, ±1}.

    A gate outside QASM 2's `qelib1.inc` has a `decomposition` into gates that are in it.
    """

    name: str
    operator: Matrix
    frequency: float = 0.0
    decomposition: tuple[Subgate, ...] | None = None
    in_qasm3: bool = True

    @cached_property
    def width(self) -> int:
        return len(self.operator).bit_length() - 1

    @cached_property
    def cx_count(self) -> int:
        """The CX gates that the usual decomposition takes."""
        if self.decomposition is not None:
            return sum(GATES[piece.gate].cx_count for piece in self.decomposition)
        return {2: 2 if self.frequency else 1, 3: 6}.get(self.width, 0)

    @cached_property
    def terms(self) -> Matrix:
        """(A, B, C) such that a rotation is A + B·cos(fθ) + C·sin(fθ); for a fixed gate, just (A,)."""
        if not self.frequency:
            return self.operator[None]
        square = self.operator @ self.operator
        return np.stack([np.eye(len(square)) - square, square, -1j * self.operator])

    def matrix(self, angle: float = 0.0) -> Matrix:
        if not self.frequency:
            return self.operator
        weights = 1.0, math.cos(self.frequency * angle), math.sin(self.frequency * angle)
        return np.dot(weights, self.terms.reshape(3, -1)).reshape(self.operator.shape)

    def applied(self, state: Matrix, axes: Sequence[int], angle: float = 0.0) -> Matrix:
        """Act on some axes of a state that has one for each qubit."""
        order = [*axes, *[axis for axis in range(state.ndim) if axis not in axes]]
        front = state.transpose(order)
        turned = np.dot(self.matrix(angle), front.reshape(len(self.operator), -1)).reshape(front.shape)
        return turned.transpose(sorted(range(state.ndim), key=order.__getitem__))

    @cached_property
    def diagonal_on(self) -> tuple[bool, ...]:
        """For each qubit, whether the gate leaves its basis value alone."""
        rows, columns = np.nonzero(self.operator)
        return tuple(not ((rows ^ columns) >> shift & 1).any() for shift in reversed(range(self.width)))

    @cached_property
    def tensor_terms(self) -> Matrix:
        """`terms` with an (output, input) pair of axes per qubit, or one axis where the gate is diagonal."""
        rows = list(range(1, self.width + 1))
        columns = [row if diagonal else row + self.width for row, diagonal in zip(rows, self.diagonal_on)]
        axes = list(dict.fromkeys(axis for pair in zip(rows, columns) for axis in pair))
        operands: list[Any] = [self.terms.reshape(-1, *[2] * 2 * self.width), [0, *rows, *columns], [0, *axes]]
        return np.einsum(*operands)

    @cached_property
    def symmetric(self) -> bool:
        """Whether the gate is its own transpose. Every other operator here is minus its transpose."""
        return np.array_equal(self.operator, self.operator.T)

    @cached_property
    def inverse(self) -> str:
        """The gate that undoes this one; a rotation also negates its angle."""
        adjoint = self.operator.conj().T
        alike = (gate for gate in GATES.values() if (gate.frequency, gate.width) == (self.frequency, self.width))
        return next(gate.name for gate in alike if np.allclose(gate.operator, adjoint))


def _controlled(operator: Matrix, *, idle: int = 1) -> Matrix:
    return np.kron(np.diag([idle, 0]), np.eye(len(operator))) + np.kron(np.diag([0, 1]), operator)


def _phase(turns: float) -> Matrix:
    return np.diag([1, np.exp(2j * np.pi * turns)])


def _between(before: list[Subgate], middle: Subgate, after: list[Subgate] | None = None) -> tuple[Subgate, ...]:
    return (*before, middle, *(before[::-1] if after is None else after))


_X = np.array([[0, 1], [1, 0]], dtype=complex)
_Y = np.array([[0, -1j], [1j, 0]])
_Z = np.array([[1, 0], [0, -1]], dtype=complex)
_SWAP = np.eye(4, dtype=complex)[[0, 2, 1, 3]]
_CX, _H1 = Subgate("cx", (0, 1)), Subgate("h", (1,))
_CRZ = Subgate("crz", (0, 1))

GATES: dict[str, Gate] = {
    gate.name: gate
    for gate in (
        Gate("h", (_X + _Z) / np.sqrt(2)),
        Gate("x", _X),
        Gate("y", _Y),
        Gate("z", _Z),
        Gate("s", _phase(1 / 4)),
        Gate("sdg", _phase(-1 / 4)),
        Gate("t", _phase(1 / 8)),
        Gate("tdg", _phase(-1 / 8)),
        Gate("cx", _controlled(_X)),
        Gate("cz", _controlled(_Z)),
        Gate("ccx", _controlled(_controlled(_X))),
        Gate("swap", _SWAP, 0, _between([_CX], Subgate("cx", (1, 0)))),
        Gate("cswap", _controlled(_SWAP), 0, _between([Subgate("cx", (2, 1))], Subgate("ccx", (0, 1, 2)))),
        Gate("rx", _X, 0.5),
        Gate("ry", _Y, 0.5),
        Gate("rz", _Z, 0.5),
        Gate("crz", _controlled(_Z, idle=0), 0.5),
        Gate("crx", _controlled(_X, idle=0), 0.5, _between([_H1], _CRZ)),
        Gate(
            "cry", _controlled(_Y, idle=0), 0.5, _between([Subgate("sdg", (1,)), _H1], _CRZ, [_H1, Subgate("s", (1,))])
        ),
        Gate("rzz", np.kron(_Z, _Z), 0.5, _between([_CX], Subgate("rz", (1,))), in_qasm3=False),
        Gate("rxx", np.kron(_X, _X), 0.5, _between([_CX], Subgate("rx", (0,))), in_qasm3=False),
        # No measurement sees a global phase, so the QASM emitters leave it out.
        Gate("gphase", np.ones((1, 1), dtype=complex), -1, (), in_qasm3=False),
    )
}
