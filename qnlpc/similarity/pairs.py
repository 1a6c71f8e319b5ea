"""Turn two words, sentences or texts into two states, or two processes, of one type."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from qnlpc.compiler import Compiler
from qnlpc.corpus import Example, Layout, read_corpus
from qnlpc.frontend import Sentence
from qnlpc.grammars.discocirc import DisCoCirc
from qnlpc.grammars.readers import Parse
from qnlpc.ir.diagram import Box, DiagramBuilder
from qnlpc.ir.errors import InputError, Location, QnlpcError, suggest
from qnlpc.ir.types import Type, parse_type
from qnlpc.model.metrics import spearman
from qnlpc.model.task import Task
from qnlpc.similarity.processes import WordProcesses, require_gates, text_processes
from qnlpc.textfiles import FilePath


class Pair(NamedTuple):
    """Two states or two processes to compare. `label` is the pair's score, if it has one."""

    first: Sentence
    second: Sentence
    place: Location
    label: str | None = None


def state_of(box: Box, place: Location) -> Sentence:
    builder = DiagramBuilder()
    return Sentence(box.name, place, None, Parse((box.name,)), builder.build(builder.box(box)))


def read_pairs(
    compiler: Compiler, path: FilePath, layout: Layout | None = None, *, processes: bool = False
) -> list[Pair]:
    """A table's pairs. With `processes`, each text is its gates alone, with no states for them to act on."""
    examples = read_corpus(path, replace(layout or Layout(), pairs=True), compiler.reporter)
    return _pairs(compiler, list(examples), processes)


def make_pairs(compiler: Compiler, rows: Iterable[Sequence[object]], *, processes: bool = False) -> list[Pair]:
    """As `read_pairs`, where each row is (first, second) or (first, second, score)."""
    examples = [
        Example(str(first), Location("<text>", line), str(score[0]) if score else None, second=str(second))
        for line, (first, second, *score) in enumerate(rows, 1)
    ]
    return _pairs(compiler, examples, processes)


def sides(pairs: Iterable[Pair]) -> list[Sentence]:
    """The pairs' sentences, each once."""
    return list({id(side): side for pair in pairs for side in (pair.first, pair.second)}.values())


def rerooted(compiler: Compiler, pairs: Sequence[Pair]) -> list[Pair]:
    """Pairs that were parsed before the compiler's root was settled, with that root."""
    old = sides(pairs)
    found = compiler.frontend.rerooted(old, compiler.reporter)
    new = {id(side): [rooted] if rooted else [] for side, rooted in zip(old, found)}
    return [
        pair._replace(first=first, second=second)
        for pair in pairs
        for first, second in zip(new[id(pair.first)], new[id(pair.second)])
    ]


def agreement(results: Sequence[tuple[Pair, float]]) -> str:
    """The end of a summary: how well the overlaps follow the pairs' scores, if all have one."""
    try:
        scores = [Task().value(pair) for pair, _ in results]
    except InputError:
        return ""
    return f"; Spearman {spearman([value for _, value in results], scores):.3f}" if len(scores) > 1 else ""


def _pairs(compiler: Compiler, examples: list[Example], processes: bool) -> list[Pair]:
    """A pair that fails goes to the reporter. Each distinct text is parsed once."""
    if processes:
        require_gates(compiler)
    words, comparable = (_Gates(compiler), text_processes) if processes else (_Words(compiler), _comparable)
    places: dict[str, Location] = {}
    for example in examples:
        if not words.covers(example):
            for text in (example.text, example.second or ""):
                places.setdefault(text, Location(example.place.source, example.place.line, 1, text))
    parsed = {s.text: s for s in compiler.sentences([Example(*item) for item in places.items()])}
    pairs = []
    for example in examples:
        texts = example.text, example.second or ""
        try:
            if words.covers(example):
                first, second = words.sides(texts, example.place)
            elif all(text in parsed for text in texts):
                first, second = comparable(compiler, [parsed[text] for text in texts])
                _require_known_difference(compiler, first, second)
            else:
                continue
        except QnlpcError as error:
            compiler.reporter.fail(error, example.place)
        else:
            pairs.append(Pair(first, second, example.place, example.label))
    return pairs


def _comparable(compiler: Compiler, sentences: Sequence[Sentence]) -> list[Sentence]:
    """Whole texts compare on the entities that they share."""
    frontend, reader = compiler.frontend, compiler.frontend.reader
    if not isinstance(reader, DisCoCirc) or reader.about:
        return list(sentences)
    texts = [reader.read(sentence.parse) for sentence in sentences]
    shared = sorted(texts[0].named.keys() & texts[1].named.keys())
    if not shared:
        raise InputError("the two texts share no entity, so there is nothing to compare them on")
    return [s._replace(ir=frontend.rewritten(reader.state(text, shared))) for s, text in zip(sentences, texts)]


def _require_known_difference(compiler: Compiler, first: Sentence, second: Sentence) -> None:
    """Unknown words may share a stand-in, so two texts that differ in nothing else would pass for equal."""
    unseen = [Counter(map(str.lower, compiler.unseen(side))) for side in (first, second)]
    if unseen[0] == unseen[1]:
        return
    ours, theirs = (
        Counter((box.signature, *compiler.angles.of(box, compiler.ansatz.slots_of(box))) for box in side.ir.boxes)
        for side in (first, second)
    )
    if ours == theirs:
        names = ", ".join(map(repr, (unseen[0] - unseen[1]) + (unseen[1] - unseen[0])))
        raise InputError(f"the model does not know {names}, and the texts have no other word to tell them apart")


def _is_two_words(example: Example) -> bool:
    return all(text.replace("-", "").isalnum() for text in (example.text, example.second or ""))


class _Gates:
    """Two single words as processes. Only a model knows on which of DisCoCirc's wires a word acts."""

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self.known = WordProcesses(compiler.model.vocabulary.slots if compiler.model else ())

    def covers(self, example: Example) -> bool:
        return _is_two_words(example) and isinstance(self.compiler.definition.reader, DisCoCirc)

    def sides(self, words: Sequence[str], place: Location) -> list[Sentence]:
        if not self.compiler.model:
            raise InputError("single words are processes only in a trained model, which knows the wires they act on")
        return [Sentence(word, place, None, Parse((word,)), ir) for word, ir in zip(words, self.known.diagrams(words))]


class _Words:
    """Two single words need no parser. A model gives them the simplest type under which it knows both."""

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self.types: dict[str, list[Type]] = defaultdict(list)
        for box in compiler.model.vocabulary.slots if compiler.model else ():
            if not box.dom:
                self.types[box.name].append(box.cod)

    def covers(self, example: Example) -> bool:
        definition = self.compiler.definition
        return _is_two_words(example) and bool(
            definition.reader.word_type and (self.compiler.model or not definition.lexicon)
        )

    def sides(self, words: Sequence[str], place: Location) -> list[Sentence]:
        if not self.compiler.model:
            type_ = parse_type(self.compiler.definition.reader.word_type)
            lower = self.compiler.definition.lowercase
            return [state_of(Box(word.lower() if lower else word, (), type_), place) for word in words]
        names = [word if word in self.types else word.lower() for word in words]
        for word, name in zip(words, names):
            if name not in self.types:
                raise InputError(f"the model does not know the word {word!r}{suggest(name, self.types)}")
        shared = [type_ for type_ in self.types[names[0]] if type_ in self.types[names[1]]]
        if not shared:
            raise InputError(f"the model has no type for both {words[0]!r} and {words[1]!r}")
        return [state_of(Box(name, (), min(shared, key=len)), place) for name in names]
