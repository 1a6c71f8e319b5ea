"""From examples to sentences: parse, read and rewrite."""

from qnlpc.frontend.sentences import BATCH, Frontend, Sentence

__all__ = ["BATCH", "Frontend", "Sentence"]
