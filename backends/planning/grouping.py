"""Choose which work goes into vector lanes, and lay out the tables that `lane_runtime` reads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qnlpc.backends.kernels import Floats, Ints, Unrolled
from qnlpc.backends.lane_runtime import Circuits, Grouping, Registers
from qnlpc.backends.lanes import LANES, aligned_zeros
from qnlpc.backends.planning.rotations import Rotations, tensor_rotations
from qnlpc.backends.rows import CircuitRow
from qnlpc.backends.tape import Tape

# Fewer words of a type than this do not repay the planning of their rotations.
_FEWEST_WORDS = 64
_USUAL_BATCH = 32
# A larger state does not fit in the CPU's registers, and more pairs take too long to compile.
_UNROLLED_ROWS, _UNROLLED_PAIRS = 16, 160
# The rows of cosines and sines that a thread keeps for the way back. Steps beyond them are computed again.
_KEPT_ROWS = 1 << 13


class LaneWork(NamedTuple):
    """All that the lanes need for words, or for chains."""

    circuits: Circuits
    grouping: Grouping
    registers: list[Registers]


def lane_work(
    circuits: Sequence[Rotations],
    dealing: Grouping,
    threads: int,
    link: Callable[..., Any],
    steps: int = 0,
    hot: range = range(0),
) -> LaneWork:
    """`steps` is the longest chain that will be differentiated. `link` compiles those `hot` circuits that are small."""
    small = [number for number in hot if _is_small(circuits[number])]
    kernels = [Unrolled(tuple([tuple(map(tuple, pairs.tolist())) for pairs in circuits[each].pairs])) for each in small]
    places = np.full(len(circuits), -1, np.int32)
    places[small] = range(len(small))
    code = places, link(kernels, backward=False), link(kernels, backward=True)
    rows, angles = max(each.rows for each in circuits), max(len(each.angles) for each in circuits)
    kept = min(steps, _KEPT_ROWS // (2 * angles))

    def registers() -> Registers:
        lengths = rows, rows, rows, rows, angles, 2 * angles * (kept + 1)
        vectors = [aligned_zeros(LANES * length).reshape(length, LANES) for length in lengths]
        return Registers._make([*np.zeros((3, LANES), np.int32), *vectors, 2 * angles, kept, *code])

    return LaneWork(circuit_tables(circuits), dealing, [registers() for _ in range(threads)])


def _is_small(circuit: Rotations) -> bool:
    return circuit.rows <= _UNROLLED_ROWS and sum(map(len, circuit.pairs)) <= _UNROLLED_PAIRS


def words_in_lanes(tape: Tape, *, allowed: bool) -> tuple[list[Rotations], Ints, Floats]:
    """The circuits that are cheaper in lanes than contracted; each word's number among them or -1; and its cost."""
    circuits: list[Rotations] = []
    kinds, costs = np.full(len(tape.words), -1, np.int32), np.array(tape.word_costs)
    for part, words in tape.words_by_part() if allowed else ():
        # Each word comes at least once in an epoch, so a batch has at least about this many of the type.
        filled = min(LANES, len(words) * _USUAL_BATCH / len(tape))
        rotations = tensor_rotations(part) if len(words) >= _FEWEST_WORDS and filled >= 2 else None
        if rotations and rotations.nanoseconds / filled < costs[words[0]]:
            kinds[words], costs[words] = len(circuits), rotations.nanoseconds / filled
            circuits.append(rotations)
    return circuits, kinds, costs


def grouping(kinds: ArrayLike, lengths: ArrayLike, items: Ints, order: Ints) -> Grouping:
    """Work of one kind shares lanes, the longest first. Kind -1 is left to the tape's steps."""
    keys = np.where(np.less(kinds, 0), -1, (np.asarray(kinds, np.int64) + 1 << 32) - 1 - np.asarray(lengths))
    distinct, ranks = np.unique(np.append(keys, -1), return_inverse=True)
    return Grouping(
        items=items,
        ranks=ranks.astype(np.int32),
        kinds=(distinct >> 32).astype(np.int32),
        rank_count=len(distinct),
        starts=np.zeros(len(distinct) + 1, np.int32),
        order=order,
        group_kinds=np.zeros(len(items), np.int32),
        bounds=np.zeros(len(items) + 1, np.int32),
        totals=np.zeros(2, np.int32),
    )


def circuit_tables(circuits: Sequence[Rotations]) -> Circuits:
    rows: list[CircuitRow] = []
    angles = lists = ones = moves = 0
    for each in circuits:
        counts = len(each.angles), len(each.stages), len(each.ones), len(each.sources)
        rows.append(CircuitRow(each.rows, *counts, angles, lists, ones, moves))
        angles, lists, ones, moves = angles + counts[0], lists + sum(counts[:2]), ones + counts[2], moves + counts[3]
    pairs = [listed for each in circuits for listed in each.pairs + each.stages]
    slots, factors, offsets = zip(*(angle for each in circuits for angle in each.angles))
    return Circuits(
        rows=np.array(rows, np.int32),
        slots=np.array(slots, np.int32),
        factors=np.array(factors, float),
        offsets=np.array(offsets, float),
        bounds=np.array(list(accumulate(map(len, pairs), initial=0)), np.int32),
        firsts=_joined((listed[:, 0] for listed in pairs), np.int32),
        seconds=_joined((listed[:, 1] for listed in pairs), np.int32),
        ones=_joined((each.ones for each in circuits), np.int32),
        sources=_joined((each.sources for each in circuits), np.int32),
        signs=_joined((each.signs for each in circuits), float),
    )


def _joined(arrays: Iterable[NDArray[Any]], dtype: type) -> NDArray[Any]:
    return np.concatenate(list(arrays)).astype(dtype)
