"""The rows of integers that describe a tape to its runtime."""

from __future__ import annotations

from typing import NamedTuple


class WordRow(NamedTuple):
    """A row of `Tape.words`. The slots lie at `address`, and the tensor `tensor` later; both take `length`."""

    first_step: int
    last_step: int
    address: int
    tensor: int
    length: int
    first_slot: int
    slots: int
    scratch: int


class SentenceRow(NamedTuple):
    """A row of `Tape.sentences`. `uses[first_use:last_use]` are its words; `squared` marks a result of weights.

    A chain has no steps. `chain` is its kind, its uses are in order, and each outcome sums some rows of its register.
    Any `slices` have `slice_steps` each. Each leaves a term at `slice_result`, and `result` is their sum.
    """

    first_step: int
    last_step: int
    first_use: int
    last_use: int
    result: int
    outcomes: int
    squared: int
    scratch: int
    chain: int = -1
    rows_per_outcome: int = 0
    slices: int = 0
    slice_steps: int = 0
    slice_result: int = 0


class MappedRow(NamedTuple):
    """Where a word's angles come from under a linear map. Angle i is centre `centre + i`, plus weight `offset + i`.

    Each of the first `mapped` adds weight `word + i`, and the product of the word's `vector` with column i of the
    matrix at `columns`, both scaled; and weight `stem + i`, with a scale of its own. The others add the weights from
    `own` on.
    """

    centre: int
    offset: int
    mapped: int
    word: int
    stem: int
    vector: int
    columns: int
    own: int


class CircuitRow(NamedTuple):
    """One `Rotations` among several: its state's rows, how many it has of each thing, and where those start.

    Its lists of pairs are one for each angle, then one for each stage.
    """

    size: int
    angles: int
    stages: int
    ones: int
    moves: int
    first_angle: int
    first_list: int
    first_one: int
    first_move: int


class ListedRow(NamedTuple):
    """A contraction that is not compiled, with the sizes of its tensors and the signs of their imaginary parts.

    It has a product at each sum of one of `offsets[first:middle]` and one of `offsets[middle:last]`, so the list is
    far shorter than the work.
    """

    first: int
    middle: int
    last: int
    size_a: int
    size_b: int
    size_c: int
    sign_a: int
    sign_b: int
