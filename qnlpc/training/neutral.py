"""Neutral boxes, from which deep diagrams train well: a state favours no outcome, and a process loses no input.

A merge that starts as a spider makes a tree a product of its words' opinions, however deep the tree is. From a
random merge, only the few words nearest the root would be heard.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from qnlpc.evaluation import Evaluator
from qnlpc.frontend import Sentence
from qnlpc.ir.diagram import Box, DiagramBuilder
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.types import parse_type
from qnlpc.passes.ansatz import Ansatz, CircuitAnsatz
from qnlpc.training.settings import SMALL_CORPUS

# Past this many entries, fitting a box would take longer than it saves.
LARGEST_FIT = 1 << 10
_TRIES, _STEPS, _RATE = 6, 200, 0.2
_LONG_SENTENCE, _CLOSE = 10, 0.1


def copying(shape: Sequence[int]) -> Floats:
    """A spider's tensor. A smaller axis wraps round."""
    tensor = np.zeros(shape)
    tensor[tuple(np.arange(max(shape, default=1)) % size for size in shape)] = 1.0
    return tensor


def neutral_tensor(box: Box, ansatz: Ansatz) -> Floats:
    inputs, outputs = ([ansatz.dimension(wire) for wire in side] for side in (box.dom, box.cod))
    if inputs == outputs:
        return np.eye(math.prod(inputs)).ravel()
    if len(inputs) > len(outputs) and ansatz.part_of(box).discarded > 1:
        # Without post-selection a merge cannot multiply its inputs, but it can average them.
        average = np.zeros(inputs + outputs)
        for kept in np.eye(len(inputs), dtype=bool):
            average += copying([*np.where(kept, inputs, 1), *outputs])
        return average.ravel()
    return copying(inputs + outputs).ravel()


def neutral_weights(box: Box, ansatz: Ansatz) -> Floats:
    """For a classical ansatz. In a chain, each tensor is a spider."""
    part = ansatz.part_of(box).network
    if len(part.tensors) == 1:
        return neutral_tensor(box, ansatz)
    return np.concatenate([copying([part.sizes[i] for i in tensor.indices]).ravel() for tensor in part.tensors])


def neutral_angles(box: Box, ansatz: Ansatz, random: np.random.Generator) -> Floats:
    """The angles at which a circuit's squared entries come nearest to the neutral tensor's."""
    return _fit(box, ansatz, random)[0]


def needs_neutral_start(sentences: Sequence[Sentence], ansatz: Ansatz) -> bool:
    """Whether words that are joined by cups should start as spiders: in a large corpus of long sentences.

    One layer of IQP cannot be a spider, so it gains nothing.
    """
    if len(sentences) < SMALL_CORPUS or fmean(len(each.ir.boxes) for each in sentences) < _LONG_SENTENCE:
        return False
    verb = Box("", (), parse_type("n.r s n.l"))
    return isinstance(ansatz, CircuitAnsatz) and _fit(verb, ansatz, np.random.default_rng(0))[1] < _CLOSE


def _fit(box: Box, ansatz: Ansatz, random: np.random.Generator) -> tuple[Floats, float]:
    """The angles, and how far the distribution of their squared entries lies from the neutral one."""
    slots = ansatz.part_of(box).slots
    if not slots or not 1 < math.prod(map(ansatz.dimension, box.dom + box.cod)) <= LARGEST_FIT:
        return random.uniform(0, math.tau, slots), math.inf
    evaluator = Evaluator(threads=1, differentiable=True)
    for attempt in range(_TRIES):
        builder = DiagramBuilder(box.dom)
        evaluator.add(ansatz.network(builder.build(builder.box(box._replace(name=str(attempt)), *builder.inputs))))
    engine = evaluator.engine
    target = neutral_tensor(box, ansatz)
    engine.targets[:] = target = target / target.sum()
    engine.angles = random.uniform(0, math.tau, _TRIES * slots)
    for step in range(1, _STEPS + 1):
        engine.adam_step(None, step, _RATE * (1 - step / _STEPS))
    distances = abs(engine.evaluate().probabilities - target).sum(1)
    return engine.angles.reshape(_TRIES, slots)[distances.argmin()], float(distances.min())
