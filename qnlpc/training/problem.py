"""A corpus made ready for training: planned once, with stand-ins for the words that it lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnlpc.backends.engine import Engine
from qnlpc.backends.tape import Tape
from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError, QnlpcError
from qnlpc.ir.network import Network
from qnlpc.ir.support.arrays import Floats
from qnlpc.model.prediction import check_outcomes, class_weights
from qnlpc.model.vocabulary import TrainedAngles, Vocabulary, stand_in
from qnlpc.passes.ansatz import CircuitAnsatz
from qnlpc.training.losses import Loss
from qnlpc.training.settings import SMALL_CORPUS

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler

Rows = NDArray[np.intp]
# A type with no word that occurs once still needs a stand-in, which learns from this many of its words.
_LESSONS_PER_TYPE = 4
_SURVIVAL = 0.1


class Runner(NamedTuple):
    """Where the exact results are computed."""

    backend: str | None = None
    threads: int | None = None


def plan(compiler: Compiler, sentence: Sentence, tape: Tape, outcomes: int) -> Network:
    """Put a sentence on the tape; a failure names its line."""
    try:
        network = compiler.network(sentence)
        check_outcomes(network.size_of(network.outputs), outcomes)
        tape.add(network)
    except QnlpcError as error:
        error.location = error.location or sentence.place
        raise
    return network


class Scorer:
    """Evaluates fixed sentences with angles that belong to another vocabulary."""

    def __init__(
        self,
        compiler: Compiler,
        sentences: Sequence[Sentence],
        vocabulary: Vocabulary,
        outcomes: int,
        runner: Runner,
        *,
        differentiable: bool = False,
    ) -> None:
        tape = Tape()
        for sentence in sentences:
            plan(compiler, sentence, tape, outcomes)
        self.gather = vocabulary.gather(tape)
        self.engine = Engine(
            tape, runner.backend, threads=runner.threads, outcomes=outcomes, differentiable=differentiable
        )

    def probabilities(self, angles: Floats) -> Floats:
        self.engine.angles = angles[self.gather]
        return self.engine.evaluate().probabilities


class Problem:
    """Each sentence is on the tape as it stands, in row `plain[i]`, and with its rare words masked, in `masked[i]`."""

    def __init__(
        self, compiler: Compiler, sentences: Sequence[Sentence], outcomes: int, runner: Runner, *, differentiable: bool
    ) -> None:
        self.compiler = compiler
        self.sentences: list[Sentence] = []
        self.plain, self.masked = np.zeros(len(sentences), np.intp), np.zeros(len(sentences), np.intp)
        tape = Tape()
        origins: list[int] = []
        for index, (sentence, boxes) in enumerate(zip(sentences, _masks(sentences))):
            self.plain[index] = len(tape)
            network = plan(compiler, sentence, tape, outcomes)
            self.sentences.append(sentence)
            if boxes != sentence.ir.boxes:
                tape.add(replace(network, boxes=boxes))
                self.sentences.append(sentence._replace(ir=replace(sentence.ir, boxes=boxes)))
            self.masked[index] = len(tape) - 1
            origins += [index] * (len(tape) - len(origins))
        if not tape.slot_count:
            raise InputError("with these options no word has an angle, so there is nothing to train")
        self.origins = np.array(origins)
        self.vocabulary = Vocabulary.of_tape(tape)
        self.engine = Engine(
            tape, runner.backend, threads=runner.threads, outcomes=outcomes, differentiable=differentiable
        )


def _masks(sentences: Sequence[Sentence]) -> list[tuple[Box, ...]]:
    """Each sentence's boxes, with stand-ins for the words seen once, which are the most like unseen ones."""
    counts = Counter(box for sentence in sentences for box in sentence.ir.boxes)
    masks = [[stand_in(box) if counts[box] == 1 else box for box in sentence.ir.boxes] for sentence in sentences]
    lessons = Counter(stand_in(box) for box, count in counts.items() if count == 1)
    occurrences = {box: (index, place) for index, s in enumerate(sentences) for place, box in enumerate(s.ir.boxes)}
    for box in sorted(counts, key=counts.__getitem__):
        if counts[box] > 1 and lessons[stand_in(box)] < _LESSONS_PER_TYPE:
            index, place = occurrences[box]
            masks[index][place] = stand_in(box)
            lessons[stand_in(box)] += 1
    return list(map(tuple, masks))


class Objective:
    """The loss of a batch of a problem's rows: exact, or estimated from a sampler's shots."""

    def __init__(self, problem: Problem, targets: Floats, loss: Loss, sampler: Sampler | None) -> None:
        self.problem, self.loss, self.sampler = problem, loss, sampler
        self.engine = problem.engine
        # Only a small corpus goes to hardware, and a truth value's norm is its answer.
        post_selects = isinstance(problem.compiler.ansatz, CircuitAnsatz) and self.engine.tape.sentences[0].outcomes > 1
        self.survival = _SURVIVAL if post_selects and len(targets) < SMALL_CORPUS else 0.0
        self.targets = targets[problem.origins]
        if self.engine.targets.size:
            self.engine.targets[:] = self.targets

    def __call__(self, angles: Floats, batch: Rows) -> float:
        if self.sampler is None:
            self.engine.angles = angles
            probabilities = self.engine.evaluate(batch).probabilities
        else:
            probabilities = self._sampled(self.sampler, angles, batch)
        return float(self.loss.rows(probabilities, self.targets[batch]).mean())

    def _sampled(self, sampler: Sampler, angles: Floats, batch: Rows) -> Floats:
        problem, outcomes = self.problem, self.engine.outcomes
        problem.compiler.angles = TrainedAngles(problem.vocabulary, angles)
        rows = []
        for result in sampler.sample([problem.sentences[row] for row in batch], keep_empty=True):
            weights = class_weights(np.asarray(result.probabilities), result.weight, outcomes)
            if result.shots is not None and result.kept is not None:
                # Half a shot for each outcome keeps the loss finite where post-selection left few or none.
                weights = weights * (result.shots if len(result.probabilities) == 1 else result.kept) + 0.5
            rows.append(weights / weights.sum())
        return np.array(rows)
