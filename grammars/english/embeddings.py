"""Word vectors that need no download: the whitened principal components of BERT's input embeddings."""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from qnlpc.grammars.english.features import NO_PIECE, plain_spelling, word_pieces

VECTORS = Path(__file__).with_name("vectors.safetensors")
STEPS_PER_DEVIATION = 4  # Finer steps teach a model no more, and compress worse.
_OTHER_SCRIPT = plain_spelling("東").lower()


@cache
def _table() -> tuple[dict[str, int], NDArray[np.int8]]:
    """Each piece's row, and the rows, as `tools/word_vectors.py` wrote them."""
    with safe_open(VECTORS, "np") as stored:
        pieces = json.loads(stored.metadata()["pieces"])
        return {piece: row for row, piece in enumerate(pieces)}, stored.get_tensor("pieces")


def word_vectors(words: Sequence[str]) -> NDArray[np.float32]:
    """A row for each word, whatever its case: the mean of its first and last piece, of length about 1.

    A word of another script gets zeros, because the pieces say nothing of it.
    """
    pieces, table = _table()
    vectors = np.zeros((len(words), table.shape[1]), np.float32)
    spellings = [plain_spelling(word).lower() for word in words]
    known = [row for row, word in enumerate(words) if word.isascii() or spellings[row] != _OTHER_SCRIPT]
    first, last = np.array([word_pieces(spellings[row], pieces) for row in known], np.intp).reshape(-1, 2).T
    vectors[known] = table[np.where(first == NO_PIECE, last, first)].astype(np.float32) + table[last]
    vectors /= 2 * STEPS_PER_DEVIATION * math.sqrt(table.shape[1])
    return vectors
