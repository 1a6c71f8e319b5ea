"""The settings of a training run. They shape the search, not the meaning of the model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.printable import changed_fields

if TYPE_CHECKING:
    ClassWeight: TypeAlias = str | Mapping[Any, float]
else:
    ClassWeight = str  # The command makes a flag from it.

# Below this many examples, a corpus has none to spare for a dev set, and restarts cost little.
SMALL_CORPUS = 500
BATCH_SIZE = 32


@dataclass(frozen=True)
class Settings:
    """A setting left at None is chosen from the reader, the size of the corpus, the task or the optimiser."""

    optimizer: str = "adam"
    """adam, spsa, rotosolve or nelder-mead, with any options, as in `spsa(c=0.1)`."""
    epochs: int | None = None
    """The most passes over the corpus. Default: 400 steps' worth with a map, and otherwise 20 to 150."""
    batch_size: int | None = None
    """Sentences per step. Default: 32 for adam, or more with a map and a large corpus; the whole corpus
    for the other optimizers."""
    learning_rate: float | None = None
    """Adam's step in radians, or SPSA's gain."""
    loss: str | None = None
    """cross-entropy, sharpened-cross-entropy, squared-error, or your own `module:function`."""
    task: Literal["classes", "real"] | None = None
    """What the labels are. Default: real if they are fractions or many different numbers."""
    class_weight: ClassWeight | None = None
    """How much each class counts in the loss: `balanced`, for all classes alike, or factors as in `spam=5,ham=1`."""
    patience: int | None = None
    """Stop after this many epochs with no better dev loss; 0 never stops early. Default: 0 with a map, and
    otherwise a quarter of the epochs."""
    restarts: int | None = None
    """Runs from different angles; the best is kept. Default: 1, or for a small corpus and no map up to 4,
    until one makes no mistake."""
    holdout: float | None = None
    """The share of the corpus used as the dev set when none is given. Default: 0.1 from 500 examples on, and
    none with a map. With no dev set, `train` cross-validates, unless this is 0."""
    angle_map: bool | None = None
    """Make each word's angles by a trained map of its vector, which also serves unseen words. Default: with an
    encoder, and for the ansätze multiplexed and ghz."""
    word_dropout: float = 0.25
    """How often a sentence's rare words give way to the stand-ins for unseen words. A map needs none."""
    spread: float | None = None
    """How far, in radians, a word's first angles lie from those of its type."""
    start: str | None = None
    """A model, or a JSON file of angles, whose words start from their values there."""
    vectors: str | None = None
    """Pretrained word vectors to start from: a GloVe or word2vec file, or the name of a Hugging Face model."""
    seed: int = 0
    """Seeds the first angles and the order of the batches."""

    @property
    def can_map(self) -> bool:
        """Whether nothing here rules out a map: it needs Adam's gradients, and draws its own first angles."""
        uses_adam = self.optimizer.partition("(")[0].strip() == "adam"
        return uses_adam and self.angle_map is not False and not (self.start or self.vectors)

    def __repr__(self) -> str:
        return changed_fields(self)

    def with_defaults(self, defaults: Mapping[str, Any]) -> Settings:
        """Fill what is unset from a reader's defaults, which are chosen for Adam."""
        name, _, own_options = self.optimizer.partition("(")
        if name.strip() != "adam":
            return self
        defaults = {key: value for key, value in defaults.items() if key not in own_options}
        # A spread that suits random offsets would shrink pretrained vectors to nothing.
        unset = [key for key in defaults if getattr(self, key) is None and not (key == "spread" and self.vectors)]
        return replace(self, **{key: defaults[key] for key in unset})

    def __post_init__(self) -> None:
        if self.task not in (None, "classes", "real"):
            raise UsageError(f"--task is classes or real, not {self.task!r}")
        bounds = {
            "epochs": (1, 10**7),
            "batch_size": (1, math.inf),
            "learning_rate": (1e-12, 1e6),
            "patience": (0, math.inf),
            "restarts": (1, 10**4),
            "holdout": (0, 0.9),
            "word_dropout": (0, 1),
            "spread": (0, 1e6),
            "seed": (0, math.inf),
        }
        for name, (low, high) in bounds.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                limit = f"at least {low}" if high == math.inf else f"from {low:g} to {high:g}"
                raise UsageError(f"--{name.replace('_', '-')} must be {limit}, not {value}")
