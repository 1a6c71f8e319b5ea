"""The compiler: the one object behind both the Python API and the command."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain, compress, groupby, starmap
from operator import not_
from os import PathLike
from typing import TYPE_CHECKING, Any, Final, TypeAlias

from qnlpc.angles import Angles, AngleTable, SeededAngles, angles_of
from qnlpc.corpus import Example, Layout, read_corpus
from qnlpc.definition import Definition
from qnlpc.definition.resolving import define, require_agreement, sort_passes, supplied_classes
from qnlpc.frontend import Frontend, Sentence
from qnlpc.frontend.context import side_of
from qnlpc.frontend.known_types import KnownTypes, has_other_parser
from qnlpc.frontend.parsing import commonest_root
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.diagram import Box, Diagram
from qnlpc.ir.errors import InputError, Location, QnlpcError, UsageError
from qnlpc.ir.network import Network
from qnlpc.ir.support.collector import collector_paused
from qnlpc.ir.unit import IR
from qnlpc.options import Options
from qnlpc.passes import levels
from qnlpc.passes.ansatz import Ansatz
from qnlpc.passes.base import Pass
from qnlpc.passes.catalogue import parse_pipeline
from qnlpc.passes.manager import PassManager
from qnlpc.pipeline import Pipeline, lay_out
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath

if TYPE_CHECKING:
    from qnlpc.evaluation import Result
    from qnlpc.model import Model
    from qnlpc.noise import Noise
    from qnlpc.states import State

Text: TypeAlias = Sentence | Example | str | IR


class Compiler:
    """Turns text into diagrams, circuits, QASM and exact results. It does not change once it is made.

    Keyword arguments are the fields of `Options`. Angles come from one of `model`, `params` and `seed`.
    `passes` replaces the passes of `level`; any that change the meaning become part of the `definition`.
    With `reuse` off, the level leaves out the measurements and resets that recycle qubits.
    With `noise`, the name of a device or a noise model, exact results are those under its errors.
    """

    def __init__(
        self,
        options: Options | Definition | None = None,
        *,
        model: Model | FilePath | None = None,
        params: Angles | FilePath | None = None,
        seed: int | None = None,
        level: int = levels.DEFAULT_LEVEL,
        passes: str | Sequence[Pass | str] | None = None,
        reuse: bool = True,
        noise: Any = None,
        manager: PassManager | None = None,
        reporter: Reporter | None = None,
        **settings: Any,
    ) -> None:
        if sum(source is not None for source in (model, params, seed)) > 1:
            raise UsageError("give only one of --model, --params and --seed")
        base = options if isinstance(options, Definition) else None
        asked = Options.merged(None if isinstance(options, Definition) else options, settings)
        self.reporter: Final = reporter or Reporter()
        self.manager: Final = manager or PassManager()
        self.model: Final = None if model is None else _loaded(model, asked, passes)
        trained = self.model.kind.definition(self.model) if self.model else None
        own = sort_passes(parse_pipeline(passes or "", trained.parts if trained else ()))
        self.options: Final = replace(asked, ansatz=own.ansatz or asked.ansatz)
        """What was asked for, with any ansatz that the passes name. Training chooses what this leaves open."""
        self.definition: Final = define(asked, own, base or trained)
        known = None
        if self.model and trained:
            require_agreement(self.definition, trained, self.model.vocabulary.atoms)
            if caveat := self.model.kind.caveat(self.model, self.definition):
                self.reporter.note(caveat)
            if has_other_parser(self.model.details, self.definition):
                known = KnownTypes(self.model.vocabulary.slots)
        self.angles: Final = self.model.angles if self.model else _angles(params, seed)
        self.noise: Final = None if noise is None else _noise(noise)
        self.angles_given: Final = not (model is params is seed is None)
        self.frontend: Final = Frontend(self.definition, self.manager, known)
        self._level, self._reuse, self._optimisations = level, reuse, None if passes is None else own.optimisations
        self.pipeline: Final = Pipeline(self.manager, self.definition, level, self._optimisations, reuse=reuse)

    def __repr__(self) -> str:
        angles = "trained" if self.model else "given" if self.angles_given else "untrained"
        return (
            f"<Compiler: {self.definition.reader.name} with {self.ansatz.name}, level {self._level}, {angles} angles>"
        )

    @property
    def ansatz(self) -> Ansatz:
        return self.definition.ansatz

    @property
    def passes(self) -> list[Pass]:
        return self.pipeline.passes

    def with_angles(self, angles: Angles) -> Compiler:
        """A compiler with other angles, which shares what this one has made of each shape."""
        other = copy(self)
        vars(other).update(angles=angles, angles_given=True)
        return other

    def with_definition(self, definition: Definition) -> Compiler:
        """A compiler of another model, with the same angles, optimisations and reporter."""
        other = copy(self)
        pipeline = Pipeline(self.manager, definition, self._level, self._optimisations, reuse=self._reuse)
        vars(other).update(definition=definition, frontend=Frontend(definition, self.manager), pipeline=pipeline)
        return other

    def with_reporter(self, reporter: Reporter) -> Compiler:
        """The same compiler, with its notes and failures sent elsewhere."""
        other = copy(self)
        vars(other).update(reporter=reporter)
        return other

    def with_common_root(self, sentences: Iterable[Sentence]) -> Compiler:
        """The compiler to train with. Unless the root is settled, it is the commonest among these sentences."""
        if self.definition.root or self.model or not self.definition.reader.has_root:
            return self
        root = commonest_root(side.parse for each in sentences for side in each.sides or [each])
        return self.with_definition(replace(self.definition, root=root)) if root else self

    def rerooted(self, sentences: Iterable[Sentence]) -> list[Sentence]:
        """Sentences that were parsed before the root was settled, with that root. Failures go to the reporter."""
        return list(filter(None, self.frontend.rerooted(list(sentences), self.reporter)))

    def layout(self, given: Layout | None = None) -> Layout:
        """How to read a corpus. The model, if there is one, decides what is a label."""
        layout, task = given or Layout(), self.model.task if self.model else None
        if task is None:
            return layout
        if self.model and self.model.kind.reads_dialogues:
            layout = replace(layout, dialogues=True)
        return replace(layout, pairs=layout.pairs or task.pairs).for_model(task.labels, task.low, task.high)

    @collector_paused()
    def reread(self, sentences: Iterable[Sentence]) -> list[Sentence]:
        """Another compiler's sentences, as this one reads them."""
        return self.parse(each.example for each in sentences)

    def read(self, *paths: FilePath, layout: Layout | None = None, all_readings: bool = False) -> Iterator[Sentence]:
        """Parse files lazily."""
        return self.sentences(self.examples(paths, layout), all_readings=all_readings)

    def examples(
        self, paths: Iterable[FilePath], layout: Layout | None = None, reporter: Reporter | None = None
    ) -> Iterator[Example]:
        """The rows of files. Unless the model labels pairs, each text of a pair is an example of its own."""
        layout, reporter = self.layout(layout), reporter or self.reporter
        examples = chain.from_iterable(read_corpus(path, layout, reporter) for path in paths)
        splits = layout.wants_pairs and not (self.model and self.model.task.pairs)
        return chain.from_iterable(example.sides for example in examples) if splits else examples

    @collector_paused()
    def parse(self, texts: Iterable[Text] | Text, *, all_readings: bool = False) -> list[Sentence]:
        """Parse strings, or take in derivations, diagrams and the like."""
        return list(self.sentences(texts, all_readings=all_readings))

    def lowered(self, sentence: Text) -> IR:
        """What the passes make of a sentence: as a rule, a circuit with free slots.

        Passes that need the angles, such as those of level 3, have not run yet.
        """
        return self.pipeline.lowered(self.sentence(sentence).ir)

    def circuit(self, sentence: Text, *, repeat: bool = False) -> Circuit:
        """The optimised circuit, with its angles filled in; with `repeat`, as arranged for repeat-until-success."""
        return self.pipeline.circuit(self.sentence(sentence).ir, self.angles, repeat=repeat)

    def network(self, sentence: Text) -> Network:
        """What the exact backends contract."""
        source = self.sentence(sentence).ir
        if self.noise:
            return self.noise.network(self.pipeline.for_device(source, self.angles))
        return self.pipeline.network(source, self.angles)

    def qasm(self, sentence: Text, version: int = 2, *, repeat: bool = False) -> str:
        """With `repeat`, QASM 3 that repeats each subtree until its post-selection succeeds."""
        return self.qasm_with_manifest(sentence, version, repeat=repeat)[0]

    def qasm_with_manifest(
        self, sentence: Text, version: int = 2, *, repeat: bool = False
    ) -> tuple[str, dict[str, object]]:
        """The program, and which of its bits are post-selected and which are the outputs."""
        sentence, version = self.sentence(sentence), 3 if repeat else version
        if version not in (2, 3):
            raise UsageError(f"the QASM version is 2 or 3, not {version!r}")
        if (repeat or self.pipeline.needs_angles) and (version == 2 or self.angles_given):
            template = lay_out(self.circuit(sentence, repeat=repeat), version, repeat=repeat)
            return template.bound((), sentence.text), template.manifest
        template, circuit = self.pipeline.template(sentence.ir, version, repeat=repeat)
        if version == 3 and not self.angles_given:
            program, inputs = template.with_inputs(circuit.boxes, sentence.text)
            return program, {**template.manifest, "inputs": inputs}
        return template.bound(self.angles_of(circuit), sentence.text), template.manifest

    def tket(self, sentence: Text) -> Any:
        """A measured `pytket.Circuit`, with the same bits as the QASM."""
        from qnlpc.backends.tket import to_tket

        return to_tket(self.circuit(sentence))

    def run(
        self, sentences: Iterable[Text] | Text, backend: str | None = None, *, threads: int | None = None
    ) -> Iterator[Result]:
        """Evaluate exactly, on `jit` or `numpy`."""
        from qnlpc.evaluation import SentenceEvaluator

        evaluator = SentenceEvaluator(backend, threads, note=self.reporter.note)
        for sentence, outcome in evaluator.results(self.sentences(sentences), self.network, self.angles):
            try:
                if isinstance(outcome, QnlpcError):
                    raise outcome
                result = outcome.checked()
            except QnlpcError as error:
                self.reporter.fail(error, sentence.place)
            else:
                yield result

    def states(self, sentences: Iterable[Text] | Text, backend: str | None = None) -> Iterator[tuple[Sentence, State]]:
        """Each sentence with its exact state, which has its amplitudes, its density matrix and its Bloch vectors."""
        from qnlpc.states import states_of

        if self.noise:
            raise UsageError("with --noise, the circuit is fitted to a device, which keeps only its probabilities")
        return states_of(self.sentences(sentences), self.network, self.angles, self.reporter, backend)

    def sentence(self, item: Text) -> Sentence:
        """Parse one text, unless it is parsed already."""
        if isinstance(item, Sentence):
            return item
        for sentence in self.parse([item]):
            return sentence
        raise InputError(f"{item!r:.80} gives no sentence")

    def sentences(
        self, items: Iterable[Text] | Text, *, all_readings: bool = False, reporter: Reporter | None = None
    ) -> Iterator[Sentence]:
        """Parse lazily whichever items are not parsed already. Failures go to `reporter`, by default our own."""
        reporter = reporter or self.reporter
        numbered: Any = enumerate([items] if isinstance(items, Text) else items, 1)
        for parsed, run in groupby(numbered, lambda pair: isinstance(pair[1], Sentence)):
            if parsed:
                yield from (sentence for _, sentence in run)
                continue
            examples = map(self._suited, starmap(_example, run))
            for sentence in self.frontend.sentences(examples, reporter, all_readings=all_readings):
                for cause in self._unseen(sentence).values():
                    reporter.counts[cause] += 1
                if self.model and self.model.angles.map and isinstance(sentence.ir, Diagram):
                    sentence = sentence._replace(ir=self.model.angles.damped(sentence.ir))
                yield sentence

    def unseen(self, sentence: Sentence) -> list[str]:
        """The sentence's words that the model does not know, and that take a stand-in's angles."""
        names = [sentence.ir.boxes[place].name for place in self._unseen(sentence)]
        return [name.removesuffix(side_of(name)) for name in names]

    def angles_of(self, ir: Circuit | Network) -> list[float]:
        """The value of each slot."""
        return angles_of(self.angles, ir)

    def _suited(self, example: Example) -> Example:
        if self.model and example.given is None and self.model.task.pairs != (example.second is not None):
            wanted = "pairs of texts, not a single one" if self.model.task.pairs else "single texts, not a pair"
            raise UsageError(f"this model labels {wanted}", example.place)
        return example

    def _unseen(self, sentence: Sentence) -> dict[int, str]:
        if not (self.model and self.model.vocabulary.size):
            return {}
        boxes, unseen = sentence.ir.boxes, self.model.angles.unseen
        strange = compress(enumerate(boxes), map(not_, map(self.model.vocabulary.slots.__contains__, boxes)))
        return {place: why for place, box in strange if (why := unseen(box)) and self._has_angles(box)}

    def _has_angles(self, box: Box) -> bool:
        try:
            return self.ansatz.slots_of(box) > 0
        except QnlpcError:  # Lowering the sentence will report that.
            return True


def _loaded(model: Model | FilePath, options: Options, passes: str | Sequence[Pass | str] | None) -> Model:
    from qnlpc.model import Model

    model = model if isinstance(model, Model) else Model.load(model, supplied_classes(options, passes))
    taken = {"pretokenised", *model.details.keys() & {"encoder"}}
    if model.definition is None and (ignored := sorted(options.given().keys() - taken)):
        raise UsageError(f"--{ignored[0]} means nothing to a {model.kind.name} model")
    return model


def _noise(source: Any) -> Noise:
    from qnlpc.noise import Noise

    return source if isinstance(source, Noise) else Noise(source)


def _angles(params: Angles | FilePath | None, seed: int | None) -> Angles:
    if params is None:
        return SeededAngles(seed or 0)
    return AngleTable.load(params) if isinstance(params, str | PathLike) else params


def _example(number: int, item: object) -> Example:
    if isinstance(item, Example):
        return item
    if isinstance(item, str):
        return Example(str(item), Location("<text>", number, 1, item))
    match list(item) if isinstance(item, Iterable) else item:
        case [str(first), str(second)]:
            return Example(str(first), Location("<text>", number, 1, first), second=str(second))
    if not isinstance(item, IR):
        raise InputError(
            f"expected a string, a pair of them, a Sentence or IR, but found {item!r:.60}", Location("<text>", number)
        )
    item.verify()
    return Example("", Location("<ir>", number), None, item)
