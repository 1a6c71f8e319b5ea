"""Recognise a sentence whose words act in turn on one register.

Building a word's matrix on n qubits costs as much as applying its gates to 2ⁿ states, and a word of real text comes
about twice in a batch. So a chain's words are never built. What it discards is summed out at the very end.
"""

from __future__ import annotations

from typing import NamedTuple

from qnlpc.backends.lanes import LANES
from qnlpc.backends.planning.rotations import Rotations, register_rotations
from qnlpc.ir.network import BOX, Network


class Chain(NamedTuple):
    """A kind of chain: how its register is prepared, and what each word does to it."""

    start: Rotations
    word: Rotations

    def nanoseconds(self, words: int) -> float:
        """For one sentence, where others fill the lanes."""
        return (self.start.nanoseconds + words * self.word.nanoseconds) / LANES


def chain_of(start: Network, word: Network) -> Chain | None:
    rotations = register_rotations(start, word)
    return Chain(*rotations) if rotations else None


def chain_parts(network: Network) -> tuple[Network, Network] | None:
    """The part that prepares the register, and the one that all later tensors have."""
    tensors = network.tensors
    if len(tensors) < 2 or len(tensors[1].indices) != 2 * len(tensors[0].indices):
        return None
    wires = len(tensors[0].indices)
    if not wires or len(network.sizes) != wires * len(tensors):
        return None
    names, groups, boxes, _, conjugates = zip(*tensors)
    start, *words = map(network.parts.__getitem__, boxes) if names.count(BOX) == len(names) else (None, None)
    if start is None or words[0] is None or words.count(words[0]) < len(words) or any(conjugates):
        return None
    joined = [indices[:-wires] for indices in groups[1:]] == [indices[-wires:] for indices in groups[:-1]]
    return (start, words[0]) if joined and groups[-1][wires:] == network.outputs + network.discarded else None
