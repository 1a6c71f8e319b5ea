"""Multiply out single words once their angles are known, and prepare their states with fewer gates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from qnlpc.ir.circuit import Circuit, Op, bound
from qnlpc.ir.diagram import Box, Diagram
from qnlpc.passes.ansatz import CircuitAnsatz
from qnlpc.passes.cost import Cost
from qnlpc.passes.synthesis import CX_FOR_ANY_STATE, applied, preparation, zero_state
from qnlpc.passes.to_circuit import WordCircuit, diagram_to_circuit
from qnlpc.passes.zx import SimplifyZX


def can_multiply(ansatz: CircuitAnsatz, diagram: Diagram) -> bool:
    return any(_is_wasteful(ansatz.word_of(box)) for box in diagram.boxes)


def multiply_words(ansatz: CircuitAnsatz, diagram: Diagram, angles: Callable[[Box, int], Sequence[float]]) -> Circuit:
    """The ansatz's circuit with its angles filled in. No word is ever multiplied with another."""
    words = [ansatz.word_of(box) for box in diagram.boxes]
    filled = [_bound(word, tuple(angles(box, word.slots))) for word, box in zip(words, diagram.boxes)]
    return replace(diagram_to_circuit(diagram, ansatz.width, filled), boxes=(), slots=())


@lru_cache(maxsize=256)
def _is_wasteful(word: WordCircuit) -> bool:
    if word.inputs or word.width not in CX_FOR_ANY_STATE:
        return False
    simplified = SimplifyZX()(Circuit(word.width, word.gates, tuple(range(word.width))))
    return Cost.of(simplified).cx > CX_FOR_ANY_STATE[word.width]


@lru_cache(maxsize=4096)
def _bound(word: WordCircuit, angles: tuple[float, ...]) -> WordCircuit:
    gates: Sequence[Op] = bound(word.gates, angles)
    if _is_wasteful(word):
        gates = preparation(applied(gates, zero_state(word.width))) or gates
    return replace(word, gates=tuple(gates), slots=0)
