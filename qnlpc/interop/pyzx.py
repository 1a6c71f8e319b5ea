"""PyZX graphs in and out. Both directions keep the scalar, and neither rounds a phase."""

from __future__ import annotations

import cmath
import copy
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from qnlpc.interop.borrowed import BorrowedPass
from qnlpc.ir.circuit import DISCARD, LOG_ROOT_TWO, Angle, Circuit, Op
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError, require
from qnlpc.ir.unit import require_noiseless
from qnlpc.passes import zx
from qnlpc.passes.cost import Cost
from qnlpc.passes.zx.graph import Graph

if TYPE_CHECKING:
    from pyzx.graph.base import BaseGraph

# A vertex before all roots, so that one search covers a forest.
_START = "start"


def to_pyzx(circuit: Circuit, *, simplify: bool = True) -> BaseGraph:
    """The circuit as Z spiders and Hadamard edges, laid out by distance from the outputs.

    Slot k is the variable `pk`, in half-turns. Discarded qubits become further outputs, after the circuit's.
    """
    pyzx = require("pyzx", "zx")
    require_noiseless(circuit)
    source = zx.simplify(zx.read_circuit(circuit)) if simplify else zx.read_circuit(circuit)
    graph = pyzx.Graph()
    places = _places(source)
    root_twos, phase = round(source.log_scale / LOG_ROOT_TWO), source.phase
    graph.scalar.add_float(math.exp(source.log_scale - root_twos * LOG_ROOT_TWO))

    def half_turns(angle: Angle) -> Any:
        variable = require("pyzx.symbolic", "zx").new_var
        terms = [variable(f"p{slot}", False, graph.var_registry) * Fraction(factor) for slot, factor in angle.terms]
        return sum(terms, _exact(angle.constant / math.pi))

    def spider(qubit: float, row: float, angle: Angle | None = None) -> int:
        nonlocal phase
        if angle is not None:
            phase = phase.plus(angle.scaled(-0.5))
        return graph.add_vertex(pyzx.VertexType.Z, qubit, row, angle and half_turns(angle))

    def boundary(end: int, row: float) -> int:
        vertex = graph.add_vertex(pyzx.VertexType.BOUNDARY, places[end][0], row)
        graph.add_edge((vertex, vertices[end]))
        return vertex

    vertices = {vertex: spider(*places[vertex], source.phases.get(vertex)) for vertex in source.edges}
    for a, b, edge in [(a, b, edge) for a, around in source.edges.items() for b, edge in around.items() if a < b]:
        legs = [(vertices[a], vertices[b])]
        if edge is not None:
            qubit, row = ((near + far) / 2 for near, far in zip(places[a], places[b]))
            hub = spider(qubit, row)
            legs = [(hub, end) for end in (*legs[0], spider(qubit - 0.7, row, edge))]
        graph.add_edges(legs, pyzx.EdgeType.HADAMARD)
        root_twos += 1
    last = max([row for _, row in places.values()], default=0)
    graph.set_inputs(tuple(boundary(end, 0) for end in source.inputs))
    graph.set_outputs(tuple(boundary(end, last + 1) for end in source.outputs + source.discarded))
    graph.scalar.add_power(root_twos)
    graph.scalar.add_phase(half_turns(phase))
    return graph


def from_pyzx(graph: BaseGraph, like: Circuit | None = None) -> Circuit:
    """A post-selected circuit for any graph of Z and X spiders, states included.

    The variable `pk` is slot k of the circuit `like`, which alone knows whose angle that is. Without `like`, each
    variable of another name becomes a box with one slot, in radians.
    """
    slots = {f"p{slot}": slot for slot in range(sum(like.slots))} if like else {}

    def slot_of(name: str) -> int:
        if like and name not in slots:
            raise InputError(f"the graph's variable {name!r} is no slot of the circuit")
        if not like and re.fullmatch(r"p\d+", name):
            raise InputError(f"the variable {name!r} does not say whose angle it is; give its circuit as `like`")
        return slots.setdefault(name, len(slots))

    plans = zx.promising_plans(zx.simplify(_read(graph, slot_of)))
    circuit = min(map(zx.extract, plans), key=lambda c: (round(c.log_scale, 9), Cost.of(c).cx))
    if like:
        return replace(circuit, boxes=like.boxes, slots=like.slots)
    return replace(circuit, boxes=tuple(Box(name, (), ()) for name in slots), slots=(1,) * len(slots))


def phase_angle(phase: Any, slot_of: Callable[[str], int] = lambda name: int(name[1:])) -> Angle:
    """One of PyZX's phases, in radians. By default the variable `pk` is slot k, as `to_pyzx` has it."""
    angle = Angle()
    for factor, term in getattr(phase, "terms", [(phase, None)]):
        variables = term.vars if term else []
        if sum(power for _, power in variables) > 1 or any(variable.is_bool for variable, _ in variables):
            raise InputError(f"the phase {phase} is not linear in real variables")
        slots = tuple((slot_of(variable.name), float(factor)) for variable, _ in variables)
        angle = angle.plus(Angle(0.0, slots) if slots else Angle(float(factor) * math.pi))
    return angle


@dataclass(frozen=True)
class PyzxReduce(BorrowedPass):
    """Run PyZX's `full_reduce`, and keep the result if its circuit is cheaper."""

    name = "pyzx-reduce"

    def candidates(self, circuit: Circuit) -> Iterator[Circuit]:
        graph = to_pyzx(circuit)
        require("pyzx", "zx").full_reduce(graph)
        try:
            reduced = from_pyzx(graph, circuit)
        except _ZeroGraph:
            return
        kept = len(circuit.outputs)
        discards = tuple(Op(DISCARD, (qubit,)) for qubit in reduced.outputs[kept:])
        yield replace(reduced, ops=reduced.ops + discards, outputs=reduced.outputs[:kept])


class _ZeroGraph(InputError):
    """A graph whose scalar is zero."""


def _read(graph: BaseGraph, slot_of: Callable[[str], int]) -> Graph:
    pyzx = require("pyzx", "zx")
    result = Graph()

    def spider(phase: Any = 0, row: float = 0) -> int:
        made, angle = result.spider(row), phase_angle(phase, slot_of)
        result.rotate(made, angle)
        result.turn(angle.scaled(0.5))
        return made

    for vertex in graph.vertices():
        if graph.type(vertex) not in (pyzx.VertexType.BOUNDARY, pyzx.VertexType.Z, pyzx.VertexType.X):
            raise InputError(f"vertex {vertex} is a {graph.type(vertex).name}; only Z and X spiders can be read")
    spiders = {vertex: spider(graph.phase(vertex), graph.row(vertex)) for vertex in graph.vertices()}
    for edge in graph.edges():
        ends = graph.edge_st(edge)
        turns = [graph.type(end) for end in ends].count(pyzx.VertexType.X)
        if graph.edge_type(edge) == pyzx.EdgeType.HADAMARD:
            turns += 1
        # A plain edge is two Hadamard edges in a row.
        path = [spiders[ends[0]], *([] if turns % 2 else [spider(0, graph.row(ends[0]))]), spiders[ends[1]]]
        for a, b in pairwise(path):
            result.connect(a, b)
            result.log_scale -= LOG_ROOT_TWO
    result.inputs, result.outputs = ([spiders[end] for end in ends] for ends in (graph.inputs(), graph.outputs()))

    scalar = copy.copy(graph.scalar)
    result.turn(phase_angle(scalar.phase, slot_of))
    result.log_scale += scalar.power2 * LOG_ROOT_TWO
    scalar.phase, scalar.power2 = Fraction(0), 0
    try:
        factor = complex(scalar.to_number())
    except (TypeError, AttributeError):
        raise InputError("the graph's scalar has a symbolic factor; substitute its variables first") from None
    if not factor:
        raise _ZeroGraph("the graph is zero, which no circuit that keeps a shot can be")
    result.log_scale += math.log(abs(factor))
    result.turn(Angle(cmath.phase(factor)))
    return result


def _exact(number: float) -> Fraction:
    """A simple fraction where the number is one but for rounding, so that PyZX sees Clifford phases."""
    simple = Fraction(number).limit_denominator(64)
    return simple if abs(simple - number) < 1e-14 else Fraction(number)


def _places(graph: Graph) -> dict[int, tuple[float, float]]:
    """(qubit, row) for each spider: a depth-first tree, with the outputs on the right."""
    import networkx

    roots = [*graph.outputs, *graph.discarded, *graph.edges]
    links = networkx.DiGraph()
    links.add_edges_from([(_START, root) for root in roots])
    links.add_edges_from([(spider, other) for spider, around in graph.edges.items() for other in reversed(around)])
    places: dict[int, tuple[float, float]] = {}
    line, last_depth = -2, math.inf
    for parent, spider in networkx.dfs_edges(links, _START):
        # An edge with an angle needs a row for its phase.
        depth = 0 if parent == _START else places[parent][1] + (1 if graph.edges[parent][spider] is None else 2)
        if depth <= last_depth:
            line += 2
        places[spider], last_depth = (line, depth), depth
    deepest = max([depth for _, depth in places.values()], default=0)
    return {spider: (qubit, 1 + deepest - depth) for spider, (qubit, depth) in places.items()}
