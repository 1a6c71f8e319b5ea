"""The quantum interference inspired neural matching model (Jiang, Zhang, Gao and Song, 2020)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar

from qnlpc.ir.support.arrays import Floats
from qnlpc.model import Model
from qnlpc.zoo.collection import content_words, stemmer
from qnlpc.zoo.kind import Fitted, Item, Lesson, Words, bounded
from qnlpc.zoo.layers import Batch, Matcher, Tensor, WordVectors, functional, mixture_weights, nn, torch
from qnlpc.zoo.neural import NeuralRanker
from qnlpc.zoo.word_table import WordTable


@dataclass(frozen=True)
class QINM(NeuralRanker):
    """A query and a document make one system. Tracing the query out leaves a matrix, which convolutions read."""

    name = "qinm"
    learning_rate = 0.001
    epochs = 3
    paces: ClassVar = {"saturation": 10, "words.sharpness": 10, "exact": 10}
    usual_word_rate = 10.0

    dimension: int = bounded(16, 1, 300)
    cooling: float = bounded(0.2, 0.01, 1)
    filters: int = bounded(2, 1, 256)
    """The filters of each of the sizes 3, 4 and 5."""
    hidden: tuple[int, ...] = bounded((128, 64), 1, 4096)
    language: str = "english"
    """The stemmer's language, or `none`. English also loses its stop words."""

    def network(self, table: WordTable, outcomes: int) -> nn.Module:
        return Interference(self, table)

    def fit(self, lesson: Lesson) -> Fitted:
        texts = dict.fromkeys(text for item in lesson.items for text in item.pair)
        counts = Counter(word for text in texts for word in self._content(text))
        terms = self._terms(word for word, _ in counts.most_common())

        def reduced(items: Sequence[Item]) -> list[Item]:
            return [Item(terms(item.words), item.value, terms(item.candidate)) for item in items]

        return super().fit(replace(lesson, items=reduced(lesson.items), dev=reduced(lesson.dev)))

    def matches(self, model: Model, pairs: Sequence[tuple[Words, Words]]) -> Floats:
        terms = self._terms(model.details["words"][: len(model.arrays["rarity"])])
        return super().matches(model, [(terms(query), terms(candidate)) for query, candidate in pairs])

    def _content(self, text: Words) -> Sequence[str]:
        return content_words(" ".join(text), self.language) or text

    def _terms(self, known: Iterable[str]) -> Callable[[Words], Words]:
        """A term is spelt as the first of the `known` words with its stem, since a bare stem has no word vector."""
        stem, known = stemmer(self.language), list(known)[::-1]
        spellings = dict(zip(stem(known), known))
        return cache(lambda text: tuple([spellings.get(each, each) for each in stem(self._content(text))]))


def repeats(terms: Tensor, among: Tensor) -> Tensor:
    """How often each of a row's `terms` occurs in the same row of `among`."""
    ordered = among.sort().values
    return torch.searchsorted(ordered, terms, right=True) - torch.searchsorted(ordered, terms)


class Interference(Matcher):
    def __init__(self, kind: QINM, table: WordTable) -> None:
        super().__init__()
        self.words = WordVectors(table)
        side = self.words.dimension + 1
        # What is added to a word that the other text lacks, or has. The second starts on an axis of its own.
        self.marks = nn.Parameter(torch.zeros(2, side))
        self.marks.data[1, -1] = 2
        self.saturation = nn.Parameter(torch.tensor(-0.5))
        self.filters = nn.ModuleList(nn.Conv2d(1, kind.filters, size, padding=size // 2) for size in (3, 4, 5))
        self.merge = nn.Conv2d(3 * kind.filters, 1, 5, padding=2)
        layers: list[nn.Module] = []
        for inputs, outputs in zip((2 * side + 1, *kind.hidden), kind.hidden):
            layers += [nn.Linear(inputs, outputs), nn.Tanh()]
        self.score = nn.Sequential(*layers, nn.Linear(kind.hidden[-1], 1, bias=False))
        # The shared words' axis also counts directly, so that training starts from a fair ranking.
        self.exact = nn.Parameter(torch.ones(1))

    def systems(self, queries: Batch, documents: Batch, owners: Tensor) -> tuple[Tensor, Tensor]:
        """Σ gₐ|qₐ⟩ with the gates g of the query's words, and Σ wᵢ|dᵢ⟩ with the document's tf-idf weights w."""
        asked, found = (batch.words[batch.places].masked_fill(~batch.mask, -1) for batch in (queries, documents))
        (q, q_weights), (d, d_weights) = self.words(queries.words), self.words(documents.words)
        q = self._marked(queries.spread(q)[owners], repeats(asked[owners], found))
        d = self._marked(documents.spread(d), repeats(found, asked[owners]))
        # A term that occurs n times counts n^(1 + saturation) times, and the terms' weights make a unit vector.
        counts = repeats(found, found)
        weights = documents.spread(d_weights.exp()) * counts**self.saturation * documents.mask
        weights = weights / (counts * weights.square()).sum(1, keepdim=True).sqrt()
        return (mixture_weights(queries, q_weights)[owners, :, None] * q).sum(1), (weights[..., None] * d).sum(1)

    def _marked(self, states: Tensor, shared: Tensor) -> Tensor:
        marks = torch.where(shared[..., None] > 0, self.marks[1], self.marks[0])
        return functional.normalize(functional.pad(states, (0, 1)) + marks, dim=-1)

    def forward(self, queries: Batch, candidates: Batch, owners: Tensor) -> Tensor:
        query, document = self.systems(queries, candidates, owners)
        rho = reduced(query, document)
        side = len(query[0])
        maps = torch.cat([layer(rho[:, None])[..., :side, :side] for layer in self.filters], 1)
        attention = _pooled(self.merge(_pooled(maps)))[:, 0]
        diagonal = rho.diagonal(dim1=1, dim2=2)
        read = [(query[:, None] @ attention)[:, 0], diagonal, diagonal.sum(1, keepdim=True)]
        return self.score(torch.cat(read, 1))[:, 0] + 10 * self.exact * (diagonal[:, -1] + 1e-4).sqrt()


def reduced(query: Tensor, document: Tensor) -> Tensor:
    """The partial trace ⟨q|q⟩ |d⟩⟨d|. Its terms between two different words are the interference."""
    return query.square().sum(1)[:, None, None] * document[:, :, None] * document[:, None]


def _pooled(maps: Tensor) -> Tensor:
    """The greatest of each 2×2 square, at the same size. This is fastest with the channels last."""
    return functional.max_pool2d(maps.contiguous(memory_format=torch.channels_last), 2, 1, 1)[..., 1:, 1:]
