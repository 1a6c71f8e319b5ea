"""Let a notebook show sentences and IR as pictures, with no drawing code loaded until it does."""

from __future__ import annotations

from typing import Any

_DRAWN = {
    "qnlpc.frontend.sentences": "Sentence",
    "qnlpc.ir.circuit": "Circuit",
    "qnlpc.ir.derivation": "Derivation",
    "qnlpc.ir.diagram": "Diagram",
    "qnlpc.ir.pregroup": "Pregroup",
}


def register() -> None:
    from IPython import get_ipython

    if shell := get_ipython():
        for module, name in _DRAWN.items():
            shell.display_formatter.formatters["image/svg+xml"].for_type_by_name(module, name, _svg)


def _svg(item: Any) -> str | None:
    """What is too large to draw, or needs a missing extra, is still shown as text."""
    from qnlpc.drawing import draw
    from qnlpc.ir.errors import QnlpcError

    try:
        return draw(item).svg()
    except QnlpcError:
        return None
