"""Parse examples a batch at a time, with a lexicon or the English parser, and give them all one root."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sized
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from qnlpc.corpus import Example
from qnlpc.frontend.cache import remembered
from qnlpc.grammars.readers import Parse, Reader
from qnlpc.grammars.tokeniser import Token, split_words, tokenise
from qnlpc.ir.categories import Atom, Category, atom, category
from qnlpc.ir.derivation import Derivation
from qnlpc.ir.errors import InputError, Location, QnlpcError, UsageError
from qnlpc.ir.pregroup import Pregroup
from qnlpc.ir.support.collector import collector_paused
from qnlpc.options import Options

if TYPE_CHECKING:
    from qnlpc.grammars.discocirc.marks import Marked
    from qnlpc.grammars.english import EnglishParser
    from qnlpc.grammars.lexicon import Lexicon
    from qnlpc.grammars.lexicon_parser import LexiconParser

Outcome = Parse | QnlpcError
_NAMED_ROOTS = {"n": "NP", "s": "S", "p": "PP"}


class CorpusParser:
    """`root` is the category of every derivation, once it is given or the first batch has settled it."""

    def __init__(self, options: Options, lexicon_text: str | None) -> None:
        self.lexicon_name, self.lexicon_text = options.lexicon or "", lexicon_text
        self.pretokenised = bool(options.pretokenised)
        # Otherwise a lexicon only overrides some of the English parser's words.
        self.by_lexicon = lexicon_text is not None and options.parser != "english"
        try:
            self.root = category(_NAMED_ROOTS.get(options.root, options.root)) if options.root else None
        except InputError as error:
            raise UsageError(f"--root: {error.message}") from None

    def __getstate__(self) -> dict[str, Any]:
        """A worker loads the parsers for itself."""
        return {name: value for name, value in vars(self).items() if name not in ("_lexicon", "_chart", "_english")}

    @collector_paused()
    def parse(self, batch: list[Example], reader: Reader, counts: Counter[str]) -> list[Outcome]:
        """As much of each example's grammar as the reader needs. The sentences of a text keep their own roots."""
        if self.lexicon_text is not None:
            _ = self._lexicon  # A fault in the lexicon ends the job, where a fault in an example does not.
        outcomes = [self._parse_alone(example, reader) for example in batch]
        if reader.parses and not self.by_lexicon:
            outcomes = self._with_english_derivations(outcomes)
        return outcomes if reader.reads_texts else self._with_one_root(batch, outcomes, reader, counts)

    def readings(self, example: Example) -> list[Parse]:
        """Every parse that the lexicon allows."""
        return list(map(_parse_of, self._chart.readings(self._tokens(example), example.place, self.root)))

    def _parse_alone(self, example: Example, reader: Reader) -> Outcome:
        """A lexicon parses at once. For the English parser, which wants the whole batch, this only finds the words."""
        if (given := example.given) is not None:
            return Parse(given.words, given) if isinstance(given, Derivation | Pregroup) else Parse(())
        try:
            if reader.reads_texts:
                return self._text(example, reader)
            if reader.parses and self.by_lexicon:
                return _parse_of(self._chart.parse(self._tokens(example), example.place, self.root))
            return _words_only(split_words(example.text, pretokenised=self.pretokenised), reader)
        except QnlpcError as error:
            return error

    def _tokens(self, example: Example) -> list[Token]:
        tokens = tokenise(example.text, pretokenised=self.pretokenised)
        _require_words(tokens)
        return tokens

    def _text(self, example: Example, reader: Reader) -> Parse:
        from qnlpc.grammars.discocirc import split_text

        pieces = split_text(example.text, pretokenised=self.pretokenised)
        _require_words(pieces)
        sentences = tuple([self._sentence_of_text(piece, example.place, reader) for piece in pieces])
        return Parse(tuple([word for sentence in sentences for word in sentence.words]), sentences=sentences)

    def _sentence_of_text(self, piece: Marked, place: Location, reader: Reader) -> Parse:
        tokens, marks = piece
        if not (reader.parses and self.by_lexicon):
            return replace(_words_only(tuple([token.text for token in tokens]), reader), marks=marks)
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
        derivations = dict(zip(lines, remembered(lines, self.lexicon_text, lambda lines: self._english.parse(lines))))

        def derived(parse: Parse) -> Parse:
            if parse.sentences:
                return Parse(parse.words, sentences=tuple(map(derived, parse.sentences)))
            return Parse(parse.words, parse.known or derivations.get(parse.words), marks=parse.marks)

        return [derived(each) if isinstance(each, Parse) else each for each in outcomes]

    def _with_one_root(
        self, batch: list[Example], outcomes: list[Outcome], reader: Reader, counts: Counter[str]
    ) -> list[Outcome]:
        derivations = {
            index: each.known
            for index, each in enumerate(outcomes)
            if isinstance(each, Parse) and isinstance(each.known, Derivation)
        }
        if not derivations:
            return outcomes
        root = self.root = self.root or _commonest_root(derivations.values(), own_grammar=self.by_lexicon)
        for index, derivation in derivations.items():
            if derivation.root.type == root.type:
                continue
            if self.by_lexicon and batch[index].given is None:
                # A grammar that the user wrote is never bent to fit.
                outcomes[index] = self._parse_alone(batch[index], reader)
            else:
                from qnlpc.grammars.english import with_root

                outcomes[index] = _parse_of(with_root(derivation, root))
                counts["rerooted"] += 1
        return outcomes

    @cached_property
    def _lexicon(self) -> Lexicon:
        from qnlpc.grammars.lexicon import read_lexicon

        return read_lexicon(self.lexicon_text or "", self.lexicon_name)

    @cached_property
    def _chart(self) -> LexiconParser:
        from qnlpc.grammars.lexicon_parser import LexiconParser

        return LexiconParser(self._lexicon)

    @cached_property
    def _english(self) -> EnglishParser:
        from qnlpc.grammars.english import EnglishParser

        return EnglishParser(overrides=self._lexicon.entries if self.lexicon_text else {})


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


def _commonest_root(derivations: Iterable[Derivation], *, own_grammar: bool) -> Category:
    """Features are dropped, since every kind of S is the same wire. S wins a tie, and stands for imperatives."""
    roots = [derivation.root for derivation in derivations]
    votes = Counter(root.type for root in roots)
    root = max(roots, key=lambda root: (votes[root.type], root.type == atom("S").type))
    if isinstance(root, Atom):
        return atom({"N": "NP"}.get(root.name, root.name))
    return root if own_grammar else atom("S")
