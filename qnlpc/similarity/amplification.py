"""One round of the closest-vector search, as a circuit and as the distribution that the circuit measures.

A *query* prepares the sentence and undoes a class's state, or does the reverse. It succeeds if the sentence passes its
post-selection and its outputs are all 0. Amplitude estimation writes the chance of that, sin²θ, into a register of
`bits` qubits, as a number y near ±2^bits θ/π. Its *level*, the lesser of y and 2^bits − y, grows with the chance.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qnlpc.ir.circuit import POSTSELECT, Circuit, Op, inverted, without_reuse
from qnlpc.ir.errors import LimitError
from qnlpc.ir.gates import GATES
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.similarity.circuits import moved
from qnlpc.similarity.controlling import controlled, controlled_phase, flip_where, negate_where

MAX_GATES = 5_000_000


class Round(NamedTuple):
    """Amplitude estimation on a superposition of `classes`, then Grover `iterations` towards levels above `threshold`.

    The index register counts through the classes over and over, until its values run out.
    """

    classes: tuple[int, ...]
    bits: int
    threshold: int = 0
    iterations: int = 0

    @property
    def index_bits(self) -> int:
        return (len(self.classes) - 1).bit_length()

    @property
    def indexed(self) -> Indices:
        """The class that each value of the index register stands for."""
        return np.resize(self.classes, 1 << self.index_bits)

    @property
    def queries(self) -> int:
        return (2 * self.iterations + 1) * ((2 << self.bits) - 1)

    def level(self, estimate: ArrayLike) -> Indices:
        return np.minimum(estimate, (1 << self.bits) - np.asarray(estimate))


def round_distribution(round_: Round, chances: Floats) -> Floats:
    """The probability of each index and estimate, given each class's chance that a query succeeds."""
    size = 1 << round_.bits
    turns = 2 * np.arcsin(np.sqrt(chances[round_.indexed]))[:, None] * np.arange(size)
    spectra = abs(np.fft.fft(np.exp(1j * turns))) ** 2 + abs(np.fft.fft(np.exp(-1j * turns))) ** 2
    plain = spectra / np.sum(spectra)
    marked = round_.level(np.arange(size)) > round_.threshold
    # Each iteration turns the state by twice this angle, in the plane of its marked and unmarked parts.
    angle, steps = math.asin(math.sqrt(min(1.0, plain[:, marked].sum()))), 2 * round_.iterations + 1
    half_turns = np.where(marked, angle, math.pi / 2 - angle) / math.pi
    return np.asarray(plain * (steps * np.sinc(steps * half_turns) / np.sinc(half_turns)) ** 2)


def round_circuit(round_: Round, sentence: Circuit, classes: Sequence[Circuit]) -> Circuit:
    """It measures the index, the estimate and then the other qubits. The circuits that it takes have their angles."""
    sentence = without_reuse(sentence)
    index, estimate = range(round_.index_bits), range(round_.index_bits, round_.index_bits + round_.bits)
    work = range(estimate.stop, estimate.stop + sentence.width)
    flag, width = work.stop, work.stop + 1
    outputs = [work[qubit] for qubit in sentence.outputs]

    query = moved([op for op in sentence.ops if op.name in GATES], work, 0)
    for value, number in enumerate(round_.indexed):
        undoing = inverted(moved(classes[number].ops, outputs, 0))
        selecting = flip_where(_spelt(value, index), flag, work)
        query += [*selecting, *controlled(undoing, flag), *selecting] if index else undoing
    if len(query) * round_.queries > MAX_GATES:
        raise LimitError(f"a round of the search would have over {MAX_GATES:,} gates; it needs fewer bits")

    succeeding = dict.fromkeys([*outputs, *(work[op.qubits[0]] for op in sentence.ops if op.name == POSTSELECT)], 0)
    estimating = [*(Op("h", (qubit,)) for qubit in range(estimate.stop)), *query]
    for power, control in enumerate(estimate):
        # The queries cancel where the control is 0, so only the two reflections need it.
        step = [*negate_where(succeeding | {control: 1}, width), *inverted(query)]
        step += [*negate_where(dict.fromkeys(work, 0) | {control: 1}, width), *query, Op("z", (control,))]
        estimating += step * (1 << power)
    estimating += _inverse_fourier(estimate)

    bounds = round_.threshold + 1, max(round_.threshold + 1, (1 << round_.bits) - round_.threshold)
    marking = [op for bound in bounds for op in _negate_below(bound, estimate, width)]
    iteration = [*marking, *inverted(estimating), *negate_where(dict.fromkeys(range(flag), 0), width), *estimating]
    return Circuit(width, tuple(estimating + iteration * round_.iterations), tuple(range(width)))


def _spelt(value: int, qubits: Sequence[int]) -> dict[int, int]:
    """The number's bits on these qubits, most significant first."""
    return {qubit: value >> place & 1 for place, qubit in enumerate(reversed(qubits))}


def _inverse_fourier(qubits: Sequence[int]) -> Iterator[Op]:
    """The k-th qubit has had its phase doubled k times, and ends as the k-th most significant bit."""
    for place in reversed(range(len(qubits))):
        for distance, known in enumerate(qubits[place + 1 :], 1):
            yield from controlled_phase(known, qubits[place], -math.pi / (1 << distance))
        yield Op("h", (qubits[place],))


def _negate_below(bound: int, qubits: Sequence[int], width: int) -> Iterator[Op]:
    """Change the sign of the numbers below `bound`. Where that is all of them, no measurement could tell."""
    bits = _spelt(bound, qubits)
    for place, qubit in enumerate(qubits):
        if bits[qubit]:
            yield from negate_where({higher: bits[higher] for higher in qubits[:place]} | {qubit: 0}, width)
