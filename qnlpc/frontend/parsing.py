"""Parse examples a batch at a time, with a lexicon or the English parser."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sized
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from qnlpc.corpus import Example
from qnlpc.definition import Definition
from qnlpc.frontend.cache import remembered
from qnlpc.grammars.readers import Parse, Reader
from qnlpc.grammars.tokeniser import Token, tokenise
from qnlpc.ir.categories import Atom, Category, atom
from qnlpc.ir.derivation import Derivation
from qnlpc.ir.errors import InputError, Location, QnlpcError
from qnlpc.ir.pregroup import Pregroup
from qnlpc.ir.support.collector import collector_paused

if TYPE_CHECKING:
    from qnlpc.grammars.discocirc.marks import Marked
    from qnlpc.grammars.english import EnglishParser
    from qnlpc.grammars.lexicon import Lexicon
    from qnlpc.grammars.lexicon_parser import LexiconParser

Outcome = Parse | QnlpcError


class CorpusParser:
    """Finds as much of each example's grammar as the definition's reader needs."""

    def __init__(self, definition: Definition) -> None:
        self.reader, self.root, self.lexicon = definition.reader, definition.root, definition.lexicon
        self.pretokenised = definition.pretokenised
        # Otherwise a lexicon only overrides some of the English parser's words.
        self.by_lexicon = definition.parser == "lexicon"

    def __getstate__(self) -> dict[str, Any]:
        """A worker loads the parsers for itself."""
        return {name: value for name, value in vars(self).items() if name not in ("_lexicon", "_chart", "_english")}

    @collector_paused()
    def parse(self, batch: list[Example], counts: Counter[str]) -> list[Outcome]:
        """The sentences of a text keep their natural roots."""
        if self.lexicon:
            _ = self._lexicon  # A fault in the lexicon ends the job, where a fault in an example does not.
        outcomes = list(map(self._parse_alone, batch))
        if self.reader.parses and not self.by_lexicon:
            outcomes = self._with_english_derivations(outcomes)
        return [self._rooted(each, counts) if isinstance(each, Parse) else each for each in outcomes]

    def rerooted(self, example: Example, parse: Parse, counts: Counter[str]) -> Parse:
        """A grammar that the user wrote is never bent to fit, so it parses the text again."""
        if self.by_lexicon and example.given is None and isinstance(parse.known, Derivation):
            return _parse_of(self._chart.parse(self._tokens(example), example.place, self.root))
        return self._rooted(parse, counts)

    def readings(self, example: Example) -> list[Parse]:
        """Every parse that the lexicon allows."""
        return list(map(_parse_of, self._chart.readings(self._tokens(example), example.place, self.root)))

    def _parse_alone(self, example: Example) -> Outcome:
        """A lexicon parses at once. For the English parser, which wants the whole batch, this only finds the words."""
        if (given := example.given) is not None:
            return Parse(given.words, given) if isinstance(given, Derivation | Pregroup) else Parse(())
        try:
            if self.reader.reads_texts:
                return self._text(example)
            if self.reader.parses and self.by_lexicon:
                return _parse_of(self._chart.parse(self._tokens(example), example.place, self.root))
            return _words_only(self.reader.split(example.text, pretokenised=self.pretokenised), self.reader)
        except QnlpcError as error:
            return error

    def _tokens(self, example: Example) -> list[Token]:
        tokens = tokenise(example.text, pretokenised=self.pretokenised)
        _require_words(tokens)
        return tokens

    def _text(self, example: Example) -> Parse:
        from qnlpc.grammars.discocirc import split_text

        pieces = split_text(example.text, pretokenised=self.pretokenised)
        _require_words(pieces)
        sentences = tuple([self._sentence_of_text(piece, example.place) for piece in pieces])
        return Parse(tuple([word for sentence in sentences for word in sentence.words]), sentences=sentences)

    def _sentence_of_text(self, piece: Marked, place: Location) -> Parse:
        tokens, marks = piece
        if not (self.reader.parses and self.by_lexicon):
            return replace(_words_only(tuple([token.text for token in tokens]), self.reader), marks=marks)
        derivation = self._chart.parse(tokens, place, self.root)
        if marks:
            numbers = self._chart.word_numbers(tokens, place)
            marks = tuple([(numbers[token], note) for token, note in marks])
        return Parse(derivation.words, derivation, marks=marks)

    def _with_english_derivations(self, outcomes: list[Outcome]) -> list[Outcome]:
        """A sentence that recurs in the batch is parsed once, and the parser is loaded only if the cache misses."""
        parses = [parse for each in outcomes if isinstance(each, Parse) for parse in each.sentences or [each]]
        lines = list(dict.fromkeys(parse.words for parse in parses if parse.words and parse.known is None))
        if not lines:
            return outcomes
        overrides = self.lexicon.text if self.lexicon else None
        derivations = dict(zip(lines, remembered(lines, overrides, lambda lines: self._english.parse(lines))))

        def derived(parse: Parse) -> Parse:
            if parse.sentences:
                return Parse(parse.words, sentences=tuple(map(derived, parse.sentences)))
            return Parse(parse.words, parse.known or derivations.get(parse.words), marks=parse.marks)

        return [derived(each) if isinstance(each, Parse) else each for each in outcomes]

    def _rooted(self, parse: Parse, counts: Counter[str]) -> Parse:
        derivation = parse.known
        if not isinstance(derivation, Derivation) or self.reader.reads_texts:
            return parse
        # Whatever is not a noun phrase, such as an imperative, counts as a sentence.
        keeps_own = self.by_lexicon or derivation.root.type == atom("NP").type
        root = self.root or (derivation.root if keeps_own else atom("S"))
        if derivation.root.type == root.type:
            return parse
        from qnlpc.grammars.english import with_root

        counts["rerooted"] += self.root is not None
        return _parse_of(with_root(derivation, root))

    @cached_property
    def _lexicon(self) -> Lexicon:
        from qnlpc.grammars.lexicon import read_lexicon

        assert self.lexicon
        return read_lexicon(self.lexicon.text, self.lexicon.name)

    @cached_property
    def _chart(self) -> LexiconParser:
        from qnlpc.grammars.lexicon_parser import LexiconParser

        return LexiconParser(self._lexicon)

    @cached_property
    def _english(self) -> EnglishParser:
        from qnlpc.grammars.english import EnglishParser

        return EnglishParser(overrides=self._lexicon.entries if self.lexicon else {})


def _parse_of(derivation: Derivation) -> Parse:
    return Parse(derivation.words, derivation)


def _require_words(found: Sized) -> None:
    if not found:
        raise InputError("there is no word here")


def _words_only(words: tuple[str, ...], reader: Reader) -> Parse:
    """A line that is too long for the English parser fails here, alone, and not later with its batch."""
    _require_words(words)
    if reader.parses:
        from qnlpc.grammars.english import check_length

        check_length(words)
    return Parse(words)


def commonest_root(parses: Iterable[Parse]) -> Category | None:
    """The root for a corpus. Features are dropped, since every kind of S is the same wire. S wins a tie."""
    roots = [parse.known.root for parse in parses if isinstance(parse.known, Derivation)]
    votes = Counter(root.type for root in roots)
    root = max(roots, key=lambda root: (votes[root.type], root.type == atom("S").type), default=None)
    return atom({"N": "NP"}.get(root.name, root.name)) if isinstance(root, Atom) else root
