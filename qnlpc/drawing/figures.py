"""What circuits and ZX graphs share, as pictures that other libraries draw with Matplotlib."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

from qnlpc.ir.circuit import Circuit
from qnlpc.ir.errors import LimitError, require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_OPERATIONS, MAX_QUBITS = 3000, 200


def require_drawable(circuit: Circuit) -> None:
    if len(circuit.ops) > MAX_OPERATIONS or circuit.width > MAX_QUBITS:
        raise LimitError(
            f"the circuit has {len(circuit.ops):,} operations on {circuit.width:,} qubits, "
            f"and a picture takes {MAX_OPERATIONS:,} on {MAX_QUBITS}"
        )


def figure_svg(figure: Figure) -> str:
    """Close a figure, and give its SVG: the same bytes for the same figure."""
    pyplot = require("matplotlib.pyplot", "draw")
    file = io.StringIO()
    metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    # Cropping to what is drawn would draw it all twice, so the axes are made to fill the figure instead.
    figure.axes[0].set_position((0, 0, 1, 1))
    with pyplot.rc_context({"svg.hashsalt": "qnlpc", "svg.fonttype": "path", "savefig.bbox": "standard"}):
        figure.savefig(file, format="svg", facecolor="white", metadata=metadata)
    pyplot.close(figure)
    svg = file.getvalue()
    return svg[svg.index("<svg") :]
