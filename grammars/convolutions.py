"""Convolutional readers: trees in which a filter entangles neighbouring phrases before each merge.

They follow the released code of Harvey, Yeung and Meichanetzidis (github.com/CQCL/classification-with-qttn).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar, NamedTuple

from qnlpc.grammars.readers import Parse
from qnlpc.grammars.trees import ANSWER, PHRASE, PhraseReader
from qnlpc.ir.derivation import Derivation, Rule
from qnlpc.ir.diagram import Box, Diagram, DiagramBuilder
from qnlpc.ir.errors import UsageError

PAD = "<pad>"
MAX_WINDOW = 1024


class _Merge(NamedTuple):
    """A binary step of a derivation. Each of its two phrases is known by the number of its first word."""

    height: int
    left: int
    right: int
    rule: Rule


class _Layer(NamedTuple):
    """The two boxes of one height or one rule."""

    filter: Box
    merge: Box


@dataclass(frozen=True)
class _Convolving(PhraseReader):
    """`share` says which boxes have the same angles."""

    share: str = "all"

    ways_to_share: ClassVar[tuple[str, ...]] = ("all", "height")

    def __post_init__(self) -> None:
        if self.share not in self.ways_to_share:
            raise UsageError(f"{self.name}: share is {' or '.join(self.ways_to_share)}, not {self.share!r}")

    def _layer(self, height: int, rule: str = "") -> _Layer:
        suffix = {"all": "", "height": f"_{height}", "rule": f"_{rule.upper()}"}[self.share]
        return _Layer(Box(f"FILTER{suffix}", PHRASE * 2, PHRASE * 2), Box(f"MERGE{suffix}", PHRASE * 2, PHRASE))

    def _output(self, builder: DiagramBuilder, root: int) -> int:
        return builder.box(Box("HEAD", PHRASE, ANSWER), root)[0] if self.head else root


@dataclass(frozen=True)
class TreeConvolutional(_Convolving):
    """The syntactic QCNN. Before the derivation merges two phrases, each is filtered with its other neighbour."""

    share: str = "rule"

    name = "tree-convolutional"
    ways_to_share = ("all", "height", "rule")

    def __call__(self, parse: Parse) -> Diagram:
        builder, count = DiagramBuilder(), len(parse.words)
        wires = builder.words(parse.words, [PHRASE] * count)
        # The row of live phrases is a linked list, so that a merge takes constant time.
        before, after = list(range(-1, count)), list(range(1, count + 1))
        for height, left, right, rule in sorted(_merges(parse.derivation)):
            layer = self._layer(height, rule)
            for first, second in ((before[left], left), (right, after[right])):
                if first >= 0 and second < count:
                    wires[first], wires[second] = builder.box(layer.filter, wires[first], wires[second])
            (wires[left],) = builder.box(layer.merge, wires[left], wires[right])
            after[left], before[after[right]] = after[right], left
        return builder.build([self._output(builder, wires[0])])


def _merges(derivation: Derivation) -> list[_Merge]:
    merges: list[_Merge] = []
    heights: list[int] = []
    starts: list[int] = []
    for rule, _, left, right in derivation.steps:
        starts.append(left if rule is Rule.WORD else starts[left])
        if right < 0:
            heights.append(0 if rule is Rule.WORD else heights[left])
        else:
            heights.append(1 + max(heights[left], heights[right]))
            merges.append(_Merge(heights[-1], starts[left], starts[right], rule))
    return merges


@dataclass(frozen=True)
class Convolutional(_Convolving):
    """The plain network. The text is padded at both ends to a power of two, and each layer halves it."""

    name = "convolutional"
    parses = False

    def __call__(self, parse: Parse) -> Diagram:
        builder, spare = DiagramBuilder(), (1 << (len(parse.words) - 1).bit_length()) - len(parse.words)
        words = [PAD] * (spare // 2) + list(parse.words) + [PAD] * (spare - spare // 2)
        return builder.build([self._network(builder, words)])

    def _network(self, builder: DiagramBuilder, words: Sequence[str]) -> int:
        wires = builder.words(words, [PHRASE] * len(words))
        for height in range(1, len(words).bit_length()):
            layer = self._layer(height)
            for place in range(1, len(wires) - 1, 2):
                wires[place : place + 2] = builder.box(layer.filter, *wires[place : place + 2])
            wires = [builder.box(layer.merge, *pair)[0] for pair in zip(wires[::2], wires[1::2])]
        return self._output(builder, wires[0])


@dataclass(frozen=True)
class Sliding(Convolutional):
    """The plain network on every run of `window` words. The result is the mean of the windows' probabilities."""

    window: int = 4

    name = "sliding-convolutional"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (2 <= self.window <= MAX_WINDOW and self.window.bit_count() == 1):
            raise UsageError(f"{self.name}: window is a power of two from 2 to {MAX_WINDOW:,}, not {self.window}")

    def order(self, parse: Parse) -> Sequence[int]:
        return list(chain.from_iterable(self._windows(len(parse.words))))

    def __call__(self, parse: Parse) -> Diagram:
        builder, words = DiagramBuilder(), parse.words + (PAD,) * (self.window - len(parse.words))
        results = [self._network(builder, words[each.start : each.stop]) for each in self._windows(len(words))]
        return builder.build([builder.mix(results)] if results[1:] else results)

    def _windows(self, count: int) -> list[range]:
        size = min(count, self.window)
        return [range(start, start + size) for start in range(count - size + 1)]
