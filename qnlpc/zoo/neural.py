"""The training that all neural kinds share. The dev set chooses the epoch."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from qnlpc.ir.errors import InputError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import Model
from qnlpc.training.loop import Schedule
from qnlpc.training.settings import SMALL_CORPUS
from qnlpc.zoo import runs
from qnlpc.zoo.descent import NetworkLearner, load_weights
from qnlpc.zoo.kind import Classifier, Fitted, Item, Lesson, Ranker, Trained, Words, bounded, ranking_scores
from qnlpc.zoo.layers import Batch, Tensor, functional, nn, torch
from qnlpc.zoo.word_table import WordTable

_TEXTS_PER_PASS, _WORDS_PER_PASS, _PAIRS_PER_TABLE = 128, 25_600, 8192


def _passes(lengths: Sequence[int]) -> Iterator[slice]:
    """Cut a run of texts into passes that are small enough once they are padded."""
    start = longest = 0
    for place, length in enumerate(lengths):
        longest = max(longest, length)
        if place > start and (place - start == _TEXTS_PER_PASS or (place - start + 1) * longest > _WORDS_PER_PASS):
            yield slice(start, place)
            start, longest = place, length
    yield slice(start, len(lengths))


@dataclass(frozen=True)
class Neural(Trained):
    takes = ("vectors", "epochs", "batch_size", "learning_rate", "patience")
    epochs: ClassVar[int] = 8
    batch_size: ClassVar[int] = 16
    learning_rate: ClassVar[float] = 0.003

    dimension: int = bounded(50, 1, 4096)
    """The most components of a word vector."""
    max_words: int = bounded(0, 0)
    """Read only so many words of each text; 0 reads it whole."""
    word_rate: float = bounded(1.0, 0, 1000)
    """The learning rate of each word's own weights, as a multiple of that of the shared ones."""

    def network(self, table: WordTable, outcomes: int) -> nn.Module:
        raise NotImplementedError

    def _losses(
        self, network: nn.Module, table: WordTable, items: Sequence[Item], size: int, rng: np.random.Generator
    ) -> Iterator[Tensor]:
        """The loss of each batch of one epoch."""
        raise NotImplementedError

    def _merit(self, network: nn.Module, table: WordTable, items: Sequence[Item]) -> float:
        raise NotImplementedError

    def fit(self, lesson: Lesson) -> Fitted:
        settings, table = lesson.settings, WordTable.of_lesson(lesson, self.dimension)
        wider = table.covering(text for item in lesson.dev for text in item.pair)
        epochs = settings.epochs or self.epochs * (5 if len(lesson.items) < SMALL_CORPUS else 1)
        patience = max(3, epochs // 4) if settings.patience is None else settings.patience
        with torch.random.fork_rng([]):
            torch.manual_seed(settings.seed % 2**63)
            network = self.network(wider, lesson.task.outcomes)
            losses = partial(self._losses, network, wider, lesson.items, settings.batch_size or self.batch_size)

            def merit() -> float:
                return self._merit(network, wider, lesson.dev) if lesson.dev else math.nan

            run = self, settings, lesson.task, lesson.items, lesson.dev, table.vectors
            rate = settings.learning_rate or self.learning_rate
            learner = NetworkLearner(network, rate, self.word_rate, losses, merit, run)
            return table.stored(lesson.loop.run(learner, Schedule(epochs, settings.seed, patience)))

    def restored(self, model: Model, texts: Iterable[Words] = ()) -> tuple[Any, WordTable]:
        """The trained network, ready for these texts."""
        table = WordTable.of_model(model).covering(texts)
        with torch.random.fork_rng([]):
            network = self.network(table, model.task.outcomes)
        load_weights(network, model.arrays)
        return network.eval().requires_grad_(False), table

    def _batch(self, table: WordTable, texts: Iterable[Words]) -> Batch:
        return Batch.of([table.rows(text[: self.max_words or None]) for text in texts])

    def _each(self, read: Callable[[Batch], Tensor], table: WordTable, texts: Sequence[Words]) -> Tensor:
        """One row for each text. Texts of like length go together, which spares padding."""
        order = torch.tensor(list(map(len, texts))).argsort(stable=True)
        texts = [texts[place] for place in order.tolist()]
        passes = _passes(list(map(len, texts)))
        return torch.cat([read(self._batch(table, texts[some])) for some in passes])[order.argsort()]


@dataclass(frozen=True)
class NeuralClassifier(Neural, Classifier):
    """Its network maps a batch to the logarithms of the classes' weights."""

    def probabilities(self, model: Model, texts: Sequence[Words]) -> Floats:
        return self._probabilities(*self.restored(model, texts), texts)

    @torch.no_grad()
    def _probabilities(self, network: nn.Module, table: WordTable, texts: Sequence[Words]) -> Floats:
        return self._each(network, table, texts).double().softmax(-1).numpy()

    def _losses(
        self, network: nn.Module, table: WordTable, items: Sequence[Item], size: int, rng: np.random.Generator
    ) -> Iterator[Tensor]:
        order = np.argsort([len(item.words) for item in items] * rng.uniform(0.7, 1.3, len(items)))
        for start in rng.permutation(np.arange(0, len(items), size)):
            chosen = [items[i] for i in order[start : start + size]]
            logits = network(self._batch(table, (item.words for item in chosen)))
            yield functional.cross_entropy(logits, torch.tensor([int(item.value) for item in chosen]))

    def _merit(self, network: nn.Module, table: WordTable, items: Sequence[Item]) -> float:
        found = self._probabilities(network, table, [item.words for item in items]).argmax(1)
        return float(np.mean(found == [item.value for item in items]))


@dataclass(frozen=True)
class NeuralRanker(Neural, Ranker):
    """Its network is a `Matcher`."""

    negatives: int = bounded(7, 1, 1000)
    """The wrong answers that each right one must beat in a step."""

    def matches(self, model: Model, pairs: Sequence[tuple[Words, Words]]) -> Floats:
        return self._matches(*self.restored(model, (text for pair in pairs for text in pair)), pairs)

    def _forward(self, network: nn.Module, table: WordTable, pairs: Sequence[tuple[Words, Words]]) -> Tensor:
        queries: dict[Words, int] = {}
        owners = torch.tensor([queries.setdefault(query, len(queries)) for query, _ in pairs])
        return network(self._batch(table, queries), self._batch(table, (pair[1] for pair in pairs)), owners)

    @torch.no_grad()
    def _matches(self, network: Any, table: WordTable, pairs: Sequence[tuple[Words, Words]]) -> Floats:
        # Equal candidates go together, and so do those of like length, which spares padding.
        order = sorted(range(len(pairs)), key=lambda place: (len(pairs[place][1]), pairs[place][1]))
        if network.separable:
            match, passes = (
                self._compare,
                [slice(at, at + _PAIRS_PER_TABLE) for at in range(0, len(pairs), _PAIRS_PER_TABLE)],
            )
        else:
            match, passes = self._forward, list(_passes([max(map(len, pairs[place])) for place in order]))
        result = np.zeros(len(pairs))
        for some in passes:
            result[order[some]] = match(network, table, [pairs[place] for place in order[some]]).numpy()
        return result

    def _compare(self, network: Any, table: WordTable, pairs: Sequence[tuple[Words, Words]]) -> Tensor:
        """As `_forward`, but each different text is read once."""
        rows: dict[Words, int] = {}
        numbered = torch.tensor([[rows.setdefault(text, len(rows)) for text in pair] for pair in pairs])
        features = self._each(network.features, table, list(rows))
        scores = []
        for some in numbered.split(_TEXTS_PER_PASS):
            queries, owners = some[:, 0].unique(return_inverse=True)
            scores.append(network.compare(features[queries], features[some[:, 1]], owners))
        return torch.cat(scores)

    def _losses(
        self, network: nn.Module, table: WordTable, items: Sequence[Item], size: int, rng: np.random.Generator
    ) -> Iterator[Tensor]:
        contests = []
        for places in runs.grouped(item.words for item in items).values():
            wrong = [place for place in places if items[place].value <= 0]
            rights = [place for place in places if items[place].value > 0 and wrong]
            contests += [[right, *rng.permutation(wrong)[: self.negatives]] for right in rights]
        if not contests:
            raise InputError("no query has both a right and a wrong answer, so there is nothing to learn")
        rng.shuffle(contests)
        for start in range(0, len(contests), size):
            chosen = contests[start : start + size]
            pairs = [items[i].pair for contest in chosen for i in contest]
            scores = self._forward(network, table, pairs).split(list(map(len, chosen)))
            yield -nn.utils.rnn.pad_sequence(list(scores), True, -math.inf).log_softmax(1)[:, 0].mean()

    def _merit(self, network: nn.Module, table: WordTable, items: Sequence[Item]) -> float:
        answered = {item.words for item in items if item.value > 0}
        items = [item for item in items if item.words in answered]
        if not items:
            raise InputError("no query of the dev set has a right answer")
        return ranking_scores(items, self._matches(network, table, [item.pair for item in items]))["map"]
