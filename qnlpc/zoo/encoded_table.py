"""An encoder's vectors in place of a word table: one row for each word of each text."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np

from qnlpc.frontend.encoder import open_encoder
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import Model
from qnlpc.model.container import Arrays
from qnlpc.zoo.kind import Fitted, Lesson, Words
from qnlpc.zoo.word_table import WordTable

_TEXTS_FOR_MEAN, _TEXTS_PER_ROUND = 2000, 8192


@dataclass(frozen=True, eq=False)
class EncodedTable(WordTable):
    """It lists no words, so none has weights of its own. `starts` has the first row of each text.

    Vectors lose their `mean`, and each component is divided by its `scale`, so that they are about 1 long.
    """

    encoder: str
    probe: Floats
    mean: Floats
    scale: Floats
    starts: dict[Words, int] = field(default_factory=dict)

    @classmethod
    def of_lesson(cls, lesson: Lesson, dimension: int) -> EncodedTable:
        """An encoder's vectors keep all their components, whatever the `dimension`."""
        assert lesson.encoder
        encoder, sample = open_encoder(lesson.encoder), lesson.items[:: 1 + len(lesson.items) // _TEXTS_FOR_MEAN]
        vectors = np.concatenate(encoder.vectors([item.words for item in sample])).astype(np.float32)
        scale = (vectors.std(0) + 1e-3) * vectors.shape[1] ** 0.5
        return cls._empty(lesson.encoder, encoder.probe(), vectors.mean(0), scale)

    @staticmethod
    def of_model(model: Model) -> EncodedTable:  # type: ignore[override]
        arrays = (model.arrays[f"encoder.{name}"] for name in ("probe", "mean", "scale"))
        return EncodedTable._empty(model.details["encoder"], *arrays)

    @classmethod
    def _empty(cls, encoder: str, probe: Floats, mean: Floats, scale: Floats) -> EncodedTable:
        if not (isinstance(encoder, str) and probe.shape == mean.shape == scale.shape and (scale > 0).all()):
            raise ValueError("what it keeps of its encoder is malformed")
        return cls([], np.zeros((0, len(mean)), np.float16), np.zeros(0, np.float32), encoder, probe, mean, scale)

    def stored(self, arrays: Arrays, **details: object) -> Fitted:
        own: Arrays = {"encoder.probe": self.probe, "encoder.mean": self.mean, "encoder.scale": self.scale}
        return Fitted({**arrays, **own}, details | {"words": [], "encoder": self.encoder})

    def covering(self, texts: Iterable[Words]) -> EncodedTable:
        """A table of just these texts."""
        texts = list(dict.fromkeys(texts))
        starts = dict(zip(texts, accumulate(map(len, texts), initial=0)))
        vectors = np.empty((sum(map(len, texts)), len(self.mean)), np.float16)
        for first in range(0, len(texts), _TEXTS_PER_ROUND):
            some = texts[first : first + _TEXTS_PER_ROUND]
            for text, found in zip(some, open_encoder(self.encoder).vectors(some)):
                vectors[starts[text] : starts[text] + len(text)] = (found - self.mean) / self.scale
        return replace(self, vectors=vectors, starts=starts)

    def rows(self, words: Words) -> list[int]:
        start = self.starts[words]
        return list(range(start, start + len(words)))
