"""Train any kind of model in one call."""

from __future__ import annotations

from dataclasses import fields, replace
from inspect import signature
from typing import Any

from qnlpc.compiler import Compiler
from qnlpc.ir.errors import UsageError, suggest
from qnlpc.model import DIAGRAM, KINDS, Model
from qnlpc.options import Options
from qnlpc.passes.settings import configure_one
from qnlpc.training.base import BaseTrainer, Data
from qnlpc.training.settings import Settings
from qnlpc.training.trainer import Trainer


def make_trainer(
    kind: str = DIAGRAM, options: Options | None = None, settings: Settings | None = None, **keywords: Any
) -> BaseTrainer[Any, Any]:
    """`kind` is a name with any options, as in `cnm(measurements=100)`. The keywords are those of `Trainer`."""
    if kind == DIAGRAM:
        return Trainer(options, settings, **keywords)
    return configure_one(KINDS, kind).trainer(options, settings, **keywords)


def train(data: Data, dev: Data | None = None, *, kind: str = DIAGRAM, **keywords: Any) -> Model:
    """Train on a labelled file, or on rows: (text, label), or (query, candidate, relevance) for a kind that ranks.

    Keyword arguments are the fields of `Options` and `Settings`, and those of `Trainer`.
    """
    known = {name for taker in (Options, Settings, Trainer, Compiler) for name in signature(taker).parameters}
    for name in keywords.keys() - known:
        raise UsageError(f"`train` takes no argument {name!r}{suggest(name, known)}")

    def taken(name: str, group: Any) -> Any:
        # Only the name of a loss is a setting; a function goes to the trainer.
        own = [field.name for field in fields(group) if field.name in keywords and not callable(keywords[field.name])]
        return replace(keywords.pop(name, None) or group(), **{key: keywords.pop(key) for key in own})

    trainer = make_trainer(kind, taken("options", Options), taken("settings", Settings), **keywords)
    return trainer.fit(trainer.labelled(data), () if dev is None else trainer.labelled(dev))
