"""Tree readers: words are states, and a trained box merges two phrases into one at each node."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from qnlpc.grammars.readers import GENTLE_TRAINING, Parse, Reader
from qnlpc.ir.categories import Category
from qnlpc.ir.derivation import Derivation, Rule, Step
from qnlpc.ir.diagram import Box, Diagram, Kind, Node
from qnlpc.ir.types import Simple

PHRASE, ANSWER = (Simple("s"),), (Simple("out"),)


# Trees share these, which saves their time and their memory.
@lru_cache(maxsize=1 << 14)
def _node(number: int, *inputs: int) -> Node:
    return Node(Kind.BOX, inputs, (number,), number)


@lru_cache(maxsize=1 << 15)
def _word(name: str) -> Box:
    return Box(name, (), PHRASE)


@lru_cache(maxsize=1 << 12)
def _merge(name: str) -> Box:
    return Box(name, PHRASE * 2, PHRASE)


@lru_cache(maxsize=1 << 12)
def _typed_name(rule: Rule, left: Category, right: Category) -> str:
    return f"{rule.upper()}({left}, {right})"


@dataclass(frozen=True)
class PhraseReader(Reader):
    """A reader whose words are states, which boxes merge into phrases.

    With `head`, a last box turns the root into a wire of type `out`, which can be narrower than a phrase.
    """

    head: bool = False

    word_type = "s"
    ansatz = "sim14"
    training = GENTLE_TRAINING
    starts_neutral = True


@dataclass(frozen=True)
class Tree(PhraseReader):
    """A reader that draws a binary tree. A subclass gives the tree's shape in `postfix`."""

    def postfix(self, parse: Parse) -> Iterator[int | str]:
        """The tree, children first: a word's number, or the name of the box that merges the last two phrases."""
        raise NotImplementedError

    def __call__(self, parse: Parse) -> Diagram:
        # Each box has one output, so box, node and wire share a number and need no builder.
        boxes: list[Box] = []
        nodes: list[Node] = []
        phrases: list[int] = []
        words = parse.words
        for number, item in enumerate(self.postfix(parse)):
            if isinstance(item, int):
                boxes.append(_word(words[item]))
                nodes.append(_node(number))
                phrases.append(number)
            else:
                right = phrases.pop()
                boxes.append(_merge(item))
                nodes.append(_node(number, phrases[-1], right))
                phrases[-1] = number
        wires = PHRASE * len(boxes)
        if self.head:
            nodes.append(_node(len(boxes), *phrases))
            boxes.append(Box("HEAD", PHRASE, ANSWER))
            wires += ANSWER
        return Diagram(wires, tuple(nodes), tuple(boxes), (len(boxes) - 1,))


@dataclass(frozen=True)
class Stairs(Tree):
    """Each word is merged into all that came before it."""

    name = "stairs"
    parses = False

    def postfix(self, parse: Parse) -> Iterator[int | str]:
        yield 0
        for word in range(1, len(parse.words)):
            yield from (word, "STAIR")


@dataclass(frozen=True)
class Balanced(Tree):
    """Each span is halved, whatever its grammar."""

    name = "tree-balanced"
    parses = False

    def postfix(self, parse: Parse) -> Iterator[int | str]:
        waiting: list[range | str] = [range(len(parse.words))]
        while waiting:
            span = waiting.pop()
            if isinstance(span, str):
                yield span
            elif len(span) == 1:
                yield span[0]
            else:
                middle = (len(span) + 1) // 2
                waiting += ("UNIBOX", span[middle:], span[:middle])


@dataclass(frozen=True)
class Unibox(Tree):
    """The CCG derivation, with one box for every merge. Unary steps merge nothing, so they get no box."""

    name = "tree-unibox"

    def merge_name(self, derivation: Derivation, step: Step, height: int) -> str:
        return "UNIBOX"

    def postfix(self, parse: Parse) -> Iterator[int | str]:
        derivation = parse.derivation
        steps = derivation.steps
        heights: list[int] = []
        word = Rule.WORD  # Looking up an enum's member is slow.
        for rule, _, left, right in steps:
            if right < 0:
                heights.append(0 if rule is word else heights[left])
            else:
                heights.append(1 + (heights[left] if heights[left] > heights[right] else heights[right]))
        # From the root down and from the right, which is the postfix order backwards.
        items: list[int | str] = []
        waiting = [len(steps) - 1]
        while waiting:
            rule, _, left, right = step = steps[number := waiting.pop()]
            if rule is word:
                items.append(left)
            elif right < 0:
                waiting.append(left)
            else:
                items.append(self.merge_name(derivation, step, heights[number]))
                waiting += (left, right)
        return reversed(items)


@dataclass(frozen=True)
class ByRule(Unibox):
    """One box for each CCG rule."""

    name = "tree-rule"

    def merge_name(self, derivation: Derivation, step: Step, height: int) -> str:
        return step.rule.upper()


@dataclass(frozen=True)
class ByType(Unibox):
    """One box for each rule and pair of categories."""

    name = "tree-type"

    def merge_name(self, derivation: Derivation, step: Step, height: int) -> str:
        return _typed_name(step.rule, derivation.steps[step.left].category, derivation.steps[step.right].category)


@dataclass(frozen=True)
class ByHeight(Unibox):
    """One box for each height above the words."""

    name = "tree-height"

    def merge_name(self, derivation: Derivation, step: Step, height: int) -> str:
        return f"layer_{height}"
