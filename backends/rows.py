"""The rows of integers that describe a tape to its runtime."""

from __future__ import annotations

from typing import NamedTuple


class WordRow(NamedTuple):
    """A row of `Tape.words`. The slots lie at `address`, and the tensor follows; together they take `length`."""

    first_step: int
    last_step: int
    address: int
    length: int
    first_slot: int
    slots: int
    scratch: int


class SentenceRow(NamedTuple):
    """A row of `Tape.sentences`. `uses[first_use:last_use]` are its words; `squared` marks a doubled network."""

    first_step: int
    last_step: int
    first_use: int
    last_use: int
    result: int
    outcomes: int
    squared: int
    scratch: int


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
