"""Neutral boxes, from which deep diagrams train well: a state favours no outcome, and a process loses no input.

A merge that starts as a spider makes a tree a product of its words' opinions, however deep the tree is. From a
random merge, only the few words nearest the root would be heard.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from qnlpc.evaluation import Evaluator
from qnlpc.frontend import Sentence
from qnlpc.grammars.recurrent import START
from qnlpc.ir.diagram import Box, Diagram, DiagramBuilder
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.types import parse_type
from qnlpc.passes.ansatz import Ansatz, CircuitAnsatz
from qnlpc.passes.multiplexed import Multiplexed, preparing_angles
from qnlpc.training.settings import SMALL_CORPUS

# Past this many entries, fitting a box would take longer than it saves.
LARGEST_FIT = 1 << 10
_TRIES, _STEPS, _RATE = 6, 200, 0.2
_MORE_LAYERS, _LARGEST_SEARCH, _PEAK = 3, 16, 0.7
LONG_SENTENCE, _CLOSE = 10, 0.1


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


def zero_centre(box: Box, ansatz: Ansatz, shares: Floats | None) -> Floats:
    """For an ansatz that is neutral at zero. A register starts with these `shares`, and no spare outcome."""
    angles = np.zeros(ansatz.slots_of(box))
    if isinstance(ansatz, Multiplexed) and shares is not None and (box.dom, box.cod) == (START.dom, START.cod):
        room, memory = map(ansatz.dimension, box.cod)
        if memory == 2 and room >= len(shares) and ansatz.layers and not ansatz.ancillas:
            prepared = preparing_angles(np.pad(shares, (0, room - len(shares))))
            angles[: len(prepared)] = prepared
    return angles


def layers_needed(ansatz: CircuitAnsatz, diagram: Diagram, outcomes: int, *, neutral: bool) -> tuple[int, bool]:
    """The fewest layers at which a state can favour each class, and if the start is `neutral`, a merge can be so.

    One qubit always can. Where no depth will do, the nearest is taken, and the second result is false.
    """
    state = Box("", (), diagram.cod)
    room = math.prod(map(ansatz.dimension, state.cod))
    if ansatz.neutral_at_zero or not 2 < room <= _LARGEST_SEARCH:
        return ansatz.layers, True
    peaks = np.full((outcomes, room), (1 - _PEAK) / (room - 1))
    np.fill_diagonal(peaks, _PEAK)
    merges = [box for box in diagram.boxes if neutral and box.dom + box.cod != state.cod][:1]
    distances = []
    for layers in range(ansatz.layers, ansatz.layers + _MORE_LAYERS + 1):
        deeper, random = replace(ansatz, layers=layers), np.random.default_rng(0)
        fits = [*(_fit(state, deeper, random, peak) for peak in peaks), *(_fit(box, deeper, random) for box in merges)]
        distances.append(max((distance for _, distance in fits if distance < math.inf), default=0))
        if distances[-1] < _CLOSE:
            break
    return ansatz.layers + int(np.argmin(distances)), min(distances) < _CLOSE


def needs_neutral_start(sentences: Sequence[Sentence], ansatz: Ansatz) -> bool:
    """Whether words that are joined by cups should start as spiders: in a large corpus of long sentences.

    One layer of IQP cannot be a spider, so it gains nothing.
    """
    if len(sentences) < SMALL_CORPUS or fmean(len(each.ir.boxes) for each in sentences) < LONG_SENTENCE:
        return False
    verb = Box("", (), parse_type("n.r s n.l"))
    return isinstance(ansatz, CircuitAnsatz) and _fit(verb, ansatz, np.random.default_rng(0))[1] < _CLOSE


def _fit(box: Box, ansatz: Ansatz, random: np.random.Generator, target: Floats | None = None) -> tuple[Floats, float]:
    """The angles, and how far the distribution of their squared entries lies from the `target`, or the neutral one."""
    slots = ansatz.part_of(box).slots
    if not slots or not 1 < math.prod(map(ansatz.dimension, box.dom + box.cod)) <= LARGEST_FIT:
        return random.uniform(0, math.tau, slots), math.inf
    evaluator = Evaluator(threads=1, differentiable=True)
    for attempt in range(_TRIES):
        builder = DiagramBuilder(box.dom)
        evaluator.add(ansatz.network(builder.build(builder.box(box._replace(name=str(attempt)), *builder.inputs))))
    engine = evaluator.engine
    target = neutral_tensor(box, ansatz) if target is None else target
    engine.targets[:] = target = target / target.sum()
    engine.angles = random.uniform(0, math.tau, _TRIES * slots)
    for step in range(1, _STEPS + 1):
        engine.adam_step(None, step, _RATE * (1 - step / _STEPS))
    distances = abs(engine.evaluate().probabilities - target).sum(1)
    return engine.angles.reshape(_TRIES, slots)[distances.argmin()], float(distances.min())
