"""Simplify each kind of box once, and stitch the results together, for diagrams that are trees of boxes.

A tree reader puts one box at every node, and a recurrent reader one after another. Simplifying the whole circuit would
find the same thing in each copy.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce
from itertools import accumulate, chain
from typing import NamedTuple, TypeAlias, cast

from qnlpc.ir.circuit import DISCARD, Angle, Circuit, Op, new_op
from qnlpc.ir.diagram import Box, Diagram, Kind, Node
from qnlpc.passes.ansatz import CircuitAnsatz
from qnlpc.passes.base import Pass
from qnlpc.passes.cost import Cost
from qnlpc.passes.peephole import Peephole
from qnlpc.passes.reuse import Allocator, ReuseQubits, is_narrow
from qnlpc.passes.to_circuit import WordCircuit
from qnlpc.passes.zx import SimplifyZX
from qnlpc.passes.zx.planning import flow_plan, tree_plan
from qnlpc.passes.zx.reading import read_circuit
from qnlpc.passes.zx.rules import simplify

# Fewer boxes are simplified whole sooner than their seams are tried.
_FEWEST_BOXES = 6
_MAX_REMEMBERED_OPS = 64

_Qubit: TypeAlias = tuple[int, bool]
"""A qubit between two boxes, and whether it still owes a Hadamard, which the next box can often absorb."""


class Seams(NamedTuple):
    """Whether ZX simplification, rescaling and the peephole pass gain anything across the joints between boxes."""

    simplify: bool
    rescale: bool
    peephole: bool


_OPEN = Seams(True, True, True)


@dataclass(frozen=True, eq=False)
class _Piece:
    """A box's simplified gates on a sentence's qubits, with the `width` and the `free` qubits that they leave."""

    ops: list[Op]
    outputs: tuple[_Qubit, ...]
    phase: Angle
    log_scale: float
    started: int
    width: int
    free: tuple[int, ...]


@dataclass(frozen=True)
class StitchBoxes(Pass):
    """The ansatz and then `zx`, a box at a time; and with `reuse`, `reuse-qubits` too."""

    name = "zx"
    accepts = Diagram
    exact = True
    by_shape = True

    ansatz: CircuitAnsatz
    reuse: bool = False
    _tried: dict[Hashable, Seams] = field(default_factory=dict, repr=False, compare=False)

    def __call__(self, diagram: Diagram) -> Circuit:
        return self.stitched(diagram, list(map(self.ansatz.word_of, diagram.boxes)))

    def seams(self, diagram: Diagram) -> Seams:
        """Each kind of node is tried once, with its children alone. Anything but a tree has all to gain."""
        nodes, boxes, kinds = diagram.nodes, diagram.boxes, (Kind.BOX, Kind.DISCARD)
        if len(boxes) < _FEWEST_BOXES or any(node.kind not in kinds for node in nodes):
            return _OPEN
        sources = {wire: (node, port) for node in nodes for port, wire in enumerate(node.outputs)}
        parents: dict[Node, Node] = {}
        found = set()
        for node in nodes:
            if not node.inputs:
                continue
            key: list[Hashable] = [node.box >= 0 and boxes[node.box][1:]]
            children: dict[Node, int] = {}
            for wire in node.inputs:
                child, port = sources.get(wire, (None, 0))
                if child is None or (node.box >= 0 and parents.setdefault(child, node) is not node):
                    return _OPEN
                key += (boxes[child.box][1:], children.setdefault(child, len(children)), port)
            if (seams := self._tried.get(tuple(key))) is None:
                seams = self._tried[tuple(key)] = self._trial(_excerpt(diagram, [*children, node]))
            if seams.simplify:
                return _OPEN
            found.add(seams)
        roots = {node for node in nodes if node.box >= 0}.difference(parents)
        if len(roots) != 1 or any(sources[node.inputs[0]][0] in parents for node in nodes if node.box < 0):
            # Where several roots or a discard on the way are placed decides the width, so that takes a search.
            return _OPEN
        return Seams(*map(any, zip(*found))) if found else _OPEN

    def stitched(self, diagram: Diagram, words: Sequence[WordCircuit]) -> Circuit:
        """The circuit of a diagram of boxes and discards, given each box's in `words`."""
        widths = list(map(self.ansatz.width, diagram.wires))
        first_slots = list(accumulate([word.slots for word in words], initial=0))
        ops: list[Op] = []
        used: list[tuple[_Piece, int]] = []
        held: dict[int, tuple[_Qubit, ...]] = {}
        width = 0
        for wire in diagram.inputs:
            held[wire] = tuple([(qubit, False) for qubit in range(width, width + widths[wire])])
            width += widths[wire]
        opened, free = tuple(range(width)), tuple[int, ...]()
        for _, inputs, outputs, box in _widest_first(diagram, words):
            given = tuple([qubit for wire in inputs for qubit in held[wire]])
            if box < 0:
                ops += [Op(DISCARD, (qubit,)) for qubit, _ in given]
                free += tuple([qubit for qubit, _ in given if self.reuse])
                continue
            piece = _placed(words[box], given, width, free, self.reuse)
            used.append((piece, first_slots[box]))
            ops += (_shifted if len(piece.ops) > _MAX_REMEMBERED_OPS else _remembered)(piece, first_slots[box])
            width, free, start = piece.width, piece.free, 0
            for wire in outputs:
                held[wire] = piece.outputs[start : (start := start + widths[wire])]
        ends = [qubit for wire in diagram.outputs for qubit in held[wire]]
        ops += [Op("h", (qubit,)) for qubit, owes in ends if owes]
        constant = math.remainder(sum([piece.phase.constant for piece, _ in used]), math.tau)
        terms = [(slot + first, factor) for piece, first in used for slot, factor in piece.phase.terms]
        if constant or terms:
            ops.append(Op("gphase", (), Angle(constant, tuple(sorted(terms)))))
        slots, log_scale = tuple([word.slots for word in words]), sum([piece.log_scale for piece, _ in used])
        circuit = Circuit(
            width, tuple(ops), tuple([qubit for qubit, _ in ends]), diagram.boxes, slots, log_scale, opened
        )
        started = len(opened) + sum([piece.started for piece, _ in used])
        return ReuseQubits()(circuit) if self.reuse and not is_narrow(width, started) else circuit

    def _trial(self, excerpt: Diagram) -> Seams:
        plain, words = self.ansatz(excerpt), map(self.ansatz.word_of, excerpt.boxes)
        if any(not (word.inputs or word.discards) and word.width > word.outputs for word in words):
            # Once it is multiplied out, a word that post-selects has other edges than a trial would see.
            return _OPEN
        if not _has_cycles(plain):
            # A graph that is a tree can be extracted in any order, so more than neighbours decide its cost.
            return _OPEN
        joined = self(excerpt)
        whole, stitched = (ReuseQubits()(Peephole()(each)) for each in (SimplifyZX()(plain), joined))
        ours = Cost.of(stitched)
        if any(theirs < own - 1e-9 for theirs, own in zip(Cost.of(whole)[:5], ours)):
            return _OPEN
        # These stand for any angles that are no special fraction of a turn.
        graph = simplify(read_circuit(stitched.bind([math.sqrt(slot + 2) + 0.1 for slot in range(sum(plain.slots))])))
        plans = flow_plan(graph, True), tree_plan(graph, True, plain.width + 1)
        rescales = any(plan.log_scale < ours.log_scale - 1e-9 for plan in plans)
        return Seams(False, rescales, ours.operations < Cost.of(joined).operations)


def _has_cycles(circuit: Circuit) -> bool:
    edges = simplify(read_circuit(circuit)).edges
    return sum(map(len, edges.values())) // 2 >= len(edges)


def stitcher_for(ansatz: Pass, following: Sequence[Pass]) -> StitchBoxes | None:
    """What can stand for the ansatz and `zx`, if the passes that follow it are those of level 2."""
    lowers_plainly = isinstance(ansatz, CircuitAnsatz) and type(ansatz).__call__ is CircuitAnsatz.__call__
    if lowers_plainly and list(following) in ([SimplifyZX(), Peephole()], [SimplifyZX(), Peephole(), ReuseQubits()]):
        return StitchBoxes(cast(CircuitAnsatz, ansatz), reuse=len(following) == 3)
    return None


def has_special_angles(ansatz: CircuitAnsatz, diagram: Diagram, angles: Callable[[Box, int], Sequence[float]]) -> bool:
    """Whether some rotation is by whole quarter turns, which may let more be simplified than in a trial."""
    words = {box: ansatz.word_of(box) for box in set(diagram.boxes)}
    return any(_is_special(word, tuple(angles(box, word.slots))) for box, word in words.items())


@lru_cache(maxsize=1 << 15)
def _is_special(word: WordCircuit, angles: tuple[float, ...]) -> bool:
    rotations = [
        op.angle.value(angles) for op in _simplified(word, (False,) * word.inputs).ops if op.angle and op.angle.terms
    ]
    return any(abs(math.remainder(angle, math.pi / 2)) < 1e-13 for angle in rotations)


def _excerpt(diagram: Diagram, nodes: Sequence[Node]) -> Diagram:
    """Some nodes as a diagram of their own. Only the last may be a discard."""
    taken = [wire for node in nodes for wire in node.inputs]
    made = [wire for node in nodes for wire in node.outputs]
    boxes = tuple([diagram.boxes[node.box] for node in nodes if node.box >= 0])
    renumbered = [node._replace(box=number) if node.box >= 0 else node for number, node in enumerate(nodes)]
    opened = replace(diagram, boxes=boxes, inputs=tuple([wire for wire in taken if wire not in made]))
    return opened.rewired(renumbered, [wire for wire in made if wire not in taken])


@lru_cache(maxsize=1 << 12)
def _simplified(word: WordCircuit, owed: tuple[bool, ...]) -> Circuit:
    gates = (*(Op("h", (qubit,)) for qubit, owes in enumerate(owed) if owes), *word.ops)
    plain = Circuit(word.width, gates, tuple(range(word.outputs)), inputs=tuple(range(word.inputs)))
    return Peephole()(SimplifyZX()(plain))


@lru_cache(maxsize=1 << 10)
def _placed(word: WordCircuit, given: tuple[_Qubit, ...], width: int, free: tuple[int, ...], reuse: bool) -> _Piece:
    circuit = _simplified(word, tuple([owes for _, owes in given]))
    last = {qubit: number for number, op in enumerate(circuit.ops) for qubit in op.qubits}
    owed = {last[qubit] for qubit in circuit.outputs if qubit in last and circuit.ops[last[qubit]].name == "h"}
    allocator = Allocator(dict(zip(circuit.inputs, [qubit for qubit, _ in given])), width, free, reuse=reuse)
    allocator.add([op for number, op in enumerate(circuit.ops) if op.qubits and number not in owed])
    outputs = tuple([(allocator.place(qubit), last.get(qubit) in owed) for qubit in circuit.outputs])
    phase = reduce(Angle.plus, [op.angle for op in circuit.ops if op.angle and not op.qubits], Angle())
    started = circuit.width - len(given)
    return _Piece(allocator.ops, outputs, phase, circuit.log_scale, started, allocator.width, tuple(allocator.free))


def _shifted(piece: _Piece, first_slot: int) -> list[Op]:
    return [
        new_op((op.name, op.qubits, op.angle.shifted(first_slot))) if op.angle and op.angle.terms else op
        for op in piece.ops
    ]


_remembered = lru_cache(maxsize=1 << 13)(_shifted)


def _widest_first(diagram: Diagram, words: Sequence[WordCircuit]) -> Iterator[Node]:
    """The nodes, children first. Of two subtrees, the first is the one that frees more qubits as it ends."""
    nodes = diagram.nodes
    maker = {wire: number for number, node in enumerate(nodes) for wire in node.outputs}
    children: list[list[int]] = []
    kept: list[int] = []
    freed: list[int] = []
    for _, inputs, _, box in nodes:
        below = list(dict.fromkeys([maker[wire] for wire in inputs if wire in maker]))
        below.sort(key=freed.__getitem__, reverse=True)
        need = words[box].width if box >= 0 else 0
        waiting = 0
        for child in below:
            waiting += kept[child]
            need = max(need, waiting + freed[child])
        children.append(below)
        kept.append(words[box].outputs if box >= 0 else 0)
        freed.append(need - kept[-1])
    stack, entered = list(range(len(nodes))), set[int]()
    while stack:
        number = stack.pop()
        if number < 0:
            yield nodes[~number]
        elif number not in entered:
            entered.add(number)
            stack += chain([~number], reversed(children[number]))
