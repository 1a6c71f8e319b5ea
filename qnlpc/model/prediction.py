"""Label sentences with a trained model, exactly or from shots."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.compiler import Compiler
from qnlpc.evaluation import Result
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import InputError, UsageError, suggest
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.base import Model, ModelKind, Prediction
from qnlpc.sampling.settings import DeviceSettings

if TYPE_CHECKING:
    from qnlpc.sampling.results import Sample
    from qnlpc.sampling.sampler import Sampler


@dataclass(frozen=True)
class Predictor(ModelKind):
    """A kind whose models label texts."""

    usage = "labels texts; use `qnlpc predict`"

    def predictions(
        self,
        model: Model,
        compiler: Compiler,
        sentences: Iterable[Sentence],
        backend: str | Sampler | None,
        threads: int | None,
    ) -> Iterator[Prediction]:
        """A sentence that fails goes to the compiler's reporter."""
        raise NotImplementedError

    def predict(self, model: Model, texts: Iterable[str] | str, backend: Any, **settings: Any) -> list[Prediction]:
        compiler = Compiler(model=model)
        for caveat in compiler.reporter.notes:
            warnings.warn(caveat, stacklevel=3)
        return list(
            self.predictions(model, compiler, compiler.parse(texts), _opened(compiler, backend, settings), None)
        )


def _opened(compiler: Compiler, backend: Any, given: dict[str, Any]) -> str | Sampler | None:
    """A sampler, unless the backend is exact and no shots are asked for."""
    confirm, known = given.pop("confirm", None), [field.name for field in fields(DeviceSettings)]
    for name in given.keys() - known:
        raise UsageError(f"there is no setting {name!r}{suggest(name, known)}")
    settings = DeviceSettings(**given)
    if not settings.samples(backend):
        return backend
    from qnlpc.sampling.sampler import Sampler

    return Sampler(compiler, backend, settings, confirm=confirm)


def predict(
    compiler: Compiler,
    sentences: Iterable[Sentence],
    backend: str | Sampler | None = None,
    *,
    threads: int | None = None,
) -> Iterator[Prediction]:
    """`compiler` holds the model. `backend` is `jit`, `numpy`, or a sampler made from the same compiler."""
    model = compiler.model
    if model is None:
        raise UsageError("predicting needs a model")
    if not isinstance(model.kind, Predictor):
        raise model.kind.refusal()
    if compiler.noise and backend is None:
        from qnlpc.backends.engine import default_backend

        backend = default_backend()  # A kind that has a closed form must run its circuits instead.
    return model.kind.predictions(model, compiler, sentences, backend, threads)


def outcomes(
    compiler: Compiler, sentences: Iterable[Sentence], backend: str | Sampler | None, threads: int | None
) -> Iterator[Result | Sample]:
    if backend is None or isinstance(backend, str):
        return compiler.run(sentences, backend, threads=threads)
    return backend.sample(sentences)


def check_outcomes(found: int, classes: int) -> None:
    """A sentence needs an outcome for each class, or else none: then it is a truth value."""
    if found < classes and (found, classes) != (1, 2):
        raise InputError(f"this sentence has {found} outcome(s), but the model has {classes} classes")


def class_weights(weights: Floats, total: float, outcomes: int) -> Floats:
    """Keep the outcomes that name classes. A sentence with no output is true with probability `total`."""
    check_outcomes(len(weights), outcomes)
    if len(weights) == 1:
        return np.array([1 - min(total, 1.0), min(total, 1.0)])
    return weights[:outcomes]
