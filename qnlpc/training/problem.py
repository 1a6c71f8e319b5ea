"""A corpus made ready for training: planned once, with stand-ins for the words that it lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from qnlpc.backends.engine import LOSSES, Engine
from qnlpc.backends.planning.grouping import circuit_tables
from qnlpc.backends.tape import Tape
from qnlpc.compiler import Compiler
from qnlpc.definition import Definition
from qnlpc.evaluation import Evaluator, long_job_notice
from qnlpc.frontend import Sentence
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError, QnlpcError, UsageError
from qnlpc.ir.network import Network
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.model.prediction import check_outcomes, class_weights
from qnlpc.model.vocabulary import TrainedAngles, Vocabulary, stand_in
from qnlpc.passes.ansatz import CircuitAnsatz
from qnlpc.training.losses import Loss
from qnlpc.training.settings import SMALL_CORPUS

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler

# A type with no word that occurs once still needs a stand-in, which learns from this many of its words.
_MASKED_PER_TYPE = 4
_SURVIVAL = 0.1
# An epoch goes forwards, then backwards at twice the cost, and then forwards for its figures.
_PASSES_PER_EPOCH = 4


def plan(compiler: Compiler, sentence: Sentence, evaluator: Evaluator) -> Network:
    """Give a sentence the evaluator's next row; a failure names its line."""
    try:
        network = compiler.network(sentence)
        check_outcomes(network.size_of(network.outputs), evaluator.outcomes or 1)
        evaluator.add(network)
    except QnlpcError as error:
        error.location = error.location or sentence.place
        raise
    return network


class Problem:
    """The training sentences on an evaluator: as they stand in rows `plain`, and with rare words masked in `masked`."""

    def __init__(
        self, compiler: Compiler, sentences: Sequence[Sentence], evaluator: Evaluator, *, masks: bool = True
    ) -> None:
        if compiler.noise and compiler.pipeline.needs_angles:
            raise UsageError("-O3 makes its gates from the angles, so training under noise needs a lower level")
        self.compiler, self.evaluator, tape = compiler, evaluator, evaluator.tape
        self.sentences: list[Sentence] = []
        self.plain, self.masked = np.zeros(len(sentences), np.intp), np.zeros(len(sentences), np.intp)
        origins: list[int] = []
        for index, (sentence, boxes) in enumerate(
            zip(sentences, _masks(sentences) if masks else (each.ir.boxes for each in sentences))
        ):
            self.plain[index] = len(tape)
            network = plan(compiler, sentence, evaluator)
            self.sentences.append(sentence)
            if boxes != sentence.ir.boxes:
                self.sentences.append(masked := sentence._replace(ir=replace(sentence.ir, boxes=boxes)))
                evaluator.add(compiler.network(masked) if compiler.definition.passes else replace(network, boxes=boxes))
            self.masked[index] = len(tape) - 1
            origins += [index] * (len(tape) - len(origins))
        if not tape.slot_count:
            raise InputError("with these options no word has an angle, so there is nothing to train")
        if notice := long_job_notice(np.array(tape.sentence_costs)[self.plain], sentences, _PASSES_PER_EPOCH):
            compiler.reporter.note(f"each epoch {notice}")
        self.origins = np.array(origins)
        self.vocabulary = Vocabulary(evaluator.words)

    @property
    def engine(self) -> Engine:
        return self.evaluator.engine


def tape_identity(tape: Tape) -> list[object]:
    """What stands, in a checkpoint, for the texts and for all the code that made diagrams and circuits of them."""
    steps = [list(tape.boxes), list(tape.kernels), bytes(tape.steps), *map(np.frombuffer, tape.constants)]
    return [*steps, bytes(tape.uses), *circuit_tables(tape.circuits)] if tape.chains else steps


def require_trainable(definition: Definition, *, mapped: bool) -> None:
    """Training plans each sentence once, for all angles. Words in context need a map to be trained."""
    if definition.encoder and not mapped:
        raise UsageError("only `train` takes an encoder, with adam and with neither --start nor --vectors")
    for pass_ in definition.passes:
        if pass_.needs_angles:
            raise UsageError(
                f"a model cannot be trained through {pass_.name}, which needs the angles; apply it to the trained "
                "model, or set `exact = True` on it if it keeps the meaning"
            )


def _masks(sentences: Sequence[Sentence]) -> list[tuple[Box, ...]]:
    """Each sentence's boxes, with stand-ins for the words seen once, which are the most like unseen ones."""
    masks = [sentence.ir.boxes for sentence in sentences]
    counts = Counter(chain.from_iterable(masks))
    rare = {box: stand_in(box) for box, count in counts.items() if count == 1}
    masked = Counter(rare.values())
    chosen = set()
    for box in sorted(counts, key=counts.__getitem__)[len(rare) :]:
        if masked[stand_in(box)] < _MASKED_PER_TYPE:
            masked[stand_in(box)] += 1
            chosen.add(box)
    for index, boxes in reversed(list(enumerate(masks))):
        mask = list(map(rare.get, boxes, boxes))
        for box in chosen.intersection(boxes) if chosen else ():
            # Only its last occurrence is masked.
            mask[~boxes[::-1].index(box)] = stand_in(box)
            chosen.remove(box)
        masks[index] = tuple(mask)
    return masks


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
            self.engine.targets[:], self.engine.sharpness = self.targets, loss.sharpness

    def __call__(self, angles: Floats, batch: Indices) -> float:
        if self.sampler is None:
            self.engine.angles = angles
            probabilities = self.engine.evaluate(batch).probabilities
        else:
            probabilities = self._sampled(self.sampler, angles, batch)
        return float(self.loss.rows(probabilities, self.targets[batch]).mean())

    def for_engine(self, batch: Indices) -> str | Floats:
        """The loss as `Engine.differentiate` takes it, at the engine's present angles."""
        if self.loss.name in LOSSES:
            return self.loss.name
        return self.loss.slopes(self.engine.evaluate(batch).probabilities, self.targets[batch])

    def identity(self) -> Iterator[object]:
        """A loss is known by its values on a probe, which show a change anywhere in its code."""
        probe = np.random.default_rng(0).dirichlet(np.full(self.engine.outcomes, 0.5), len(self.targets))
        yield self.loss.rows(probe, self.targets)
        if self.sampler:
            settings = self.sampler.settings
            yield (
                self.sampler.name,
                settings.shots,
                settings.precision,
                settings.shot_seed,
                settings.mitigate and (settings.mitigate, settings.noise_factor),
                self.sampler.compiler.passes,
            )

    def _sampled(self, sampler: Sampler, angles: Floats, batch: Indices) -> Floats:
        problem, outcomes = self.problem, self.engine.outcomes
        sentences, rows = [problem.sentences[row] for row in batch], []
        for result in sampler.sample(sentences, keep_empty=True, angles=TrainedAngles(problem.vocabulary, angles)):
            weights = class_weights(np.asarray(result.probabilities), result.weight, outcomes)
            if result.shots is not None and result.kept is not None:
                # Half a shot for each outcome keeps the loss finite where post-selection left few or none.
                weights = weights * (result.shots if len(result.probabilities) == 1 else result.kept) + 0.5
            rows.append(weights / weights.sum())
        return np.array(rows)
