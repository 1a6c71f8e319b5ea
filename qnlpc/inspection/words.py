"""One word of a model: its state or its gate, and the words that are nearest to it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qnlpc.compiler import Compiler
from qnlpc.inspection.importance import alone, known_words
from qnlpc.ir.diagram import Box, DiagramBuilder
from qnlpc.ir.errors import InputError, UsageError, suggest
from qnlpc.ir.gates import Matrix
from qnlpc.model.vocabulary import STAND_IN
from qnlpc.states import State, StateEvaluator, as_pairs


class Meaning(NamedTuple):
    """What a word of one type stands for. `nearest` has other words of that type, with their distances.

    A word that takes inputs has a `gate`, unless it discards qubits. Its `state` is what it makes of an even
    superposition.
    """

    word: str
    type: str
    is_seen: bool
    angles: Sequence[float]
    gate: Matrix | None
    state: State
    nearest: list[tuple[str, float]]

    def __repr__(self) -> str:
        return f"<Meaning of {self.word!r} as `{self.type}`>"

    def record(self) -> dict[str, Any]:
        named = {"word": self.word, "type": self.type, "seen": self.is_seen, "angles": list(self.angles)}
        gate = {} if self.gate is None else {"gate": as_pairs(self.gate)}
        bloch = {"bloch_vectors": self.state.bloch_vectors.tolist()}
        return named | gate | self.state.record() | bloch | {"nearest": self.nearest}


def meanings(compiler: Compiler, word: str, count: int) -> list[Meaning]:
    """One for each type that the model has the word under."""
    model = compiler.model
    if model is None or model.definition is None:
        raise UsageError("only a model of compiled diagrams has a state or a gate for each word")
    known = [box for box in model.vocabulary.slots if box.name != STAND_IN]
    if model.definition.encoder:
        known += _boxes_alone(compiler, known_words(model))
    boxes = [box for box in known if str(box.name) == word] or [
        box for box in known if box.name.lower() == word.lower()
    ]
    boxes = boxes or (_boxes_alone(compiler, [word]) if model.angles.map else [])
    if not boxes:
        raise InputError(f"the model has no word {word!r}{suggest(word, known_words(model))}")
    return [_meaning(compiler, box, known, count) for box in boxes]


def _boxes_alone(compiler: Compiler, words: Sequence[str]) -> list[Box]:
    """The boxes that a map gives these words, where each is a text of its own."""
    sentences = compiler.parse([alone(compiler, word) for word in words])
    return [box for each in sentences for box in each.ir.boxes if box.name.lower() == each.text.lower()]


def _meaning(compiler: Compiler, box: Box, known: Sequence[Box], count: int) -> Meaning:
    assert compiler.model is not None
    others = [other for other in known if other[1:] == box[1:] and other.name.lower() != box.name.lower()]
    own, *theirs = _tensors(compiler, [box, *others])
    if not isinstance(own, State):
        raise own
    distances = {
        str(other.name): _distance(own, state) for other, state in zip(others, theirs) if isinstance(state, State)
    }
    nearest = sorted(distances.items(), key=lambda item: item[1])[:count]
    inputs, gate, state = math.prod(map(compiler.ansatz.dimension, box.dom)), None, own
    if box.dom and own.amplitudes is not None:
        gate = own.amplitudes.reshape(inputs, -1).T * math.exp(own.log_norm / 2)
        state = State(gate.sum(1) / (np.linalg.norm(gate.sum(1)) or 1.0), 0.0)
    elif box.dom:
        density = own.entries.reshape([inputs, len(own.entries) // inputs] * 2).sum((0, 2))
        state = State(density / (density.trace().real or 1.0), 0.0)
    angles, is_seen = compiler.angles.of(box, compiler.ansatz.slots_of(box)), not compiler.model.angles.unseen(box)
    return Meaning(str(box.name), box.signature, is_seen, angles, gate, state, nearest)


def _tensors(compiler: Compiler, boxes: Sequence[Box]) -> Sequence[State | InputError]:
    """Each box as a state on its inputs and its outputs. All have one type."""
    builder, evaluator = DiagramBuilder(boxes[0].dom), StateEvaluator()
    network = compiler.ansatz.network(builder.build(builder.box(boxes[0], *builder.inputs)))
    for box in boxes:
        evaluator.add(replace(network, boxes=(box,)))
    return evaluator.states(compiler.angles)


def _distance(ours: State, theirs: State) -> float:
    """The angle between two tensors, whatever their phases."""
    a, b = ours.entries, theirs.entries
    return math.acos(min(1.0, float(abs(np.vdot(a, b)) / (np.linalg.norm(a) * np.linalg.norm(b)))))
