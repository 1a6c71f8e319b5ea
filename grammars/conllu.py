"""Read English Universal Dependencies trees in CoNLL-U and convert them to CCG, and write the parser's own."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

from qnlpc.grammars.english.analysis import likeliest_supertags
from qnlpc.grammars.english.conversion import convert
from qnlpc.grammars.english.dependencies import ROOT, DependencyTree, is_mark, simplified
from qnlpc.grammars.english.network import WEIGHTS
from qnlpc.grammars.english.parser import load_network
from qnlpc.ir.derivation import Dependencies, Derivation
from qnlpc.ir.errors import InputError, Location

MAX_WORDS = 400
_BATCH = 1024

_ID, _FORM, _, _UPOS, _XPOS, _FEATURES, _HEAD, _LABEL, _, _MISC = range(10)
_PENN_TAGS = {
    "ADJ": "JJ", "ADP": "IN", "ADV": "RB", "AUX": "VBZ", "DET": "DT", "INTJ": "UH", "NUM": "CD",
    "PART": "TO", "PRON": "PRP", "SCONJ": "IN", "VERB": "VBZ",
}  # fmt: skip
_WH_TAGS = {"ADV": "WRB", "DET": "WDT", "PRON": "WP"}
_UNIVERSAL_TAGS = {
    "NNP": "PROPN", "NN": "NOUN", "PRP+": "VERB", "PRP": "PRON", "WP": "PRON", "EX": "PRON", "VB": "VERB",
    "MD": "AUX", "JJ": "ADJ", "AFX": "ADJ", "RB": "ADV", "WRB": "ADV", "IN": "ADP", "RP": "ADP", "TO": "PART",
    "POS": "PART", "DT": "DET", "PDT": "DET", "WDT": "DET", "CD": "NUM", "CC": "CCONJ", "UH": "INTJ", "SYM": "SYM",
    "$": "SYM", "NFP": "SYM",
}  # fmt: skip
_SUPERTAG = re.compile(r"(?:^|\|)Supertag=([^|]+)")


class _Row(NamedTuple):
    cells: list[str]
    line: Location

    def error(self, message: str, cell: int) -> InputError:
        column = sum(len(earlier) + 1 for earlier in self.cells[:cell]) + 1
        return InputError(message, self.line._replace(column=column, width=len(self.cells[cell])))


def read_conllu(
    text: str, source: str, on_error: Callable[[InputError], None] | None = None
) -> Iterator[tuple[int, Derivation]]:
    """Yield each derivation with its first word's line. With `on_error`, a bad tree is reported and skipped.

    The default parser predicts the supertags that the conversion needs, unless a sentence has its own.
    """
    waiting = _trees(text, source, on_error)
    while batch := list(islice(waiting, _BATCH)):
        bare = [tree for _, tree, supertags in batch if not any(supertags)]
        predicted = iter(likeliest_supertags(load_network(WEIGHTS), bare) if bare else [])
        for line, tree, given in batch:
            supertags = given if any(given) else next(predicted)
            yield line, replace(convert(tree, supertags), dependencies=Dependencies(*tree[1:], supertags))


def to_conllu(derivation: Derivation, comments: Mapping[str, object]) -> str:
    """One sentence's block. Punctuation, and any later sentence on the line, hangs from the first root."""
    if derivation.dependencies is None:
        raise InputError("this parse has no dependency tree: a lexicon, or a file of derivations, made or changed it")
    root = derivation.dependencies.labels.index("root")
    lines = [
        f"# {name} = {' '.join(value.split()) if isinstance(value, str) else json.dumps(value)}"
        for name, value in comments.items()
    ]
    for word, (form, tag, head, label, supertag) in enumerate(zip(derivation.words, *derivation.dependencies)):
        if head == ROOT and word != root:
            head, label = root, "punct" if label == "punct" else "parataxis"
        misc = f"Supertag={supertag}" if supertag else "_"
        cells = word + 1, form, "_", _universal_tag(tag, label), tag or "_", "_", head + 1, label, "_", misc
        lines.append("\t".join(map(str, cells)))
    return "\n".join(lines) + "\n\n"


def _universal_tag(tag: str, label: str) -> str:
    if label in ("punct", "aux", "aux:pass", "cop"):
        return "PUNCT" if label == "punct" else "AUX"
    if tag == "IN" and label == "mark":
        return "SCONJ"
    return next((universal for start, universal in _UNIVERSAL_TAGS.items() if tag.startswith(start)), "X")


def _trees(
    text: str, source: str, on_error: Callable[[InputError], None] | None
) -> Iterator[tuple[int, DependencyTree, list[str]]]:
    lines = enumerate(text.removeprefix("\ufeff").split("\n"), 1)
    for is_blank, block in groupby(lines, lambda numbered: not numbered[1].strip()):
        rows = [
            _Row(line.rstrip("\r").split("\t"), Location(source, number, text=line.rstrip("\r")))
            for number, line in block
            if not is_blank and not line.startswith("#")
        ]
        try:
            if words := _words(rows):
                supertags = [found[1] if (found := _SUPERTAG.search(row.cells[_MISC])) else "" for row in words]
                yield words[0].line.line, simplified(_tree(words)), supertags
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)


def _words(rows: list[_Row]) -> list[_Row]:
    """Leave out the ranges (`1-2`) that spell contractions, and empty nodes (`1.1`)."""
    words: list[_Row] = []
    for row in rows:
        if len(row.cells) != 10:
            raise row.error(f"a CoNLL-U line has 10 columns separated by tabs, not {len(row.cells)}", 0)
        if row.cells[_ID] == str(len(words) + 1):
            if not row.cells[_FORM].strip():
                raise row.error("the word is empty", _FORM)
            words.append(row)
        elif not ("-" in row.cells[_ID] or "." in row.cells[_ID]):
            raise row.error(f"expected word {len(words) + 1}; a blank line must separate sentences", _ID)
    if len(words) > MAX_WORDS:
        raise words[MAX_WORDS].error(f"a dependency tree may have at most {MAX_WORDS} words", _ID)
    return words


def _tag(row: _Row) -> str:
    """The Penn Treebank tag, or the nearest that the universal tag and features give."""
    universal, features = row.cells[_UPOS], row.cells[_FEATURES].split("|")
    if row.cells[_XPOS] not in ("_", universal):
        return row.cells[_XPOS]
    if universal in _WH_TAGS and any(name.startswith(("PronType=Int", "PronType=Rel")) for name in features):
        return _WH_TAGS[universal]
    if "VerbForm=Inf" in features or "Mood=Imp" in features:
        return "VB"
    if "VerbForm=Part" in features or "VerbForm=Ger" in features:
        return "VBN" if "Tense=Past" in features else "VBG"
    return _PENN_TAGS.get(universal, "NN")


def _heads(words: list[_Row]) -> list[int]:
    places = {str(number): number - 1 for number in range(len(words) + 1)}
    for row in words:
        if row.cells[_HEAD] not in places:
            raise row.error(f"the head must be a number from 0 to {len(words)}", _HEAD)
    heads = [places[row.cells[_HEAD]] for row in words]
    for word in range(len(words)):
        for _ in words:
            word = heads[word] if word != ROOT else ROOT
        if word != ROOT:
            raise words[word].error("the heads form a cycle", _HEAD)
    return heads


def _tree(words: list[_Row]) -> DependencyTree:
    """Check the tree, and leave exactly the punctuation marks labelled `punct`, with nothing below them."""
    heads, forms = _heads(words), [row.cells[_FORM] for row in words]
    marks = {word for word, form in enumerate(forms) if is_mark(form)}
    if len(marks) == len(words):
        marks.remove(heads.index(ROOT))
    labels = []
    for word, row in enumerate(words):
        while heads[word] in marks:
            heads[word] = heads[heads[word]]
        label = "root" if heads[word] == ROOT else row.cells[_LABEL]
        labels.append("punct" if word in marks else "discourse" if label.partition(":")[0] == "punct" else label)
    return DependencyTree(forms, [_tag(row) for row in words], heads, labels)
