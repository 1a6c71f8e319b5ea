"""From examples to sentences: tokenise, parse, agree on one root, read and rewrite."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from qnlpc.corpus import Example
from qnlpc.grammars.readers import Parse, Reader
from qnlpc.grammars.tokeniser import Token, split_words, tokenise
from qnlpc.ir.categories import Atom, Category, atom, category
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.derivation import Derivation
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import InputError, LimitError, Location, QnlpcError, UsageError
from qnlpc.ir.network import Network
from qnlpc.ir.pregroup import Pregroup
from qnlpc.options import Options
from qnlpc.parse_cache import remembered
from qnlpc.passes.catalogue import parse_pipeline
from qnlpc.passes.manager import PassManager
from qnlpc.reporting import Reporter
from qnlpc.textfiles import read_text

if TYPE_CHECKING:
    from qnlpc.grammars.english import EnglishParser
    from qnlpc.grammars.lexicon import Lexicon
    from qnlpc.grammars.lexicon_parser import LexiconParser

# The parser is fastest on many sentences at once. The first batch also decides the corpus's root.
BATCH = 1024
_NO_WORD = "there is no word here"
_NAMED_ROOTS = {"n": "NP", "s": "S", "p": "PP"}


class Sentence(NamedTuple):
    """A parsed example. `ir` is its diagram, unless the input was IR of a lower level."""

    text: str
    place: Location
    label: str | None
    parse: Parse
    ir: Diagram | Circuit | Network

    @property
    def line(self) -> int:
        return self.place.line


class Frontend:
    """`root` is the category of every derivation, once it is given or the first batch has settled it."""

    def __init__(self, options: Options, reporter: Reporter, manager: PassManager, lexicon_text: str | None) -> None:
        if options.parser == "lexicon" and not options.lexicon:
            raise UsageError("--parser lexicon needs --lexicon FILE")
        self.options, self.reporter, self.manager = options, reporter, manager
        self.lexicon_text = lexicon_text or (read_text(options.lexicon) if options.lexicon else None)
        self.reader: Reader = options.make_reader()
        self.rewrites = parse_pipeline(options.rewrite or "")
        self._uses_chart = self.lexicon_text is not None and options.parser != "english"
        try:
            self.root = category(_NAMED_ROOTS.get(options.root, options.root)) if options.root else None
        except InputError as error:
            raise UsageError(f"--root: {error.message}") from None

    def sentences(self, examples: Iterable[Example], *, all_readings: bool = False) -> Iterator[Sentence]:
        if all_readings and self.reader.reads_texts:
            raise UsageError(f"--reader {self.reader.name} takes one reading of each sentence")
        if all_readings and not self._uses_chart:
            raise UsageError("listing all readings needs --lexicon; the English parser gives one")
        examples = iter(examples)
        while batch := list(islice(examples, BATCH)):
            for example, outcome in zip(batch, (self._parse_texts if self.reader.reads_texts else self._parse)(batch)):
                try:
                    if isinstance(outcome, QnlpcError):
                        raise outcome
                    if example.second is not None:
                        raise UsageError("a diagram holds one text, not a pair; see `qnlpc similar` and `qnlpc rank`")
                    parses = [outcome]
                    if all_readings and example.given is None:
                        readings = self._chart.readings(self._tokens(example), example.place, self.root)
                        parses = [Parse(derivation.words, derivation) for derivation in readings]
                    sentences = [self._sentence(example, parse) for parse in parses]
                except QnlpcError as error:
                    self.reporter.fail(error, example.place)
                    continue
                self.reporter.counts["sentences"] += 1
                self.reporter.counts["glued"] += outcome.glued
                yield from sentences

    def _sentence(self, example: Example, parse: Parse) -> Sentence:
        ir = example.given if isinstance(example.given, Diagram | Circuit | Network) else self.reader(parse)
        return Sentence(example.text, example.place, example.label, parse, self.rewritten(ir))

    def rewritten(self, ir: Diagram | Circuit | Network) -> Diagram | Circuit | Network:
        """Apply the options that change what a reader drew."""
        if "’" in "".join([box.name for box in ir.boxes]):
            # Word processors curl apostrophes, which must not make another word.
            ir = replace(ir, boxes=tuple([box._replace(name=box.name.replace("’", "'")) for box in ir.boxes]))
        if self.options.lowercase:
            ir = replace(ir, boxes=tuple([box._replace(name=box.name.lower()) for box in ir.boxes]))
        if self.rewrites:
            rewritten = self.manager.run(self.rewrites, ir)
            if not isinstance(rewritten, Diagram):
                raise UsageError("--rewrite takes passes from diagram to diagram")
            ir = rewritten
        return ir

    def _tokens(self, example: Example) -> list[Token]:
        tokens = tokenise(example.text, pretokenised=bool(self.options.pretokenised))
        if not tokens:
            raise InputError(_NO_WORD)
        return tokens

    def _parse(self, batch: list[Example]) -> list[Parse | QnlpcError]:
        outcomes = list(map(self._start, batch))
        waiting = [i for i, parse in enumerate(outcomes) if batch[i].given is None and isinstance(parse, Parse)]
        if waiting and self.reader.parses and not self._uses_chart:
            lines = [outcomes[i].words for i in waiting]  # type: ignore[union-attr]
            for i, derivation in zip(waiting, self._parse_english(lines)):
                outcomes[i] = Parse(derivation.words, derivation)
        derived = {
            i: p.known for i, p in enumerate(outcomes) if isinstance(p, Parse) and isinstance(p.known, Derivation)
        }
        if derived and self.root is None:
            self.root = _commonest_root(derived.values(), own_grammar=self._uses_chart)
        for i, derivation in derived.items():
            if self.root and derivation.root.type != self.root.type:
                outcomes[i] = self._with_root(batch[i], derivation, self.root)
        return outcomes

    def _parse_texts(self, batch: list[Example]) -> list[Parse | QnlpcError]:
        """Each sentence keeps its own root, and one that recurs is parsed once."""
        texts = list(map(self._split, batch))
        pieces = [piece for text in texts if isinstance(text, Parse) for piece in text.sentences]
        lines = list(dict.fromkeys(piece.words for piece in pieces if piece.known is None))
        known = dict(zip(lines, self._parse_english(lines))) if lines else {}
        return [
            replace(text, sentences=tuple([replace(s, known=s.known or known[s.words]) for s in text.sentences]))
            if isinstance(text, Parse)
            else text
            for text in texts
        ]

    def _parse_english(self, lines: list[tuple[str, ...]]) -> list[Derivation]:
        """The parser is loaded only if the cache misses."""
        return remembered(lines, self.lexicon_text, lambda lines: self._english.parse(lines))

    def _split(self, example: Example) -> Parse | QnlpcError:
        from qnlpc.grammars.discocirc import split_text

        if example.given is not None:
            return self._start(example)
        try:
            pieces = split_text(example.text, pretokenised=bool(self.options.pretokenised))
            if not pieces:
                raise InputError(_NO_WORD)
            sentences = tuple([replace(self._begin(tokens, example.place), marks=marks) for tokens, marks in pieces])
        except QnlpcError as error:
            return error
        return Parse(tuple([word for sentence in sentences for word in sentence.words]), sentences=sentences)

    def _start(self, example: Example) -> Parse | QnlpcError:
        """All that can be done for one example alone."""
        given = example.given
        if given is not None:
            return Parse(given.words, given) if isinstance(given, Derivation | Pregroup) else Parse(())
        try:
            if self.reader.parses and self._uses_chart:
                return self._begin(self._tokens(example), example.place)
            return self._unparsed(split_words(example.text, pretokenised=bool(self.options.pretokenised)))
        except QnlpcError as error:
            return error

    def _begin(self, tokens: list[Token], place: Location) -> Parse:
        """A lexicon parses at once; the English parser waits for a batch."""
        if self.reader.parses and self._uses_chart:
            derivation = self._chart.parse(tokens, place, self.root)
            return Parse(derivation.words, derivation)
        return self._unparsed(tuple([token.text for token in tokens]))

    def _unparsed(self, words: tuple[str, ...]) -> Parse:
        if not words:
            raise InputError(_NO_WORD)
        if self.reader.parses:
            from qnlpc.grammars.english import MAX_WORDS

            if len(words) > MAX_WORDS:
                raise LimitError(f"the line has {len(words):,} words, and the parser takes {MAX_WORDS:,}")
        return Parse(words)

    def _with_root(self, example: Example, derivation: Derivation, root: Category) -> Parse | QnlpcError:
        if self._uses_chart and example.given is None:
            # A grammar that the user wrote is never bent to fit.
            return self._start(example)
        from qnlpc.grammars.english import with_root

        self.reporter.counts["rerooted"] += 1
        return Parse(derivation.words, with_root(derivation, root))

    @cached_property
    def _lexicon(self) -> Lexicon:
        from qnlpc.grammars.lexicon import read_lexicon

        return read_lexicon(self.lexicon_text or "", self.options.lexicon or "")

    @cached_property
    def _chart(self) -> LexiconParser:
        from qnlpc.grammars.lexicon_parser import LexiconParser

        return LexiconParser(self._lexicon)

    @cached_property
    def _english(self) -> EnglishParser:
        from qnlpc.grammars.english import EnglishParser

        return EnglishParser(overrides=self._lexicon.entries if self.lexicon_text else {})


def _commonest_root(derivations: Iterable[Derivation], *, own_grammar: bool) -> Category:
    """Features are dropped, since every kind of S is the same wire. S wins a tie, and stands for imperatives."""
    roots = [derivation.root for derivation in derivations]
    votes = Counter(root.type for root in roots)
    root = max(roots, key=lambda root: (votes[root.type], root.type == atom("S").type))
    if isinstance(root, Atom):
        return atom({"N": "NP"}.get(root.name, root.name))
    return root if own_grammar else atom("S")
