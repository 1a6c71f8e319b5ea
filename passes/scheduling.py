"""Order a circuit's operations so that few of its qubits are alive at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from qnlpc.ir.circuit import Circuit, Op
from qnlpc.ir.support.graphs import NO_PARENT, spanning_forest

# The search by causal cones is quadratic, so longer circuits get only the linear searches.
_MAX_QUBITS_FOR_CONES = 96

Qubits = tuple[int, ...]


def narrowest_order(circuit: Circuit) -> tuple[int, list[Op]]:
    """The best order found for a circuit with no resets, and the most qubits that it has alive at once."""
    blocks, contents = _blocks(circuit)
    widths = [(_width(circuit, blocks, order), order) for order in _orders(circuit, blocks)]
    width, order = min(widths, key=lambda candidate: candidate[0])
    phases = [op for op in circuit.ops if not op.qubits]
    return width, [*chain.from_iterable(map(contents.__getitem__, order)), *phases]


def _blocks(circuit: Circuit) -> tuple[list[Qubits], list[list[Op]]]:
    """Gather the operations that gain nothing by moving apart: the qubits of each block, and its operations.

    A block is a gate on several qubits, with all that follows on those alone. The search sees only blocks.
    """
    blocks: list[Qubits] = []
    contents: list[list[Op]] = []
    latest: list[list[Op]] = [[] for _ in range(circuit.width)]
    alone = set(range(circuit.width))
    for op in circuit.ops:
        qubits = op.qubits
        if len(qubits) == 1:
            latest[qubits[0]].append(op)
        elif qubits:
            content = latest[qubits[0]]
            if content is not latest[qubits[1]] or content is not latest[qubits[-1]]:
                content = []
                blocks.append(qubits)
                contents.append(content)
                for qubit in qubits:
                    if qubit in alone:
                        alone.remove(qubit)
                        content += latest[qubit]
                    latest[qubit] = content
            content.append(op)
    lone = [qubit for qubit in sorted(alone) if latest[qubit]]
    return blocks + [(qubit,) for qubit in lone], contents + [latest[qubit] for qubit in lone]


def _width(circuit: Circuit, blocks: list[Qubits], order: list[int]) -> int:
    last = {qubit: block for block in order for qubit in blocks[block]} | dict.fromkeys(circuit.outputs, -1)
    alive, width = set(circuit.inputs), len(circuit.inputs)
    for block in order:
        alive.update(blocks[block])
        if len(alive) > width:
            width = len(alive)
        for qubit in blocks[block]:
            if last[qubit] == block:
                alive.remove(qubit)
    return max(width, len(circuit.outputs))


def _orders(circuit: Circuit, blocks: list[Qubits]) -> Iterator[list[int]]:
    """Finish the qubits in several orders, forwards in time and backwards."""
    subtrees = _largest_subtree_first(circuit, blocks)
    forwards = _Schedule(blocks, range(len(blocks)), circuit.width, circuit.inputs)
    backwards = _Schedule(blocks, range(len(blocks))[::-1], circuit.width, circuit.outputs)
    yield forwards.finishing(subtrees)
    yield backwards.finishing(subtrees[::-1])[::-1]
    if circuit.width <= _MAX_QUBITS_FOR_CONES:
        yield forwards.finishing(forwards.smallest_cone_first(subtrees))
        yield backwards.finishing(backwards.smallest_cone_first(subtrees[::-1]))[::-1]


def _largest_subtree_first(circuit: Circuit, blocks: list[Qubits]) -> list[int]:
    """The qubits in post-order, on a spanning forest of their interactions that is rooted at the outputs."""
    neighbours: list[dict[int, None]] = [{} for _ in range(circuit.width)]
    for first, *others in blocks:
        for other in others:
            neighbours[first][other] = neighbours[other][first] = None
    parents = spanning_forest(neighbours, (*circuit.outputs, *range(circuit.width)))
    # The last place of each list belongs to `NO_PARENT`, whose children are the roots.
    children: list[list[int]] = [[] for _ in range(circuit.width + 1)]
    sizes = [1] * (circuit.width + 1)
    for qubit, parent in reversed(parents.items()):
        children[parent].append(qubit)
        sizes[parent] += sizes[qubit]
    order, stack = [], children[NO_PARENT]
    while stack:
        order.append(stack.pop())
        if below := children[order[-1]]:
            stack += sorted(below, key=sizes.__getitem__)[::-1]
    return order[::-1]


class _Schedule:
    """Reorders blocks, keeping the order that `timeline` gives them on each qubit. `given` qubits start alive."""

    def __init__(self, blocks: list[Qubits], timeline: range, width: int, given: Sequence[int]) -> None:
        self.blocks, self.timeline, self.given = blocks, timeline, given
        self.queues: list[list[int]] = [[] for _ in range(width)]
        """Each qubit's blocks, the next one last."""
        for block in reversed(timeline):
            for qubit in blocks[block]:
                self.queues[qubit].append(block)

    def finishing(self, goals: Sequence[int]) -> list[int]:
        """Run all that each qubit needs in turn, and at once whatever needs no new qubit."""
        blocks, queues = self.blocks, list(map(list.copy, self.queues))
        started = set(self.given)
        order: list[int] = []

        def run_on(moving: list[int]) -> None:
            while moving:
                if queue := queues[moving.pop()]:
                    block = queue[-1]
                    for qubit in blocks[block]:
                        if qubit not in started or queues[qubit][-1] != block:
                            break
                    else:
                        order.append(block)
                        moving += blocks[block]
                        for qubit in blocks[block]:
                            queues[qubit].pop()

        run_on(list(self.given))
        for goal in goals:
            wanted = [goal]
            while queues[goal]:
                if not queues[wanted[-1]]:
                    wanted.pop()
                    continue
                block = queues[wanted[-1]][-1]
                for qubit in blocks[block]:
                    if queues[qubit][-1] != block:
                        wanted.append(qubit)
                        break
                else:
                    started.update(blocks[block])
                    if len(wanted) > 1:
                        wanted.pop()
                    run_on(list(blocks[block]))
        return order

    def smallest_cone_first(self, qubits: Sequence[int]) -> list[int]:
        """Always finish the qubit that needs the fewest others started. Ties go to the order of `qubits`."""
        cones = [1 << qubit for qubit in range(len(self.queues))]
        for block in self.timeline:
            joined = 0
            for qubit in self.blocks[block]:
                joined |= cones[qubit]
            for qubit in self.blocks[block]:
                cones[qubit] = joined
        unstarted = ~sum(1 << qubit for qubit in self.given)
        remaining, order = list(qubits), []
        while remaining:
            needed = [(cones[qubit] & unstarted).bit_count() for qubit in remaining]
            order.append(remaining.pop(needed.index(min(needed))))
            unstarted &= ~cones[order[-1]]
        return order
