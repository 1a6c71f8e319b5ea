"""Plans for repeat-until-success, where the cost is set by the longest chain of nested post-selections.

A tall tree is cut at an edge. Both sides are prepared on their own, and only then joined, which adds a
post-selection and halves the chain. The estimates here use the tree's shape and single edges, never its value.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import chain

from qnlpc.ir.circuit import LOG_ROOT_TWO, POSTSELECT, Circuit, without_reuse
from qnlpc.ir.gates import GATES
from qnlpc.ir.support.graphs import NO_PARENT, DisjointSets, spanning_forest
from qnlpc.passes.zx.graph import Graph
from qnlpc.passes.zx.planning import NO_SPIDER, ExtractionPlan

# The logarithm of the attempts that a typical post-selection takes.
_ATTEMPTS = math.log(2.3)
_MAX_LEGS = 5


def unfused(graph: Graph) -> Graph:
    """Split each spider of many legs into a balanced tree, in place, or its legs would join one after another."""
    waiting = list(graph.edges)
    for spider in waiting:
        legs = list(graph.edges[spider].items())
        if len(legs) > _MAX_LEGS:
            for half in (legs[: len(legs) // 2], legs[len(legs) // 2 : -1]):
                middle, part = graph.spider(), graph.spider()
                for other, edge in half:
                    del graph.edges[spider][other], graph.edges[other][spider]
                    graph.connect(part, other, edge)
                graph.connect(middle, part)
                graph.connect(spider, middle)
                graph.log_scale -= 2 * LOG_ROOT_TWO
                waiting.append(part)
    return graph


def balanced_plan(graph: Graph, rescale: bool = False) -> ExtractionPlan:
    plan = ExtractionPlan(graph, rescale)
    ahead, costs = plan.ahead, dict[int, float]()
    held = list(plan.roots)
    # A segment is what hangs below a held spider, away from the spider above it.
    segments = [(root, NO_SPIDER) for root in held]
    for segment in segments:
        if cut := _best_cut(plan, *segment, costs):
            above, upper, lower = cut
            plan.open(upper)
            plan.open(lower)
            held += upper, lower
            segments += segment, (upper, above), (lower, upper)
    for root in chain(held, (spider for spider in graph.edges if spider not in ahead)):
        if root not in ahead:
            plan.open(root)
        stack = [root]
        while stack:
            spider = stack.pop()
            children = _in_order(plan, spider, ahead[spider], costs)
            crossing = children[0] if children and plan.saving(spider, children[0]) >= 0 else None
            for child in reversed(children):
                if child != crossing:
                    plan.open(child)
            if crossing is None:
                plan.release(spider)
            else:
                plan.advance(spider, crossing)
            stack += children
    return plan


def _best_cut(plan: ExtractionPlan, root: int, above: int, costs: dict[int, float]) -> tuple[int, int, int] | None:
    """The edge below `root` whose cut saves most, if any does: the spider above it, and its two ends.

    Notes each subtree's cost in `costs`.
    """
    parents = spanning_forest(plan.graph.edges, [root], barred={above, *plan.ahead})
    children: dict[int, list[int]] = {NO_PARENT: []}
    for spider, parent in parents.items():
        children[parent].append(spider)
        children[spider] = []

    def merged(spider: int, branches: list[int]) -> tuple[float, float]:
        """The cost of gathering subtrees into a spider, and how often the costliest of them is run."""
        cost, runs, costliest = -math.inf, 0.0, max(branches, key=costs.__getitem__, default=None)
        for place, child in enumerate(_in_order(plan, spider, branches, costs)):
            free = not place and plan.graph.edges[spider][child] is None
            attempts = 0.0 if free else _ATTEMPTS - (0.0 if place else 2 * max(0.0, plan.saving(spider, child)))
            cost = _total([cost, costs[child], -math.inf if free else 0.0]) + attempts
            runs = attempts + (0.0 if child == costliest else runs)
        return cost, runs

    factors = {}
    for spider in reversed(parents):
        costs[spider], factors[spider] = merged(spider, children[spider])
    # Walk down the costliest chain, with how often its subtree is run and the cost of all that lies outside it.
    runs, outside = 0.0, -math.inf
    best, least, spider = None, costs[root], root
    while children[spider]:
        child = max(children[spider], key=costs.__getitem__)
        rest = _total([0.0, merged(spider, [other for other in children[spider] if other != child])[0]])
        cost = _total([costs[child], outside, runs + rest]) + 2 * _ATTEMPTS
        if cost < least and spider != root:
            best, least = (above, spider, child), cost
        runs += factors[spider]
        outside = _total([outside, runs + rest])
        above, spider = spider, child
    return best


def _in_order(plan: ExtractionPlan, spider: int, children: Iterable[int], costs: dict[int, float]) -> list[int]:
    """The children as they join. The qubit comes from the first; the costliest is last, so fewest failures spoil it."""
    edges = plan.graph.edges[spider]
    return sorted(children, key=lambda child: (edges[child] is not None, costs.get(child, 0.0)))


def estimated_log_cost(circuit: Circuit) -> float:
    """The logarithm of how many CX gates repeat-until-success runs, if every post-selection were a typical one."""
    circuit = without_reuse(circuit)
    groups = DisjointSets(circuit.width)
    costs = [0.0] * circuit.width
    for name, qubits, _ in circuit.ops:
        if name == POSTSELECT:
            costs[groups.find(qubits[0])] += _ATTEMPTS
        elif len(qubits) > 1:
            leader = groups.find(qubits[0])
            parts = [math.log(GATES[name].cx_count), costs[leader]]
            for qubit in qubits[1:]:
                if (other := groups.find(qubit)) != leader:
                    parts.append(costs[other])
                    leader = groups.union(leader, other)
            costs[leader] = _total(parts)
    return _total([0.0, *map(costs.__getitem__, set(groups.leaders()))])


def _total(logs: Iterable[float]) -> float:
    *others, largest = sorted(logs)
    return largest + math.log1p(sum([math.exp(log - largest) for log in others])) if math.isfinite(largest) else largest
