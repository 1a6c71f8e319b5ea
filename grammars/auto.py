"""Read derivations in CCGbank's AUTO format, which Bobcat, depccg and EasyCCG also write."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from qnlpc.ir.categories import BACKWARD, Category, atom, category, functor, is_punctuation
from qnlpc.ir.derivation import Derivation, Rule, Step, rule_fits
from qnlpc.ir.errors import InputError, Location

# The extended forms add a word's lemma, entity and chunk, and a node's rule.
_ITEM = re.compile(
    r"""\s*(?:
      \(<L \s+ (?P<leaf>\S+) \s+ (?: \S+\s+\S+\s+(?P<word>\S+) | (?P<extended_word>\S+)(?:\s+\S+){4} ) \s+ \S+>\s*\)
    | \(<T \s+ (?P<node>\S+) \s+ (?:\S+\s+)?? \d+ \s+ (?P<count>\d{1,9}) \s*>
    | \)
    )""",
    re.VERBOSE,
)
_ESCAPES = {
    "-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]", "-LAB-": "<", "-RAB-": ">",
    "\\/": "/", "\\*": "*",
}  # fmt: skip
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
_HEADING = re.compile(r"ID=\s*([^\s,]*)")
_ASIDE = re.compile(r"#|(score|log probability)\s*=", re.IGNORECASE)
# What EasyCCG and depccg write in place of a sentence that they could not parse.
_FAILURE = re.compile(r"\(<L NP (NN NN fail N|(\S+ \S+ FAILED|FAILED( \S+){4}) NP)>\)")
_NAMED_FEATURES = re.compile(r"\[\w+=\w+(?:,\w+=\w+)*\]")
_COMBINATIONS = (Rule.FA, Rule.BA, Rule.FC, Rule.BC, Rule.BX, Rule.FX, Rule.GFC, Rule.GBC, Rule.GBX, Rule.GFX)
_CONJ = atom("conj")


class _OpenNode(NamedTuple):
    category: Category
    expected: int
    offset: int
    children: list[int]


def read_auto(
    text: str, source: str, on_error: Callable[[InputError], None] | None = None
) -> Iterator[tuple[int, Derivation]]:
    """Yield each derivation with its line number. With `on_error`, a bad line is reported and skipped.

    Of an n-best list, whose derivations share their ID and their words, only the first is given.
    """
    previous = None
    for name, line in _entries(text, source):
        try:
            if _HEADING.match(line.text) or _FAILURE.fullmatch(line.text.strip()):
                raise InputError("the parser that wrote this file failed on this sentence", line)
            derivation = _Reader(line).read()
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
            continue
        if name is None or (name, derivation.words) != previous:
            yield line.line, derivation
        previous = name, derivation.words


def _entries(text: str, source: str) -> Iterator[tuple[str | None, Location]]:
    """Each derivation's line with the ID above it; or the ID's own line, if no derivation follows it."""
    name, unanswered = None, None
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        place = Location(source, number, text=line.rstrip())
        if heading := _HEADING.match(line):
            if unanswered:
                yield name, unanswered
            name, unanswered = heading[1], place
        elif line.strip() and not _ASIDE.match(line.lstrip()):
            yield name, place
            unanswered = None
    if unanswered:
        yield name, unanswered


class _Reader:
    def __init__(self, line: Location) -> None:
        self.line = line
        self.words: list[str] = []
        self.steps: list[Step] = []
        self.glued = False

    def _error(self, message: str, offset: int) -> InputError:
        text = self.line.text
        return InputError(message, self.line._replace(column=len(text) - len(text[offset:].lstrip()) + 1))

    def read(self) -> Derivation:
        text, offset = self.line.text, 0
        open_nodes: list[_OpenNode] = []
        while open_nodes or not self.steps:
            item = _ITEM.match(text, offset)
            if item is None and offset == len(text):
                raise self._error("this node is never closed", open_nodes[-1].offset)
            if item is None or not (open_nodes or item["leaf"] or item["node"]):
                raise self._error(
                    "expected `(<L category tag tag word category>)` or `(<T category head count>`", offset
                )
            if item["node"]:
                open_nodes.append(_OpenNode(self._category(item, "node"), int(item["count"]), offset, []))
            else:
                if item["leaf"]:
                    word = item["word"] or item["extended_word"]
                    self.steps.append(Step(Rule.WORD, self._category(item, "leaf"), len(self.words)))
                    self.words.append(_ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], word))
                else:
                    self._close(open_nodes.pop())
                if open_nodes:
                    open_nodes[-1].children.append(len(self.steps) - 1)
            offset = item.end()
        if offset < len(text):
            raise self._error("text follows the end of the derivation", offset)
        return Derivation(tuple(self.words), tuple(self.steps), self.glued)

    def _category(self, item: re.Match[str], group: str) -> Category:
        """CCGbank writes "and Y", which is waiting for the first conjunct, as Y[conj]."""
        spelling = item[group].removesuffix("[conj]")
        try:
            read = category(_NAMED_FEATURES.sub(_as_one_feature, spelling))
        except InputError as error:
            raise self._error(error.message, item.start(group)) from None
        return read if spelling == item[group] else functor(read, BACKWARD, read)

    def _close(self, node: _OpenNode) -> None:
        result, expected, offset, children = node
        if len(children) != expected or expected not in (1, 2):
            message = f"a node has one or two children; this one declares {expected} and has {len(children)}"
            raise self._error(message, offset)
        categories = [self.steps[child].category for child in children]
        if expected == 1:
            rule = next((rule for rule in (Rule.FTR, Rule.BTR) if rule_fits(rule, result, *categories)), Rule.UNARY)
        elif (found := _binary_rule(result, *categories)) is not None:
            rule = found
        else:
            # CCGbank has a few nodes that no rule explains, such as NP NP => NP.
            self.steps.append(Step(Rule.UNARY, functor(result, BACKWARD, categories[0]), children[1]))
            rule, children, self.glued = Rule.BA, [children[0], len(self.steps) - 1], True
        self.steps.append(Step(rule, result, *children))


def _as_one_feature(features: re.Match[str]) -> str:
    """The Japanese CCGbank's `[case=ga,mod=nm]` becomes `[ga_nm]`."""
    return "[" + "_".join(re.findall(r"=(\w+)", features[0])) + "]"


def _binary_rule(result: Category, left: Category, right: Category) -> Rule | None:
    if is_punctuation(right):
        return Rule.RP
    if is_punctuation(left):
        return Rule.CONJ if result.type == functor(right, BACKWARD, right).type else Rule.LP
    combination = next((rule for rule in _COMBINATIONS if rule_fits(rule, result, left, right)), None)
    return combination or (Rule.CONJ if left is _CONJ else None)
