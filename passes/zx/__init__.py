"""ZX simplification of post-selected circuits: read a graph, apply rules, and extract a circuit again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from qnlpc.ir.circuit import Circuit
from qnlpc.passes.base import Pass
from qnlpc.passes.cost import cheapest
from qnlpc.passes.zx.balancing import balanced_plan, estimated_log_cost, unfused
from qnlpc.passes.zx.extraction import extract
from qnlpc.passes.zx.graph import Graph
from qnlpc.passes.zx.planning import promising_plans
from qnlpc.passes.zx.reading import read_circuit
from qnlpc.passes.zx.rules import simplify


@dataclass(frozen=True)
class SimplifyZX(Pass):
    """Fuse spiders across cups, cancel Hadamards and merge parallel edges, if that gives a cheaper circuit."""

    name = "zx"
    accepts = Circuit
    exact = True
    by_shape = True

    def __call__(self, circuit: Circuit) -> Circuit:
        return cheapest(circuit, extractions(simplify(read_circuit(circuit)), circuit))


@dataclass(frozen=True)
class RescaleEdges(Pass):
    """Divide single edges by their largest singular value, so that fewer shots are lost to each."""

    name = "rescale-edges"
    accepts = Circuit
    exact = True
    by_shape = True
    needs_angles = True

    def __call__(self, circuit: Circuit) -> Circuit:
        return cheapest(circuit, extractions(simplify(read_circuit(circuit)), circuit, rescale=True))


@dataclass(frozen=True)
class BalanceLoops(Pass):
    """Arrange a circuit for repeat-until-success. Unlike the other passes, it may add post-selections."""

    name = "balance-loops"
    accepts = Circuit
    exact = True
    by_shape = True

    rescale: bool = False

    def __call__(self, circuit: Circuit) -> Circuit:
        balanced = extract(balanced_plan(unfused(simplify(read_circuit(circuit))), self.rescale))
        plain = RescaleEdges()(circuit) if self.rescale else circuit
        return min(plain, replace(balanced, boxes=circuit.boxes, slots=circuit.slots), key=estimated_log_cost)


def extractions(graph: Graph, source: Circuit, *, rescale: bool = False) -> Iterator[Circuit]:
    """Circuits for the graph of `source` that keep as many shots as it does, the most promising first."""
    for plan in promising_plans(graph, rescale, source.width if rescale else 0):
        if plan.log_scale < source.log_scale + 1e-9:
            yield replace(extract(plan), boxes=source.boxes, slots=source.slots)
