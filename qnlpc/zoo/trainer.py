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
from qnlpc.ir.errors import UsageError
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
    task: Task
    train: list[Item]
    dev: list[Item]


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
        self.kind, self.pretokenised = kind, bool(options.pretokenised)
        self.ranks, self.has_epochs = isinstance(kind, Ranker), "epochs" in kind.takes
        if given := [name for name, value in for_diagrams.items() if value is not None]:
            raise UsageError(f"training a {kind.name} model runs no circuit; {given[0]} is for training diagrams")
        taken = {"pretokenised", "seed", "holdout", *kind.takes}
        if self.settings.task == "classes" and not self.ranks:
            taken.add("task")
        changed = [each.name for each in fields(Settings) if getattr(self.settings, each.name) != each.default]
        for name in [*options.given(), *changed]:
            if name not in taken:
                raise UsageError(f"--{name.replace('_', '-')} means nothing to a {kind.name} model")
        self._assess: Callable[[], dict[str, Scores]] = dict

    @property
    def scores(self) -> dict[str, Scores]:
        """They take a pass over the corpus, so they are worked out when first asked for."""
        return self._assess()

    def labelled(self, data: Data, layout: Layout | None = None) -> list[Example]:
        return [example for example, _, _ in tokenised(self.examples(data, layout), self.pretokenised, self.reporter)]

    def _prepare(self, examples: Sequence[Example], dev: Sequence[Example]) -> Items:
        task = Task() if self.ranks else Task.infer(examples, "classes")
        items, held = (
            [Item(words, task.value(each), second) for each, words, second in tokenised(some, self.pretokenised)]
            for some in (examples, dev)
        )
        if not held:
            # A query with no right answer cannot judge a ranker.
            eligible = (wording(item.words) for item in items if item.value > 0 or not self.ranks)
            items, held = self._split(
                items, [wording(item.words) for item in items], eligible, stops_early=self.has_epochs
            )
        return Items(task, items, held)

    def _learn(self, corpus: Items, loop: EpochLoop) -> Model:
        kind, model = self.kind, self._model(corpus, self.reporter, loop)
        sets = {"train": corpus.train, "dev": corpus.dev}
        self._assess = cache(lambda: {name: kind.assess(model, items) for name, items in sets.items() if items})
        return model

    def _groups(self, corpus: Items) -> list[Hashable]:
        return [wording(item.words) for item in corpus.train]

    def _held_out(self, corpus: Items, held: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        assert isinstance(self.kind, Classifier)
        model = self._model(Items(corpus.task, list(compress(corpus.train, ~held)), []), Reporter(), EpochLoop())
        items = list(compress(corpus.train, held))
        found = self.kind.probabilities(model, [item.words for item in items])
        return np.array([item.value for item in items]), corpus.task.decide(found)

    def _model(self, corpus: Items, reporter: Reporter, loop: EpochLoop) -> Model:
        arrays, details = self.kind.fit(Lesson(corpus.train, corpus.dev, corpus.task, self.settings, reporter, loop))
        return Model(self.kind, corpus.task, arrays, details | {"pretokenised": self.pretokenised})
