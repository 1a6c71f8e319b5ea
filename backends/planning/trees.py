"""Plan a tree of boxes by stitching. Nearly every sentence is a new tree, but a corpus has few kinds of node."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from qnlpc.backends.kernels import Kernel, Rescale, aligned
from qnlpc.backends.planning.routine import FACTORS_PER_RESCALE, STEP_NANOSECONDS, Routine, plan_part
from qnlpc.ir.network import BOX, Network, Tensor

# What a box meets on one of its indices: a state, a density matrix, a trace, its parent, or the sentence's output.
_PURE, _MIXED, _TRACED, _PARENT, _OUTPUT = range(5)
_ROLES = 5


class _Recipe(NamedTuple):
    """The steps that contract a box with all of its children.

    `cells` picks from: a zero, the box's tensor, the operand on each index, and the places at `offsets` in the
    scratch space. The result is the last of those.
    """

    kernels: list[Kernel]
    cells: Callable[[Sequence[int]], tuple[int, ...]]
    offsets: list[int]
    scratch: int
    leg: int
    rescale: Rescale
    largest: int
    nanoseconds: float


def plan_tree(network: Network) -> Routine | None:
    """As `plan_sentence`, from the leaves to the one output. None unless the network is a tree of boxes.

    A subtree that discards nothing stays a state, so it is computed once and not again for the conjugate.
    """
    found = _nodes(network)
    if found is None:
        return None
    nodes, operands = found
    legs = [_ROLES * size for size in network.sizes]
    for index in network.discarded:
        legs[index] += _TRACED
    legs[network.outputs[0]] += _OUTPUT - _PARENT
    weight = 2 if network.discarded else 1
    factors = [weight] * len(legs)
    cells: list[int] = []
    kernels: list[Kernel] = []
    recipes, scratch, root = [], 0, network.outputs[0]
    for indices, own, parent in reversed(nodes):
        around = itemgetter(*indices)
        legs[parent] += _PARENT
        recipes.append(recipe := _recipe(around(legs)))
        places = [~(scratch + offset) for offset in recipe.offsets]
        cells += recipe.cells((0, own, *around(operands), *places))
        kernels += recipe.kernels
        scratch += recipe.scratch
        operands[parent], legs[parent], factors[parent] = places[-1], recipe.leg, sum(around(factors))
        if factors[parent] >= FACTORS_PER_RESCALE or parent == root:
            if factors[parent] > 2 * FACTORS_PER_RESCALE:
                return None
            cells += (0, 0, ~scratch, places[-1])
            kernels.append(recipe.rescale)
            scratch += aligned(2)
            factors[parent] = 0
    patches = [(cell, base) for cell, base in enumerate(cells) if base > 0]
    for cell, _ in patches:
        cells[cell] = 0
    return Routine(
        cells,
        kernels,
        patches=patches,
        scratch=scratch,
        result=~operands[root],
        result_size=network.sizes[root],
        largest=max([recipe.largest for recipe in recipes]),
        nanoseconds=sum([recipe.nanoseconds for recipe in recipes]) + STEP_NANOSECONDS * len(kernels),
    )


def _nodes(network: Network) -> tuple[list[tuple[tuple[int, ...], int, int]], list[int]] | None:
    """The inner nodes, root first, as (indices, base, index to the parent); and the base of the leaf on each index."""
    count, traced = len(network.sizes), set(network.discarded)
    if len(network.outputs) != 1 or not 1 < len(network.tensors) == count - len(traced):
        return None
    names, groups, boxes, _, conjugates = zip(*network.tensors)
    if names.count(BOX) < len(names) or any(conjugates) or sum(map(len, groups)) + len(traced) + 1 != 2 * count:
        return None
    if network.outputs == (count - 1,) and list(map(max, filter(None, groups))) == list(range(count)):
        # As the tree readers draw it: children come first, and each tensor's number is that of its highest index.
        bases = [2 * box + 1 for box in boxes]
        return [node for node in zip(groups, bases, range(count)) if len(node[0]) > 1][::-1], bases
    if len(set(chain.from_iterable(groups))) < count:
        return None
    # Every index has two ends, so either of its tensors and this sum give the other.
    sums = [0] * count
    for number, indices in enumerate(groups):
        for index in indices:
            sums[index] += number
    nodes, leaves, reached = [], [0] * count, 0
    waiting = [(sums[network.outputs[0]], network.outputs[0])]
    for number, parent in waiting:
        nodes.append((groups[number], 2 * boxes[number] + 1, parent))
        for index in groups[number]:
            if index != parent and index not in traced:
                reached += 1
                child = sums[index] - number
                if len(groups[child]) == 1:
                    leaves[index] = 2 * boxes[child] + 1
                else:
                    waiting.append((child, index))
        if reached >= len(groups):
            return None
    return (nodes, leaves) if reached == len(groups) - 1 else None


@lru_cache(maxsize=1 << 12)
def _recipe(legs: tuple[int, ...]) -> _Recipe:
    """Plan one node as a network of its own. Each leg is an index's size times `_ROLES`, plus its role."""
    sizes, roles = zip(*[divmod(leg, _ROLES) for leg in legs])
    count, parent = len(legs), roles.index(max(roles))
    mixed = _MIXED in roles or _TRACED in roles
    mirror = [index if role in (_TRACED, _OUTPUT) else index + count for index, role in enumerate(roles)]
    # A part writes the tensor of box 0, so the node is box 1 and its children follow.
    tensors = [Tensor(BOX, tuple(range(count)), 1)]
    tensors += [Tensor(BOX, (index,), index + 2) for index, role in enumerate(roles) if role == _PURE]
    if mixed:
        tensors += [Tensor(BOX, tuple([mirror[i] for i in each.indices]), each.ref, None, True) for each in tensors]
        tensors += [Tensor(BOX, (i, mirror[i]), i + 2) for i, role in enumerate(roles) if role == _MIXED]
    outputs = (parent, mirror[parent]) if mixed and roles[parent] == _PARENT else (parent,)
    routine = plan_part(Network(sizes * 2, tuple(tensors), outputs))

    offsets = [*dict.fromkeys(~cell for cell in routine.cells if cell < 0), routine.scratch]
    picks = [2 + count + offsets.index(~cell) if cell < 0 else 0 for cell in routine.cells]
    for cell, base in routine.patches:
        picks[cell] = base // 2 or 1 + count + len(offsets)
    size = routine.result_size
    return _Recipe(
        routine.kernels,
        itemgetter(*picks),
        offsets,
        routine.scratch + aligned(2 * size),
        _ROLES * sizes[parent] + (_MIXED if mixed else _PURE),
        Rescale(size),
        max(size, routine.largest),
        routine.nanoseconds - STEP_NANOSECONDS * len(routine.kernels),
    )
