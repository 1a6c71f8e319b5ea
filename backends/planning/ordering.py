"""Choose the order in which a network's tensors are contracted, two at a time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush
from itertools import islice, pairwise
from typing import NamedTuple

from qnlpc.backends.planning.searching import MANY_USES, WORTH_SAMPLING, Effort, searched_paths

# An index on very many tensors is a spider; trying a few of its neighbours keeps planning linear.
_NEIGHBOURS = 3
# Below this many multiplications, a second opinion costs more than it can save.
_CHEAP = 4096
# An order that makes no more products than this for each entry of its tensors is hard to beat.
_OVERHEAD = 6

Indices = tuple[int, ...]


class Merge(NamedTuple):
    """Contract two tensors. Results are numbered on from the network's own tensors."""

    left: int
    right: int
    result: Indices


def contraction_order(
    tensors: Sequence[Indices], outputs: Indices, sizes: Sequence[int], effort: Effort = MANY_USES
) -> list[Merge]:
    """Greedy is optimal on trees; other networks also try the given order, and hard ones are searched."""
    best = _Contraction(tensors, outputs, sizes).greedily()
    unavoidable = _OVERHEAD * (sum(best.volumes[: len(tensors)]) + best.volumes[-1])
    if best.cost > max(_CHEAP, 2 * unavoidable):
        in_order = zip([0, *range(len(tensors), 2 * len(tensors))], range(1, len(tensors)))
        best = min(best, _Contraction(tensors, outputs, sizes).along(in_order), key=lambda plan: plan.cost)
    if best.cost > unavoidable and best.cost * effort.uses > WORTH_SAMPLING * len(tensors):
        for path in searched_paths(tensors, outputs, sizes, effort):
            best = min(best, _Contraction(tensors, outputs, sizes).along(path), key=lambda plan: plan.cost)
    return best.merges


class _Contraction:
    """A contraction in progress."""

    def __init__(self, tensors: Sequence[Indices], outputs: Indices, sizes: Sequence[int]) -> None:
        self.sizes = sizes
        self.rank = {index: place for place, index in enumerate(outputs, 1)}
        self.indices = list(tensors)
        self.volumes: list[int] = []
        self.alive = [True] * len(tensors)
        self.holders: list[dict[int, None]] = [{} for _ in sizes]
        for tensor, indices in enumerate(tensors):
            volume = 1
            for index in indices:
                self.holders[index][tensor] = None
                volume *= sizes[index]
            self.volumes.append(volume)
        self.merges: list[Merge] = []
        self.cost = 0

    def along(self, path: Iterable[Sequence[int]]) -> _Contraction:
        for left, right in path:
            self.merge(left, right)
        return self

    def greedily(self) -> _Contraction:
        alive, holders = self.alive, self.holders
        queue = [self.price(*pair) for pair in {pair for group in holders for pair in pairwise(group)}]
        heapify(queue)
        while queue:
            _, _, _, left, right = heappop(queue)
            if alive[left] and alive[right]:
                new = self.merge(left, right)
                for other in {t for index in self.indices[new] for t in islice(holders[index], _NEIGHBOURS)}:
                    if other != new:
                        heappush(queue, self.price(other, new))
        apart = sorted((self.volumes[tensor], tensor) for tensor, live in enumerate(alive) if live)
        while len(apart) > 1:
            new = self.merge(heappop(apart)[1], heappop(apart)[1])
            heappush(apart, (self.volumes[new], new))
        return self

    def price(self, left: int, right: int) -> tuple[int, int, int, int, int]:
        """A merge's place in the queue, then its two tensors.

        Best is a tensor that swallows a smaller one whole, which works a tree from its leaves.
        """
        shared = summed = 1
        theirs = self.indices[right]
        for index in self.indices[left]:
            if index in theirs:
                shared *= self.sizes[index]
                if len(self.holders[index]) == 2 and index not in self.rank:
                    summed *= self.sizes[index]
        a, b = self.volumes[left], self.volumes[right]
        work = a * b // shared
        return work // (a if a > b else b), work // summed - a - b, work, left, right

    def merge(self, left: int, right: int) -> int:
        """Contract two tensors, and return the result's number.

        It keeps the larger one's layout, with the other's indices in place of the first that is summed. Open indices
        come last, in their final order.
        """
        if self.volumes[left] < self.volumes[right]:
            left, right = right, left
        holders, rank, new = self.holders, self.rank, len(self.indices)
        ours, theirs = self.indices[left], self.indices[right]
        incoming = [index for index in theirs if index not in ours]
        work = self.volumes[left]
        for index in theirs:
            del holders[index][right]
        for index in incoming:
            work *= self.sizes[index]
        result: list[int] = []
        for index in ours:
            del holders[index][left]
            if holders[index] or index in rank:
                result.append(index)
            else:
                result += incoming
                incoming = []
        result += incoming
        if len(result) > 1:
            result.sort(key=lambda index: rank.get(index, 0))
        volume = 1
        for index in result:
            holders[index][new] = None
            volume *= self.sizes[index]
        self.alive[left] = self.alive[right] = False
        self.alive.append(True)
        self.indices.append(tuple(result))
        self.volumes.append(volume)
        self.merges.append(Merge(left, right, self.indices[new]))
        self.cost += work
        return new
