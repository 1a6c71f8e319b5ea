"""The shared graph helpers against networkx, and the IR as networkx graphs."""

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import circuits, diagrams

from qnlpc.ir import Circuit, Op, Pregroup, parse_type
from qnlpc.ir.support.graphs import NO_PARENT, DisjointSets, spanning_forest
from qnlpc.passes.circuit_ansatze import IQP

vertices = st.integers(0, 11)
edges = st.lists(st.tuples(vertices, vertices), max_size=16)
SENTENCE = Pregroup(("owls", "hunt", "mice"), tuple(map(parse_type, ["n", "n.r s n.l", "n"])), ((0, 1), (3, 4)))


def graph_of(pairs):
    graph = networkx.empty_graph(12)
    graph.add_edges_from(pairs)
    return graph


@given(edges, st.sets(vertices, max_size=3), st.sets(vertices, max_size=3))
def test_a_spanning_forest_reaches_each_vertex_by_a_shortest_path(pairs, first, barred):
    graph = graph_of(pairs)
    allowed = graph.subgraph(set(graph) - (barred - first))
    parents = spanning_forest(graph.adj, sorted(allowed), first=first, barred=barred)
    roots = first | {min(part) for part in networkx.connected_components(allowed) if part.isdisjoint(first)}
    depths = {NO_PARENT: -1}
    for vertex, parent in parents.items():
        assert vertex in roots if parent == NO_PARENT else graph.has_edge(parent, vertex)
        depths[vertex] = depths[parent] + 1
    assert depths == {NO_PARENT: -1} | networkx.multi_source_dijkstra_path_length(allowed, roots)


@given(edges)
def test_disjoint_sets_are_led_by_the_least_of_each_component(pairs):
    sets = DisjointSets(11)
    assert sets.add() == 11
    for pair in pairs:
        sets.union(*map(sets.find, pair))
    expected = [min(networkx.node_connected_component(graph_of(pairs), vertex)) for vertex in range(12)]
    assert sets.leaders() == list(map(sets.find, range(12))) == sets.leaders() == expected


def test_a_sentences_graph_names_its_words_and_wires():
    graph = SENTENCE.to_diagram().to_networkx()
    assert graph.nodes[1] == {"kind": "box", "name": "hunt", "type": "n.r s n.l"}
    assert graph.edges[1, ("output", 0), 2] == {"type": "s", "source_port": 1, "target_port": 0}
    assert [graph.nodes[node]["kind"] for node in graph.successors(1)] == ["cup", "cup", "output"]
    assert networkx.is_tree(graph)


@given(diagrams(discards=True))
def test_a_diagrams_graph_holds_each_wire_at_its_ports(diagram):
    graph = diagram.to_networkx()
    assert networkx.is_directed_acyclic_graph(graph)
    for number, node in enumerate(diagram.nodes):
        used = sorted((port, wire) for *_, wire, port in graph.in_edges(number, "target_port", keys=True))
        made = sorted((port, wire) for *_, wire, port in graph.out_edges(number, "source_port", keys=True))
        assert (used, made) == (list(enumerate(node.inputs)), list(enumerate(node.outputs)))


@given(circuits(discards=True))
def test_a_circuits_graph_follows_each_qubit_through_its_operations(circuit):
    graph = circuit.to_networkx()
    for qubit in range(circuit.width):
        path = [number for number, op in enumerate(circuit.ops) if qubit in op.qubits]
        path += [("output", place) for place, output in enumerate(circuit.outputs) if output == qubit]
        assert {(a, b) for a, b, on in graph.edges(data="qubit") if on == qubit} == set(networkx.utils.pairwise(path))
    assert [graph.nodes[number]["kind"] for number in range(len(circuit.ops))] == [op.name for op in circuit.ops]


def test_a_circuits_graph_has_its_inputs_and_the_owners_of_its_angles():
    graph = IQP()(SENTENCE.to_diagram()).to_networkx()
    assert [words for _, words in graph.nodes(data="words") if words] == [("owls",)] * 3 + [("hunt",)] * 2 + [
        ("mice",)
    ] * 3
    opened = Circuit(1, (Op("h", (0,)),), (0,), inputs=(0,)).to_networkx()
    assert list(opened.edges()) == [(("input", 0), 0), (0, ("output", 0))]


def test_a_networks_graph_can_be_contracted():
    graph = IQP("n=2").network(SENTENCE.to_diagram()).to_networkx()
    random = np.random.default_rng(0)
    arrays = {"owls": random.normal(size=4), "hunt": random.normal(size=(4, 2, 4)), "mice": random.normal(size=4)}
    operands = []
    for tensor, name in networkx.get_node_attributes(graph, "name").items():
        axes = sorted((edge["axis"], index, edge["size"]) for (_, index), edge in graph[tensor].items())
        assert tuple(size for *_, size in axes) == arrays[name].shape
        operands += [arrays[name], [index for _, index, _ in axes]]
    outputs = [index for (_, index), role in graph.nodes(data="role") if role == "output"]
    assert np.einsum(*operands, outputs) == pytest.approx(np.einsum("a,asb,b->s", *arrays.values()))
    assert networkx.is_bipartite(graph) and graph.nodes["index", outputs[0]]["place"] == 0
