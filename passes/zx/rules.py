"""ZX rewrite rules. Each removes spiders, holds for every value of the phases, and keeps the scalar."""

from __future__ import annotations

from collections.abc import Iterable

from qnlpc.ir.circuit import LOG_ROOT_TWO
from qnlpc.passes.zx.graph import Graph


def simplify(graph: Graph) -> Graph:
    """Apply the rules in place until none matches. All start from an inner spider with no phase."""
    boundary = {*graph.inputs, *graph.outputs, *graph.discarded}
    edges, phases = graph.edges, graph.phases
    # Gadgets go first, because fusing a leg into the hub would hide one.
    waiting = sorted([spider for spider in edges if spider not in phases], key=lambda s: len(edges[s]) == 3)
    while waiting:
        spider = waiting.pop()
        if spider in phases or spider in boundary or spider not in edges:
            continue
        around = edges[spider]
        if len(around) < len(_RULES) and not any(around.values()):
            changed = _RULES[len(around)](graph, spider, boundary)
            if changed is not None:
                graph.log_scale += 2 * LOG_ROOT_TWO
                waiting += changed
    return graph


def _drop_scalar(graph: Graph, spider: int, boundary: set[int]) -> Iterable[int]:
    return graph.remove(spider)


def _copy_state(graph: Graph, leaf: int, boundary: set[int]) -> Iterable[int] | None:
    """A leaf pins its neighbour to 0, and the neighbour's edges become phases."""
    (pinned,) = graph.edges[leaf]
    if pinned in boundary:
        return None
    graph.remove(leaf)
    if phase := graph.phases.pop(pinned, None):
        graph.turn(phase.scaled(-0.5))
    around = graph.remove(pinned)
    for other, edge in around.items():
        if edge is not None:
            graph.rotate(other, edge)
    return around


def _fuse(graph: Graph, middle: int, boundary: set[int]) -> Iterable[int] | None:
    """Two Hadamard edges in a row cancel, so their far ends are one spider. This is what removes a cup."""
    gone, kept = sorted(graph.edges[middle], key=lambda spider: (spider in boundary, len(graph.edges[spider])))
    if gone in boundary:
        return None
    graph.remove(middle)
    if phase := graph.phases.pop(gone, None):
        graph.rotate(kept, phase)
    graph.last_used[kept] = max(graph.last_used[kept], graph.last_used[gone])
    around = graph.remove(gone)
    for other, edge in around.items():
        graph.connect(kept, other, edge)
    return [kept, *around]


def _fold_gadget(graph: Graph, hub: int, boundary: set[int]) -> Iterable[int] | None:
    """A hub with a leaf and two more legs is one edge, which can then merge with its parallels."""
    leaves = [s for s in graph.edges[hub] if len(graph.edges[s]) == 1 and s in graph.phases and s not in boundary]
    if not leaves:
        return None
    graph.remove(leaves[-1])
    a, b = graph.remove(hub)
    graph.connect(a, b, graph.phases.pop(leaves[-1]))
    return a, b


_RULES = (_drop_scalar, _copy_state, _fuse, _fold_gadget)
