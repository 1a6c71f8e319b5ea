"""Graph-like ZX diagrams with symbolic phases and an exact scalar."""

from __future__ import annotations

import math
from typing import TypeAlias

from qnlpc.ir.circuit import Angle

Edge: TypeAlias = Angle | None
"""A Hadamard edge, (-1)^xy, is None. An angle is a phase gadget with two legs: the diagonal of Rzz."""

_QUARTER_TURN = Angle(math.pi / 2)


class Graph:
    """Z spiders, each a bit x that weighs Rz(phase)[x], joined by at most one edge a pair.

    The graph means exp(`log_scale` + i·`phase`) times the product of all weights, summed over the spiders
    that are on no boundary. No spider is two inputs, or two of the outputs and discarded qubits.
    `last_used` says when the source circuit last touched each spider.
    """

    def __init__(self) -> None:
        self.edges: dict[int, dict[int, Edge]] = {}
        self.phases: dict[int, Angle] = {}
        self.last_used: list[float] = []
        self.inputs: list[int] = []
        self.outputs: list[int] = []
        self.discarded: list[int] = []
        self.log_scale = 0.0
        self._constant = 0.0
        self._terms: list[Angle] = []

    @property
    def phase(self) -> Angle:
        terms: dict[int, float] = {}
        for angle in self._terms:
            for slot, coefficient in angle.terms:
                terms[slot] = terms.get(slot, 0.0) + coefficient
        return Angle(math.remainder(self._constant, math.tau), tuple([term for term in terms.items() if term[1]]))

    def turn(self, angle: Angle) -> None:
        """Add to the global phase."""
        self._constant += angle.constant
        if angle.terms:
            self._terms.append(angle)

    def spider(self, time: float = 0) -> int:
        spider = len(self.last_used)
        self.last_used.append(time)
        self.edges[spider] = {}
        return spider

    def rotate(self, spider: int, angle: Angle) -> None:
        earlier = self.phases.pop(spider, None)
        if earlier is not None:
            angle = earlier.plus(angle)
        if angle.terms or not self._absorbs(angle):
            self.phases[spider] = angle

    def connect(self, a: int, b: int, edge: Edge = None) -> None:
        """Add an edge, merging it with any that is there."""
        if a == b:
            if edge is None:
                self.rotate(a, Angle(math.pi))
            self.turn(_QUARTER_TURN if edge is None else edge.scaled(-0.5))
            return
        near, far = self.edges[a], self.edges[b]
        if b in near:
            other = near.pop(b)
            del far[a]
            if edge is None and other is None:
                return
            edge = self._as_gadget(a, b, edge).plus(self._as_gadget(a, b, other))
        if edge is None or edge.terms or not self._absorbs(edge):
            near[b] = far[a] = edge

    def remove(self, spider: int) -> dict[int, Edge]:
        """Take a spider out with its edges, and return those."""
        edges = self.edges.pop(spider)
        for other in edges:
            del self.edges[other][spider]
        return edges

    def _as_gadget(self, a: int, b: int, edge: Edge) -> Angle:
        if edge is not None:
            return edge
        self.rotate(a, _QUARTER_TURN)
        self.rotate(b, _QUARTER_TURN)
        self._constant += math.pi / 4
        return Angle(-math.pi / 2)

    def _absorbs(self, angle: Angle) -> bool:
        """A rotation by whole turns is only a sign, which the scalar takes."""
        if not angle.is_whole_turns():
            return False
        self._constant -= angle.constant / 2
        return True
