"""The trainer of the kinds that are not compiled diagrams."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import fields
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnlpc.corpus import Example, Layout
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import Model
from qnlpc.model.metrics import Scores
from qnlpc.model.task import Task
from qnlpc.options import Options
from qnlpc.reporting import Reporter
from qnlpc.training.base import BaseTrainer, Data, wording
from qnlpc.training.loop import EpochLoop
from qnlpc.training.settings import Settings
from qnlpc.zoo.kind import Classifier, Item, Lesson, Ranker, Trained
from qnlpc.zoo.reading import tokenised


class Items(NamedTuple):
    """The items to train on and to judge by, and the `examples` that those came from."""

    task: Task
    train: list[Item]
    dev: list[Item]
    examples: tuple[list[Example], list[Example]]


def _group(item: Item) -> Hashable:
    """A dialogue is held out whole, and so are equal texts or queries."""
    return wording(item.words) if item.dialogue is None else item.dialogue


class KindTrainer(BaseTrainer[Example, Items]):
    """Trains a kind that is not a compiled diagram. Whatever is given that the kind would ignore is an error."""

    def __init__(
        self,
        options: Options | None = None,
        settings: Settings | None = None,
        *,
        kind: Trained,
        reporter: Reporter | None = None,
        **for_diagrams: object,
    ) -> None:
        super().__init__(settings or Settings(), reporter or Reporter())
        options = options or Options()
        self.kind, self.pretokenised, self.encoder = kind, bool(options.pretokenised), options.encoder
        self.ranks, self.has_epochs = isinstance(kind, Ranker), "epochs" in kind.takes
        self.reads_dialogues, self.weighs_examples = kind.reads_dialogues, "class_weight" in kind.takes
        if given := [name for name, value in for_diagrams.items() if value is not None]:
            raise UsageError(f"training a {kind.name} model runs no circuit; {given[0]} is for training diagrams")
        taken = {"pretokenised", "seed", "holdout", *kind.takes}
        if not self.ranks:
            taken.add("task")
        changed = [each.name for each in fields(Settings) if getattr(self.settings, each.name) != each.default]
        for name in [*options.given(), *changed]:
            if name not in taken:
                raise UsageError(f"--{name.replace('_', '-')} means nothing to a {kind.name} model")
        if self.encoder and self.settings.vectors:
            raise UsageError("give either word vectors or an encoder, not both")
        self._assess: Callable[[], dict[str, Scores]] = dict

    @property
    def scores(self) -> dict[str, Scores]:
        """They take a pass over the corpus, so they are worked out when first asked for."""
        return self._assess()

    def labelled(self, data: Data, layout: Layout | None = None) -> list[Example]:
        return [example for example, _, _ in tokenised(self.examples(data, layout), self.pretokenised, self.reporter)]

    def _prepare(self, examples: Sequence[Example], dev: Sequence[Example]) -> Items:
        task = Task() if self.ranks else self._task(examples)
        if self.reads_dialogues and not any(example.turn for example in examples):
            raise InputError(
                f"a {self.kind.name} model learns from conversations, and these examples have no speakers",
                Location(examples[0].place.source),
            )
        rows, held = self._rows(task, examples), self._rows(task, dev)
        if not held:
            # A query with no right answer cannot judge a ranker.
            eligible = (_group(item) for item, _ in rows if item.value > 0 or not self.ranks)
            rows, held = self._split(rows, [_group(item) for item, _ in rows], eligible, stops_early=self.has_epochs)
        sources = [each for _, each in rows], [each for _, each in held]
        return Items(task, [item for item, _ in rows], [item for item, _ in held], sources)

    def split(self, corpus: Items) -> tuple[list[Example], list[Example]]:
        return super().split(corpus) if self.ranks else corpus.examples

    def assess(self, model: Model, examples: Sequence[Example]) -> Scores:
        if not self.ranks:
            return super().assess(model, examples)
        return self.kind.assess(model, [item for item, _ in self._rows(model.task, self.labelled(examples))])

    def _rows(self, task: Task, examples: Sequence[Example]) -> list[tuple[Item, Example]]:
        return [
            (Item(words, task.value(each), second, weight=each.weight).in_dialogue(each.turn, self.pretokenised), each)
            for each, words, second in tokenised(examples, self.pretokenised)
        ]

    def _task(self, examples: Sequence[Example]) -> Task:
        assert isinstance(self.kind, Classifier)
        task = Task.infer(examples, self.settings.task)
        if task.labels or self.kind.predicts_reals:
            return task
        limit = f"a {self.kind.name} model predicts classes, not real values"
        if self.settings.task:
            raise UsageError(limit)
        raise InputError(
            f"these labels look like scores, and {limit}; --task classes makes each number a class",
            Location(examples[0].place.source),
        )

    def _learn(self, corpus: Items, loop: EpochLoop) -> Model:
        kind, model = self.kind, self._model(corpus, self.reporter, loop)
        sets = {"train": corpus.train, "dev": corpus.dev}
        self._assess = cache(lambda: {name: kind.assess(model, items) for name, items in sets.items() if items})
        return model

    def _groups(self, corpus: Items) -> list[Hashable]:
        return list(map(_group, corpus.train))

    def _held_out(self, corpus: Items, held: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        assert isinstance(self.kind, Classifier)
        model = self._model(corpus._replace(train=list(compress(corpus.train, ~held)), dev=[]), Reporter(), EpochLoop())
        items = list(compress(corpus.train, held))
        found = self.kind.classify(model, items)
        return np.array([item.value for item in items]), found

    def _model(self, corpus: Items, reporter: Reporter, loop: EpochLoop) -> Model:
        lesson = Lesson(corpus.train, corpus.dev, corpus.task, self.settings, reporter, loop, self.encoder)
        arrays, details = self.kind.fit(lesson)
        return Model(self.kind, corpus.task, arrays, details | {"pretokenised": self.pretokenised})
