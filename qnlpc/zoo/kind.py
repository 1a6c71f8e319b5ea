"""What every kind of model offers: it is fitted to a lesson, and then classifies or ranks."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from qnlpc.corpus import Example
from qnlpc.grammars.tokeniser import split_words
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.container import Arrays
from qnlpc.model.metrics import Scores, score
from qnlpc.model.task import Task
from qnlpc.options import Options
from qnlpc.reporting import Reporter
from qnlpc.zoo import runs

if TYPE_CHECKING:
    from qnlpc.grammars.readers import Reader
    from qnlpc.ir.circuit import Circuit
    from qnlpc.model import KindModel
    from qnlpc.model.prediction import Prediction
    from qnlpc.training.journal import Journal
    from qnlpc.training.settings import Settings
    from qnlpc.zoo.trainer import KindTrainer

Words: TypeAlias = tuple[str, ...]


@lru_cache(maxsize=1 << 16)
def words_of(text: str, pretokenised: bool | None = None) -> Words:
    return split_words(text.lower(), pretokenised=bool(pretokenised))


def tokenised(
    examples: Iterable[Example], options: Options, reporter: Reporter | None = None
) -> Iterator[tuple[Example, Words, Words]]:
    """Each example, with the words of its text and of its second text, if it has one."""
    for example in examples:
        words, second = (words_of(text, options.pretokenised) for text in (example.text, example.second or ""))
        if words and (second or example.second is None):
            yield example, words, second
        else:
            (reporter or Reporter()).fail(InputError("there is no word here"), example.place)


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


class Item(NamedTuple):
    """A text and the number of its class; or a query, a `candidate` and its relevance."""

    words: Words
    value: float
    candidate: Words = ()

    @property
    def pair(self) -> tuple[Words, Words]:
        return self.words, self.candidate


def ranking_scores(items: Sequence[Item], matches: Floats) -> Scores:
    return runs.score(*runs.of_pairs([item.pair for item in items], matches, [item.value for item in items]))


@dataclass(frozen=True)
class Lesson:
    """All that training is given. A kind that has epochs runs them through the `journal`."""

    items: Sequence[Item]
    dev: Sequence[Item]
    task: Task
    settings: Settings
    reporter: Reporter
    journal: Journal


class Fitted(NamedTuple):
    arrays: Arrays
    details: dict[str, Any]


def bounded(default: Any, low: float, high: float = math.inf) -> Any:
    """An option that is a number, or several, within these limits."""
    return field(default=default, metadata={"bounds": (low, high)})


def choice(*names: str) -> Any:
    """An option that is one of these names, by default the first."""
    return field(default=names[0], metadata={"choices": names})


@dataclass(frozen=True)
class Kind:
    """A subclass's fields are its options. `takes` names the settings of training that mean something to it."""

    name: ClassVar[str]
    takes: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if value not in (choices := option.metadata.get("choices", [value])):
                raise UsageError(f"{self.name}: {option.name} is one of {', '.join(choices)}, not {value!r}")
            if "bounds" in option.metadata:
                low, high = option.metadata["bounds"]
                numbers, types = (value, (int,)) if isinstance(value, tuple) else ((value,), (int, float))
                if not numbers or not all(type(number) in types and low <= number <= high for number in numbers):
                    raise UsageError(f"{self.name}: {option.name} must be from {low:g} to {high:g}, not {value}")

    def trainer(self, options: Options | None, settings: Settings | None, **keywords: Any) -> KindTrainer:
        raise UsageError(f"{self.name} has nothing to train; use `qnlpc rank --kind {self.name}`")


@dataclass(frozen=True)
class Trained(Kind):
    """A kind with a model file, whose details list its "words". `KindModel` hands these methods on."""

    def trainer(self, options: Options | None, settings: Settings | None, **keywords: Any) -> KindTrainer:
        from qnlpc.zoo.trainer import KindTrainer

        return KindTrainer(self, options, settings, **keywords)

    def fit(self, lesson: Lesson) -> Fitted:
        raise NotImplementedError

    def assess(self, model: KindModel, items: Sequence[Item]) -> Scores:
        raise NotImplementedError

    def verify(self, model: KindModel) -> None:
        """Use a loaded model once, so that parts that do not fit each other fail now."""
        raise NotImplementedError

    def predict(self, model: KindModel, texts: Iterable[str], backend: str | None) -> Iterator[Prediction]:
        from qnlpc.zoo.prediction import predict

        return predict(model, (Example(text, Location("<text>", line)) for line, text in enumerate(texts, 1)), backend)

    def score(self, model: KindModel, pairs: Iterable[tuple[str, str]]) -> list[float]:
        raise UsageError(f"a {self.name} model labels texts; use `qnlpc predict`")

    def reader(self, model: KindModel) -> Reader:
        raise UsageError(f"a {self.name} model has no circuits to compile or to run on a backend")


@dataclass(frozen=True)
class Classifier(Trained):
    def assess(self, model: KindModel, items: Sequence[Item]) -> Scores:
        found = model.task.decide(self.probabilities(model, [item.words for item in items]))
        return score(model.task, np.array([item.value for item in items]), found)

    def verify(self, model: KindModel) -> None:
        if self.probabilities(model, [(model.details["words"][-1],)]).shape != (1, len(model.labels)):
            raise ValueError("its weights do not fit its labels")

    def probabilities(self, model: KindModel, texts: Sequence[Words]) -> Floats:
        """One row for each text, one column for each label."""
        raise NotImplementedError


@dataclass(frozen=True)
class CircuitClassifier(Classifier):
    """`probabilities` is the closed form of what its circuits measure."""

    def reader(self, model: KindModel) -> Reader:
        from qnlpc.zoo.prediction import CircuitReader

        return CircuitReader(model)

    def circuits(self, model: KindModel, words: Words) -> list[Circuit]:
        """What a device must run to classify one text."""
        raise NotImplementedError

    def decode(self, model: KindModel, outcomes: Sequence[Floats]) -> Floats:
        """The probability of each label, from the measured distribution of each of `circuits`."""
        raise NotImplementedError

    def circuit(self, model: KindModel, words: Words) -> Circuit:
        """The text's own circuit, which `qnlpc compile` and `qnlpc run` take."""
        raise NotImplementedError


@dataclass(frozen=True)
class Ranker(Trained):
    def assess(self, model: KindModel, items: Sequence[Item]) -> Scores:
        return ranking_scores(items, self.matches(model, [item.pair for item in items]))

    def verify(self, model: KindModel) -> None:
        last = (model.details["words"][-1],)
        self.matches(model, [(last, last)])

    def score(self, model: KindModel, pairs: Iterable[tuple[str, str]]) -> list[float]:
        examples = (Example(a, Location("<pairs>", line), second=b) for line, (a, b) in enumerate(pairs, 1))
        texts = [(query, candidate) for _, query, candidate in tokenised(examples, model.options)]
        return self.matches(model, texts).tolist() if texts else []

    def matches(self, model: KindModel, pairs: Sequence[tuple[Words, Words]]) -> Floats:
        """How well each candidate suits its query. Higher is better."""
        raise NotImplementedError
