"""Parse examples a batch at a time, with a lexicon or a parser of any text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from qnlpc.corpus import Example
from qnlpc.definition import Definition
from qnlpc.frontend.cache import on_one_thread, remembered
from qnlpc.grammars.parsers import Parser, parser_class
from qnlpc.grammars.readers import Parse, Reader
from qnlpc.grammars.tokeniser import Token, tokenise
from qnlpc.ir.categories import Atom, Category, atom
from qnlpc.ir.derivation import Derivation, with_root
from qnlpc.ir.errors import InputError, Location, QnlpcError
from qnlpc.ir.pregroup import Pregroup
from qnlpc.ir.support.collector import collector_paused

if TYPE_CHECKING:
    from qnlpc.grammars.discocirc.marks import Marked
    from qnlpc.grammars.lexicon import Lexicon
    from qnlpc.grammars.lexicon_parser import LexiconParser

Outcome = Parse | QnlpcError


class CorpusParser:
    """Finds as much of each example's grammar as the definition's reader needs."""

    def __init__(self, definition: Definition) -> None:
        self.reader, self.root, self.lexicon = definition.reader, definition.root, definition.lexicon
        self.parser, self.pretokenised = definition.parser, definition.pretokenised
        # Otherwise a lexicon only overrides some of the parser's words.
        self.by_lexicon = definition.parser == "lexicon"

    def __getstate__(self) -> dict[str, Any]:
        """A worker loads the parsers for itself."""
        return {name: value for name, value in vars(self).items() if name not in ("_lexicon", "_chart", "_parser")}

    @collector_paused()
    def parse(self, batch: list[Example], counts: Counter[str]) -> list[Outcome]:
        """The sentences of a text keep their natural roots."""
        if self.lexicon:
            _ = self._lexicon  # A fault in the lexicon ends the job, where a fault in an example does not.
        outcomes = list(map(self._parse_alone, batch))
        if self.reader.parses and not self.by_lexicon:
            outcomes = self._with_derivations(outcomes)
        return [self._rooted(each, counts) if isinstance(each, Parse) else each for each in outcomes]

    def may_change(self, parse: Parse) -> bool:
        """Whether the root could change a parse that was made without one."""
        derivation = parse.known
        if not (self.root and isinstance(derivation, Derivation)):
            return False
        return self.by_lexicon or derivation.is_rerooted or derivation.root.type != self.root.type

    def readings(self, examples: Sequence[Example], parses: Sequence[Parse]) -> list[list[Outcome]]:
        """For examples that have been parsed, every parse that the lexicon allows, or the parser's best few."""
        found: list[list[Outcome]] = [[parse] for parse in parses]
        ours = [n for n, each in enumerate(examples) if each.given is None and isinstance(parses[n].known, Derivation)]
        if self.by_lexicon:
            for n in ours:
                found[n] = self._allowed_readings(examples[n])
        elif ours:
            for n, readings in zip(ours, on_one_thread(self._parser.readings, [parses[n].words for n in ours])):
                by_diagram = {parses[n].pregroup: parses[n]}
                for reading in readings:
                    parse = self._rooted(_parse_of(reading), Counter())
                    by_diagram.setdefault(parse.pregroup, parse)
                found[n] = list(by_diagram.values())
        return found

    def _allowed_readings(self, example: Example) -> list[Outcome]:
        try:
            return list(map(_parse_of, self._chart.readings(self._tokens(example), example.place, self.root)))
        except QnlpcError as error:
            return [error]

    def _parse_alone(self, example: Example) -> Outcome:
        """A lexicon parses at once. For a parser, which wants the whole batch, this only finds the words."""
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

    def _with_derivations(self, outcomes: list[Outcome]) -> list[Outcome]:
        """A sentence that recurs in the batch is parsed once, and the parser is loaded only if the cache misses."""
        parses = [parse for each in outcomes if isinstance(each, Parse) for parse in each.sentences or [each]]
        lines = list(dict.fromkeys(parse.words for parse in parses if parse.words and parse.known is None))
        if not lines:
            return outcomes
        settings = self.lexicon and self.lexicon.text, str(self._wanted_root)
        derivations = dict(zip(lines, remembered(lines, self.parser, settings, lambda some: self._parser.parse(some))))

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
        rooted = with_root(derivation, root)
        is_ours = rooted is not derivation or derivation.confidence is not None
        counts["rerooted"] += self.root is not None and is_ours and rooted.is_rerooted
        return parse if rooted is derivation else _parse_of(rooted)

    @property
    def _wanted_root(self) -> Category | None:
        return None if self.reader.reads_texts else self.root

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
    def _parser(self) -> Parser:
        return parser_class(self.parser)(self._wanted_root, self._lexicon.entries if self.lexicon else {})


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
