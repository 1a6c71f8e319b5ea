"""Write a graph as a post-selected circuit, following a plan."""

from __future__ import annotations

import math
from collections import Counter

from qnlpc.ir.circuit import DISCARD, POSTSELECT, Angle, Circuit, Op, new_op
from qnlpc.passes.zx.planning import END, JOIN, START, ExtractionPlan, largest_singular_value


def extract(plan: ExtractionPlan) -> Circuit:
    """The circuit has no boxes: its angles use the slots of whatever the graph came from."""
    graph, out = plan.graph, _Writer()
    phases = dict(graph.phases)
    qubit_of = {spider: out.fresh(turned=False) for spider in graph.inputs}
    inputs = tuple(qubit_of.values())
    ending = {spider for move, spider, _ in plan.steps if move == END}
    unjoined = Counter([spider for move, a, b in plan.steps if move == JOIN for spider in (a, b)])
    untouched: set[int] = set()

    def settled(spider: int) -> int:
        """The spider's qubit, with its phase applied."""
        if spider in phases:
            out.rz(qubit_of[spider], phases.pop(spider))
        return qubit_of[spider]

    for move, spider, other in reversed(plan.steps):
        if move == JOIN:
            edge = graph.edges[spider][other]
            unjoined[spider] -= 1
            unjoined[other] -= 1
            if edge is None:
                out.cz(qubit_of[spider], qubit_of[other])
            # Rzz is CX, Rz, CX; and a CX does nothing to a target that is |+⟩ before it, or ⟨+| after.
            elif last := [end for end in (spider, other) if end in ending and not unjoined[end]]:
                target = settled(last[0])
                out.cx(qubit_of[spider + other - last[0]], target)
                out.rz(target, edge)
            elif first := [end for end in (spider, other) if end in untouched]:
                out.rz(qubit_of[first[0]], edge)
                out.cx(qubit_of[spider + other - first[0]], qubit_of[first[0]])
            else:
                out.rzz(qubit_of[spider], qubit_of[other], edge)
            untouched.discard(spider)
            untouched.discard(other)
        elif move == START:
            qubit_of[spider] = out.fresh()
            untouched.add(spider)
        elif move == END:
            out.postselect_plus(settled(spider))
        else:
            qubit = qubit_of[other] = settled(spider)
            edge = graph.edges[spider][other]
            if edge is None:
                out.turned[qubit] ^= True
            else:
                out.filter(qubit, edge.constant)
    for spider in graph.discarded:
        # Nothing sees a last gate on a qubit that is traced out.
        out.ops.append(Op(DISCARD, (qubit_of[spider],)))
    outputs = tuple([out.straight(settled(spider)) for spider in graph.outputs])
    phase = graph.phase.plus(Angle(out.phase))
    if phase.terms or phase.constant:
        out.ops.append(Op("gphase", (), phase))
    return Circuit(len(out.turned), tuple(out.ops), outputs, log_scale=plan.log_scale, inputs=inputs)


class _Writer:
    """Holds each Hadamard back for as long as it can, since most meet another."""

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.turned: list[bool] = []
        self.phase = 0.0

    def fresh(self, *, turned: bool = True) -> int:
        self.turned.append(turned)
        return len(self.turned) - 1

    def straight(self, qubit: int) -> int:
        if self.turned[qubit]:
            self.turned[qubit] = False
            self.ops.append(new_op(("h", (qubit,), None)))
        return qubit

    def rz(self, qubit: int, angle: Angle) -> None:
        self.ops.append(new_op(("rx" if self.turned[qubit] else "rz", (qubit,), angle)))

    def cz(self, a: int, b: int) -> None:
        if self.turned[b]:
            self.ops.append(new_op(("cx", (self.straight(a), b), None)))
        else:
            self.ops.append(new_op(("cx", (b, a), None) if self.turned[a] else ("cz", (a, b), None)))

    def cx(self, control: int, target: int) -> None:
        self.turned[target] ^= True
        self.cz(control, target)
        self.turned[target] ^= True

    def rzz(self, a: int, b: int, angle: Angle) -> None:
        self.ops.append(new_op(("rzz", (self.straight(a), self.straight(b)), angle)))

    def postselect_plus(self, qubit: int) -> None:
        self.turned[qubit] ^= True
        self.ops.append(new_op((POSTSELECT, (self.straight(qubit),), None)))

    def filter(self, qubit: int, angle: float) -> None:
        """Apply an edge's matrix, 2·H·diag(cos θ/2, -i sin θ/2)·H, divided by its largest singular value.

        The ancilla gives ⟨+|Rz(β)·X^k·Rz(α)|+⟩ = cos((β ± α)/2).
        """
        largest = largest_singular_value(angle)
        even, odd = math.acos(math.cos(angle / 2) / largest), math.acos(math.sin(angle / 2) / largest)
        self.turned[qubit] ^= True
        ancilla = self.fresh()
        self.rz(ancilla, Angle(even - odd))
        self.cx(qubit, ancilla)
        self.rz(ancilla, Angle(even + odd))
        self.postselect_plus(ancilla)
        self.rz(qubit, Angle(-math.pi / 2))
        self.phase -= math.pi / 4
        self.turned[qubit] ^= True
