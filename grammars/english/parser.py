"""The English parser's public face."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar

from qnlpc.grammars.english.analysis import Analyser, batches
from qnlpc.grammars.english.candidates import Candidate, ranked
from qnlpc.grammars.english.network import WEIGHTS, ParserNetwork, PieceNetwork
from qnlpc.grammars.english.overrides import override
from qnlpc.grammars.lowering import to_pregroup
from qnlpc.grammars.parsers import Parser
from qnlpc.ir.categories import Category
from qnlpc.ir.derivation import Dependencies, Derivation, with_root
from qnlpc.ir.errors import InputError, LimitError

MAX_WORDS = 10_000
MAX_READINGS = 8
CALIBRATION = Path(__file__).with_name("calibration.json")

load_network = cache(PieceNetwork)


def check_length(tokens: Sequence[str]) -> None:
    if not tokens:
        raise InputError("a sentence needs at least one word")
    if len(tokens) > MAX_WORDS:
        raise LimitError(f"the line has {len(tokens):,} words, and the English parser takes {MAX_WORDS:,}")


class EnglishParser(Parser):
    """Parses any line of English tokens into a CCG derivation.

    Without `root`, a line gets the category it has by nature; several sentences make one S.
    A word in `overrides`, as spelt or in lower case, gets one of the categories listed there.
    """

    name: ClassVar[str] = "english"
    weights: ClassVar[Path] = WEIGHTS

    def __init__(
        self,
        root: Category | None = None,
        overrides: Mapping[str, Sequence[Category]] = MappingProxyType({}),
        weights: Path | None = None,
    ) -> None:
        super().__init__(root, overrides)
        self.network = self._load(weights or self.weights)
        self.calibration = json.loads(CALIBRATION.read_bytes())[self.name]

    def _load(self, weights: Path) -> ParserNetwork:
        return load_network(weights)

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Derivation]:
        """Parse each sentence. Hundreds at a time go several times faster than one by one."""
        found = {line: self._finished(best) for line, (best, *_) in self.candidates(sentences)}
        return [found[line] for line in range(len(sentences))]

    def readings(self, sentences: Sequence[Sequence[str]]) -> list[list[Derivation]]:
        """Each sentence's best derivation, and then the next best that draw other diagrams."""
        found = {line: self._distinct(own) for line, own in self.candidates(sentences, all_readings=True)}
        return [found[line] for line in range(len(sentences))]

    def candidates(
        self, sentences: Sequence[Sequence[str]], *, all_readings: bool = False
    ) -> Iterator[tuple[int, list[Candidate]]]:
        """Each sentence's number, in any order, with its candidates."""
        for tokens in sentences:
            if isinstance(tokens, str):
                raise TypeError("each sentence must be a sequence of tokens, not a string")
            check_length(tokens)
        for batch in batches(sentences):
            analyser = Analyser(self.network, [sentences[line] for line in batch])
            yield from zip(batch, ranked(analyser, self.root, all_readings=all_readings))

    def _finished(self, candidate: Candidate, at_most: float = 1.0) -> Derivation:
        (_, tags, heads, labels), supertags, *_ = candidate.analysis
        plain, confidence = candidate.derivation, min(at_most, candidate.evidence().confidence(self.calibration))
        dependencies = Dependencies(tags, heads, labels, supertags)
        derivation = Derivation(plain.words, plain.steps, plain.glued, confidence, dependencies)
        if self.overrides:
            derivation = override(derivation, self.overrides, self.network, self.root)
        return with_root(derivation, self.root) if self.root else derivation

    def _distinct(self, candidates: list[Candidate]) -> list[Derivation]:
        """At most one reading is right, so none is given more confidence than the better ones leave."""
        by_diagram: dict[object, Derivation] = {}
        room = 1.0
        for candidate in candidates:
            derivation = self._finished(candidate, room)
            if by_diagram.setdefault(to_pregroup(derivation), derivation) is derivation:
                taken = derivation.confidence or 0.0
                room = min(taken, round(1 - sum(each.confidence or 0 for each in by_diagram.values()), 2))
            if len(by_diagram) == MAX_READINGS:
                break
        return list(by_diagram.values())
