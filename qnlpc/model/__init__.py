"""A trained model: its file, its task and vocabulary, its predictions, and how good they are."""

from qnlpc.model.base import DIAGRAM, KINDS, Model

__all__ = ["DIAGRAM", "KINDS", "Model"]
