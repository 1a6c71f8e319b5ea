"""Train any kind of model from files or from lists."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields, replace
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from qnlpc.corpus import Example, Layout, read_corpus
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.model import KINDS, Model
from qnlpc.model.metrics import format_score, score
from qnlpc.model.task import Task
from qnlpc.options import Options
from qnlpc.passes.settings import configure_one
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath
from qnlpc.training.settings import Settings
from qnlpc.zoo import runs
from qnlpc.zoo.kind import Item, Kind, Lesson, Ranker, Trained, Watch, tokenised

Data: TypeAlias = FilePath | Iterable[Example | tuple[str, object] | tuple[str, str, object]]
_SMALL_CORPUS = 500


class Trainer:
    """`kind` is a name with any options, as in `cnm(measurements=100)`."""

    def __init__(
        self,
        kind: str | Kind,
        options: Options | None = None,
        settings: Settings | None = None,
        reporter: Reporter | None = None,
    ) -> None:
        found = configure_one(KINDS, kind) if isinstance(kind, str) else kind
        if not isinstance(found, Trained):
            raise UsageError(f"{found.name} has nothing to train; use `qnlpc rank --kind {found.name}`")
        self.kind = found
        self.options, self.settings = options or Options(), settings or Settings()
        self.reporter, self.ranks = reporter or Reporter(), isinstance(self.kind, Ranker)
        given = [each.name for each in fields(Settings) if getattr(self.settings, each.name) != each.default]
        for name in [*self.options.given(), *given]:
            if name not in ("pretokenised", "seed", *self.kind.takes):
                raise UsageError(f"--{name.replace('_', '-')} means nothing to a {self.kind.name} model")
        self.sets: dict[str, Sequence[Item]] = {}

    def labelled(self, data: Data, layout: Layout | None = None) -> list[Example]:
        """Read a file, or rows: (text, label), or (query, candidate, relevance) for a kind that ranks."""
        examples: Iterable[Example]
        if isinstance(data, str | PathLike):
            layout = layout or Layout()
            layout = replace(layout, labelled=layout.labelled is not False, pairs=self.ranks)
            examples = read_corpus(data, layout, self.reporter)
        else:
            examples = (self._example(row, Location("<rows>", line)) for line, row in enumerate(data, 1))
        return [example for example, _, _ in tokenised(examples, self.options, self.reporter)]

    def _example(self, row: Any, place: Location) -> Example:
        if isinstance(row, Example):
            return row
        if len(row) != 2 + self.ranks:
            raise InputError(f"expected {'(query, candidate, relevance)' if self.ranks else '(text, label)'}", place)
        return Example(row[0], place, str(row[-1]), None, row[1] if self.ranks else None)

    def fit(
        self, examples: Sequence[Example], dev: Sequence[Example] = (), watch: Watch = lambda records, total: records
    ) -> Model:
        if not examples:
            raise InputError("there are no examples to train on")
        task = Task() if self.ranks else Task.infer(examples, "classes")
        items, held = (
            [Item(words, task.value(each), second) for each, words, second in tokenised(some, self.options)]
            for some in (examples, dev)
        )
        if not held and "holdout" in self.kind.takes:
            items, held = self._split(items)
        lesson = Lesson(items, held, task, self.settings, self.reporter, watch)
        arrays, details = self.kind.fit(lesson)
        self.sets = {"train": items, "dev": held} if held else {"train": items}
        return Model(self.options, task, arrays, details | {"settings": asdict(self.kind)}, None, self.kind.name)

    def _split(self, items: list[Item]) -> tuple[list[Item], list[Item]]:
        """Equal texts stay together, so no query is on both sides."""
        share = 0.1 * (len(items) >= _SMALL_CORPUS) if self.settings.holdout is None else self.settings.holdout
        texts = list(dict.fromkeys(item.words for item in items if item.value > 0 or not self.ranks))
        held = {texts[i] for i in np.random.default_rng(0).permutation(len(texts))[: int(share * len(texts))]}
        dev = [item for item in items if item.words in held]
        if dev:
            self.reporter.note(f"holding out {len(dev):,} examples as the dev set (--holdout 0 trains on all)")
        return [item for item in items if item.words not in held], dev

    def report(self, model: Model) -> str:
        """How the model does on the sets of the last `fit`."""
        lines = []
        for name, items in self.sets.items():
            values = np.array([item.value for item in items])
            if self.ranks:
                pairs = [(item.words, item.candidate) for item in items]
                lines.append(
                    runs.summary(name, *runs.of_pairs(pairs, model.method.scores(model, pairs), values.tolist()))
                )
            else:
                found = model.method.probabilities(model, [item.words for item in items])
                lines.append(format_score(name, score(model.task, values, model.task.decide(found))))
        return "\n".join(lines)


def train(kind: str | Kind, data: Data, dev: Data | None = None, **settings: Any) -> Model:
    """Keyword arguments are the fields of `Settings`, and `pretokenised`."""
    trainer = Trainer(kind, Options(pretokenised=settings.pop("pretokenised", None)), Settings(**settings))
    return trainer.fit(trainer.labelled(data), [] if dev is None else trainer.labelled(dev))
