"""The intermediate representations, and their textual form."""

from qnlpc.ir.categories import Category, category
from qnlpc.ir.channels import Channel
from qnlpc.ir.circuit import Angle, Circuit, Op
from qnlpc.ir.derivation import Derivation, Rule
from qnlpc.ir.diagram import Box, Diagram, DiagramBuilder, Kind, Node
from qnlpc.ir.network import Network
from qnlpc.ir.pregroup import Pregroup
from qnlpc.ir.printer import to_text
from qnlpc.ir.types import Simple, format_type, parse_type
from qnlpc.ir.unit import IR, Unit

__all__ = [
    "IR", "Angle", "Box", "Category", "Channel", "Circuit", "Derivation", "Diagram", "DiagramBuilder", "Kind",
    "Network", "Node", "Op", "Pregroup", "Rule", "Simple", "Unit", "category", "format_type", "from_text",
    "parse_type", "to_text",
]  # fmt: skip


def from_text(text: str, source: str = "<ir>") -> list[Unit]:
    """Read a file of textual IR; `source` names it in errors."""
    from qnlpc.ir.parser import read_units  # lark is slow to import

    return list(read_units(text, source))
