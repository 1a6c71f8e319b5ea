"""The one object behind `qnlpc inspect`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qnlpc.compiler import Compiler, Text
from qnlpc.definition.stored import describe, describe_part
from qnlpc.inspection.importance import TopWords, by_shares, by_words_alone, known_words
from qnlpc.inspection.words import Meaning, meanings
from qnlpc.ir.errors import UsageError
from qnlpc.model import KINDS, Model
from qnlpc.model.prediction import Predictor
from qnlpc.textfiles import FilePath


def summary(model: Model) -> dict[str, Any]:
    """What a model is: its kind, its task, its size and its definition."""
    task = model.task
    answers = {"labels": list(task.labels)} if task.labels else {"range": [task.low, task.high]}
    definition = describe(model.definition) if model.definition else {}
    if definition.get("lexicon"):
        definition["lexicon"] = definition["lexicon"]["name"]
    mapped = model.angles.map if model.definition else None
    return {
        "kind": describe_part(model.kind, KINDS),
        **(answers | {"pairs": task.pairs} if isinstance(model.kind, Predictor) else {}),
        "words": len(mapped.frequencies if mapped else known_words(model)),
        "weights": sum(array.size for array in model.arrays.values()),
        **({"angle_map": mapped is not None} if model.definition else {}),
        **definition,
    }


class Inspector:
    """Shows what a model that compiles texts has learnt. Keyword arguments go to its `Compiler`."""

    def __init__(self, model: Model | FilePath, **compiling: Any) -> None:
        self.compiler = Compiler(model=model, **compiling)

    def top_words(self, texts: Iterable[Text] | None = None, count: int = 10) -> TopWords:
        """For each class, the words that matter most: on their own, or by their mean shares in these `texts`."""
        if texts is not None:
            return by_shares(self.compiler, self.compiler.sentences(texts), count)
        if (found := by_words_alone(self.compiler, count)) is None:
            raise UsageError("this model's words mean nothing on their own; give --texts to find those that matter")
        return found

    def word(self, word: str, count: int = 10) -> list[Meaning]:
        """The word's state or gate under each of its types, with the `count` words that are nearest."""
        return meanings(self.compiler, word, count)
