"""What a corpus holds, and the options that say how a file holds it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from qnlpc.ir.errors import Location
from qnlpc.ir.support.printable import changed_fields
from qnlpc.ir.unit import IR


class Turn(NamedTuple):
    """Where a text stands in a conversation. `earlier` has the speaker and the text of the last turns before it."""

    dialogue: str
    speaker: str
    earlier: tuple[tuple[str, str], ...] = ()


class Example(NamedTuple):
    """One line of a corpus. `place` is where its text starts; `given` is the parse or IR that came with it.

    `second` is the other text of a pair, and `weight` is how much the example counts in training.
    """

    text: str
    place: Location
    label: str | None = None
    given: IR | None = None
    second: str | None = None
    weight: float = 1.0
    turn: Turn | None = None

    @property
    def sides(self) -> tuple[Example, ...]:
        """Each of its texts, as an example of its own."""
        if self.second is None:
            return (self,)
        column = self.place.text.rfind(self.second) + 1
        place = self.place._replace(column=column or 1, text=self.place.text if column else self.second)
        return self._replace(second=None), Example(self.second, place, self.label)


@dataclass(frozen=True)
class Layout:
    """How a file holds its examples. What is left at None is worked out from the file."""

    labelled: bool | None = None
    """Whether each example has a label. By default, if a column holds one, or all lines start with a number."""
    labels: tuple[str, ...] = ()
    """Words that count as labels, as numbers do. Default: the model's labels, and then no others count."""
    file_labels: bool | None = None
    """Each file is one class, and its name is the label, as in pos.txt or reviews.neg."""
    pairs: bool = False
    """Each row holds two texts."""
    dialogues: bool = False
    """Each row is a turn of a conversation, in spoken order. A qin model implies this."""
    text_column: str | None = None
    """The column with the text: its name, its number from 1, or `last`. Several, with commas between, are joined."""
    second_column: str | None = None
    """The column with the other text of a pair."""
    label_column: str | None = None
    """The column with the label or score. In plain text, `first` or `last`."""
    speaker_column: str | None = None
    """The column that says who speaks."""
    dialogue_column: str | None = None
    """The column that says which conversation a turn is in. Without one, the file is one conversation."""
    header: bool | None = None
    """Whether a table's first row names its columns."""
    delimiter: str | None = None
    """The character between a table's cells, or `tab`."""
    sheet: str | None = None
    """The name of the workbook's sheet to read."""
    tagged: bool | None = None
    """Whether words are written word_TAG, word/TAG or word|TAG. The tags are dropped."""
    split_sentences: bool = False
    """Read running prose, with one example to a sentence instead of one to a line."""
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "xlsx", "ir", "auto", "conllu"] | None = None
    """The format, where the file's name does not tell it."""
    encoding: str | None = None
    """The encoding of the files, such as cp1252 or shift-jis."""
    html: bool | None = None
    """Whether to drop HTML tags such as `<br />` and decode entities such as `&amp;`."""

    def __repr__(self) -> str:
        return changed_fields(self)

    def for_model(self, labels: Sequence[str], low: float = -math.inf, high: float = math.inf) -> Layout:
        """The layout in which a model decides what is a label: one of its `labels`, or else a score near its range."""
        if self.labels:
            return self
        margin = high - low
        scores = None if labels else (low - margin, high + margin)
        return replace(_ModelLayout(**vars(self)), labels=tuple(labels), scores=scores)

    @property
    def knows_labels(self) -> bool:
        """Whether a model, or `labels`, says what to expect."""
        return bool(self.labels)

    def expects_number(self, value: float) -> bool:
        """Whether a number that is not among `labels` still counts as a label."""
        return True

    @property
    def wants_pairs(self) -> bool:
        return self.pairs or self.second_column is not None

    @property
    def wants_dialogues(self) -> bool:
        return self.dialogues or bool(self.speaker_column or self.dialogue_column)

    @property
    def needs_labels(self) -> bool:
        return bool(self.labelled) or (self.labelled is None and self.label_column is not None)


@dataclass(frozen=True)
class _ModelLayout(Layout):
    """Apart from `Layout`, whose fields are all options of the command."""

    scores: tuple[float, float] | None = None

    @property
    def knows_labels(self) -> bool:
        return True

    def expects_number(self, value: float) -> bool:
        return self.scores is not None and self.scores[0] <= value <= self.scores[1]
