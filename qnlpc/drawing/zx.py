"""ZX graphs, drawn by PyZX. It has no text form, so a terminal gets the graph as a diagram of boxes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from qnlpc.drawing.angles import angle_label, as_latex, symbol_key
from qnlpc.drawing.diagrams import diagram_scene
from qnlpc.drawing.figures import figure_svg, require_drawable
from qnlpc.drawing.picture import Picture
from qnlpc.drawing.terminal import to_terminal
from qnlpc.interop.pyzx import phase_angle, to_pyzx
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.diagram import Box, DiagramBuilder
from qnlpc.ir.errors import require
from qnlpc.ir.types import Simple

if TYPE_CHECKING:
    from pyzx.graph.base import BaseGraph

_INCHES_PER_UNIT = 0.5
_LINE, _LETTER = 1.2, 0.19
# PyZX's TikZ names these styles and leaves them to the document.
_STYLES = """[x=1.1cm, y=0.7cm, none/.style={inner sep=0pt},
  Z dot/.style={draw, circle, fill=green!20, inner sep=0pt, minimum size=2.5mm},
  Z phase dot/.style={draw, rounded corners=2mm, fill=green!20, inner sep=2pt, minimum size=4mm, font=\\footnotesize},
  hadamard edge/.style={cyan!50!blue, dashed, thick}]"""


class ZXPicture(Picture):
    font_points = tikz_font_points = 8

    def __init__(self, circuit: Circuit) -> None:
        require_drawable(circuit)
        self.pyzx = require("pyzx", "zx")
        self.graph = to_pyzx(circuit)
        self.key = symbol_key(circuit)
        self.labels = {
            vertex: angle_label(phase_angle(phase)) for vertex, phase in self.graph.phases().items() if phase != 0
        }
        self.order = _arrange(self.graph, self.labels)

    def svg(self) -> str:
        pyplot, graph = require("matplotlib.pyplot", "draw"), self._labelled(str)
        rows, qubits = ([*places.values()] or [0] for places in (graph.rows(), graph.qubits()))
        left, right, bottom, top = min(rows) - 1, max(rows) + 1, -max(qubits) - 1, -min(qubits) + 0.5
        size = (right - left) * _INCHES_PER_UNIT, (top - bottom) * _INCHES_PER_UNIT
        # Outside a notebook, PyZX would show the figure in a window and wait for it to close.
        mode, self.pyzx.settings.mode = self.pyzx.settings.mode, "notebook"
        try:
            with pyplot.ioff():
                figure = self.pyzx.draw_matplotlib(graph, figsize=size)
        finally:
            self.pyzx.settings.mode = mode
        (axes,) = figure.axes
        axes.set(adjustable="box", xlim=(left, right), ylim=(bottom, top))
        # Print without colour must still tell a Hadamard edge from a plain one. An edge that bends is a patch.
        straight = [line for line in axes.lines if line.get_color() != "black"]
        bent = [patch for patch in axes.patches if any(patch.get_edgecolor()[:3])]
        for edge in straight + bent:
            edge.set_linestyle("dashed")
        for label in axes.texts:
            label.set_bbox({"facecolor": "white", "linewidth": 0, "pad": 0.5})
        return figure_svg(figure)

    def tikz(self) -> str:
        picture = self.pyzx.tikz.to_tikz(self._labelled(as_latex))
        return re.sub(r"(?m)^(%.*|.*pgfonlayer.*|)\n", "", picture).replace(
            "{tikzpicture}", "{tikzpicture}" + _STYLES, 1
        )

    def text(self, width: int | None = None) -> str:
        graph, hadamard = self.graph, self.pyzx.EdgeType.HADAMARD
        outputs = graph.outputs()
        rank = {vertex: (vertex in outputs, index) for index, vertex in enumerate(self.order)}
        builder = DiagramBuilder()
        arriving: dict[int, list[int]] = {vertex: [] for vertex in rank}
        for vertex in self.order:
            if vertex not in outputs:
                later = sorted(
                    [other for other in graph.neighbors(vertex) if rank[other] > rank[vertex]], key=rank.__getitem__
                )
                edges = [graph.edge_type(graph.edge(vertex, other)) for other in later]
                made = tuple([Simple("H" if edge == hadamard else "id") for edge in edges])
                name = "in" if vertex in graph.inputs() else f"Z({self.labels.get(vertex, 0)})"
                box = Box(name, tuple([builder.wires[wire] for wire in arriving[vertex]]), made)
                for other, wire in zip(later, builder.box(box, *arriving[vertex])):
                    arriving[other].append(wire)
        return to_terminal(diagram_scene(builder.build([arriving[vertex][0] for vertex in outputs])), width)

    def _labelled(self, spell: Callable[[str], str]) -> BaseGraph:
        """A copy in which each phase is a variable named by its label, since PyZX prints exact binary fractions."""
        graph = self.graph.clone()
        for vertex, label in self.labels.items():
            graph.set_phase(vertex, self.pyzx.symbolic.new_var(spell(label), False))
        return graph


def _arrange(graph: BaseGraph, labels: dict[int, str]) -> list[int]:
    """Place the vertices as a breadth-first tree that grows left from the outputs; returns them, children first.

    No edge then spans more than one column, so none runs through a spider. Columns widen to hold their labels.
    """
    import networkx

    links, forest = networkx.DiGraph(), networkx.DiGraph()
    for vertex in graph.vertices():
        # Dead ends go last, so that chains stay straight.
        others = sorted(graph.neighbors(vertex), key=lambda other: graph.vertex_degree(other) == 1)
        links.add_edges_from([(vertex, other) for other in others])
    columns: dict[int, list[int]] = defaultdict(list)
    for roots in (graph.outputs(), *[(vertex,) for vertex in graph.vertices()]):
        if not roots or roots[0] in forest:
            continue
        # The roots hang from one more node, so that their trees grow together.
        links.add_edges_from([(roots, root) for root in roots])
        forest.add_node(roots, depth=-1, line=0.0)
        for parent, vertex in networkx.bfs_edges(links, roots):
            depth, line = forest.nodes[parent]["depth"] + 1, forest.nodes[parent]["line"]
            if columns[depth]:
                line = max(line, graph.qubit(columns[depth][-1]) + _LINE)
            graph.set_qubit(vertex, line)
            columns[depth].append(vertex)
            forest.add_node(vertex, depth=depth, line=line)
            forest.add_edge(parent, vertex)
    left = 0.0
    for column in reversed(columns.values()):
        width = max(1.0, *[_LETTER * (2 + len(labels.get(vertex, ""))) for vertex in column])
        for vertex in column:
            graph.set_row(vertex, left + width / 2)
        left += width
    return [vertex for vertex in networkx.dfs_postorder_nodes(forest) if isinstance(vertex, int)]
