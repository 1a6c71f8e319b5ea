"""What the trainers of all kinds of model share: reading examples, holding some out, and the steps of a fit."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import compress
from os import PathLike
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from qnlpc.compiler import Compiler
from qnlpc.corpus import Example, Layout, read_corpus
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.unit import IR
from qnlpc.model import Model, task
from qnlpc.model.metrics import Scorecard, Scores, score
from qnlpc.model.prediction import predict
from qnlpc.model.strays import without_strays
from qnlpc.parallel.workers import in_worker
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath
from qnlpc.training.baseline import Baseline
from qnlpc.training.loop import EpochLoop, EpochRecord, Watch
from qnlpc.training.settings import SMALL_CORPUS, Settings
from qnlpc.training.weights import class_factors, weighted

Data: TypeAlias = FilePath | Iterable[Example | Sentence | Sequence[object]]
Labelled = TypeVar("Labelled", bound=task.Labelled)
Prepared = TypeVar("Prepared", bound="HasTask")
Row = TypeVar("Row")
_FOLDS, _ENOUGH_HELD_OUT = 5, 200


class HasTask(Protocol):
    @property
    def task(self) -> task.Task: ...


def wording(words: Sequence[str]) -> tuple[str, ...]:
    """What two texts share if they count as the same: their words, whatever the case and the punctuation."""
    return tuple([word.lower() for word in words if word.isalnum() or any(map(str.isalnum, word))]) or tuple(words)


class BaseTrainer(ABC, Generic[Labelled, Prepared]):
    """The steps of training any kind of model.

    After `fit`, `history` has every epoch, `best` the model's, and `scores` the figures of "train" and "dev".
    """

    ranks = False
    labels_pairs = False
    reads_dialogues = False
    weighs_examples = False
    has_epochs = True

    def __init__(self, settings: Settings, reporter: Reporter) -> None:
        self.settings, self.reporter = settings, reporter
        self._loop = EpochLoop(reporter)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {self.settings}, after {len(self.history)} epochs>"

    @property
    def history(self) -> list[EpochRecord]:
        return self._loop.history

    @property
    def best(self) -> EpochRecord | None:
        return self._loop.kept

    @property
    @abstractmethod
    def scores(self) -> dict[str, Scores]: ...

    def examples(self, data: Data, layout: Layout | None = None) -> Iterable[Example]:
        """Read a file, or rows: (text, label), or for pairs and for ranking, (first text, second text, label)."""
        if not isinstance(data, str | PathLike):
            return [self._example(row, line) for line, row in enumerate(data, 1)]
        layout = layout or Layout()
        if layout.wants_pairs and not (self.ranks or self.labels_pairs):
            raise UsageError("this kind of model labels single texts; for pairs, leave out --kind")
        if layout.wants_dialogues and not self.reads_dialogues:
            raise UsageError("this kind of model reads each text on its own; for conversations, use --kind qin")
        layout = replace(layout, labelled=layout.labelled is not False, pairs=self.ranks or layout.pairs)
        return read_corpus(data, replace(layout, dialogues=self.reads_dialogues), self.reporter)

    @abstractmethod
    def labelled(self, data: Data, layout: Layout | None = None) -> list[Labelled]:
        """The `examples`, as `fit` takes them. Those that cannot be used go to the reporter."""

    def fit(
        self,
        examples: Sequence[Labelled],
        dev: Sequence[Labelled] = (),
        *,
        checkpoint: FilePath | None = None,
        watch: Watch | None = None,
    ) -> Model:
        """An existing `checkpoint` is resumed, and rewritten as epochs end. `watch` wraps the epochs."""
        return self.learn(self.prepare(examples, dev), checkpoint=checkpoint, watch=watch)

    def prepare(self, examples: Sequence[Labelled], dev: Sequence[Labelled] = ()) -> Prepared:
        """The first half of `fit`. It serves all trainers that differ only in the seed or the steps of training."""
        if not self.ranks:
            examples = without_strays(examples, self.reporter, self.settings.task, dev)
        if not examples:
            raise InputError("there are no examples to train on")
        return self._prepare(*self._weighted(examples, dev))

    def learn(self, corpus: Prepared, *, checkpoint: FilePath | None = None, watch: Watch | None = None) -> Model:
        """The second half of `fit`."""
        self._loop = EpochLoop(self.reporter, checkpoint, watch)
        return self._learn(corpus, self._loop)

    def assess(self, model: Model, examples: Sequence[Example]) -> Scores:
        """A model's figures on labelled examples, just as `predict` gives them."""
        compiler, scorecard = Compiler(model=model, reporter=self.reporter), Scorecard(model.task, self.reporter)
        for prediction in predict(compiler, compiler.sentences(examples), threads=1 if in_worker() else None):
            scorecard.add(prediction.sentence, prediction.label, prediction.probabilities)
        return scorecard.required()

    def cross_validate(self, corpus: Prepared, *, baseline: bool = False) -> Scores | None:
        """Figures on text that training did not see, for a corpus with no dev set; None if it is too small.

        A model is trained afresh for each fifth that is held out, until enough examples have been. With `baseline`,
        that model is the classical one.
        """
        groups = self._groups(corpus)
        distinct = list(dict.fromkeys(groups))
        if len(distinct) < 2 * _FOLDS:
            return None
        fold_of = dict(zip(distinct, np.random.default_rng(0).permutation(len(distinct)) % _FOLDS))
        folds = np.array([fold_of[group] for group in groups])
        held_out = self._held_out_from_baseline if baseline else self._held_out
        needed = min(_FOLDS, math.ceil(_FOLDS * _ENOUGH_HELD_OUT / len(groups)))
        answers = [held_out(corpus, folds == fold) for fold in range(needed)]
        return score(corpus.task, *map(np.concatenate, zip(*answers)))

    def split(self, corpus: Prepared) -> tuple[list[Example], list[Example]]:
        """The examples that the corpus trains on, and those of its dev set."""
        raise UsageError("this kind of model has no baseline to stand beside")

    def _held_out_from_baseline(self, corpus: Prepared, held: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        examples, _ = self.split(corpus)
        kept, judged = (list(compress(examples, side)) for side in (~held, held))
        return np.array(list(map(corpus.task.value, judged))), Baseline(corpus.task, kept).probabilities(judged)

    def _weighted(self, examples: Sequence[Any], dev: Sequence[Any]) -> tuple[Sequence[Labelled], Sequence[Labelled]]:
        if setting := self.settings.class_weight:
            if not task.Task.infer(examples, self.settings.task).labels:
                raise UsageError("--class-weight needs classes, and these labels are real values")
            factors = class_factors(setting, examples)
            examples, dev = weighted(examples, factors), weighted(dev, factors)
        if not self.weighs_examples and any(example.weight != 1 for example in examples):
            raise UsageError("this kind of model cannot weigh its examples")
        return examples, dev

    @abstractmethod
    def _groups(self, corpus: Prepared) -> list[Hashable]:
        """What each training example shares with those that must stay on its side."""

    @abstractmethod
    def _held_out(self, corpus: Prepared, held: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """The right answers to the examples that are `held`, and what a model that is trained on the others finds."""

    @abstractmethod
    def _prepare(self, examples: Sequence[Labelled], dev: Sequence[Labelled]) -> Prepared: ...

    @abstractmethod
    def _learn(self, corpus: Prepared, loop: EpochLoop) -> Model: ...

    def _split(
        self,
        rows: Sequence[Row],
        groups: Sequence[Hashable],
        eligible: Iterable[Hashable] | None = None,
        *,
        stops_early: bool,
    ) -> tuple[list[Row], list[Row]]:
        """Hold out a share of the `groups`, or of those that are `eligible`. The rows of one group stay together.

        The share is the same for every seed, so that runs compare.
        """
        candidates = list(dict.fromkeys(groups if eligible is None else eligible))
        share = self.settings.holdout
        if share is None:
            share = 0.1 if stops_early and len(rows) >= SMALL_CORPUS else 0.0
        order = np.random.default_rng(0).permutation(len(candidates))
        held = {candidates[place] for place in order[: int(share * len(candidates))]}
        dev = [row for row, group in zip(rows, groups) if group in held]
        if dev:
            self.reporter.note(f"holding out {len(dev):,} examples as the dev set (--holdout 0 trains on all)")
        return [row for row, group in zip(rows, groups) if group not in held], dev

    def _example(self, row: Any, line: int) -> Example:
        if isinstance(row, Example | Sentence):
            return row.example if isinstance(row, Sentence) else row
        place, takes_pairs = Location("<rows>", line), self.ranks or self.labels_pairs
        match list(row) if isinstance(row, Iterable) and not isinstance(row, str) else row:
            case [str(first), str(second), label] | [[str(first), str(second)], label] if takes_pairs:
                return Example(first, place._replace(text=first), str(label), second=second)
            case [str(text), label] if not self.ranks:
                return Example(text, place._replace(text=text), str(label))
            case [Sentence() as sentence, label]:
                return sentence.example._replace(label=str(label))
            case [given, label] if isinstance(given, IR) and not self.ranks:
                given.verify()
                return Example("", place, str(label), given)
        wanted = "(query, candidate, relevance)" if self.ranks else "(text, label)"
        wanted += " or (first text, second text, label)" * self.labels_pairs
        raise InputError(f"expected {wanted}, not {row!r:.60}", place)
