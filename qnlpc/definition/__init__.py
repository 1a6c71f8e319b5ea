"""What a text means, apart from its angles: how that follows from options, and how a model file stores it."""

from qnlpc.definition.value import Definition, LexiconFile

__all__ = ["Definition", "LexiconFile"]
