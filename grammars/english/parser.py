"""The English parser's public face."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from types import MappingProxyType

from qnlpc.grammars.english.analysis import analyse
from qnlpc.grammars.english.conversion import convert
from qnlpc.grammars.english.network import WEIGHTS, ParserNetwork
from qnlpc.grammars.english.overrides import override
from qnlpc.ir.categories import Category
from qnlpc.ir.derivation import Derivation, Rule, Step
from qnlpc.ir.errors import InputError, LimitError

MAX_WORDS = 10_000

_load_network = cache(ParserNetwork)


def check_length(tokens: Sequence[str]) -> None:
    if not tokens:
        raise InputError("a sentence needs at least one word")
    if len(tokens) > MAX_WORDS:
        raise LimitError(f"the line has {len(tokens):,} words, and the English parser takes {MAX_WORDS:,}")


def with_root(derivation: Derivation, root: Category) -> Derivation:
    """Give a derivation the output type of `root`, by a unary rule if it has another."""
    if derivation.root.type == root.type:
        return derivation
    change = Step(Rule.UNARY, root, len(derivation.steps) - 1)
    return Derivation(derivation.words, (*derivation.steps, change), derivation.glued)


class EnglishParser:
    """Parses any line of English tokens into a CCG derivation.

    Without `root`, a line gets the category it has by nature; several sentences make one S.
    A word in `overrides`, as spelt or in lower case, gets one of the categories listed there.
    """

    def __init__(
        self,
        root: Category | None = None,
        overrides: Mapping[str, Sequence[Category]] = MappingProxyType({}),
        weights: Path = WEIGHTS,
    ) -> None:
        self.root, self.overrides = root, overrides
        self._network = _load_network(weights)

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Derivation]:
        """Parse each sentence. Hundreds at a time go several times faster than one by one."""
        for tokens in sentences:
            if isinstance(tokens, str):
                raise TypeError("each sentence must be a sequence of tokens, not a string")
            check_length(tokens)
        derivations = [
            convert(tree, supertags, glued=was_cut) for tree, supertags, was_cut in analyse(self._network, sentences)
        ]
        if self.overrides:
            derivations = [override(each, self.overrides, self._network, self.root) for each in derivations]
        return [with_root(each, self.root) for each in derivations] if self.root else derivations
