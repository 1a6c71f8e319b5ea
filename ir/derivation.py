"""CCG derivations, stored flat so that nothing recurses over a sentence's length."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from qnlpc.ir.categories import BACKWARD, FORWARD, Category, Functor, arity, functor, is_punctuation
from qnlpc.ir.errors import VerificationError
from qnlpc.ir.support.printable import abridged


class Rule(StrEnum):
    WORD = "word"
    FA = "fa"  # X/Y  Y  => X
    BA = "ba"  # Y  X\Y  => X
    FC = "fc"  # X/Y  Y/Z  => X/Z
    BC = "bc"  # Y\Z  X\Y  => X\Z
    FX = "fx"  # X/Y  Y\Z  => X\Z
    BX = "bx"  # Y/Z  X\Y  => X/Z
    GFC = "gfc"  # the four compositions again, passing on two or more arguments
    GBC = "gbc"
    GFX = "gfx"
    GBX = "gbx"
    FTR = "ftr"  # X => T/(T\X)
    BTR = "btr"  # X => T\(T/X)
    CONJ = "conj"  # conj X => X\X; the left child, a comma too, takes the type that joins them
    LP = "lp"  # punctuation X => X
    RP = "rp"  # X punctuation => X
    UNARY = "unary"  # any other change of category


FORWARD_RULES = frozenset({Rule.FA, Rule.FC, Rule.FX, Rule.GFC, Rule.GFX})
BACKWARD_RULES = frozenset({Rule.BA, Rule.BC, Rule.BX, Rule.GBC, Rule.GBX})
UNARY_RULES = frozenset({Rule.FTR, Rule.BTR, Rule.UNARY})


class Step(NamedTuple):
    """One node. `left` and `right` index earlier steps; a word's `left` indexes the words."""

    rule: Rule
    category: Category
    left: int
    right: int = -1


DOUBTFUL_BELOW = 0.55


class Dependencies(NamedTuple):
    """The dependency tree that a derivation was converted from, a column for each word. A root's head is -1."""

    tags: Sequence[str]
    heads: Sequence[int]
    labels: Sequence[str]
    supertags: Sequence[str]


@dataclass(frozen=True, slots=True)
class Derivation:
    """A binary tree over `words`. Children come before their parent, and the root is last.

    `glued` marks a parse that was joined from pieces, which no grammatical rule combined. `confidence` is the
    parser's estimate of the chance that the whole diagram is right, if it makes one.
    """

    words: tuple[str, ...]
    steps: tuple[Step, ...]
    glued: bool = False
    confidence: float | None = field(default=None, compare=False)
    dependencies: Dependencies | None = field(default=None, compare=False, repr=False)

    @property
    def doubtful(self) -> bool:
        return self.confidence is not None and self.confidence < DOUBTFUL_BELOW

    def __repr__(self) -> str:
        return f"<Derivation of {abridged(' '.join(self.words))} as {self.root}>"

    @property
    def root(self) -> Category:
        return self.steps[-1].category

    @property
    def is_rerooted(self) -> bool:
        """Whether the last step only changes the type of the whole, as `with_root` does."""
        rule, root, child, _ = self.steps[-1]
        return rule is Rule.UNARY and root.type != self.steps[child].category.type

    def spans(self) -> list[tuple[int, int]]:
        """The first and last word under each step."""
        spans: list[tuple[int, int]] = []
        for rule, _, left, right in self.steps:
            if rule is Rule.WORD:
                spans.append((left, left))
            else:
                spans.append(spans[left] if right < 0 else (spans[left][0], spans[right][1]))
        return spans

    def verify(self) -> None:
        """Check the tree, and that each rule fits its categories up to features and N against NP."""
        unused: set[int] = set()
        for index, (rule, result, left, right) in enumerate(self.steps):
            children = [] if rule is Rule.WORD else [left] if rule in UNARY_RULES else [left, right]
            if (right >= 0) != (len(children) == 2) or len(unused.intersection(children)) != len(children):
                raise VerificationError(f"step {index} ({rule}) needs {len(children)} earlier, unused children")
            categories = [self.steps[child].category for child in children]
            if not rule_fits(rule, result, *categories):
                raise VerificationError(
                    f"step {index}: {rule} cannot make {result} from {' '.join(map(str, categories))}"
                )
            unused.difference_update(children)
            unused.add(index)
        if len(unused) != 1:
            raise VerificationError(f"a derivation has one root, not {len(unused)}")
        spans = self.spans()
        for index, step in enumerate(self.steps):
            if step.right >= 0 and spans[step.left][1] + 1 != spans[step.right][0]:
                raise VerificationError(f"step {index} joins phrases that are not adjacent")
        if spans[-1] != (0, len(self.words) - 1):
            raise VerificationError("the root does not cover the words")


def with_root(derivation: Derivation, root: Category) -> Derivation:
    """Give a derivation the output type of `root`, by a unary rule if it has another."""
    if derivation.root.type == root.type:
        return derivation
    return replace(derivation, steps=(*derivation.steps, Step(Rule.UNARY, root, len(derivation.steps) - 1)))


def peel(of: Category, count: int) -> tuple[Category, list[Functor]]:
    """Take up to `count` arguments off a category; return the rest, and the layers outermost first."""
    layers: list[Functor] = []
    while len(layers) < count and isinstance(of, Functor):
        layers.append(of)
        of = of.result
    return of, layers


def wrap(core: Category, layers: Sequence[Functor]) -> Category:
    """Give `core` the arguments that `peel` took off."""
    for layer in reversed(layers):
        core = functor(core, layer.slash, layer.argument)
    return core


def combination_rule(slash: str, layers: Sequence[Functor]) -> Rule:
    """Name the rule by which a functor with `slash` takes its argument and passes `layers` on."""
    forward = slash == FORWARD
    if not layers:
        return Rule.FA if forward else Rule.BA
    crossed = layers[-1].slash != slash
    return Rule(("g" if len(layers) > 1 else "") + ("f" if forward else "b") + ("x" if crossed else "c"))


@lru_cache(maxsize=16384)
def passed_layers(rule: Rule, result: Category, left: Category, right: Category) -> list[Functor] | None:
    """The arguments that an application or composition passes on, or None if the rule does not fit."""
    primary, secondary, slash = (left, right, FORWARD) if rule in FORWARD_RULES else (right, left, BACKWARD)
    if not isinstance(primary, Functor) or primary.slash != slash:
        return None
    degree = 0 if rule in (Rule.FA, Rule.BA) else arity(result) - arity(primary.result)
    core, layers = peel(secondary, degree)
    fits = core.type == primary.argument.type and wrap(primary.result, layers).type == result.type
    return layers if fits and combination_rule(slash, layers) is rule else None


def rule_fits(rule: Rule, result: Category, *children: Category) -> bool:
    """Whether `rule` makes `result` from `children`."""
    if rule in FORWARD_RULES or rule in BACKWARD_RULES:
        return passed_layers(rule, result, *children) is not None
    if rule in (Rule.FTR, Rule.BTR):
        outer, inner = (FORWARD, BACKWARD) if rule is Rule.FTR else (BACKWARD, FORWARD)
        return (
            isinstance(result, Functor)
            and result.slash == outer
            and result.argument.type == functor(result.result, inner, children[0]).type
        )
    if rule in (Rule.LP, Rule.RP):
        return is_punctuation(children[rule is Rule.RP])
    return True
