"""From examples to sentences: parse, read and rewrite."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from qnlpc.corpus import Example, Turn
from qnlpc.definition import Definition
from qnlpc.frontend.context import in_context
from qnlpc.frontend.known_types import KnownTypes, by_preference
from qnlpc.frontend.parsing import CorpusParser, Outcome
from qnlpc.grammars.language import looks_english
from qnlpc.grammars.readers import Parse
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import InputError, Location, QnlpcError, UsageError
from qnlpc.ir.network import Network
from qnlpc.ir.support.printable import abridged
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

    def __repr__(self) -> str:
        label = "" if self.label is None else f", label {self.label!r}"
        return f"<Sentence {abridged(self.text)}{label}>"

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def example(self) -> Example:
        """What the sentence was made from."""
        text, second = (side.text for side in self.sides) if self.sides else (self.text, None)
        return Example(text, self.place, self.label, self.given, second, self.weight, self.turn)


class Frontend:
    """Makes sentences as a definition says. No sentence depends on another.

    With `known` types, a reading that has them is preferred to the parser's best.
    """

    def __init__(self, definition: Definition, manager: PassManager, known: KnownTypes | None = None) -> None:
        self.definition, self.reader, self.manager = definition, definition.reader, manager
        self._parser, self._known = CorpusParser(definition), known
        self._vectors: dict[tuple[str, ...], NDArray[np.float16]] = {}

    def sentences(
        self, examples: Iterable[Example], reporter: Reporter, *, all_readings: bool = False
    ) -> Iterator[Sentence]:
        if all_readings and self.reader.reads_texts:
            raise UsageError(f"--reader {self.reader.name} takes one reading of each sentence")
        examples = iter(examples)
        while batch := list(islice(examples, BATCH)):
            if all_readings and any(example.second is not None for example in batch):
                raise UsageError("a pair takes one reading of each of its texts")
            if self.definition.parses_english:
                _notice_other_languages([side for each in batch for side in each.sides if side.given is None], reporter)
            for readings in filter(None, self._read(batch, reporter, all_readings)):
                reporter.counts["sentences"] += 1
                reporter.counts["glued"] += readings[0].parse.glued
                reporter.counts["doubtful"] += readings[0].parse.doubtful
                yield from readings

    def rerooted(self, sentences: Sequence[Sentence], reporter: Reporter) -> list[Sentence | None]:
        """Sentences that were parsed with no root, as this front end would have made them. None where that fails."""
        found: list[Sentence | None] = list(sentences)
        stale = [
            number
            for number, sentence in enumerate(sentences)
            if any(self._parser.may_change(side.parse) for side in sentence.sides or [sentence])
        ]
        for start in range(0, len(stale), BATCH):
            batch = stale[start : start + BATCH]
            for number, readings in zip(batch, self._read([sentences[number].example for number in batch], reporter)):
                found[number] = next(iter(readings), None)
        return found

    def _read(self, batch: list[Example], reporter: Reporter, all_readings: bool = False) -> Iterator[list[Sentence]]:
        """Each example's readings. One that fails is reported, and has none."""
        sides = [example.sides for example in batch]
        texts = list(chain.from_iterable(sides))
        outcomes = self._parser.parse(texts, reporter.counts)
        self._encode([each for each in outcomes if isinstance(each, Parse)])
        waiting = iter(self._choices(texts, outcomes, all_readings))
        for example, some in zip(batch, sides):
            try:
                yield self._readings(example, some, list(islice(waiting, len(some))), all_readings)
            except QnlpcError as error:
                reporter.fail(error, example.place)
                yield []

    def _choices(self, texts: list[Example], outcomes: list[Outcome], every: bool) -> list[list[Outcome]]:
        """The parses to choose from. There are several only if all are wanted, or if the best does not fit a model."""
        choices = [[outcome] for outcome in outcomes]
        if every or self._known:
            parses = {number: each for number, each in enumerate(outcomes) if isinstance(each, Parse)}
            unsettled = [number for number, parse in parses.items() if every or self._misfits(texts[number], parse)]
            found = self._parser.readings([texts[number] for number in unsettled], [parses[n] for n in unsettled])
            for number, readings in zip(unsettled, found):
                choices[number] = list(readings)
        return choices

    def _misfits(self, example: Example, parse: Parse) -> float:
        try:
            return self._known.misfits(self._sentence(example, parse).ir.boxes) if self._known else 0
        except QnlpcError:  # It is reported if this parse is chosen.
            return math.inf

    def _readings(
        self, example: Example, sides: Sequence[Example], choices: list[list[Outcome]], every: bool
    ) -> list[Sentence]:
        ranked = []
        for side, outcomes in zip(sides, choices):
            if isinstance(outcomes[0], QnlpcError):
                raise outcomes[0]
            parses = cast("list[Parse]", outcomes)
            if self._known and len(parses) > 1:
                parses = by_preference(parses, [self._misfits(side, parse) for parse in parses])
            ranked.append(parses if every else parses[:1])
        if example.second is not None:
            return [_pair(example, *(self._sentence(side, best) for side, (best,) in zip(sides, ranked)))]
        return [self._sentence(example, parse) for parse in ranked[0]]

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
    from qnlpc.frontend.pairs import joined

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
            "Use --reader sequential, which needs no parser; or give a --lexicon, or parses as .auto or .jsonl"
        )
