"""A real ansatz whose zero angles are the identity, and from which every outcome can be reached."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from qnlpc.ir.circuit import Angle, Op
from qnlpc.ir.errors import LimitError
from qnlpc.ir.support.arrays import Floats
from qnlpc.passes.ansatz import CircuitAnsatz
from qnlpc.passes.to_circuit import WordCircuit

MAX_WIDTH = 12


def _gray_codes(bits: int) -> list[int]:
    return [step ^ step >> 1 for step in range(1 << bits)]


def multiplexed_ry(controls: Sequence[int], target: int, angles: Iterator[Angle]) -> Iterator[Op]:
    """A Ry whose angle depends freely on the controls: 2ᵏ rotations, with a CX after each, in Gray order."""
    codes = _gray_codes(len(controls))
    for code, following in zip(codes, [*codes[1:], 0]):
        yield Op("ry", (target,), next(angles))
        if controls:
            yield Op("cx", (controls[(code ^ following).bit_length() - 1], target))


@dataclass(frozen=True)
class Multiplexed(CircuitAnsatz):
    """Each qubit but the last takes a Ry whose angle depends on the last qubit and on all before it.

    The last qubit is a memory: it takes one Ry of its own, and one whose sign the first qubit's X decides. A
    layer on k qubits has 2ᵏ angles and 2ᵏ − 2 CX. Fresh qubits start in |+⟩, so at zero a state is uniform.
    """

    name = "multiplexed"
    single_qubit_axes = ("ry",)
    neutral_at_zero = True

    rotations: int = 1

    def gates(self, width: int, angles: Iterator[Angle]) -> Iterator[Op]:
        if width > MAX_WIDTH:
            raise LimitError(f"the multiplexed ansatz takes boxes of up to {MAX_WIDTH} qubits, not {width}")
        memory = width - 1
        for _ in range(self.layers):
            for _ in range(2):
                yield from (Op("ry", (memory,), next(angles)), Op("ry", (0,), next(angles)), Op("cx", (memory, 0)))
            for target in range(1, memory):
                yield from multiplexed_ry([memory, *range(target)], target, angles)

    def word_circuit(self, inputs: int, outputs: int) -> WordCircuit:
        word = super().word_circuit(inputs, outputs)
        return replace(word, gates=(*(Op("h", (qubit,)) for qubit in range(inputs, word.width)), *word.gates))


def preparing_angles(probabilities: ArrayLike) -> Floats:
    """One layer's angles for a state with these 2ᵏ probabilities on its first k qubits, and its memory in |+⟩."""
    weights = np.asarray(probabilities, float)
    angles: list[float] = []
    for target in range(len(weights).bit_length() - 1):
        zero, one = np.sqrt(weights.reshape(1 << target, 2, -1).sum(2)).T
        turns = np.where(zero + one > 0, 2 * np.arctan2(one, zero) - math.pi / 2, 0)
        # A code's lowest bit is the memory's, and its higher bits follow the qubits from the first on.
        branches = np.arange(len(turns)).reshape([2] * target).T.ravel()
        for code in _gray_codes(target + 1):
            signs = (-1.0) ** np.bitwise_count(branches & code >> 1)
            angles += [0.0] * (target == 0)
            angles.append(0.0 if code & 1 else float(np.mean(signs * turns)))
    return np.array(angles)
