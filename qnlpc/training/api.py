"""Train any kind of model in one call."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields, replace
from inspect import signature
from pkgutil import resolve_name
from typing import Any

from qnlpc.compiler import Compiler
from qnlpc.ir.errors import UsageError, suggest
from qnlpc.model import DIAGRAM, KINDS, Model, ModelKind
from qnlpc.options import Options
from qnlpc.passes.settings import configure_one
from qnlpc.training.base import BaseTrainer, Data
from qnlpc.training.settings import Settings
from qnlpc.training.trainer import Trainer
from qnlpc.training.weights import with_sample_weights


def make_trainer(
    kind: str = DIAGRAM, options: Options | None = None, settings: Settings | None = None, **keywords: Any
) -> BaseTrainer[Any, Any]:
    """`kind` is a name with any options, as in `cnm(measurements=100)`. The keywords are those of `Trainer`."""
    chosen: ModelKind = configure_one(KINDS, kind)
    if chosen.trainer is None:
        raise chosen.refusal()
    if keywords.get("noise") is not None and chosen.name != DIAGRAM:
        raise UsageError(f"a {chosen.name} model is not trained through circuits, so it cannot be trained under noise")
    return resolve_name(chosen.trainer)(options, settings, kind=chosen, **keywords)


def train(
    data: Data,
    dev: Data | None = None,
    *,
    kind: str = DIAGRAM,
    sample_weight: Iterable[float] | None = None,
    **keywords: Any,
) -> Model:
    """Train on a labelled file, on labelled sentences, or on rows: (text, label) or (first, second, label).

    `sample_weight` says how much each example counts. Other keyword arguments are the fields of `Options` and
    `Settings`, and those of `Trainer`.
    """
    known = {name for taker in (Options, Settings, Trainer, Compiler) for name in signature(taker).parameters}
    if unknown := sorted(keywords.keys() - known):
        raise UsageError(f"`train` takes no argument {unknown[0]!r}{suggest(unknown[0], known)}")

    def taken(name: str, group: Any) -> Any:
        # Only the name of a loss is a setting; a function goes to the trainer.
        own = {field.name for field in fields(group)} & keywords.keys()
        own -= {"loss"} if callable(keywords.get("loss")) else set()
        return replace(keywords.pop(name, None) or group(), **{key: keywords.pop(key) for key in own})

    trainer = make_trainer(kind, taken("options", Options), taken("settings", Settings), **keywords)
    if sample_weight is not None:
        data = with_sample_weights(trainer.examples(data), sample_weight)
    return trainer.fit(trainer.labelled(data), () if dev is None else trainer.labelled(dev))
