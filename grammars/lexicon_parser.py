"""Parse text with a lexicon, and say why when that fails."""

from __future__ import annotations

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from qnlpc.grammars.chart import Chart, Piece, all_steps, best_steps
from qnlpc.grammars.combinators import COMMA, Grammar
from qnlpc.grammars.lexicon import Lexicon
from qnlpc.grammars.lowering import to_pregroup
from qnlpc.grammars.tokeniser import Token
from qnlpc.ir.categories import Category, atom, is_punctuation
from qnlpc.ir.derivation import Derivation, Step
from qnlpc.ir.errors import InputError, LimitError, Location, VerificationError, nearest

MAX_WORDS = 500
_SHOWN_PIECES = 8
_SHOWN_WORDS = 6

Options = tuple[tuple[Category, ...], ...]


class _Word(NamedTuple):
    spelling: str
    start: int
    stop: int


class LexiconParser:
    """`place` is where the text of the tokens starts. Words come out spelt as in the lexicon."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._plain_grammar, self._grammar = Grammar(lexicon, plain=True), Grammar(lexicon)
        self._spellings = lexicon.spellings()
        self._longest = max(map(len, self._spellings))
        self._categories = {word: tuple(entry) for word, entry in lexicon.entries.items()}
        # Sentences whose words have the same categories share one parse.
        self._best = lru_cache(maxsize=4096)(self._best_steps)

    def parse(self, tokens: Sequence[Token], place: Location, root: Category | None = None) -> Derivation:
        words, options = self._look_up(tokens, place)
        roots = self._roots(root)
        steps = self._best(options, roots)
        if steps is None:
            raise self._failure(Chart(self._plain_grammar, options).pieces(), words, roots, place)
        return Derivation(tuple([word.spelling for word in words]), steps)

    def readings(self, tokens: Sequence[Token], place: Location, root: Category | None = None) -> Iterator[Derivation]:
        """One derivation for each distinct diagram, starting with the one that `parse` picks."""
        best = self.parse(tokens, place, root)
        seen = {_wiring(best)}
        yield best
        chart = Chart(self._grammar, self._look_up(tokens, place)[1], keep_all=True)
        for steps in all_steps(chart.roots(self._roots(root))):
            derivation = Derivation(best.words, steps)
            # A unary rule over a raised category has no diagram, so it is no reading.
            with suppress(VerificationError):
                if (wiring := _wiring(derivation)) not in seen:
                    seen.add(wiring)
                    yield derivation

    def word_numbers(self, tokens: Sequence[Token], place: Location) -> list[int]:
        """The word of the derivation that each token belongs to, since one entry may spell several."""
        starts = [word.start for word in self._look_up(tokens, place)[0]]
        return [bisect_right(starts, token.column) - 1 for token in tokens]

    def _roots(self, root: Category | None) -> tuple[Category, ...]:
        return (root,) if root else tuple(self.lexicon.roots or (atom("S"), atom("NP")))

    def _best_steps(self, options: Options, roots: tuple[Category, ...]) -> tuple[Step, ...] | None:
        # Application alone parses most sentences, in a far sparser chart.
        edges = Chart(self._plain_grammar, options).roots(roots[:1]) or Chart(self._grammar, options).roots(roots)
        return best_steps(edges[0]) if edges else None

    def _look_up(self, tokens: Sequence[Token], place: Location) -> tuple[list[_Word], Options]:
        """The longest entry wins, so `New York` is one word if the lexicon says so."""
        if len(tokens) > MAX_WORDS:
            raise LimitError(f"the line has {len(tokens):,} words, and a lexicon parses at most {MAX_WORDS}", place)
        texts = tuple([token.text.replace("’", "'") for token in tokens])
        folded = tuple(map(str.casefold, texts))
        words, options = [], []
        at = 0
        while at < len(tokens):
            for stop in range(min(len(tokens), at + self._longest), at, -1):
                if spelling := self._spellings.get(texts[at:stop]) or self._spellings.get(folded[at:stop]):
                    options.append(self._categories[spelling])
                    break
            else:
                spelling = tokens[at].text
                if not all(unicodedata.category(character)[0] == "P" or character == "`" for character in spelling):
                    known = nearest(folded[at], self.lexicon.entries)
                    where = place._replace(column=place.column + tokens[at].column, width=len(spelling))
                    raise InputError(f"unknown word {spelling!r}; the nearest in the lexicon is {known!r}", where)
                options.append((COMMA if spelling in ",，、،" else atom("."),))
            words.append(_Word(spelling, tokens[at].column, tokens[stop - 1].column + len(tokens[stop - 1].text)))
            at = stop
        return words, tuple(options)

    def _failure(
        self, pieces: list[Piece], words: list[_Word], roots: tuple[Category, ...], place: Location
    ) -> InputError:
        def show(piece: Piece) -> str:
            spelt = [word.spelling for word in words[piece.start : piece.stop]]
            if len(spelt) > _SHOWN_WORDS:
                spelt[2:-2] = ["…"]
            return f"[{' '.join(spelt)}] {piece.category}"

        pieces = [piece for piece in pieces if not is_punctuation(piece.category)] or pieces
        culprit = pieces[min(1, len(pieces) - 1)]
        start, stop = words[culprit.start].start, words[culprit.stop - 1].stop
        where = place._replace(column=place.column + start, width=stop - start)
        if len(pieces) == 1:
            wanted = " or ".join(map(str, roots))
            return InputError(f"no parse: the words make {show(culprit)}, but the root must be {wanted}", where)
        listed = " + ".join(map(show, pieces[:_SHOWN_PIECES])) + " + …" * (len(pieces) > _SHOWN_PIECES)
        return InputError(f"no parse: no rule combines {listed}", where)


def _wiring(derivation: Derivation) -> object:
    parse = to_pregroup(derivation)
    return parse.words, parse.types, parse.cups
