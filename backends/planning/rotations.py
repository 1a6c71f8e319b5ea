"""Turn a word's circuit into plane rotations of the real numbers that make up its state.

Each row of a state is one real or imaginary part. A Pauli rotation, controlled or not, turns pairs of rows by one
angle. A gate such as CX or S only renames rows and flips signs, which is done here and costs nothing later. Rotations
that then meet on the same pairs are a multiplexor: they become one pass over the state, whose angles are the
Walsh-Hadamard transform of theirs.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from qnlpc.backends.kernels import Floats, Ints
from qnlpc.ir.circuit import Angle, Op
from qnlpc.ir.gates import GATES
from qnlpc.ir.network import ZERO, Network

# Bounds on a state's rows, and on rows times gates. They keep the lists of pairs small, and a word short to run.
_MOST_ROWS, _MOST_WORK = 1 << 15, 1 << 26
_CALL_NANOSECONDS, _ANGLE_NANOSECONDS, _PAIR_NANOSECONDS, _MOVE_NANOSECONDS = 20.0, 7.0, 0.8, 2.0
# The fixed gates that do more than rename rows, in terms of the others.
_PIECES = {
    "h": (("z", None), ("ry", Angle(math.pi / 2))),
    "t": (("rz", Angle(math.pi / 4)), ("gphase", Angle(math.pi / 8))),
    "tdg": (("rz", Angle(-math.pi / 4)), ("gphase", Angle(-math.pi / 8))),
}


@dataclass(frozen=True, eq=False)
class Rotations:
    """A circuit on a state of `rows` numbers, of which a fresh one has 1 in the rows `ones`.

    Each of `angles` starts as (slot, factor, offset). Each of `stages` lists pairs of angles (x, y), which become
    (x - y, x + y). Angle i then turns the pairs of rows in `pairs[i]`. Last, entry k of the result is `signs[k]` times
    row `sources[k]`; with no sources, the result is the state as it lies.
    """

    rows: int
    ones: Ints
    angles: list[tuple[int, float, float]]
    stages: list[Ints]
    pairs: list[Ints]
    sources: Ints
    signs: Floats
    nanoseconds: float
    """For all lanes together."""


class _Circuit(NamedTuple):
    """A part's gates. `ends` has the qubit of each open index, as ~qubit for an input; inputs are numbered first."""

    width: int
    ops: list[Op]
    ends: list[int]

    @property
    def is_real(self) -> bool:
        return not any(GATES[name].terms.imag.any() for name in {op.name for op in self.ops})


class _Turn(NamedTuple):
    """A rotation's generator takes `directions[row]` times row `partners[row]` to each row."""

    angle: tuple[int, float, float]
    partners: Ints
    directions: Ints


@lru_cache(maxsize=64)
def tensor_rotations(part: Network) -> Rotations | None:
    """Rotations whose result is the part's tensor, if it is a small circuit."""
    circuit = _read(part)
    if circuit is None:
        return None
    inputs, parts = sum(end < 0 for end in circuit.ends), 1 if circuit.is_real else 2
    # Each input has a copy, which no gate touches, after the circuit's own qubits.
    width = circuit.width + inputs
    if not _fits(circuit, parts << width):
        return None
    ones = _amplitudes(range(inputs), width) + _amplitudes(range(circuit.width, width), width)
    entries = parts * _amplitudes([end if end >= 0 else circuit.width + ~end for end in circuit.ends], width)
    wanted = np.concatenate([entries, entries + parts - 1])
    return _rotations(circuit.ops, width, parts, parts * ones, wanted, np.repeat([1.0, parts - 1.0], len(entries)))


@lru_cache(maxsize=16)
def register_rotations(start: Network, word: Network) -> tuple[Rotations, Rotations] | None:
    """Rotations that prepare a register and that act on it in place, if both parts are small unitary circuits on it."""
    first, other = _read(start), _read(word)
    if first is None or other is None:
        return None
    width, parts = first.width, 1 if first.is_real and other.is_real else 2
    qubits = list(range(width))
    if other.width != width or sorted(first.ends) != qubits or sorted(other.ends[width:]) != qubits:
        return None
    if other.ends[:width] != [~qubit for qubit in qubits] or not all(_fits(c, parts << width) for c in (first, other)):
        return None

    def planned(circuit: _Circuit, ones: Ints | None) -> Rotations:
        wanted = np.add.outer(parts * _amplitudes(circuit.ends[-width:], width), np.arange(parts)).ravel()
        return _rotations(circuit.ops, width, parts, ones, wanted, None)

    return planned(first, np.zeros(1, np.int32)), planned(other, None)


def _fits(circuit: _Circuit, rows: int) -> bool:
    return rows <= _MOST_ROWS and rows * len(circuit.ops) <= _MOST_WORK


def _read(part: Network) -> _Circuit | None:
    """The circuit that a part was made from. A qubit that does not end in an open index is post-selected."""
    gates = [tensor for tensor in part.tensors if tensor.name != ZERO]
    if any(gate.name not in GATES or gate.conjugate for gate in gates) or set(part.sizes) != {2}:
        return None
    # A fixed rotation reads the word's first slot, with a factor of zero.
    if not any(gate.angle and gate.angle.terms for gate in gates):
        return None
    made = {after for gate in gates for after, before in _wires(gate.name, gate.indices) if after != before}
    made.update(index for tensor in part.tensors if tensor.name == ZERO for index in tensor.indices)
    inputs = [index for index in part.outputs if index not in made]
    current = {index: qubit for qubit, index in enumerate(inputs)}
    seen, width, ops = set(inputs), len(inputs), []
    for name, indices, _, angle, _ in part.tensors:
        if name == ZERO:
            if indices and indices[0] not in seen:
                seen.add(indices[0])
                current[indices[0]], width = width, width + 1
            elif not indices or current.pop(indices[0], None) is None:
                return None
            continue
        qubits = []
        for after, before in _wires(name, indices):
            if before not in current or (after != before and after in seen):
                return None
            seen.add(after)
            current[after] = current.pop(before)
            qubits.append(current[after])
        for piece, turn in _PIECES.get(name, [(name, angle)]):
            ops.append(Op(piece, tuple(qubits[: GATES[piece].width]), turn))
    if current.keys() != set(part.outputs).difference(inputs):
        return None
    return _Circuit(width, ops, [current[i] if i in current else ~inputs.index(i) for i in part.outputs])


def _wires(gate: str, indices: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The index after and the index before the gate, on each of its qubits."""
    remaining = iter(indices)
    for diagonal, after in zip(GATES[gate].diagonal_on, remaining):
        yield after, after if diagonal else next(remaining)


def _amplitudes(qubits: Sequence[int], width: int) -> Ints:
    """The number of the amplitude for each value of these qubits, where all others are 0."""
    numbers = np.zeros(1, np.int32)
    for qubit in qubits:
        numbers = np.add.outer(numbers, np.array([0, 1 << width - 1 - qubit], np.int32)).ravel()
    return numbers


@lru_cache(maxsize=256)
def _action(name: str, qubits: tuple[int, ...], width: int, parts: int) -> tuple[Ints, Ints]:
    """Which row a gate, or a rotation's generator, takes to each row, and with which sign."""
    matrix = GATES[name].terms[-1]
    real = matrix.real if parts == 1 else np.kron(matrix.real, np.eye(2)) + np.kron(matrix.imag, [[0, -1], [1, 0]])
    signs = real.sum(1).round()
    columns = np.where(signs, abs(real).argmax(1), np.arange(len(real)))
    own = np.add.outer(parts * _amplitudes(qubits, width), np.arange(parts)).ravel()
    rows = np.add.outer(parts * _amplitudes([qubit for qubit in range(width) if qubit not in qubits], width), own)
    sources, all_signs = np.empty(rows.size, np.int32), np.empty(rows.size, np.int32)
    sources[rows], all_signs[rows] = rows[:, columns], signs
    return sources, all_signs


def _rotations(
    ops: list[Op], width: int, parts: int, ones: Ints | None, wanted: Ints, kept: Floats | None
) -> Rotations:
    """Without `ones`, any state may come in. The result is the rows `wanted`, times `kept` if it leaves the state."""
    rows = parts << width
    in_order = np.arange(rows, dtype=np.int32)
    places, signs = in_order, np.ones(rows, np.int32)

    def turns() -> Iterator[_Turn]:
        nonlocal places, signs
        for name, qubits, angle in ops:
            sources, flips = _action(name, qubits, width, parts)
            if angle is None:
                places, signs = places[sources], flips * signs[sources]
            else:
                partners, directions = np.empty_like(places), np.empty_like(signs)
                partners[places], directions[places] = places[sources], flips * signs * signs[sources]
                ((slot, factor),), frequency = angle.terms or ((0, 0.0),), GATES[name].frequency
                yield _Turn((slot, frequency * factor, frequency * angle.constant), partners, directions)

    may_be_nonzero = np.ones(rows, bool) if ones is None else np.isin(in_order, ones)
    angles: list[tuple[int, float, float]] = []
    stages: dict[int, list[tuple[int, int]]] = {}
    pairs: list[Ints] = []
    for _, run in groupby(turns(), lambda turn: turn.partners.tobytes()):
        for multiplexor, turned, branches in _multiplexors(list(run)):
            first, count = len(angles), len(multiplexor)
            for bit in range(count.bit_length() - 1):
                butterflies = [(first + i, first + i + (1 << bit)) for i in range(count) if not i >> bit & 1]
                stages.setdefault(bit, []).extend(butterflies)
            angles += [turn.angle for turn in multiplexor]
            needed = may_be_nonzero[turned].any(1)
            may_be_nonzero[turned[needed]] = True
            pairs += [turned[needed & (branches == branch)] for branch in range(count)]

    sources, factors = places[wanted], np.multiply(signs[wanted], 1.0 if kept is None else kept)
    if kept is None and np.array_equal(sources, in_order) and factors.min() == 1:
        sources, factors = sources[:0], factors[:0]
    butterflies_by_bit = [np.array(stage, np.int32) for stage in stages.values()]
    cost = _CALL_NANOSECONDS + _ANGLE_NANOSECONDS * len(angles) + _MOVE_NANOSECONDS * len(sources)
    cost += _PAIR_NANOSECONDS * sum(map(len, pairs + butterflies_by_bit))
    ones = in_order[:0] if ones is None else ones
    return Rotations(rows, ones, angles, butterflies_by_bit, pairs, sources, factors, cost)


def _multiplexors(run: list[_Turn]) -> Iterator[tuple[list[_Turn], Ints, Ints]]:
    """Rotations of the same pairs, as one multiplexor or else one by one.

    Each comes with its pairs, and for each pair the place of its angle after the transform.
    """
    second = np.flatnonzero(run[0].directions > 0)
    turned = np.column_stack([run[0].partners[second], second])
    by_reversals = {(turn.directions[second] < 0).tobytes(): turn for turn in run}
    # In a multiplexor, the sets of pairs that are turned backwards are all the sums of a few of them.
    sums, branches = [np.zeros(len(second), bool)], np.zeros(len(second), np.int32)
    known = {sums[0].tobytes(): None}
    for reversals in by_reversals:
        if reversals not in known and len(sums) <= len(run):
            basis = np.frombuffer(reversals, bool)
            branches += len(sums) * ~basis
            sums += [each ^ basis for each in sums]
            known = dict.fromkeys(each.tobytes() for each in sums)
    if len(sums) == len(run) and known.keys() == by_reversals.keys():
        yield [by_reversals[key] for key in known], turned, branches
    else:
        for turn in run:
            yield from _multiplexors([turn])
