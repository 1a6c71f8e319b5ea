"""The compiler: the one object behind both the Python API and the command."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, starmap
from typing import TYPE_CHECKING, Any, TypeAlias

from qnlpc.angles import Angles, AngleTable, SeededAngles, angles_of
from qnlpc.corpus import Example, Layout, read_corpus
from qnlpc.frontend import Frontend, Sentence
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.ir.network import Network
from qnlpc.ir.support.collector import collector_paused
from qnlpc.ir.unit import IR
from qnlpc.options import Options
from qnlpc.passes import levels
from qnlpc.passes.ansatz import Ansatz
from qnlpc.passes.base import Pass
from qnlpc.passes.catalogue import as_passes
from qnlpc.passes.manager import PassManager
from qnlpc.pipeline import Pipeline, lay_out
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath

if TYPE_CHECKING:
    from qnlpc.evaluation import Result
    from qnlpc.model import Model

Text: TypeAlias = Sentence | str | IR


class Compiler:
    """Turns text into diagrams, circuits, QASM and exact results.

    Keyword arguments are the fields of `Options`. Angles come from one of `model`, `params` and `seed`.
    `passes` replaces the passes of `level`; the ansatz is added at the end unless it names one.
    With `reuse` off, the level leaves out the measurements and resets that recycle qubits.
    """

    def __init__(
        self,
        options: Options | None = None,
        *,
        model: Model | FilePath | None = None,
        params: Angles | FilePath | None = None,
        seed: int | None = None,
        level: int = levels.DEFAULT_LEVEL,
        passes: str | Sequence[Pass | str] | None = None,
        reuse: bool = True,
        manager: PassManager | None = None,
        reporter: Reporter | None = None,
        **settings: Any,
    ) -> None:
        if sum(source is not None for source in (model, params, seed)) > 1:
            raise UsageError("give only one of --model, --params and --seed")
        self.options = Options.merged(options, settings)
        self.reporter = reporter or Reporter()
        self.manager = manager or PassManager()
        self.model: Model | None = None
        self.angles: Angles = SeededAngles(seed or 0)
        self.angles_given = not (model is params is seed is None)
        if model is not None:
            from qnlpc.model import Model

            self.model = model if isinstance(model, Model) else Model.load(model)
            self.options = self.model.agreed_options(self.options)
            self.angles = self.model.angles(self.reporter)
        elif params is not None:
            self.angles = params if hasattr(params, "of") else AngleTable.load(params)  # type: ignore[assignment]
        lexicon_text = self.model.lexicon_text if self.model else None
        self.frontend = Frontend(self.options, self.reporter, self.manager, lexicon_text)
        if self.model and self.model.reader:
            self.frontend.reader = self.model.reader
        own = None if passes is None else as_passes(passes)
        if self.model and any(isinstance(pass_, Ansatz) for pass_ in own or ()):
            raise UsageError("the model has its own ansatz, so --passes must not name one")
        self.pipeline = Pipeline(self.manager, self.options.make_ansatz(), level, own, reuse=reuse)
        self.ansatz, self.passes, self.is_exact = self.pipeline.ansatz, self.pipeline.passes, self.pipeline.is_exact

    def read(self, *paths: FilePath, layout: Layout | None = None, all_readings: bool = False) -> Iterator[Sentence]:
        """Parse files lazily."""
        examples = chain.from_iterable(read_corpus(path, layout, self.reporter) for path in paths)
        return self.frontend.sentences(examples, all_readings=all_readings)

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
        return self.pipeline.network(self.sentence(sentence).ir)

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
        from qnlpc.evaluation import evaluate

        return evaluate(self, self.sentences(sentences), backend, threads)

    def sentence(self, item: Text) -> Sentence:
        """Parse one text, unless it is parsed already."""
        if isinstance(item, Sentence):
            return item
        for sentence in self.parse([item]):
            return sentence
        raise InputError(f"{item!r:.80} gives no sentence")

    def sentences(self, items: Iterable[Text] | Text, *, all_readings: bool = False) -> Iterator[Sentence]:
        """Parse lazily whichever items are not parsed already."""
        numbered: Any = enumerate([items] if isinstance(items, Text) else items, 1)
        for parsed, run in groupby(numbered, lambda pair: isinstance(pair[1], Sentence)):
            if parsed:
                yield from (sentence for _, sentence in run)
            else:
                yield from self.frontend.sentences(starmap(_example, run), all_readings=all_readings)

    def angles_of(self, ir: Circuit | Network) -> list[float]:
        """The value of each slot."""
        return angles_of(self.angles, ir)


def _example(number: int, item: object) -> Example:
    if isinstance(item, str):
        return Example(str(item), Location("<text>", number, 1, item))
    if not isinstance(item, IR):
        raise InputError(f"expected a string, a Sentence or IR, but found {item!r:.60}", Location("<text>", number))
    item.verify()
    return Example("", Location("<ir>", number), None, item)
