"""Label texts with a classifier: in closed form, or by running its circuits on a backend."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from qnlpc.corpus import Example
from qnlpc.frontend import Sentence
from qnlpc.grammars.readers import Parse, Reader
from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import KindModel
from qnlpc.model.prediction import Prediction
from qnlpc.options import Options
from qnlpc.reporting import Reporter
from qnlpc.zoo.kind import CircuitClassifier, Classifier, Words, tokenised

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler

_TEXTS_PER_PASS = 4096


@dataclass(frozen=True)
class CircuitReader(Reader):
    """Gives the compiler a text's circuit, where another reader would give its diagram."""

    name = "circuit"
    parses = False

    model: KindModel

    def __call__(self, parse: Parse) -> Any:
        return self.model.method.circuit(self.model, tuple(map(str.lower, parse.words)))


def predict(
    model: KindModel,
    examples: Iterable[Example],
    backend: str | Sampler | None = None,
    options: Options | None = None,
    reporter: Reporter | None = None,
) -> Iterator[Prediction]:
    """With no `backend`, no circuit is run. A sampler's compiler must hold this model."""
    if not isinstance(model.method, Classifier):
        raise UsageError(f"a {model.kind} model ranks candidates; use `qnlpc rank`")
    reporter = reporter or Reporter()
    remaining = tokenised(examples, model.agreed_options(options or Options()), reporter)
    # A sampler gets everything at once, so that it prices the whole job and asks once.
    while chunk := list(islice(remaining, _TEXTS_PER_PASS if backend is None or isinstance(backend, str) else None)):
        if any(second for _, _, second in chunk):
            raise UsageError(f"a {model.kind} model labels single texts, not pairs")
        sentences = [Sentence(each.text, each.place, each.label, Parse(words), None) for each, words, _ in chunk]  # type: ignore[arg-type]
        texts: list[Words] = [words for _, words, _ in chunk]
        rows = (
            model.method.probabilities(model, texts) if backend is None else _run(model, sentences, backend, reporter)
        )
        for sentence, row in zip(sentences, rows):
            if row is not None:
                unseen = [word for word in sentence.parse.words if word not in model.word_index]
                yield Prediction(sentence, model.task.answer(row), row, unseen, None)


def _run(
    model: KindModel, sentences: Sequence[Sentence], backend: str | Sampler, reporter: Reporter
) -> list[Floats | None]:
    """None for a text of which some circuit failed; the reporter has been told."""
    from qnlpc.compiler import Compiler

    compiler = Compiler(model=model, reporter=reporter)
    kind: CircuitClassifier = model.method
    jobs = [[each._replace(ir=circuit) for circuit in kind.circuits(model, each.parse.words)] for each in sentences]
    everything = [circuit for job in jobs for circuit in job]
    results: Any = compiler.run(everything, backend) if isinstance(backend, str) else backend.sample(everything)
    found = {id(result.sentence): result.probabilities for result in results}
    outcomes = ([found[id(circuit)] for circuit in job if id(circuit) in found] for job in jobs)
    return [kind.decode(model, some) if len(some) == len(job) else None for some, job in zip(outcomes, jobs)]
