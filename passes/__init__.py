"""Transformations of the IR, and the manager that runs them."""

from qnlpc.passes.ansatz import ANSATZE, Ansatz, CircuitAnsatz
from qnlpc.passes.base import Pass
from qnlpc.passes.catalogue import PASSES, parse_pipeline
from qnlpc.passes.manager import PassManager

__all__ = ["ANSATZE", "PASSES", "Ansatz", "CircuitAnsatz", "Pass", "PassManager", "parse_pipeline"]
