"""What every kind of model offers: it is fitted to a lesson, and then classifies or ranks."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from qnlpc.compiler import Compiler
from qnlpc.corpus import Example, Turn
from qnlpc.definition import Definition
from qnlpc.evaluation import Result
from qnlpc.frontend import Sentence
from qnlpc.frontend.encoder import open_encoder
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.errors import Location, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.base import Model, ModelKind, Prediction
from qnlpc.model.container import Arrays
from qnlpc.model.metrics import Scores, score
from qnlpc.model.prediction import Predictor, outcomes
from qnlpc.model.task import Task
from qnlpc.reporting import Reporter
from qnlpc.zoo import runs
from qnlpc.zoo.reading import BareWords, KindCircuit, Words, tokenised
from qnlpc.zoo.reading import words_of as words_of

if TYPE_CHECKING:
    from qnlpc.sampling.results import Sample
    from qnlpc.sampling.sampler import Sampler
    from qnlpc.training.loop import EpochLoop
    from qnlpc.training.settings import Settings

_TEXTS_PER_PASS = 4096
_DRAWS_OF_SHOT_NOISE = 100


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


class Item(NamedTuple):
    """A text and the number of its class, or its real value; or a query, a `candidate` and its relevance.

    A turn of a `dialogue` has the `earlier` turns' words, and the `speakers` of those and of itself.
    """

    words: Words
    value: float
    candidate: Words = ()
    earlier: tuple[Words, ...] = ()
    speakers: tuple[str, ...] = ("",)
    dialogue: str | None = None
    weight: float = 1.0

    def in_dialogue(self, turn: Turn | None, pretokenised: bool) -> Item:
        """This text as that turn, if it is one. An earlier turn with no words is passed over."""
        if turn is None:
            return self
        said = [(speaker, words) for speaker, text in turn.earlier if (words := words_of(text, pretokenised))]
        speakers = (*[speaker for speaker, _ in said], turn.speaker)
        return self._replace(earlier=tuple([words for _, words in said]), speakers=speakers, dialogue=turn.dialogue)

    @property
    def pair(self) -> tuple[Words, Words]:
        return self.words, self.candidate

    @property
    def texts(self) -> Iterator[Words]:
        return filter(None, (*self.pair, *self.earlier))


def ranking_scores(items: Sequence[Item], matches: Floats) -> Scores:
    return runs.score(*runs.of_pairs([item.pair for item in items], matches, [item.value for item in items]))


@dataclass(frozen=True)
class Lesson:
    """All that training is given. A kind that has epochs runs them through the `loop`."""

    items: Sequence[Item]
    dev: Sequence[Item]
    task: Task
    settings: Settings
    reporter: Reporter
    loop: EpochLoop
    encoder: str | None = None


class Fitted(NamedTuple):
    """What training gives: a model's arrays and details."""

    arrays: Arrays
    details: dict[str, Any]


def bounded(default: Any, low: float, high: float = math.inf) -> Any:
    """An option that is a number, or several, within these limits."""
    return field(default=default, metadata={"bounds": (low, high)})


def choice(*names: str) -> Any:
    """An option that is one of these names, by default the first."""
    return field(default=names[0], metadata={"choices": names})


@dataclass(frozen=True)
class BoundedKind(ModelKind):
    """A kind whose options have limits. `takes` names the settings of training that mean something to it."""

    takes: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if value not in (choices := option.metadata.get("choices", [value])):
                raise UsageError(f"{self.name}: {option.name} is one of {', '.join(choices)}, not {value!r}")
            if "bounds" in option.metadata and not (value is option.default is None):
                low, high = option.metadata["bounds"]
                numbers, types = (value, (int,)) if isinstance(option.default, tuple) else ((value,), (int, float))
                if not numbers or not all(type(number) in types and low <= number <= high for number in numbers):
                    raise UsageError(f"{self.name}: {option.name} must be from {low:g} to {high:g}, not {value}")


@dataclass(frozen=True)
class Trained(BoundedKind):
    """A kind with a model file, whose details list its "words" and say whether text is "pretokenised"."""

    trainer = "qnlpc.zoo.trainer:KindTrainer"

    def fit(self, lesson: Lesson) -> Fitted:
        raise NotImplementedError

    def assess(self, model: Model, items: Sequence[Item]) -> Scores:
        raise NotImplementedError


@dataclass(frozen=True)
class Classifier(Trained, Predictor):
    """A kind that labels a text from its words. Unless it `predicts_reals`, its labels are classes."""

    predicts_reals: ClassVar[bool] = False

    def assess(self, model: Model, items: Sequence[Item]) -> Scores:
        return score(model.task, np.array([item.value for item in items]), self.classify(model, items))

    def verify(self, model: Model) -> None:
        if self.probabilities(model, [(model.details["words"][-1],)]).shape != (1, model.task.outcomes):
            raise ValueError("its weights do not fit its labels")

    def probabilities(self, model: Model, texts: Sequence[Words]) -> Floats:
        """One row for each text, one column for each label."""
        raise NotImplementedError

    def classify(self, model: Model, items: Sequence[Item]) -> Floats:
        """The `probabilities` of items. A kind that reads more than a text's own words overrides this."""
        return self.probabilities(model, [item.words for item in items])

    def circuit(self, model: Model, words: Words) -> Circuit:
        """The text's own circuit, which `qnlpc compile` and `qnlpc run` take."""
        raise UsageError(f"a {self.name} model has no circuits to compile or to run on a backend")

    def definition(self, model: Model) -> Definition:
        pretokenised = bool(model.details["pretokenised"])
        reader, ansatz = BareWords(pretokenised), KindCircuit(partial(self.circuit, model))
        return Definition(reader, ansatz, pretokenised=pretokenised, encoder=model.details.get("encoder"))

    def caveat(self, model: Model, definition: Definition) -> None:
        if definition.encoder:
            open_encoder(definition.encoder).require_same(model.arrays["encoder.probe"])

    def predictions(
        self,
        model: Model,
        compiler: Compiler,
        sentences: Iterable[Sentence],
        backend: str | Sampler | None,
        threads: int | None,
    ) -> Iterator[Prediction]:
        """With no `backend`, no circuit is run."""
        remaining, is_exact = iter(sentences), backend is None or isinstance(backend, str)
        if encoder := compiler.definition.encoder:  # Its folder may have moved.
            model = replace(model, details=model.details | {"encoder": encoder})
        # A sampler gets everything at once, so that it prices the whole job and asks once.
        while chunk := list(islice(remaining, _TEXTS_PER_PASS if is_exact else None)):
            texts = [tuple([str(box.name) for box in sentence.ir.boxes]) for sentence in chunk]
            run = partial(outcomes, compiler, backend=backend, threads=threads)
            items = [
                Item(words, 0).in_dialogue(each.turn, model.details["pretokenised"])
                for each, words in zip(chunk, texts)
            ]
            rows = self.classify(model, items) if backend is None else self._measured(model, chunk, texts, run)
            for sentence, words, row in zip(chunk, texts, rows):
                if row is not None:
                    unseen = [] if encoder else [word for word in words if word not in model.word_index]
                    yield Prediction(sentence, model.task.answer(row), row, unseen, None)

    def _measured(
        self, model: Model, sentences: list[Sentence], texts: list[Words], run: Callable[..., Iterator[Result | Sample]]
    ) -> list[Floats | None]:
        """The probabilities that circuits give. None for a text of which one failed; the reporter has been told."""
        raise UsageError(f"a {self.name} model has no circuits to compile or to run on a backend")


@dataclass(frozen=True)
class CircuitClassifier(Classifier):
    """A classifier with circuits. `probabilities` is the closed form of what they measure."""

    def circuits(self, model: Model, words: Words) -> list[Circuit]:
        """What a device must run to classify one text."""
        raise NotImplementedError

    def decode(self, model: Model, outcomes: Sequence[Floats]) -> Floats:
        """The probability of each label, from the measured distribution of each of `circuits`."""
        raise NotImplementedError

    def decoder(self, model: Model, words: Words) -> Callable[[Sequence[Floats]], Floats]:
        """`decode` for one text. A kind whose reading of the outcomes depends on the text overrides this instead."""
        return partial(self.decode, model)

    def _measured(
        self, model: Model, sentences: list[Sentence], texts: list[Words], run: Callable[..., Iterator[Result | Sample]]
    ) -> list[Floats | None]:
        jobs = [
            [s._replace(ir=circuit) for circuit in self.circuits(model, words)] for s, words in zip(sentences, texts)
        ]
        found = {id(result.sentence): result for result in run([circuit for job in jobs for circuit in job])}
        results = ([found[id(circuit)] for circuit in job if id(circuit) in found] for job in jobs)
        return [
            _decoded(self.decoder(model, words), some) if len(some) == len(job) else None
            for words, some, job in zip(texts, results, jobs)
        ]


def _decoded(decode: Callable[[Sequence[Floats]], Floats], results: Sequence[Result | Sample]) -> Floats:
    """From shots, the mean over the distributions that the counts allow: a label that they leave open shows as such."""
    if all(isinstance(each, Result) or each.counts is None for each in results):
        return decode([each.probabilities for each in results])
    random = np.random.default_rng(0)

    def draws(each: Result | Sample) -> Floats:
        if isinstance(each, Result) or each.counts is None:
            return np.tile(each.probabilities, (_DRAWS_OF_SHOT_NOISE, 1))
        return random.dirichlet(each.counts + 1 / len(each.counts), _DRAWS_OF_SHOT_NOISE)

    return np.mean(list(map(decode, zip(*map(draws, results)))), 0)


@dataclass(frozen=True)
class Ranker(Trained):
    """A kind that scores candidates for a query."""

    usage = "ranks candidates, and has no circuits; use `qnlpc rank`"

    def assess(self, model: Model, items: Sequence[Item]) -> Scores:
        return ranking_scores(items, self.matches(model, [item.pair for item in items]))

    def verify(self, model: Model) -> None:
        last = (model.details["words"][-1],)
        self.matches(model, [(last, last)])

    def score(self, model: Model, pairs: Iterable[tuple[str, str]]) -> list[float]:
        examples = (Example(a, Location("<pairs>", line), second=b) for line, (a, b) in enumerate(pairs, 1))
        texts = [(query, candidate) for _, query, candidate in tokenised(examples, model.details["pretokenised"])]
        return self.matches(model, texts).tolist() if texts else []

    def matches(self, model: Model, pairs: Sequence[tuple[Words, Words]]) -> Floats:
        """How well each candidate suits its query. Higher is better."""
        raise NotImplementedError
