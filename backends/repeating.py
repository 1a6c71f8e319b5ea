"""Repeat-until-success: each post-selection becomes a loop that prepares its own subtree again.

A failed post-selection spoils only the qubits that have interacted with the measured one, directly or not.
The loop around them holds the loops of their earlier post-selections, and leaves all other qubits waiting.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from qnlpc.backends.measurement import MEASURE, Readout, plan_readout
from qnlpc.backends.qasm import QasmTemplate
from qnlpc.ir.circuit import DISCARD, POSTSELECT, RESET, Circuit, Op, without_reuse
from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.graphs import DisjointSets

REPEAT = Op("repeat", ())
"""Opens a loop, which the matching `postselect` closes."""
MOST_RETRIES = 1_000_000
"""Where loops are bounded, a shot gives up once this many post-selections have failed."""
_MAX_INDENT = 40


def nest_loops(circuit: Circuit) -> Circuit:
    """Group the operations into loops. Every qubit starts with a reset, since it may hold a failed attempt."""
    if circuit.inputs:
        raise UsageError("a circuit with inputs cannot repeat until success: it has no way to prepare them again")
    spread = without_reuse(circuit)
    # Qubits are numbered as they start, so each group of those that have interacted is led by its first.
    groups, numbers = DisjointSets(), dict[int, int]()
    blocks: dict[int, deque[Op]] = {}

    def leader(qubit: int) -> int:
        if qubit in numbers:
            return groups.find(numbers[qubit])
        number = numbers[qubit] = groups.add()
        blocks[number] = deque([Op(RESET, (qubit,))])
        return number

    for op in spread.ops:
        if op.qubits:
            first, *others = sorted(set(map(leader, op.qubits)))
            for other in others:
                groups.union(first, other)
                blocks[first] = _joined(blocks[first], blocks.pop(other))
            blocks[first].append(op)
            if op.name == POSTSELECT:
                blocks[first].appendleft(REPEAT)
    for qubit in spread.outputs:
        leader(qubit)

    place: dict[int, int] = {}
    free: list[int] = []
    width, ops = 0, []
    for name, qubits, angle in (op for block in blocks.values() for op in block):
        if name == RESET:
            place[qubits[0]], width = (free.pop(), width) if free else (width, width + 1)
        ops.append(Op(name, tuple([place[qubit] for qubit in qubits]), angle))
        if name in (POSTSELECT, DISCARD):
            free.append(place[qubits[0]])
    return replace(spread, width=width, ops=tuple(ops), outputs=tuple([place[qubit] for qubit in spread.outputs]))


def has_loops(ops: Iterable[Op]) -> bool:
    return REPEAT in ops


def readout_of(circuit: Circuit) -> Readout:
    """As `plan_readout`, also for the result of `nest_loops`, whose loops stay among the operations.

    Its first bit is 1 if the shot gave up, and is post-selected. The outputs follow. The last bit is 1 if anything
    was retried, so it is 0 as often as the circuit without loops keeps a shot. No measurement writes these two.
    """
    if not has_loops(circuit.ops):
        return plan_readout(circuit)
    outputs = range(1, 1 + len(circuit.outputs))
    ops = [*circuit.ops, *(Op(MEASURE, (qubit,)) for qubit in circuit.outputs)]
    return Readout(ops, [*outputs, 0, outputs.stop], range(1), outputs)


def _joined(first: deque[Op], second: deque[Op]) -> deque[Op]:
    if len(first) < len(second):
        second.extendleft(reversed(first))
        return second
    first.extend(second)
    return first


class RepeatingTemplate(QasmTemplate):
    """QASM 3 with `while` loops, in which every shot is kept."""

    def lay_out(self, circuit: Circuit) -> tuple[dict[str, object], Iterator[str]]:
        return {"postselect": {}, "outputs": list(range(len(circuit.outputs)))}, self._lines(nest_loops(circuit))

    def _lines(self, looped: Circuit) -> Iterator[str]:
        yield f"qubit[{max(1, looped.width)}] q;"
        if looped.outputs:
            yield f"bit[{len(looped.outputs)}] out;"
        yield "bit[1] retry;"
        depth, armed = 0, False
        for index, op in enumerate(looped.ops):
            indent = "  " * min(depth, _MAX_INDENT)
            if op == REPEAT:
                if not armed:
                    # Importers reject an assignment to a bit, so a measurement sets it, on a qubit that is idle.
                    (idle,) = next(filter(None, (looped.ops[later].qubits for later in count(index))))
                    yield f"{indent}reset q[{idle}]; x q[{idle}]; retry[0] = measure q[{idle}];"
                yield indent + "while (retry[0]) {"
                depth, armed = depth + 1, True
            elif op.name == POSTSELECT:
                yield f"{indent}retry[0] = measure q[{op.qubits[0]}];"
                depth, armed = depth - 1, False
                yield "  " * min(depth, _MAX_INDENT) + "}"
            elif op.name != DISCARD:
                yield from (indent + line for line in self.statements([op]))
        yield from (f"out[{bit}] = measure q[{qubit}];" for bit, qubit in enumerate(looped.outputs))
