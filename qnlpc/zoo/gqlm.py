"""Sentiment from lexicons, with no labelled sentences (Zhang, Song, Li and Zhang, 2018)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from qnlpc.ir.support.arrays import Floats
from qnlpc.model import Model
from qnlpc.zoo import density
from qnlpc.zoo.kind import Classifier, Fitted, Lesson, Words, bounded, softmax
from qnlpc.zoo.word_table import WordTable


@dataclass(frozen=True)
class GQLM(Classifier):
    """Each class's lexicon has a density matrix, and so has each text. The least relative entropy wins."""

    name = "gqlm"
    takes = ("vectors",)

    dimension: int = bounded(300, 1, 4096)
    rounds: int = bounded(0, 0, 10_000)
    """Steps towards the most likely matrix, from the plain mixture."""
    smoothing: float = bounded(0.9, 1e-9, 0.999)
    """The share of the maximally mixed state in each lexicon's matrix."""
    lean: float = bounded(1.0, 0, 100)
    """One more component, the same for all words. Without it, ρ cannot tell |w⟩ from its opposite, −|w⟩."""

    def fit(self, lesson: Lesson) -> Fitted:
        table = WordTable.of_lesson(lesson, self.dimension)
        if self.lean:
            vectors = np.pad(table.vectors, [(0, 0), (0, 1)], constant_values=np.float16(self.lean))
            table = replace(table, vectors=vectors)
        lexicons = []
        for label in range(lesson.task.outcomes):
            words = tuple(word for item in lesson.items if item.value == label for word in item.words)
            rows, counts = np.unique(table.rows(words), return_counts=True)
            rho = self._estimate(table.states[rows][None], counts[None].astype(float))[0]
            lexicons.append((1 - self.smoothing) * rho + self.smoothing * np.eye(len(rho)) / len(rho))
        return table.stored({"lexicons": np.stack(lexicons)})

    def _estimate(self, states: Floats, counts: Floats) -> Floats:
        return density.most_likely(states, counts, density.mixture(states, counts), self.rounds)

    def probabilities(self, model: Model, texts: Sequence[Words]) -> Floats:
        """A softmax of tr(ρ log σ): the text's own entropy is the same for every lexicon."""
        table = WordTable.of_model(model).covering(texts)
        # Neutral words all lean a little one way, and together outweigh the few that matter. They are a last resort.
        texts = [tuple(word for word in text if table.index[word] < len(table.rarity)) or text for text in texts]
        bags = [Counter(table.rows(text)) for text in texts]
        logarithms = density.logarithm(model.arrays["lexicons"])
        result = np.zeros((len(texts), len(logarithms)))
        for group, size in density.by_size(np.array(list(map(len, bags)))):
            for chosen in np.array_split(group, 1 + min(len(group) - 1, len(group) * size // 4096)):
                counts = np.array([[*bags[i].values(), *[0] * (size - len(bags[i]))] for i in chosen], float)
                states = np.zeros((*counts.shape, table.states.shape[1]))
                states[counts > 0] = table.states[[row for i in chosen for row in bags[i]]]
                # A text's matrix lives in the span of its words, which is far smaller than the whole space.
                basis, coordinates = np.linalg.qr(states.mT)
                rho = self._estimate(coordinates.mT, counts)
                axes = basis.mT.reshape(-1, len(basis[0]))  # One large product is far quicker than many small.
                for label, logarithm in enumerate(logarithms):
                    result[chosen, label] = (rho * ((axes @ logarithm).reshape(basis.mT.shape) @ basis)).sum((1, 2))
        return softmax(result)
