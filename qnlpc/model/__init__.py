"""A trained model: its kind, its file, its task and vocabulary, and how good it is."""

from qnlpc.model.base import DIAGRAM, KINDS, Model, ModelKind

__all__ = ["DIAGRAM", "KINDS", "Model", "ModelKind"]
