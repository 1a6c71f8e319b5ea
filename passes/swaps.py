"""Swap removal."""

from __future__ import annotations

from dataclasses import dataclass

from qnlpc.ir.diagram import Diagram, Kind, Node
from qnlpc.passes.base import Pass


@dataclass(frozen=True)
class RemoveSwaps(Pass):
    """Connect each wire straight to its destination, which shows the other passes what it joins."""

    name = "remove-swaps"
    accepts = Diagram
    exact = True
    by_shape = True

    def __call__(self, diagram: Diagram) -> Diagram:
        if not any(node.kind is Kind.SWAP for node in diagram.nodes):
            return diagram
        origin: dict[int, int] = {}
        nodes = []
        for kind, inputs, outputs, box in diagram.nodes:
            inputs = tuple([origin.get(wire, wire) for wire in inputs])
            if kind is Kind.SWAP:
                origin.update(zip(outputs, reversed(inputs)))
            else:
                nodes.append(Node(kind, inputs, outputs, box))
        return diagram.rewired(nodes, [origin.get(wire, wire) for wire in diagram.outputs])
