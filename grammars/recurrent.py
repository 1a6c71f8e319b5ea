"""Recurrent readers: each word is a gate on one register, so that nothing is post-selected."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from qnlpc.grammars.readers import Parse, Reader
from qnlpc.ir.categories import Category, Functor
from qnlpc.ir.derivation import BACKWARD_RULES, Derivation, Rule, Step
from qnlpc.ir.diagram import Box, Diagram, Kind, Node
from qnlpc.ir.types import Simple

REGISTER = (Simple("s"), Simple("m"))
_S_N = (Simple("s"),), (Simple("n"),)
_PUNCTUATION = Rule.LP, Rule.RP
START = Box("START", (), REGISTER)


@lru_cache(maxsize=1 << 9)
def _nodes(length: int) -> tuple[Node, ...]:
    """All texts of one length have one shape, and share it."""
    wires = [(2 * box, 2 * box + 1) for box in range(length + 1)]
    boxes = [Node(Kind.BOX, wires[box - 1] if box else (), wires[box], box) for box in range(length + 1)]
    return (*boxes, Node(Kind.DISCARD, wires[-1][1:], ()))


@lru_cache(maxsize=1 << 15)
def _gate(name: str) -> Box:
    """Texts share these, which saves their time and their memory."""
    return Box(name, REGISTER, REGISTER)


def chain_of(gates: Sequence[Box], start: Box = START) -> Diagram:
    """The gates in turn on the register."""
    return Diagram(REGISTER * (len(gates) + 1), _nodes(len(gates)), (start, *gates), (2 * len(gates),))


def is_chain(diagram: Diagram) -> bool:
    return diagram.shape == chain_of(diagram.boxes[1:]).shape


@dataclass(frozen=True)
class Sequential(Reader):
    """The words act in turn on a sentence wire `s`, which is read at the end, and a memory `m`, which is discarded."""

    name = "sequential"
    parses = False
    has_root = False
    word_type = ""
    ansatz = "multiplexed"

    def __call__(self, parse: Parse) -> Diagram:
        return chain_of(list(map(_gate, self.gate_names(parse))))

    def gate_names(self, parse: Parse) -> Iterator[str]:
        return map(parse.words.__getitem__, self.order(parse))


@dataclass(frozen=True)
class Syntactic(Sequential):
    """The same gates in the order of the derivation: a modifier acts before the phrase that it modifies.

    The memory can then carry a modifier to its phrase, on whichever side English puts it. Arguments and
    conjuncts keep their places, because their order says who does what, and what comes after `but`.
    """

    name = "syntactic"
    parses = True

    def order(self, parse: Parse) -> Sequence[int]:
        return list(_modifiers_first(parse.derivation))

    def gate_names(self, parse: Parse) -> Iterator[str]:
        """A word that stands for a missing object, as in `mice that owls hunt`, has a second gate that says so."""
        leaf, words = Rule.WORD, parse.words  # Looking up an enum's member is slow.
        objects = {word for rule, of, word, _ in parse.derivation.steps if rule is leaf and _takes_clause_with_gap(of)}
        for word in self.order(parse):
            yield words[word]
            if word in objects:
                yield f"{words[word]}:object"


def _takes_clause_with_gap(category: Category) -> bool:
    clause = category.argument if isinstance(category, Functor) else None
    return isinstance(clause, Functor) and clause.slash == "/" and (clause.result.type, clause.argument.type) == _S_N


def _modifiers_first(derivation: Derivation) -> Iterator[int]:
    steps, leaf = derivation.steps, Rule.WORD
    waiting = [steps[-1]]
    while waiting:
        rule, _, left, right = waiting.pop()
        if rule is leaf:
            yield left
        elif right < 0:
            waiting.append(steps[left])
        elif rule in BACKWARD_RULES and _modifies(steps[right], steps):
            waiting += (steps[left], steps[right])
        else:
            waiting += (steps[right], steps[left])


def _modifies(phrase: Step, steps: Sequence[Step]) -> bool:
    """Whether a phrase gives back the type that it takes, and is no conjunct."""
    while phrase.rule in _PUNCTUATION:
        phrase = steps[phrase.right if phrase.rule is Rule.LP else phrase.left]
    category = phrase.category
    keeps_type = isinstance(category, Functor) and category.result.type == category.argument.type
    return keeps_type and phrase.rule is not Rule.CONJ
