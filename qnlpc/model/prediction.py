"""Label sentences with a trained model, exactly or from shots."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.vocabulary import TrainedAngles

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler


class Prediction(NamedTuple):
    """`label` is spelt as in training, or is a real value. `probabilities` follows the model's labels.

    `unseen` lists the words that took a stand-in, and `result` is what the backend gave.
    """

    sentence: Sentence
    label: str | float
    probabilities: Floats
    unseen: list[str]
    result: Any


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


def predict(
    compiler: Compiler,
    sentences: Iterable[Sentence],
    backend: str | Sampler | None = None,
    *,
    threads: int | None = None,
) -> Iterator[Prediction]:
    """`compiler` holds the model. `backend` is `jit`, `numpy`, or a sampler made from the same compiler."""
    model, angles = compiler.model, compiler.angles
    if model is None or not isinstance(angles, TrainedAngles):
        raise UsageError("predicting needs a model")
    if model.details.get("purpose") == "similarity":
        raise UsageError("this model was trained for similarity; use `qnlpc similar`")
    outcomes: Iterable[tuple[Any, Floats, float]]
    if backend is None or isinstance(backend, str):
        exact = compiler.run(sentences, backend, threads=threads)
        outcomes = ((result, result.probabilities, math.exp(min(result.log_norm, 0.0))) for result in exact)
    else:
        outcomes = ((result, np.asarray(result.probabilities), result.weight) for result in backend.sample(sentences))
    for result, probabilities, total in outcomes:
        sentence = result.sentence
        try:
            weights = class_weights(probabilities, total, model.task.outcomes)
            if not weights.any():
                raise InputError("no outcome that names a class occurred; with shots, take more")
        except InputError as error:
            compiler.reporter.fail(error, sentence.place)
            continue
        weights = weights / weights.sum()
        label = model.task.answer(weights)
        yield Prediction(sentence, label, weights, angles.unseen(sentence.ir.boxes), result)
