"""Lower a diagram to a circuit, given the circuit of each box."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

from qnlpc.ir.circuit import DISCARD, LOG_ROOT_TWO, POSTSELECT, Angle, Circuit, Op, inverted, new_op, transposed
from qnlpc.ir.diagram import Diagram, Kind
from qnlpc.ir.errors import VerificationError
from qnlpc.ir.types import Simple


@dataclass(frozen=True, eq=False)
class WordCircuit:
    """A unitary whose first `inputs` qubits come from wires and whose first `outputs` go on to wires."""

    width: int
    inputs: int
    outputs: int
    gates: tuple[Op, ...]
    slots: int
    discards: bool

    @cached_property
    def ops(self) -> list[Op]:
        """The gates, then the end of each qubit that does not go on."""
        ending = DISCARD if self.discards else POSTSELECT
        return [*self.gates, *(Op(ending, (qubit,)) for qubit in range(self.outputs, self.width))]

    @cached_property
    def names(self) -> list[str]:
        return [op.name for op in self.ops]

    @cached_property
    def targets(self) -> set[tuple[int, ...]]:
        return {op.qubits for op in self.ops}

    @cached_property
    def transpose(self) -> WordCircuit:
        return WordCircuit(self.width, self.outputs, self.inputs, tuple(transposed(self.gates)), self.slots, False)

    @cached_property
    def dagger(self) -> WordCircuit:
        if self.discards:
            raise VerificationError("a box that discards qubits has no dagger")
        return WordCircuit(self.width, self.outputs, self.inputs, tuple(inverted(self.gates)), self.slots, False)


def diagram_to_circuit(diagram: Diagram, width: Callable[[Simple], int], words: Sequence[WordCircuit]) -> Circuit:
    """A diagram's circuit, given each box's in `words`. Swaps only rename qubits, so they cost no gate."""
    widths = list(map(width, diagram.wires))
    first_slot = list(accumulate([word.slots for word in words], initial=0))
    out = _Emitter()
    held = {wire: out.fresh(widths[wire]) for wire in diagram.inputs}
    circuit_inputs = tuple(range(out.width))
    for kind, inputs, outputs, box in diagram.nodes:
        groups = [held.pop(wire) for wire in inputs]
        qubits: list[int] = []
        if kind is Kind.BOX or kind is Kind.DAGGER:
            word = words[box] if kind is Kind.BOX else words[box].dagger
            qubits = out.apply(word, [q for group in groups for q in group], first_slot[box])
        elif kind is Kind.BENT:
            out.bent(words[box], [q for group in groups for q in reversed(group)], first_slot[box])
        elif kind is Kind.CUP:
            out.cups(groups[0][::-1], groups[1])
        elif kind is Kind.CAP:
            pairs = [out.spider([], 2) for _ in range(widths[outputs[0]])]
            qubits = [left for left, _ in reversed(pairs)] + [right for _, right in pairs]
        elif kind is Kind.SWAP:
            qubits = groups[1] + groups[0]
        elif kind is Kind.SPIDER:
            strands = range(widths[(inputs + outputs)[0]])
            legs = [out.spider([group[strand] for group in groups], len(outputs)) for strand in strands]
            qubits = [qubit for leg in zip(*legs) for qubit in leg]
        elif kind is Kind.MIX:
            qubits = out.mix(groups)
        else:
            out.ops += [Op(DISCARD, (qubit,)) for qubit in groups[0]]
        start = 0
        for wire in outputs:
            held[wire] = qubits[start : start + widths[wire]]
            start += widths[wire]
    measured = tuple([qubit for wire in diagram.outputs for qubit in held[wire]])
    slots = tuple([word.slots for word in words])
    log_scale = out.root_twos * LOG_ROOT_TWO
    return Circuit(out.width, tuple(out.ops), measured, diagram.boxes, slots, log_scale, circuit_inputs)


def one_in(count: int) -> Angle:
    """The turn of Ry that makes a fresh qubit 1 in one shot of `count`.

    If the k-th of several inputs replaces the one that is kept with the chance 1/k, each is kept equally often.
    """
    return Angle(2 * math.asin(count**-0.5))


def _operands(word: WordCircuit, qubits: tuple[int, ...]) -> list[tuple[int, ...]]:
    placed = {on: tuple([qubits[qubit] for qubit in on]) for on in word.targets}
    return [placed[op.qubits] for op in word.ops]


def _angles(word: WordCircuit, first_slot: int) -> list[Angle | None]:
    return [op.angle and op.angle.shifted(first_slot) for op in word.ops]


# Sentences put the same few kinds of word on the same qubits and slots over and over.
_REMEMBERING = lru_cache(maxsize=1 << 13)(_operands), lru_cache(maxsize=1 << 12)(_angles)
_MAX_REMEMBERED_OPS = 64


class _Emitter:
    def __init__(self) -> None:
        self.width = 0
        self.ops: list[Op] = []
        self.root_twos = 0

    def fresh(self, count: int) -> list[int]:
        self.width += count
        return list(range(self.width - count, self.width))

    def apply(self, word: WordCircuit, given: list[int], first_slot: int) -> list[int]:
        qubits = given + self.fresh(word.width - word.inputs)
        operands, angles = _REMEMBERING if len(word.ops) <= _MAX_REMEMBERED_OPS else (_operands, _angles)
        self.ops += map(new_op, zip(word.names, operands(word, tuple(qubits)), angles(word, first_slot)))
        return qubits[: word.outputs]

    def bent(self, word: WordCircuit, given: list[int], first_slot: int) -> None:
        if word.discards:
            # The transpose of a discarded ancilla is a mixed state, which costs more than the cups save.
            self.cups(given, self.apply(word, [], first_slot))
        else:
            self.apply(word.transpose, given, first_slot)

    def cups(self, lefts: Sequence[int], rights: Sequence[int]) -> None:
        for pair in zip(lefts, rights):
            self.spider(pair, 0)

    def mix(self, groups: Sequence[list[int]]) -> list[int]:
        kept = groups[0]
        for count, offered in enumerate(groups[1:] if kept else (), 2):
            (coin,) = self.fresh(1)
            self.ops.append(Op("ry", (coin,), one_in(count)))
            self.ops += [Op("cswap", (coin, *pair)) for pair in zip(kept, offered)]
            self.ops += [Op(DISCARD, (qubit,)) for qubit in (coin, *offered)]
        return kept

    def spider(self, inputs: Sequence[int], outputs: int) -> list[int]:
        """One qubit's Σ|i…i⟩⟨i…i|."""
        hub, *others = inputs or self.fresh(1)
        if not inputs:
            self.ops.append(Op("h", (hub,)))
            self.root_twos += 1
        for other in others:
            self.ops += [Op("cx", (hub, other)), Op(POSTSELECT, (other,))]
        if not outputs:
            self.ops += [Op("h", (hub,)), Op(POSTSELECT, (hub,))]
            self.root_twos += 1
            return []
        copies = self.fresh(outputs - 1)
        self.ops += [Op("cx", (hub, copy)) for copy in copies]
        return [hub, *copies]
