"""Circuits, drawn by Qiskit, and as TikZ by pytket. A post-selection is a ⟨0| box, with no classical wire."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from qnlpc.backends.tket import shape_to_tket
from qnlpc.drawing.angles import angle_label, as_latex, symbol_key
from qnlpc.drawing.figures import figure_svg, require_drawable
from qnlpc.drawing.picture import Picture
from qnlpc.drawing.terminal import MIN_WIDTH
from qnlpc.ir.circuit import DISCARD, POSTSELECT, RESET, Angle, Circuit, Op
from qnlpc.ir.errors import LimitError, require

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit.circuit import Parameter

# TeX has no length above 16,383 pt, and pytket does not fold.
MAX_TIKZ_COLUMNS = 200
_BOXES = {POSTSELECT: "⟨0|", DISCARD: "Tr", RESET: "|0⟩"}
_FOLD_LAYERS = 30
_SCALE, _NAME_POINTS, _ANGLE_POINTS = 0.7, 13, 11
_PLACEHOLDER = re.compile(r"\\text\{([^{}]*(?:\{\w*\})?[^{}]*)\(p(\d+)\)\}")


class CircuitPicture(Picture):
    preamble = "\\usetikzlibrary{quantikz}\n"
    font_points = _SCALE * _NAME_POINTS

    def __init__(self, circuit: Circuit) -> None:
        require_drawable(circuit)
        self.circuit = circuit
        self.key = symbol_key(circuit)
        self._ops = [op for op in circuit.ops if op.qubits]

    def text(self, width: int | None = None) -> str:
        drawing = self._qiskit().draw("text", fold=-1 if width is None else max(width, MIN_WIDTH))
        return "".join([line.rstrip() + "\n" for line in drawing.lines()])

    def svg(self) -> str:
        require("pylatexenc", "draw")
        with require("matplotlib.pyplot", "draw").ioff():
            style = {"name": "bw", "fontsize": _NAME_POINTS, "subfontsize": _ANGLE_POINTS}
            return figure_svg(self._qiskit().draw("mpl", style=style, fold=_FOLD_LAYERS, scale=_SCALE))

    def tikz(self) -> str:
        """pytket writes angles in half-turns and has no ⟨0|, so it gets numbered rotations to be relabelled."""
        ops = [
            Op("rz" if name in _BOXES else name, qubits, Angle.of(index) if angle or name in _BOXES else None)
            for index, (name, qubits, angle) in enumerate(self._ops)
        ]
        with TemporaryDirectory() as folder:
            path = Path(folder, "circuit.tex")
            shape_to_tket(replace(self.circuit, ops=tuple(ops), width=max(1, self.circuit.width))).to_latex_file(
                str(path)
            )
            picture = path.read_text().partition("\\begin{document}\n")[2].removesuffix("\\end{document}")
        if (columns := picture.partition("\\\\")[0].count("&")) > MAX_TIKZ_COLUMNS:
            raise LimitError(f"the circuit is {columns} gates long, and TeX takes {MAX_TIKZ_COLUMNS}; write it as SVG")

        def relabelled(match: re.Match[str]) -> str:
            name, _, angle = self._ops[int(match[2])]
            label = (
                f"{match[1]}$({as_latex(angle_label(angle))})$" if angle else rf"$\mathrm{{{as_latex(_BOXES[name])}}}$"
            )
            return rf"\text{{{label}}}"

        return _PLACEHOLDER.sub(relabelled, picture)

    def _qiskit(self) -> QuantumCircuit:
        qiskit = require("qiskit.circuit", "draw")
        result = qiskit.QuantumCircuit(qiskit.QuantumRegister(max(1, self.circuit.width), "q"))
        symbols: dict[str, Parameter] = {}
        for name, qubits, angle in self._ops:
            if name == RESET:
                result.reset(*qubits)
            elif name in _BOXES:
                result.append(qiskit.Instruction(name, 1, 0, [], label=_BOXES[name]), qubits)
            else:
                labels = [angle_label(angle)] if angle else []
                getattr(result, name)(*[symbols.setdefault(text, qiskit.Parameter(text)) for text in labels], *qubits)
        if outputs := self.circuit.outputs:
            result.add_register(qiskit.ClassicalRegister(len(outputs), "out"))
            result.measure(outputs, range(len(outputs)))
        return result
