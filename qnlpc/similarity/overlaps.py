"""Exact overlaps, tr(ρσ) of two normalised states, which for pure states is |⟨a|b⟩|²."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from qnlpc.compiler import Compiler
from qnlpc.evaluation import Evaluator
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import InputError, QnlpcError
from qnlpc.ir.network import BOX, Network, NetworkBuilder, Tensor
from qnlpc.ir.support.arrays import Floats, Indices
from qnlpc.similarity.pairs import Pair

_PAIRS_PER_TAPE = 4096
# Up to this many entries, building a state is a quicker way to its norm than contracting it with itself.
_SMALL_STATE = 4


def inner_product(a: Network, b: Network) -> Network:
    """⟨b|a⟩, with both networks' discarded indices. Neither state is ever built."""
    sizes = [[network.sizes[index] for index in network.outputs] for network in (a, b)]
    if sizes[0] != sizes[1]:
        raise InputError(f"the two states have wires of dimensions {sizes[0]} and {sizes[1]}, so they do not compare")
    builder, shift, slots = NetworkBuilder(), len(a.sizes), sum(a.slots)
    for size in a.sizes + b.sizes:
        builder.index(size)
    for ours, theirs in zip(a.outputs, b.outputs):
        builder.identify(ours, theirs + shift)
    builder.tensors += a.tensors
    for name, indices, ref, angle, conjugate in b.tensors:
        ref += len(a.boxes) if name == BOX else 0
        moved = tuple([index + shift for index in indices])
        builder.tensors.append(Tensor(name, moved, ref, angle and angle.shifted(slots), not conjugate))
    return replace(
        builder.build((), [*a.discarded, *(index + shift for index in b.discarded)]),
        boxes=a.boxes + b.boxes,
        slots=a.slots + b.slots,
        parts=a.parts + b.parts,
        log_scale=a.log_scale + b.log_scale,
    )


def _for_norm(network: Network) -> Network:
    if network.size_of(network.outputs) <= _SMALL_STATE:
        return network
    return replace(network, outputs=(), discarded=network.discarded + network.outputs)


class _State(NamedTuple):
    """A planned sentence, whose norm is in `row`. Holding the `sentence` keeps its id from being used again."""

    sentence: Sentence
    network: Network
    shape: int
    row: int


class Overlaps:
    """Pairs on one tape, with a row for each inner product and for each distinct state's norm.

    `pairs` are those that could be planned; the others went to the compiler's reporter.
    """

    def __init__(
        self, compiler: Compiler, pairs: Iterable[Pair], backend: str | None = None, *, differentiable: bool = False
    ) -> None:
        self.compiler, self.evaluator = compiler, Evaluator(backend, differentiable=differentiable)
        self.pairs: list[Pair] = []
        self._states: dict[int, _State] = {}
        self._shapes: dict[object, int] = {}
        self._products: dict[tuple[int, int], Network] = {}
        rows = []
        for pair in pairs:
            try:
                rows.append(self._plan(pair))
                self.pairs.append(pair)
            except QnlpcError as error:
                compiler.reporter.fail(error, pair.place)
        self.rows = np.array(rows, np.intp).reshape(-1, 3)
        self.engine = self.evaluator.engine

    def values(self, batch: Indices | slice = slice(None)) -> Floats:
        """The overlaps of the batch's pairs; NaN where a state is zero."""
        rows, places = np.unique(self.rows[batch], return_inverse=True)
        product, first, second = self.engine.evaluate(rows).log_norms[places.reshape(-1, 3)].T
        with np.errstate(invalid="ignore"):
            return np.minimum(np.exp(product - first - second), 1.0)

    def gradient(self, batch: Indices, values: Floats, slopes: Floats) -> Floats:
        """The gradient in all angles of a loss that has these `slopes` in the batch's `values`."""
        rows, places = np.unique(self.rows[batch], return_inverse=True)
        in_logarithms = np.outer(slopes * values, [1, -1, -1])
        return self.engine.pullback(0.0, np.bincount(places.ravel(), in_logarithms.ravel()), rows)

    def _plan(self, pair: Pair) -> tuple[int, int, int]:
        first, second = self._state(pair.first), self._state(pair.second)
        a, b, shapes = first.network, second.network, (first.shape, second.shape)
        if shapes not in self._products:
            self._products[shapes] = inner_product(a, b)
        product = replace(self._products[shapes], boxes=a.boxes + b.boxes, parts=a.parts + b.parts)
        return self.evaluator.add(product), first.row, second.row

    def _state(self, sentence: Sentence) -> _State:
        if id(sentence) not in self._states:
            network = self.compiler.network(sentence)
            if not network.outputs:
                raise InputError(f"{sentence.text!r} has no output wire to compare")
            key = network.sizes, network.tensors, network.outputs, network.discarded, network.slots, network.log_scale
            shape = self._shapes.setdefault(key, len(self._shapes))
            self._states[id(sentence)] = _State(sentence, network, shape, self.evaluator.add(_for_norm(network)))
        return self._states[id(sentence)]


def overlaps(compiler: Compiler, pairs: Sequence[Pair], backend: str | None = None) -> Iterator[tuple[Pair, float]]:
    """Each pair with its overlap, from 0 to 1, at the compiler's angles."""
    remaining = iter(pairs)
    while chunk := list(islice(remaining, _PAIRS_PER_TAPE)):
        planned = Overlaps(compiler, chunk, backend)
        planned.evaluator.bind(compiler.angles.of)
        for pair, value in zip(planned.pairs, planned.values().tolist()):
            if np.isnan(value):
                compiler.reporter.fail(InputError("one of the states is zero with these angles"), pair.place)
            else:
                yield pair, value
