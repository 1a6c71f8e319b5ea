"""Readers that need no parser and no boxes but the words: a bag of words, and a chain of cups."""

from __future__ import annotations

from dataclasses import dataclass

from qnlpc.grammars.readers import GENTLE_TRAINING, Parse, Reader
from qnlpc.ir.diagram import Box, Diagram, DiagramBuilder
from qnlpc.ir.types import Simple

S = Simple("s")
_MATRIX = (S.turned(1), S)


@dataclass(frozen=True)
class Spiders(Reader):
    """Words are states, multiplied entry by entry, so their order does not matter."""

    name = "spiders"
    parses = False
    word_type = "s"
    training = GENTLE_TRAINING
    starts_neutral = True

    def __call__(self, parse: Parse) -> Diagram:
        builder = DiagramBuilder()
        wires = builder.words(parse.words, [(S,)] * len(parse.words))
        return builder.build(builder.spider(S, wires, 1) if len(wires) > 1 else wires)


@dataclass(frozen=True)
class Cups(Reader):
    """Words are matrices, applied from left to right to a start state."""

    name = "cups"
    parses = False
    word_type = "s.r s"
    ansatz = "sim14"
    training = GENTLE_TRAINING
    starts_neutral = True

    def __call__(self, parse: Parse) -> Diagram:
        builder = DiagramBuilder()
        (wire,) = builder.box(Box("START", (), (S,)))
        for word in parse.words:
            taken, given = builder.box(Box(word, (), _MATRIX))
            builder.cup(wire, taken)
            wire = given
        return builder.build([wire])
