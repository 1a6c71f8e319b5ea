"""Overlaps of words, sentences and texts: exact, as circuits, and trained."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qnlpc.model.metrics import spearman
from qnlpc.similarity.circuits import Estimate, overlap_circuit, sample_overlaps
from qnlpc.similarity.overlaps import overlaps
from qnlpc.similarity.pairs import Pair, make_pairs, read_pairs

if TYPE_CHECKING:
    from qnlpc.similarity.closest import ClosestVector
    from qnlpc.similarity.cooccurrence import train_words
    from qnlpc.similarity.fitting import Fitting, train_pairs
    from qnlpc.similarity.matching import best_matches, train_matches
    from qnlpc.similarity.nouns import noun_circuit, noun_overlaps, noun_states, sample_noun_overlaps
    from qnlpc.similarity.search import ClassSearch
    from qnlpc.similarity.traces import exact_traces, sample_traces, trace_circuits

__all__ = [
    "ClassSearch", "ClosestVector", "Estimate", "Fitting", "Pair", "best_matches", "exact_traces", "make_pairs",
    "noun_circuit", "noun_overlaps", "noun_states", "overlap_circuit", "overlaps", "read_pairs", "sample_noun_overlaps",
    "sample_overlaps", "sample_traces", "spearman", "trace_circuits", "train_matches", "train_pairs", "train_words",
]  # fmt: skip

# These load on first use, so that a plain comparison does not wait for the training code.
_LATER = {
    "closest": ["ClosestVector"],
    "cooccurrence": ["train_words"],
    "fitting": ["Fitting", "train_pairs"],
    "matching": ["best_matches", "train_matches"],
    "nouns": ["noun_circuit", "noun_overlaps", "noun_states", "sample_noun_overlaps"],
    "search": ["ClassSearch"],
    "traces": ["exact_traces", "sample_traces", "trace_circuits"],
}


def __getattr__(name: str) -> Any:
    for module, names in _LATER.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
