"""Feature maps: each takes a real vector to a state, as gates and in closed form."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qnlpc.ir.circuit import Angle, Op
from qnlpc.ir.support.arrays import Floats


def qubits_for(count: int) -> int:
    return max(1, (count - 1).bit_length())


def _hadamard(vectors: NDArray) -> NDArray:
    """H on every qubit of each row."""
    for qubit in range(qubits_for(vectors.shape[-1]) if vectors.shape[-1] > 1 else 0):
        zero, one = np.moveaxis(vectors.reshape(len(vectors), 1 << qubit, 2, -1), 2, 0)
        vectors = np.stack([zero + one, zero - one], 2).reshape(vectors.shape) / math.sqrt(2)
    return vectors


@dataclass(frozen=True)
class AmplitudeMap:
    """|φ(x)⟩ = x / ‖x‖, padded with zeros, on ⌈log₂ d⌉ qubits. The zero vector becomes |0⟩."""

    def width(self, dimension: int) -> int:
        return qubits_for(dimension)

    def states(self, vectors: Floats) -> Floats:
        padded = np.pad(vectors, [(0, 0), (0, (1 << self.width(vectors.shape[1])) - vectors.shape[1])])
        padded[~padded.any(1), 0] = 1
        return padded / np.linalg.norm(padded, axis=1, keepdims=True)

    def gates(self, vector: Floats) -> list[Op]:
        """Each qubit in turn takes a Ry that depends on all before it: 2ᵏ rotations and CNOTs, in Gray order."""
        state, ops = self.states(vector[None])[0], []
        width = self.width(len(vector))
        for target in range(width):
            branches = state.reshape(1 << target, 2, -1)
            zero, one = (branches[..., 0] if target == width - 1 else np.linalg.norm(branches, axis=2)).T
            angles = _hadamard(2 * np.arctan2(one, zero)[None])[0] / math.sqrt(len(zero))
            codes = [step ^ step >> 1 for step in range(len(angles))]
            for code, following in zip(codes, [*codes[1:], 0]):
                ops.append(Op("ry", (target,), Angle(float(angles[code]))))
                if target:
                    ops.append(Op("cx", (target - (code ^ following).bit_length(), target)))
        return ops


@dataclass(frozen=True)
class ZZMap:
    """One qubit for each component. A layer is H, Rz(2xᵢ), and Rzz(2(π − xᵢ)(π − xⱼ)) on neighbours."""

    layers: int = 2

    def width(self, dimension: int) -> int:
        return dimension

    def states(self, vectors: Floats) -> NDArray[np.complex128]:
        width = vectors.shape[1]
        signs = 1 - 2 * (np.arange(1 << width) >> np.arange(width)[::-1, None] & 1)
        phases = np.exp(-1j * (vectors @ signs + self._couplings(vectors) @ (signs[:-1] * signs[1:])))
        states = phases / math.sqrt(1 << width)
        for _ in range(1, self.layers):
            states = phases * _hadamard(states)
        return states

    def gates(self, vector: Floats) -> list[Op]:
        layer = [Op("h", (qubit,)) for qubit in range(len(vector))]
        layer += [Op("rz", (qubit,), Angle(2 * x)) for qubit, x in enumerate(vector.tolist())]
        layer += [Op("rzz", (q, q + 1), Angle(2 * x)) for q, x in enumerate(self._couplings(vector).tolist())]
        return layer * self.layers

    def _couplings(self, vectors: Floats) -> Floats:
        return (math.pi - vectors[..., :-1]) * (math.pi - vectors[..., 1:])
