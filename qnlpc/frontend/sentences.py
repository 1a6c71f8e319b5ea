"""From examples to sentences: parse, read and rewrite."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from qnlpc.corpus import Example
from qnlpc.frontend.parsing import CorpusParser
from qnlpc.grammars.readers import Parse, Reader
from qnlpc.ir.categories import Category
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import Location, QnlpcError, UsageError
from qnlpc.ir.network import Network
from qnlpc.options import Options
from qnlpc.passes.catalogue import parse_pipeline
from qnlpc.passes.manager import PassManager
from qnlpc.reporting import Reporter
from qnlpc.textfiles import read_text

# The parser is fastest on many sentences at once. The first batch also decides the corpus's root.
BATCH = 1024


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
    def __init__(self, options: Options, reporter: Reporter, manager: PassManager, lexicon_text: str | None) -> None:
        if options.parser == "lexicon" and not options.lexicon:
            raise UsageError("--parser lexicon needs --lexicon FILE")
        self.options, self.reporter, self.manager = options, reporter, manager
        self.lexicon_text = lexicon_text or (read_text(options.lexicon) if options.lexicon else None)
        self.reader: Reader = options.make_reader()
        self.rewrites = parse_pipeline(options.rewrite or "")
        self.parser = CorpusParser(options, self.lexicon_text)

    @property
    def root(self) -> Category | None:
        return self.parser.root

    def sentences(
        self, examples: Iterable[Example], *, all_readings: bool = False, reporter: Reporter | None = None
    ) -> Iterator[Sentence]:
        """Failures go to `reporter`, by default the compiler's."""
        if all_readings and self.reader.reads_texts:
            raise UsageError(f"--reader {self.reader.name} takes one reading of each sentence")
        if all_readings and not self.parser.by_lexicon:
            raise UsageError("listing all readings needs --lexicon; the English parser gives one")
        examples, reporter = iter(examples), reporter or self.reporter
        while batch := list(islice(examples, BATCH)):
            if any(example.second is not None for example in batch):
                raise UsageError("a diagram holds one text, not a pair; see `qnlpc similar` and `qnlpc rank`")
            for example, outcome in zip(batch, self.parser.parse(batch, self.reader, reporter.counts)):
                try:
                    if isinstance(outcome, QnlpcError):
                        raise outcome
                    parses = self.parser.readings(example) if all_readings and example.given is None else [outcome]
                    sentences = [self._sentence(example, parse) for parse in parses]
                except QnlpcError as error:
                    reporter.fail(error, example.place)
                    continue
                reporter.counts["sentences"] += 1
                reporter.counts["glued"] += outcome.glued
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
