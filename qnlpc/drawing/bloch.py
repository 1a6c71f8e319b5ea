"""States as arrows on Bloch spheres, which Qiskit draws."""

from __future__ import annotations

import io
from collections.abc import Mapping
from pathlib import Path

from qnlpc.drawing.picture import write_file
from qnlpc.ir.errors import LimitError, UsageError, require
from qnlpc.ir.support.arrays import Floats
from qnlpc.textfiles import FilePath

MAX_ARROWS, _PER_ROW = 10, 4


def save_bloch_spheres(vectors: Mapping[str, Floats], path: FilePath) -> None:
    """A sphere for each qubit, with an arrow for each name. `vectors` has a row for each qubit of each state."""
    if (ending := Path(path).suffix.lower()) not in (".png", ".svg", ".pdf"):
        raise UsageError(f"{path}: end the name with .png, .svg or .pdf")
    if len(vectors) > MAX_ARROWS:
        raise LimitError(f"these words have {len(vectors)} states, and a Bloch sphere takes {MAX_ARROWS}")
    if not (qubits := max(map(len, vectors.values()), default=0)):
        raise UsageError("Bloch spheres need a word whose state is one of qubits")
    rows, columns = -(-qubits // _PER_ROW), min(qubits, _PER_ROW)
    figure = require("matplotlib.figure", "draw").Figure(figsize=(4 * columns + 2, 4 * rows), layout="constrained")
    colours = {name: f"C{number}" for number, name in enumerate(vectors)}
    for qubit in range(qubits):
        axes = figure.add_subplot(rows, columns, qubit + 1, projection="3d")
        sphere = require("qiskit.visualization.bloch", "draw").Bloch(figure, axes, font_size=12)
        names = [name for name in vectors if qubit < len(vectors[name])]
        sphere.vector_color, sphere.vector_width = [colours[name] for name in names], 2
        sphere.add_vectors([vectors[name][qubit] for name in names])
        sphere.render(f"qubit {qubit}")
    lines = [figure.axes[0].plot([], [], colour)[0] for colour in colours.values()]
    for text in figure.legend(lines, [f" {name}" for name in vectors], loc="outside right center").get_texts():
        text.set_parse_math(False)
    file = io.BytesIO()
    figure.savefig(file, format=ending[1:], dpi=150)
    write_file(path, file.getvalue())
