"""A trained model: its file, its task and vocabulary, its predictions, and how good they are."""

from qnlpc.model.base import DIAGRAM, Model
from qnlpc.model.kinds import KINDS, KindModel

__all__ = ["DIAGRAM", "KINDS", "KindModel", "Model"]
