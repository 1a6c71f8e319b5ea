"""Cup bending."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain

from qnlpc.ir.diagram import Diagram, Kind, Node
from qnlpc.ir.support.graphs import NO_PARENT, spanning_forest
from qnlpc.passes.base import Pass


@dataclass(frozen=True)
class BendCups(Pass):
    """Turn words into effects on their neighbours' wires, saving a qubit and a post-selection per cup.

    A word bends when all its legs end in cups whose far ends stay put, so no two neighbours both bend.
    """

    name = "bend-cups"
    accepts = Diagram
    exact = True
    by_shape = True

    def __call__(self, diagram: Diagram) -> Diagram:
        nodes = diagram.nodes
        maker = {wire: index for index, node in enumerate(nodes) for wire in node.outputs}
        across: dict[int, int] = {}
        for node in nodes:
            if node.kind is Kind.CUP:
                left, right = node.inputs
                across[left], across[right] = right, left
        neighbours = {}
        for index, (kind, inputs, outputs, _) in enumerate(nodes):
            if kind is Kind.BOX and outputs and not inputs:
                others = [maker.get(across[wire], -1) for wire in outputs if wire in across]
                if len(others) == len(outputs) and index not in others:
                    neighbours[index] = others
        bent = _most_cups(neighbours)
        if not bent:
            return diagram

        # Each effect takes the place of the last of its cups, where all of its inputs exist.
        remaining = {index: len(nodes[index].outputs) for index in bent}
        legs = {wire: index for index in bent for wire in nodes[index].outputs}
        result = []
        for index, node in enumerate(nodes):
            word = legs.get(node.inputs[0], legs.get(node.inputs[1])) if node.kind is Kind.CUP else None
            if word is not None:
                remaining[word] -= 1
                if not remaining[word]:
                    result.append(Node(Kind.BENT, tuple([across[w] for w in nodes[word].outputs]), (), nodes[word].box))
            elif index not in bent:
                result.append(node)
        return diagram.rewired(result, diagram.outputs)


def _most_cups(neighbours: dict[int, list[int]]) -> set[int]:
    """Words with many legs in all, no two of them neighbours: the best choice there is, if they form a forest."""
    fixed = set(chain.from_iterable(neighbours.values())).difference(neighbours)
    parents = spanning_forest(neighbours, neighbours, barred=fixed)
    # How many more cups a word's subtree loses if the word bends than if it does not.
    advantage = {word: len(others) for word, others in neighbours.items()} | {NO_PARENT: 0}
    for word, parent in reversed(parents.items()):
        advantage[parent] -= max(0, advantage[word])
    bent: set[int] = set()
    for word in sorted(parents, key=lambda word: advantage[word] <= 0):
        if bent.isdisjoint(neighbours[word]):
            bent.add(word)
    return bent
