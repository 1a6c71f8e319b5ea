"""Multiply out single words once their angles are known, and prepare their states with fewer gates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from qnlpc.ir.circuit import Circuit, Op, bound
from qnlpc.ir.diagram import Box, Diagram
from qnlpc.passes.ansatz import CircuitAnsatz
from qnlpc.passes.base import Pass
from qnlpc.passes.cost import Cost
from qnlpc.passes.stitching import StitchBoxes
from qnlpc.passes.synthesis import CX_FOR_ANY_STATE, applied, preparation, zero_state
from qnlpc.passes.to_circuit import WordCircuit, diagram_to_circuit
from qnlpc.passes.zx import SimplifyZX


class Lowering(NamedTuple):
    """How a circuit was made: from a `diagram`, by exact `passes` of which one lowers it, at these `angles`."""

    diagram: Diagram
    passes: Sequence[Pass]
    angles: Callable[[Box, int], Sequence[float]]


@dataclass(frozen=True)
class MultiplyWords(Pass):
    """Make the circuit again from words that have been multiplied out, and keep the cheaper of the two.

    A circuit no longer shows where its words begin and end, so the compiler gives this pass the `lowering`.
    """

    name = "multiply-words"
    accepts = Circuit
    needs_angles = True
    exact = True

    lowering: Lowering | None = field(default=None, repr=False, compare=False)

    def __call__(self, circuit: Circuit) -> Circuit:
        if not isinstance(self.lowering, Lowering):
            return circuit
        diagram, passes, angles = self.lowering
        lowers = next(pass_ for pass_ in passes if isinstance(pass_, CircuitAnsatz | StitchBoxes))
        ansatz = lowers.ansatz if isinstance(lowers, StitchBoxes) else lowers
        if not any(_is_wasteful(ansatz.word_of(box)) for box in diagram.boxes):
            return circuit
        ir: Any = diagram
        for pass_ in passes:
            if isinstance(pass_, StitchBoxes):
                ir = _stitched(pass_, ir, angles)
            elif pass_.name != "reuse-qubits" or lowers is ansatz:
                ir = multiply_words(ansatz, ir, angles) if pass_ is ansatz else pass_(ir)
        return ir if Cost.of(ir).beats(Cost.of(circuit)) else circuit


def multiply_words(ansatz: CircuitAnsatz, diagram: Diagram, angles: Callable[[Box, int], Sequence[float]]) -> Circuit:
    """The ansatz's circuit with its angles filled in. No word is ever multiplied with another."""
    words = [ansatz.word_of(box) for box in diagram.boxes]
    filled = [_bound(word, tuple(angles(box, word.slots))) for word, box in zip(words, diagram.boxes)]
    return replace(diagram_to_circuit(diagram, ansatz.width, filled), boxes=(), slots=())


def _stitched(stitcher: StitchBoxes, diagram: Diagram, angles: Callable[[Box, int], Sequence[float]]) -> Circuit:
    """The other boxes get their angles last, so that each kind is still simplified once."""
    words, values = [], list[float]()
    for box in diagram.boxes:
        word = stitcher.ansatz.word_of(box)
        own = tuple(angles(box, word.slots))
        words.append(_bound(word, own) if _is_wasteful(word) else word)
        values += own[: words[-1].slots]
    return stitcher.stitched(diagram, words).bind(values)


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
