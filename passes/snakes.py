"""Snake removal."""

from __future__ import annotations

from dataclasses import dataclass
from heapq import heappop, heappush

from qnlpc.ir.diagram import Diagram, Kind, Node
from qnlpc.passes.base import Pass


@dataclass(frozen=True)
class RemoveSnakes(Pass):
    """Straighten each zigzag of caps and cups into a plain wire."""

    name = "remove-snakes"
    accepts = Diagram
    exact = True
    by_shape = True

    def __call__(self, diagram: Diagram) -> Diagram:
        if not any(node.kind is Kind.CAP for node in diagram.nodes):
            return diagram
        return _in_causal_order(diagram, _zigzags(diagram))


@dataclass
class _Zigzag:
    """The wire that enters a zigzag, and the nodes that bend it."""

    source: int
    bends: list[int]


def _zigzags(diagram: Diagram) -> dict[int, _Zigzag]:
    """Map the wire that leaves each zigzag to that zigzag."""
    cups: dict[int, tuple[int, int]] = {}
    caps: dict[int, tuple[int, int]] = {}
    for index, node in enumerate(diagram.nodes):
        if node.kind in (Kind.CUP, Kind.CAP):
            a, b = node.inputs or node.outputs
            (cups if node.kind is Kind.CUP else caps).update({a: (index, b), b: (index, a)})

    zigzags: dict[int, _Zigzag] = {}
    visited: set[int] = set()
    # Walk from the ends of each chain of bends; whatever is left over afterwards is a closed loop.
    for start in sorted(cups, key=lambda wire: wire in caps):
        if start in visited:
            continue
        wire, bends = start, list[int]()
        # Coming back to a type already seen closes a zigzag. A twist through swaps does not come back.
        reached = {diagram.wires[start]: (start, 0)}
        visited.add(start)
        while wire in cups and cups[wire][1] in caps:
            cup, across = cups[wire]
            cap, wire = caps[across]
            if wire in visited:
                break
            visited.update((across, wire))
            bends += (cup, cap)
            source, mark = reached.setdefault(diagram.wires[wire], (wire, len(bends)))
            if source != wire:
                zigzags[wire] = _Zigzag(source, bends[mark:])
                reached = {diagram.wires[wire]: (wire, len(bends))}
        if wire in cups:
            visited.add(cups[wire][1])
    return zigzags


def _in_causal_order(diagram: Diagram, zigzags: dict[int, _Zigzag]) -> Diagram:
    """Drop the zigzags and sort the nodes again. A zigzag that feeds a node's output back to it stays."""
    nodes = diagram.nodes
    straight: dict[int, _Zigzag] = {}
    for wire, zigzag in zigzags.items():
        if earlier := straight.pop(zigzag.source, None):
            earlier.bends += zigzag.bends
        straight[wire] = earlier or zigzag
    dropped = {bend for zigzag in straight.values() for bend in zigzag.bends}

    def source(wire: int) -> int:
        return straight[wire].source if wire in straight else wire

    pending = [index for index in range(len(nodes)) if index not in dropped]
    consumer = {source(wire): index for index in pending for wire in nodes[index].inputs}
    made = set(diagram.inputs)
    missing = {index: sum(source(wire) not in made for wire in nodes[index].inputs) for index in pending}
    ready = [index for index in pending if not missing[index]]
    ordered: list[Node] = []
    feedback: list[Node] = []
    for earliest in pending:
        while earliest in missing:
            if not ready:
                # Only straightened wires can hold up the earliest node, so they get their bends back.
                for wire in nodes[earliest].inputs:
                    if source(wire) not in made:
                        del consumer[source(wire)]
                        for bend in straight.pop(wire).bends:
                            (ordered if nodes[bend].kind is Kind.CAP else feedback).append(nodes[bend])
                ready.append(earliest)
            index = heappop(ready)
            del missing[index]
            ordered.append(nodes[index]._replace(inputs=tuple(map(source, nodes[index].inputs))))
            for wire in nodes[index].outputs:
                made.add(wire)
                if wire in consumer:
                    missing[consumer[wire]] -= 1
                    if not missing[consumer[wire]]:
                        heappush(ready, consumer[wire])
    return diagram.rewired(ordered + feedback, [source(wire) for wire in diagram.outputs])
