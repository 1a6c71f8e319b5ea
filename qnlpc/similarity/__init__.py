"""Overlaps of words, sentences and texts: exact, as circuits, and trained."""

from qnlpc.model.metrics import spearman
from qnlpc.similarity.circuits import Estimate, overlap_circuit, sample_overlaps
from qnlpc.similarity.closest import ClosestVector
from qnlpc.similarity.cooccurrence import train_words
from qnlpc.similarity.fitting import Fitting, train_pairs
from qnlpc.similarity.overlaps import overlaps
from qnlpc.similarity.pairs import Pair, make_pairs, read_pairs

__all__ = [
    "ClosestVector", "Estimate", "Fitting", "Pair", "make_pairs", "overlap_circuit", "overlaps", "read_pairs",
    "sample_overlaps", "spearman", "train_pairs", "train_words",
]  # fmt: skip
