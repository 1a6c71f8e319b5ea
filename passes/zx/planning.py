"""Decide which edges of a graph a qubit travels along, and in which order.

Any graph is a circuit: give each spider a qubit in |+⟩, apply the edges as gates, and post-select ⟨+|.
Where one qubit can instead cross an edge, from spider to spider, more shots are kept. A Hadamard edge can
always be crossed. Any other edge is a matrix that is not unitary, and can be crossed once its angle is known.

Plans grow backwards in time from the outputs, so they cannot get stuck: at worst they open one more qubit.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from qnlpc.ir.circuit import LOG_ROOT_TWO
from qnlpc.ir.support.graphs import NO_PARENT, spanning_forest
from qnlpc.passes.zx.graph import Edge, Graph

# A step of a plan is (move, spider, other).
START = 0  # a qubit in |+⟩ takes up the spider
JOIN = 1  # a gate applies the edge between the spider and the other
CROSS = 2  # the spider's qubit moves along the edge to the other
END = 3  # the spider's qubit is post-selected on ⟨+|
NO_SPIDER = -1


def largest_singular_value(angle: float) -> float:
    """Half the largest singular value of the matrix of an edge with this angle."""
    return max(abs(math.cos(angle / 2)), abs(math.sin(angle / 2)))


class ExtractionPlan:
    """The moves that make a graph a circuit, as `steps` that run backwards in time.

    `gain` is the logarithm of the amplitude that the crossings save.
    """

    def __init__(self, graph: Graph, rescale: bool) -> None:
        self.graph, self.rescale = graph, rescale
        self.steps: list[tuple[int, int, int]] = []
        self.gain = 0.0
        self.inputs = set(graph.inputs)
        self.roots = graph.outputs + graph.discarded
        self.ahead: dict[int, dict[int, Edge]] = {}
        """For each spider that has been reached, its edges to those that have not."""
        for root in self.roots:
            self._reach(root)

    @property
    def log_scale(self) -> float:
        """The circuit's `log_scale`. Starting a qubit and post-selecting one each cost √2; crossings save some."""
        root_twos = 2 * len(self.graph.edges) - len(self.inputs) - len(self.roots)
        return self.graph.log_scale + root_twos * LOG_ROOT_TWO - self.gain

    def saving(self, spider: int, other: int) -> float:
        """What crossing an edge would gain, or a negative number if it cannot be crossed."""
        edge = self.graph.edges[spider][other]
        if spider in self.inputs:
            return -1.0
        if edge is None:
            return LOG_ROOT_TWO
        return -math.log(largest_singular_value(edge.constant)) if self.rescale and not edge.terms else -1.0

    def open(self, spider: int) -> None:
        self.steps.append((END, spider, NO_SPIDER))
        self._reach(spider)

    def advance(self, spider: int, other: int) -> None:
        self.gain += self.saving(spider, other)
        self.steps.append((CROSS, other, spider))
        self._reach(other, spider)

    def release(self, spider: int) -> None:
        if spider not in self.inputs:
            self.steps.append((START, spider, NO_SPIDER))

    def _reach(self, spider: int, crossed: int = NO_SPIDER) -> None:
        reached = self.ahead
        ahead = {}
        for other, edge in self.graph.edges[spider].items():
            if other not in reached:
                ahead[other] = edge
                continue
            del reached[other][spider]
            if other != crossed:
                self.steps.append((JOIN, spider, other))
        reached[spider] = ahead


def promising_plans(graph: Graph, rescale: bool = False, width: int = 0) -> Iterator[ExtractionPlan]:
    """The plans worth trying, the best guess first. Each is made only when it is asked for."""
    cycles = sum(map(len, graph.edges.values())) // 2 - len(graph.edges) + 1
    # The allowance covers the cycles that rewrites leave. Deep ansätze have several to a word, and defeat a tree plan.
    if cycles > 4 + len(graph.edges) // 32:
        yield flow_plan(graph, rescale)
        return
    tree = tree_plan(graph, rescale, width)
    if cycles < 1 and len(tree.roots) == 1:
        yield tree
        yield flow_plan(graph, rescale)
        return
    flow = flow_plan(graph, rescale)
    flow_first = flow.gain > tree.gain + 1e-9
    yield from (flow, tree) if flow_first else (tree,)
    if width:
        yield tree_plan(graph, rescale)
    if not flow_first:
        yield flow


def tree_plan(graph: Graph, rescale: bool = False, width: int = 0) -> ExtractionPlan:
    """Work subtree by subtree, the widest first in time, which on a tree needs the fewest qubits at once.

    Qubits to spare, up to `width`, go to crossing the edges that gain most.
    """
    plan = ExtractionPlan(graph, rescale)
    ahead = plan.ahead
    roots, needs = _needs(graph, plan.roots)
    # A task is (spider, qubits allowed, heaviest child, child to cross to). Each spider has two: a visit, which names
    # no children and chooses them, and a return once its lighter children are done.
    tasks = [(root, max(needs[root], width), NO_SPIDER, NO_SPIDER) for root in reversed(roots)]
    claimed = set(plan.roots)
    while tasks:
        spider, allowed, heaviest, crossing = tasks.pop()
        if heaviest != NO_SPIDER:
            if heaviest != crossing and heaviest not in ahead:
                plan.open(heaviest)
                claimed.add(heaviest)
                tasks.append((heaviest, allowed, NO_SPIDER, NO_SPIDER))
                allowed -= 1
            if crossing != NO_SPIDER and crossing not in ahead:
                plan.advance(spider, crossing)
                claimed.add(crossing)
                tasks.append((crossing, allowed, NO_SPIDER, NO_SPIDER))
            else:
                plan.release(spider)
            continue
        if spider in claimed:
            claimed.remove(spider)
        elif spider in ahead:
            continue
        else:
            plan.open(spider)
        children = ahead[spider]
        if not children:
            plan.release(spider)
            continue
        savings = {child: plan.saving(spider, child) for child in children}
        if len(children) == 1:
            (heaviest,) = (crossing,) = children
        else:
            crossing = max(children, key=savings.__getitem__)
            heaviest = max(children, key=lambda child: (needs[child], savings[child]))
            if needs[heaviest] < allowed and savings[crossing] >= 0:
                heaviest = crossing
            elif allowed < 3 and children[crossing] is not None:
                # Rescaling borrows a qubit, and there is none to spare while the heaviest child waits.
                crossing = heaviest
        if savings[crossing] < 0:
            crossing = NO_SPIDER
        tasks.append((spider, allowed, heaviest, crossing))
        tasks += [
            (child, allowed - 1, NO_SPIDER, NO_SPIDER) for child in children if child != heaviest and child != crossing
        ]
    return plan


def _needs(graph: Graph, outputs: list[int]) -> tuple[list[int], dict[int, int]]:
    """The roots of a spanning forest, and the qubits that each subtree of it needs at once."""
    edges = graph.edges

    def leaves_first() -> Iterator[int]:
        # A part with no output is rooted at a leaf, so that one qubit can run right through it.
        yield from sorted(edges, key=lambda spider: (len(edges[spider]), any(edges[spider].values())))

    parents = spanning_forest(edges, leaves_first(), first=outputs)
    needs = dict.fromkeys(parents, 1)
    widest_child = dict.fromkeys(parents, 0)
    roots = []
    for spider, parent in reversed(parents.items()):
        if parent == NO_PARENT:
            roots.append(spider)
        else:
            need = needs[spider]
            rival = widest_child[parent]
            widest_child[parent] = max(rival, need)
            needs[parent] = max(needs[parent], need, min(rival, need) + 1, 1 if edges[parent][spider] is None else 2)
    return roots[::-1], needs


def flow_plan(graph: Graph, rescale: bool = False) -> ExtractionPlan:
    """Follow the causal flow of the circuit that the graph came from, which suits deep circuits."""
    plan = ExtractionPlan(graph, rescale)
    ahead = plan.ahead
    by_time = sorted(graph.edges, key=graph.last_used.__getitem__)
    waiting, held = list(plan.roots), set(plan.roots)
    rescalable: list[int] = []
    while True:
        # Rescaling borrows a qubit, so it waits until no other spider can move.
        borrowing = not waiting
        spider = waiting.pop() if waiting else rescalable.pop() if rescalable else NO_SPIDER
        if spider == NO_SPIDER:
            while by_time and by_time[-1] in ahead:
                by_time.pop()
            if not by_time:
                return plan
            reached = by_time.pop()
            plan.open(reached)
        elif spider not in held or len(ahead[spider]) > 1:
            continue
        elif not ahead[spider]:
            held.remove(spider)
            plan.release(spider)
            continue
        else:
            ((reached, edge),) = ahead[spider].items()
            if plan.saving(spider, reached) < 0:
                continue
            if edge is not None and not borrowing:
                rescalable.append(spider)
                continue
            held.remove(spider)
            plan.advance(spider, reached)
        held.add(reached)
        waiting += [reached, *graph.edges[reached]]
