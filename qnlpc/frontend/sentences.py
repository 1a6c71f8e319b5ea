"""From examples to sentences: parse, read and rewrite."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnlpc.corpus import Example, Turn
from qnlpc.definition import Definition
from qnlpc.frontend.context import in_context
from qnlpc.frontend.pairs import joined
from qnlpc.frontend.parsing import CorpusParser, Outcome
from qnlpc.grammars.language import looks_english
from qnlpc.grammars.readers import Parse
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import InputError, Location, QnlpcError, UsageError
from qnlpc.ir.network import Network
from qnlpc.ir.unit import IR
from qnlpc.passes.manager import PassManager
from qnlpc.reporting import Reporter

# The parser is fastest on many sentences at once.
BATCH = 1024


class Sentence(NamedTuple):
    """A parsed example. `ir` is its diagram, unless the input was IR of a lower level.

    `given` is the parse or IR that came with the example, if any did. A pair has the `sides` that it joins, and
    its `text` shows both.
    """

    text: str
    place: Location
    label: str | None
    parse: Parse
    ir: Diagram | Circuit | Network
    given: IR | None = None
    sides: tuple[Sentence, ...] = ()
    weight: float = 1.0
    turn: Turn | None = None

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def example(self) -> Example:
        """What the sentence was made from."""
        text, second = (side.text for side in self.sides) if self.sides else (self.text, None)
        return Example(text, self.place, self.label, self.given, second, self.weight, self.turn)


class Frontend:
    """Makes sentences as a definition says. No sentence depends on another."""

    def __init__(self, definition: Definition, manager: PassManager) -> None:
        self.definition, self.reader, self.manager = definition, definition.reader, manager
        self._parser = CorpusParser(definition)
        self._vectors: dict[tuple[str, ...], NDArray[np.float16]] = {}

    def sentences(
        self, examples: Iterable[Example], reporter: Reporter, *, all_readings: bool = False
    ) -> Iterator[Sentence]:
        if all_readings and self.reader.reads_texts:
            raise UsageError(f"--reader {self.reader.name} takes one reading of each sentence")
        if all_readings and self.definition.parser != "lexicon":
            raise UsageError("listing all readings needs --lexicon; the English parser gives one")
        examples = iter(examples)
        while batch := list(islice(examples, BATCH)):
            if all_readings and any(example.second is not None for example in batch):
                raise UsageError("a pair takes one reading of each of its texts")
            sides = [example.sides for example in batch]
            texts = list(chain.from_iterable(sides))
            if self.reader.parses and self.definition.parser != "lexicon":
                _notice_other_languages([text for text in texts if text.given is None], reporter)
            outcomes = self._parser.parse(texts, reporter.counts)
            self._encode([each for each in outcomes if isinstance(each, Parse)])
            waiting = iter(outcomes)
            for example, some in zip(batch, sides):
                try:
                    sentences = self._readings(example, some, list(islice(waiting, len(some))), all_readings)
                except QnlpcError as error:
                    reporter.fail(error, example.place)
                    continue
                reporter.counts["sentences"] += 1
                reporter.counts["glued"] += sentences[0].parse.glued
                yield from sentences

    def _readings(
        self, example: Example, sides: Sequence[Example], outcomes: list[Outcome], every: bool
    ) -> list[Sentence]:
        parses = []
        for outcome in outcomes:
            if isinstance(outcome, QnlpcError):
                raise outcome
            parses.append(outcome)
        if example.second is not None:
            return [_pair(example, *map(self._sentence, sides, parses))]
        parses = self._parser.readings(example) if every and example.given is None else parses
        return [self._sentence(example, parse) for parse in parses]

    def rerooted(self, sentence: Sentence, reporter: Reporter) -> Sentence | None:
        """A sentence that was parsed with no root, as this front end would have made it. None if that fails."""
        example = sentence.example
        if sentence.sides:
            first, second = sentence.sides
            sides = (one := self.rerooted(first, reporter)), one and self.rerooted(second, reporter)
            return _pair(example, sides[0], sides[1]) if sides[0] and sides[1] else None
        try:
            parse = self._parser.rerooted(example, sentence.parse, reporter.counts)
            return sentence if parse.known == sentence.parse.known else self._sentence(example, parse)
        except QnlpcError as error:
            reporter.fail(error, sentence.place)
            return None

    def _sentence(self, example: Example, parse: Parse) -> Sentence:
        ir = example.given if isinstance(example.given, Diagram | Circuit | Network) else self.reader(parse)
        ir = self.rewritten(ir)
        if self.definition.encoder:
            if not parse.words:
                raise InputError("an encoder reads words, and this input has only a diagram or a circuit")
            order, (vectors,) = self.reader.order(parse), self._encode([parse])
            ir = replace(ir, boxes=in_context(ir.boxes, [parse.words[word] for word in order], vectors[list(order)]))
        return Sentence(
            example.text, example.place, example.label, parse, ir, example.given, (), example.weight, example.turn
        )

    def _encode(self, parses: list[Parse]) -> list[NDArray[np.float16]]:
        """The words' vectors. A whole batch is encoded first, since that is much faster, and is then at hand."""
        if not self.definition.encoder:
            return []
        from qnlpc.frontend.encoder import open_encoder

        texts = [parse.words for parse in parses if parse.words]
        if not all(map(self._vectors.__contains__, texts)):
            self._vectors = dict(zip(texts, open_encoder(self.definition.encoder).vectors(texts)))
        return [self._vectors[words] for words in texts]

    def rewritten(self, ir: Diagram | Circuit | Network) -> Diagram | Circuit | Network:
        """Apply the options that change what a reader drew."""
        if "’" in "".join([box.name for box in ir.boxes]):
            # Word processors curl apostrophes, which must not make another word.
            ir = replace(ir, boxes=tuple([box._replace(name=box.name.replace("’", "'")) for box in ir.boxes]))
        if self.definition.lowercase:
            ir = replace(ir, boxes=tuple([box._replace(name=box.name.lower()) for box in ir.boxes]))
        if self.definition.rewrites:
            rewritten = self.manager.run(self.definition.rewrites, ir)
            if not isinstance(rewritten, Diagram):
                raise UsageError("--rewrite takes passes from diagram to diagram")
            ir = rewritten
        return ir


def _pair(example: Example, first: Sentence, second: Sentence) -> Sentence:
    assert isinstance(first.ir, Diagram) and isinstance(second.ir, Diagram)
    sides = first, second
    sentences = tuple([each for side in sides for each in side.parse.sentences or [side.parse]])
    parse = Parse(first.parse.words + second.parse.words, sentences=sentences)
    diagram = joined(first.ir, second.ir, parse.words)
    text = f"{first.text} | {second.text}"
    return Sentence(text, example.place, example.label, parse, diagram, None, sides, example.weight)


def _notice_other_languages(examples: list[Example], reporter: Reporter) -> None:
    if not looks_english([example.text for example in examples]):
        reporter.note(
            f"{examples[0].place.source}: this text does not look like English, which is all that the parser knows. "
            "Use --reader cups, which needs no parser; or give a --lexicon, or parses as .auto or .jsonl"
        )
