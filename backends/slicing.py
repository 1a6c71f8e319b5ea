"""Contract a network that does not fit in memory as a sum of slices, in each of which some indices are fixed."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from qnlpc.backends.engine import Engine
from qnlpc.backends.planning.ordering import contraction_order
from qnlpc.backends.tape import Tape
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import LimitError
from qnlpc.ir.network import BOX, WEIGHTS, Network, Tensor
from qnlpc.ir.support.arrays import Floats
from qnlpc.ir.types import Simple

# A sentence that would take hours is still refused.
_MOST_SLICES, _MOST_PRODUCTS = 1 << 12, 10**13
# No reader makes this type, so no word can clash with the box that fixes an index.
_SELECTOR = (Simple("<slice>"),)


class Slices:
    """A network with few enough free indices to fit. Raises `refusal` if slicing cannot bring that about."""

    def __init__(self, network: Network, refusal: LimitError) -> None:
        self.squared = bool(network.discarded)
        self.selectors: dict[Box, int] = {}
        network = network.doubled() if self.squared else network
        while (index := _busiest_index(network)) is not None and self.count * network.sizes[index] <= _MOST_SLICES:
            selector = Box(str(len(self.selectors)), (), _SELECTOR)
            self.selectors[selector] = network.sizes[index]
            network = _fixed(network, index, selector)
            try:
                self.tape = Tape([network])
            except LimitError:
                continue
            return
        raise refusal

    @property
    def count(self) -> int:
        return math.prod(self.selectors.values())

    @property
    def nanoseconds(self) -> float:
        return self.count * self.tape.sentence_costs[0]

    def evaluate(self, backend: str | None, angles_of: Callable[[Box, int], Sequence[float]]) -> tuple[Floats, float]:
        """The probabilities, and the logarithm of the total weight."""
        engine, tape = Engine(self.tape, backend, threads=1), self.tape
        angles = np.zeros(tape.slot_count)
        for box, word in zip(tape.boxes, tape.words):
            if box not in self.selectors:
                angles[tape.slots_of(box)] = angles_of(box, word.slots)
        # The sum so far is `total` times exp(`scale`).
        total, scale = np.zeros(tape.sentences[0].outcomes, complex), -math.inf
        for values in product(*map(range, self.selectors.values())):
            for (box, size), value in zip(self.selectors.items(), values):
                angles[tape.slots_of(box)] = np.arange(size) == value
            engine.angles = angles
            direction, log_length = engine.amplitudes(0)
            if log_length != -math.inf:
                larger = max(log_length, scale)
                total, scale = total * math.exp(scale - larger) + direction * math.exp(log_length - larger), larger
        weights = np.maximum(total.real, 0) if self.squared else abs(total) ** 2
        if not weights.any():
            return weights, -math.inf
        return weights / weights.sum(), math.log(weights.sum()) + (scale if self.squared else 2 * scale)


def _busiest_index(network: Network) -> int | None:
    """The summed index that the most memory depends on; None if the work is too much, or a word is the trouble."""
    indices = [tensor.indices for tensor in network.tensors]
    widest_word, products, volumes = max(map(network.size_of, indices), default=1), 0, Counter[int]()
    for left, right, result in contraction_order(list(indices), network.outputs, network.sizes):
        products += network.size_of(list({*indices[left], *indices[right]}))
        indices.append(result)
        if (volume := network.size_of(result)) > widest_word:
            volumes.update({index: volume for index in result if index not in network.outputs})
    return volumes.most_common(1)[0][0] if volumes and products <= _MOST_PRODUCTS else None


def _fixed(network: Network, index: int, selector: Box) -> Network:
    """Cut an index, and close each end with the selector, whose weights are then set to one basis vector."""
    size, sizes, tensors = network.sizes[index], list(network.sizes), []
    for tensor in network.tensors:
        if index in tensor.indices:
            end = len(sizes)
            sizes.append(size)
            tensor = tensor._replace(indices=tuple([end if each == index else each for each in tensor.indices]))
            tensors.append(Tensor(BOX, (end,), len(network.boxes)))
        tensors.append(tensor)
    part = Network((size,), (Tensor(WEIGHTS, (0,), 0),), (0,))
    boxes, slots, parts = (*network.boxes, selector), (*network.slots, size), (*network.parts, part)
    return replace(network, sizes=tuple(sizes), tensors=tuple(tensors), boxes=boxes, slots=slots, parts=parts)
