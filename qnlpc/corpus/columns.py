"""Decide which columns of a table hold the text and the label: by option, by name, or by what is in them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from qnlpc.corpus.examples import Layout
from qnlpc.corpus.labels import NUMBER, is_expected
from qnlpc.ir.errors import InputError

# Each is in order of preference, and matches a name in lower case with only its letters and digits.
_TEXT_NAMES = (
    re.compile("(text|sentence|sent|satz|texte?|texto|frase|zin)s?"),
    re.compile(r"(review|tweet|utterance|phrase|comment|content|message|body|document|input)s?(text)?|\w+text"),
    re.compile("headline|title|question|query|answer|passage|premise|hypothesis"),
)
_LABEL_NAMES = (
    re.compile("(gold|class|true)?labels?|class|target|y|gold"),
    re.compile("sentiment|polarity|category|topic|intent|score|rating|stars|relevance|relevant|similarity|relatedness"),
    re.compile(r"\w+(label|score|class)|isduplicate|correct"),
)
_SPEAKER_NAMES = (re.compile("speaker(name)?"), re.compile("(speaker|character|author|sender|user|role)(id|name)?"))
_DIALOGUE_NAMES = (re.compile("(dialog(ue)?|conversation|conv|chat|thread|session)(id|no|number)?"),)
_ID_NAME = re.compile(
    r"|(row|line|sentence|sent|text|doc|pair|item|q)?(id|idx|index|no|nr|num|number)\d?|unnamed\d*|row|date|url"
)
_PAIR_NAME = re.compile(r"(text|sentence|sent|s|word|w|question|q|phrase)(1|2|a|b)")
_DATE_OR_ADDRESS = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}([ T]\d\d?:\d.*)?|\d{4}年[\d月日]+|\w+://\S+")
_CODE = re.compile(r"[^\d ]*\d[^ ]*")
_FIRST_OF_PAIR = ("question", "query", "premise")
_SHOWN_COLUMNS = 12


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"\s[(\[].*", "", name).casefold())


@dataclass
class Column:
    """`values` are the cells of the first rows, less the empty ones."""

    index: int
    name: str
    values: list[str]

    def __str__(self) -> str:
        return f"column {self.name!r}" if self.name else f"column {self.index + 1}"

    @cached_property
    def numeric(self) -> bool:
        return sum(NUMBER.fullmatch(value) is not None for value in self.values) > 0.7 * len(self.values)

    @cached_property
    def decimal_commas(self) -> bool:
        return any(re.search(r",(\d\d?|\d{4,})$|^-?0,", value) for value in self.values)

    @cached_property
    def repeats(self) -> bool:
        return 3 * len(set(self.values)) <= 2 * len(self.values)

    @cached_property
    def prose(self) -> bool:
        """Several words to a cell, and not the few short phrases that labels such as `very good` are."""
        words = sum(sum(any(map(str.isalpha, word)) for word in value.split()) for value in self.values[:200])
        mean = words / max(1, len(self.values[:200]))
        return mean > 3 or (mean >= 1.5 and not (self.repeats and len(set(self.values)) <= 20))

    @cached_property
    def identifier(self) -> bool:
        if self.name and (_ID_NAME.fullmatch(_key(self.name)) or re.search(r"([\W_](?i:id)|[a-z]I[dD])$", self.name)):
            return True
        if len(self.values) < 3 or len(set(self.values)) < len(self.values):
            return all(map(_DATE_OR_ADDRESS.fullmatch, self.values))
        if all(value.isdecimal() and len(value) < 20 for value in self.values):
            numbers = list(map(int, self.values))
            return numbers == sorted(numbers)
        return not self.numeric and all(_DATE_OR_ADDRESS.fullmatch(v) or _CODE.fullmatch(v) for v in self.values)


class Choice(NamedTuple):
    text: list[Column]  # The cells of several columns are joined by spaces.
    second: list[Column]
    label: Column | None
    speaker: Column | None = None
    dialogue: list[Column] | None = None

    def __str__(self) -> str:
        text, second = (" + ".join(map(str, columns)) for columns in (self.text, self.second))
        texts = f"the texts from {text} and {second}" if second else f"the text from {text}"
        if self.speaker:
            texts += f", the speaker from {self.speaker}, "
            texts += f"the dialogue from {' + '.join(map(str, self.dialogue))}" if self.dialogue else "as one dialogue"
        return f"reading {texts}, and " + (f"the label from {self.label}" if self.label else "no label")


def is_header(cells: Sequence[str], layout: Layout, *, surely: bool = False) -> bool:
    """Whether a row names columns. To be `surely` a header, it names both a text and a label or a number."""
    if any(len(cell.split()) > 4 or NUMBER.fullmatch(cell) for cell in cells):
        return False
    keys = [_key(cell) for cell in cells if cell]
    options = (layout.text_column, layout.second_column, layout.label_column, layout.speaker_column)
    if any(_key(name) in keys for name in options if name and name not in ("first", "last")):
        return True
    texts = sum(any(names.fullmatch(key) for names in (*_TEXT_NAMES, _PAIR_NAME)) for key in keys)
    label = any(names.fullmatch(key) for names in _LABEL_NAMES for key in keys)
    if surely:
        numbered = any(key and _ID_NAME.fullmatch(key) for key in keys)
        plainly = any(names.fullmatch(key) for names in (_TEXT_NAMES[0], _PAIR_NAME) for key in keys)
        return bool(texts) and (label or numbered) and (plainly or len(keys) == 2)
    return bool(texts) or (label and len(keys) > 1 and all(len(cell.split()) < 3 for cell in cells))


def choose_columns(columns: list[Column], layout: Layout) -> Choice:
    text = _asked(columns, layout.text_column, "--text-column")
    second = _asked(columns, layout.second_column, "--second-column")
    label = [_one(columns, layout.label_column, "--label-column")] if layout.label_column else []
    if not text:
        _refuse_empty_text(columns)

    speaker = [_one(columns, layout.speaker_column, "--speaker-column")] if layout.speaker_column else []
    dialogue = _asked(columns, layout.dialogue_column, "--dialogue-column")

    def free() -> list[Column]:
        return [each for each in columns if each.values and each not in text + second + label + speaker + dialogue]

    if layout.wants_dialogues:
        speaker = speaker or _named(free(), _SPEAKER_NAMES)[:1]
        dialogue = dialogue or [column for column in _named(free(), _DIALOGUE_NAMES) if not column.prose]
        if dialogue and not speaker:
            raise InputError(f"cannot tell which of {_listed(free())} names the speaker; give --speaker-column")
    if layout.wants_pairs and not (text and second):
        missing = _texts(free(), 2 - bool(text or second), of_pair=True)
        text, second = text or missing[:1], second or missing[-1:]
    text = text or _texts(free(), 1, of_pair=False)
    chosen = None if layout.labelled is False else label[0] if label else _label(free(), layout)
    return Choice(text, second, chosen, next(iter(speaker), None), dialogue)


def _refuse_empty_text(columns: list[Column]) -> None:
    """An empty column of comments is usual beside the text, so under such a name it counts only if no other will do."""
    has_other = any(each.values and (each.prose or _named([each], _TEXT_NAMES)) for each in columns)
    for column in _named(columns, _TEXT_NAMES[: 1 if has_other else None]):
        if not column.values:
            raise InputError(f"{column} is empty; give --text-column if another holds the text")


def _asked(columns: list[Column], names: str | None, option: str) -> list[Column]:
    whole = names is not None and any(column.name == names for column in columns)
    return [_one(columns, name.strip(), option) for name in ([names] if whole else names.split(","))] if names else []


def _one(columns: list[Column], name: str, option: str) -> Column:
    named = [column for column in columns if column.name == name]
    named = named or [column for column in columns if column.name and _key(column.name) == _key(name)]
    numbered = {"first": columns[0], "last": columns[-1]} | {str(column.index + 1): column for column in columns}
    if len(named) == 1 or (not named and name in numbered):
        return named[0] if named else numbered[name]
    problem = "several columns have that name, so give a number" if named else "there is no such column"
    raise InputError(f"{option} {name}: {problem}; the table has {_listed(columns)}")


def _named(columns: list[Column], tiers: Sequence[re.Pattern[str]]) -> list[Column]:
    found = ([column for column in columns if names.fullmatch(_key(column.name))] for names in tiers)
    return next(filter(None, found), [])


def _texts(columns: list[Column], count: int, *, of_pair: bool) -> list[Column]:
    named = _named(columns, _TEXT_NAMES[:2] if count == 1 else [_PAIR_NAME])
    words = [c for c in columns if not (c.numeric or c.identifier or _named([c], _LABEL_NAMES))]
    prose = [column for column in words if column.prose]
    usual = [column for column in words if _named([column], _TEXT_NAMES)]
    varied = [column for column in words if not column.repeats]
    unnamed = [column for column in columns if not (column.numeric or column.name)]
    options = "--text-column and --second-column" if of_pair else "--text-column"
    for found in (named, usual, prose or varied, words, unnamed):
        if len(found) == count:
            return sorted(found, key=_place_in_pair)
        if len(found) > count:
            options += " (join several with commas)" + ", or --pairs for two" * (len(found) % 2 == 0 and not of_pair)
            options += "" if any(column.name for column in columns) else ", or --input-format text for whole lines"
            what = "hold the two texts" if of_pair else "holds the text"
            raise InputError(f"cannot tell which of {_listed(found)} {what}; give {options}")
    what = "two columns" if of_pair else "a column"
    raise InputError(f"expected {what} of text, but the table has {_listed(columns)}; give {options}, or --delimiter")


def _place_in_pair(column: Column) -> tuple[bool, str]:
    numbered = _PAIR_NAME.fullmatch(_key(column.name))
    return _key(column.name) not in _FIRST_OF_PAIR, numbered[2] if numbered else ""


def _label(columns: list[Column], layout: Layout) -> Column | None:
    named = _named(columns, _LABEL_NAMES)
    found = named or [column for column in columns if not column.prose and not column.identifier]
    if layout.knows_labels and (len(found) > 1 or not (named or layout.needs_labels)):
        known = [column for column in found if any(is_expected(value, layout) for value in column.values)]
        found = known if known or not layout.needs_labels else found
    if layout.needs_labels and not found and len(columns) == 1 and not columns[0].name:
        found = columns
    if len(found) == 1:
        return found[0]
    if found and (layout.needs_labels or layout.wants_pairs):
        raise InputError(f"cannot tell which of {_listed(found)} holds the label; give --label-column")
    if layout.needs_labels:
        raise InputError("no column seems to hold labels; give --label-column, or --file-labels if a file is one class")
    return None


def _listed(columns: list[Column]) -> str:
    def shown(column: Column) -> str:
        return repr(column.name) if column.name else f"{column.index + 1} ({''.join(column.values[:1])[:24]!r})"

    names = ", ".join(map(shown, columns[:_SHOWN_COLUMNS])) + ", ..." * (len(columns) > _SHOWN_COLUMNS)
    return f"the column{'s' * (len(columns) > 1)} {names}" if columns else "no other column"
