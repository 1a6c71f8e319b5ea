"""Word vectors that need no download: the English parser's embeddings of BERT's word pieces."""

import json
from collections.abc import Sequence
from functools import cache

import numpy as np
from safetensors import safe_open

from qnlpc.grammars.english.features import NO_PIECE, plain_spelling, word_pieces
from qnlpc.grammars.english.network import WEIGHTS, Floats

_OTHER_SCRIPT = plain_spelling("東").lower()


@cache
def _table() -> tuple[dict[str, int], Floats]:
    """Each piece's row, and the rows, whitened so that no direction drowns the others."""
    with safe_open(WEIGHTS, "np") as stored:
        pieces = json.loads(stored.metadata()["about"])["pieces"]
        rows = stored.get_tensor("pieces").astype(np.float32)
    rows -= rows.mean(0)
    variances, axes = np.linalg.eigh((rows.T @ rows).astype(float) / len(rows))
    # Turning back to the first axes makes the result free of the signs that `eigh` happens to choose.
    whitening = axes / np.sqrt(variances * len(variances)) @ axes.T
    return {piece: row for row, piece in enumerate(pieces)}, rows @ whitening.astype(np.float32)


def word_vectors(words: Sequence[str]) -> Floats:
    """A row for each word, whatever its case: the mean of its first and last piece, of length about 1.

    A word of another script gets zeros, because the pieces say nothing of it.
    """
    pieces, table = _table()
    vectors = np.zeros((len(words), table.shape[1]), np.float32)
    spellings = {row: plain_spelling(word).lower() for row, word in enumerate(words)}
    known = [row for row, word in enumerate(words) if word.isascii() or spellings[row] != _OTHER_SCRIPT]
    ends = np.array([word_pieces(spellings[row], pieces) for row in known], np.intp).reshape(-1, 2)
    first, last = ends.T
    vectors[known] = (table[np.where(first == NO_PIECE, last, first)] + table[last]) / 2
    return vectors
