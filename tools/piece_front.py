"""The default parser's input: BERT's word pieces under a learned projection, and hashed spelling cues."""

from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from model import Front, dropped, quantised
from safetensors import safe_open
from torch import Tensor, nn

from qnlpc.grammars.english.features import NO_PIECE, SPELLING_ROWS, word_features

BERT = "google-bert/bert-base-uncased"
_HIDDEN = 512
_SPLIT_SHARE = 0.04  # of long words, which are shown in pieces as a rare word would be


@cache
def bert_pieces() -> tuple[list[str], Tensor]:
    """Return BERT's ASCII word pieces, after two special ones, with their embeddings."""
    names = Path(hf_hub_download(BERT, "vocab.txt")).read_text(encoding="utf-8").split("\n")[:-1]
    rows = [names.index("[PAD]"), names.index("[UNK]")]
    rows += [row for row, name in enumerate(names) if name.isascii() and (name == "[" or name[0] != "[")]
    with safe_open(hf_hub_download(BERT, "model.safetensors"), "pt") as weights:
        table = weights.get_tensor("bert.embeddings.word_embeddings.weight")[rows]
    return [names[row] for row in rows], table


class _Features(dict[str, bytes]):
    """Each word's features when it is whole and when it is split, packed, since joining bytes is fast."""

    def __init__(self, pieces: list[str]) -> None:
        self.pieces = {piece: row for row, piece in enumerate(pieces)}

    def __missing__(self, word: str) -> bytes:
        both = [word_features(word, self.pieces, whole=whole) for whole in (True, len(word) < 5)]
        return self.setdefault(word, np.array(both, np.int64).tobytes())


class PieceFront(Front):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.pieces, table = bert_pieces()
        table = table - table.mean(0)
        # BERT's embeddings stay frozen, so pieces unseen in training move with the seen ones.
        self.pretrained = (0.5 * table / table.std(1, keepdim=True)).bfloat16()
        self.shrink = nn.Sequential(nn.Linear(table.shape[1], _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, size))
        self.stem_gate = nn.Parameter(torch.full([size], 0.5))
        self.spellings = nn.Parameter(0.02 * torch.randn(SPELLING_ROWS, size))
        self._features = _Features(self.pieces)

    def forward(self, sentences: list[tuple[str, ...]]) -> Tensor:
        packed = bytearray().join(map(self._features.__getitem__, chain.from_iterable(sentences)))
        both = torch.frombuffer(packed, dtype=torch.int64).view(len(sentences) * len(sentences[0]), 2, -1)
        draws = torch.rand(3, len(both), 1) if self.training else torch.ones(3, len(both), 1)
        features = torch.where(draws[0] < _SPLIT_SHARE, both[:, 1], both[:, 0])
        pieces, places = features[:, :2].unique(return_inverse=True)
        # Each new number of rows makes torch compile a kernel, so only multiples of 32 are used.
        pieces = nn.functional.pad(pieces, (0, -len(pieces) % 32))
        table = self.shrink(dropped(self.pretrained[pieces], 0.1, self.training)) * (pieces != NO_PIECE)[:, None]
        first, last = nn.functional.embedding(places, table.float()).unbind(-2)
        spelling = nn.functional.embedding_bag(features[:, 2:], self.spellings, mode="sum")
        words = (self.stem_gate * first + last) * (draws[1] > 0.05) + spelling * (draws[2] > 0.1)
        return words.bfloat16().unflatten(0, (len(sentences), -1))

    def exported(self) -> tuple[dict[str, Tensor], dict[str, object]]:
        pieces = self.shrink(self.pretrained.float())
        pieces[NO_PIECE] = 0
        tensors = {"stem_gate": self.stem_gate, "spellings": self.spellings, **quantised("pieces", pieces)}
        return tensors, {"pieces": self.pieces}
