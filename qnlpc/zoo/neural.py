"""The training that all neural kinds share. The dev set chooses the epoch."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from qnlpc.ir.errors import InputError
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.model import Model
from qnlpc.model.task import Task
from qnlpc.training.loop import Schedule
from qnlpc.training.settings import SMALL_CORPUS
from qnlpc.zoo import runs
from qnlpc.zoo.descent import NetworkLearner, load_weights
from qnlpc.zoo.encoded_table import EncodedTable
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
    takes: ClassVar[tuple[str, ...]] = ("vectors", "epochs", "batch_size", "learning_rate", "patience")
    epochs: ClassVar[int] = 8
    batch_size: ClassVar[int] = 16
    learning_rate: ClassVar[float] = 0.003
    # For pretrained vectors. Words that start from random ones have more to learn, and their rate is at least 1.
    usual_word_rate: ClassVar[float] = 1.0
    # The multiple of the learning rate for each weight that is named. A large matrix must not outrun a lone number.
    paces: ClassVar[Mapping[str, float]] = {}
    # Weights that a stored model may lack, and that then are zero.
    optional_weights: ClassVar[tuple[str, ...]] = ()

    dimension: int = bounded(50, 1, 4096)
    """The most components of a word vector."""
    max_words: int = bounded(0, 0)
    """Read only so many words of each text; 0 reads it whole."""
    word_rate: float | None = bounded(None, 0, 1000)
    """The learning rate of each word's own weights, as a multiple of that of the shared ones."""
    cooling: float = bounded(1.0, 0.01, 1)
    """The share of the learning rates that is left in the last epoch."""

    def network(self, table: WordTable, outcomes: int) -> nn.Module:
        raise NotImplementedError

    def _untrained(self, table: WordTable, lesson: Lesson) -> nn.Module:
        return self.network(table, lesson.task.outcomes)

    def _losses(
        self, network: nn.Module, table: WordTable, lesson: Lesson, rng: np.random.Generator
    ) -> Iterator[Tensor]:
        """The loss of each batch of one epoch."""
        raise NotImplementedError

    def _dev_figures(self, network: nn.Module, table: WordTable, lesson: Lesson) -> dict[str, float]:
        """The "dev_score" of an epoch, and the "objective" by which epochs are compared."""
        raise NotImplementedError

    def fit(self, lesson: Lesson) -> Fitted:
        settings = lesson.settings
        table = (EncodedTable if lesson.encoder else WordTable).of_lesson(lesson, self.dimension)
        wider = table.covering(text for item in (*lesson.items, *lesson.dev) for text in item.texts)
        epochs = settings.epochs or self.epochs * (5 if len(lesson.items) < SMALL_CORPUS else 1)
        patience = max(3, epochs // 4) if settings.patience is None else settings.patience
        word_rate = self.usual_word_rate if settings.vectors or lesson.encoder else max(1, self.usual_word_rate)
        with torch.random.fork_rng([]):
            torch.manual_seed(settings.seed % 2**63)
            network = self._untrained(wider, lesson)
            learner = NetworkLearner(
                network,
                settings.learning_rate or self.learning_rate,
                word_rate if self.word_rate is None else self.word_rate,
                self.paces,
                self.cooling ** (1 / max(1, epochs - 1)),
                partial(self._losses, network, wider, lesson),
                partial(self._dev_figures, network, wider, lesson) if lesson.dev else dict,
                (self, settings, lesson.task, lesson.items, lesson.dev, *table.stored({}).arrays.values()),
            )
            return table.stored(lesson.loop.run(learner, Schedule(epochs, settings.seed, patience)))

    def restored(self, model: Model, texts: Iterable[Words] = ()) -> tuple[Any, WordTable]:
        """The trained network, ready for these texts."""
        table = (EncodedTable if "encoder" in model.details else WordTable).of_model(model).covering(texts)
        with torch.random.fork_rng([]):
            network = self.network(table, model.task.outcomes)
        zeros = {f"network.{name}": np.zeros(network.get_parameter(name).shape) for name in self.optional_weights}
        load_weights(network, {**zeros, **model.arrays})
        return network.eval().requires_grad_(False), table

    def _batch(self, table: WordTable, texts: Iterable[Words]) -> Batch:
        return Batch.of([table.rows(text)[: self.max_words or None] for text in texts])

    def _each(self, read: Callable[[Batch], Tensor], table: WordTable, texts: Sequence[Words]) -> Tensor:
        """One row for each text. Texts of like length go together, which spares padding."""
        order = torch.tensor(list(map(len, texts))).argsort(stable=True)
        texts = [texts[place] for place in order.tolist()]
        passes = _passes(list(map(len, texts)))
        return torch.cat([read(self._batch(table, texts[some])) for some in passes])[order.argsort()]


@dataclass(frozen=True)
class NeuralClassifier(Neural, Classifier):
    """Its network maps a batch to the logarithms of the classes' weights."""

    takes = (*Neural.takes, "class_weight")
    predicts_reals = True

    cooling: float = bounded(0.2, 0.01, 1)
    dropout: float = bounded(0.2, 0, 0.99)
    """The share of each word vector's components that a step of training hides."""

    def verify(self, model: Model) -> None:
        if "encoder" in model.details:
            self.restored(model)  # Loading a model must not load its encoder.
        else:
            super().verify(model)

    def probabilities(self, model: Model, texts: Sequence[Words]) -> Floats:
        return self.classify(model, [Item(words, 0) for words in texts])

    def classify(self, model: Model, items: Sequence[Item]) -> Floats:
        return self._probabilities(*self.restored(model, (text for item in items for text in item.texts)), items)

    @torch.no_grad()
    def _probabilities(self, network: nn.Module, table: WordTable, items: Sequence[Item]) -> Floats:
        return self._logits(network, table, items).double().softmax(-1).numpy()

    def _logits(self, network: nn.Module, table: WordTable, items: Sequence[Item]) -> Tensor:
        return self._each(network, table, [item.words for item in items])

    def _order(self, items: Sequence[Item], rng: np.random.Generator) -> Indices:
        """The order that is cut into batches. Lengths mix, which learning needs, but far longer texts go apart."""
        return np.argsort([len(item.words) for item in items] * rng.lognormal(0, 1, len(items)))

    def _losses(
        self, network: nn.Module, table: WordTable, lesson: Lesson, rng: np.random.Generator
    ) -> Iterator[Tensor]:
        items, size = lesson.items, lesson.settings.batch_size or self.batch_size
        order, weights = self._order(items, rng), torch.tensor([item.weight for item in items])
        wanted = targets(lesson.task, items) * (weights / weights.mean())[:, None]
        for start in rng.permutation(np.arange(0, len(items), size)):
            chosen = order[start : start + size]
            yield functional.cross_entropy(self._logits(network, table, [items[i] for i in chosen]), wanted[chosen])

    def _dev_figures(self, network: nn.Module, table: WordTable, lesson: Lesson) -> dict[str, float]:
        found = lesson.task.decide(self._probabilities(network, table, lesson.dev))
        wanted, weights = np.array([(item.value, item.weight) for item in lesson.dev]).T
        if lesson.task.labels:
            return {"dev_score": np.mean(found == wanted), "objective": -np.average(found == wanted, weights=weights)}
        errors = abs(found - wanted)
        return {"dev_score": errors.mean(), "objective": np.average(errors, weights=weights)}


def targets(task: Task, items: Sequence[Item]) -> Tensor:
    """The distribution over outcomes that each item asks for."""
    return torch.tensor(task.targets(np.array([item.value for item in items])), dtype=torch.float32)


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
        self, network: nn.Module, table: WordTable, lesson: Lesson, rng: np.random.Generator
    ) -> Iterator[Tensor]:
        items, size = lesson.items, lesson.settings.batch_size or self.batch_size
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

    def _dev_figures(self, network: nn.Module, table: WordTable, lesson: Lesson) -> dict[str, float]:
        answered = {item.words for item in lesson.dev if item.value > 0}
        items = [item for item in lesson.dev if item.words in answered]
        if not items:
            raise InputError("no query of the dev set has a right answer")
        found = ranking_scores(items, self._matches(network, table, [item.pair for item in items]))["map"]
        return {"dev_score": found, "objective": -found}
