"""Put the pieces of a very wide word into its sentence's network, so that the word's own tensor is never built.

In real text "and" can have 14 wires. At two qubits a wire its state takes 4 GiB, though its circuit is a thin chain.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate

from qnlpc.backends.planning.ordering import Indices
from qnlpc.backends.planning.routine import plan_part, plan_sentence
from qnlpc.backends.planning.searching import ESTIMATE
from qnlpc.ir.diagram import Box
from qnlpc.ir.network import BOX, DELTA, FREDKIN, ONES, REVERSE, WEIGHTS, ZERO, Network, NetworkBuilder, Tensor

_ALWAYS_WHOLE_ENTRIES = 1 << 14
# A word's tensor is built once for about this many uses.
_USES = 32
# Pieces are planned anew in each sentence, and less well than in a trial, so they must win by this factor.
_MARGIN = 4


def worth_inlining(network: Network, box: int) -> bool:
    part = network.parts[box]
    if part is None or part.size_of(part.outputs) <= _ALWAYS_WHOLE_ENTRIES:
        return False
    uses = [tensor.indices for tensor in network.tensors if tensor.name == BOX and tensor.ref == box]
    layouts = {tuple([network.sizes[index] for index in indices]) for indices in uses}
    return len(layouts) == 1 and _repays(part, network.slots[box], layouts.pop(), bool(network.discarded))


@lru_cache(maxsize=256)
def _repays(part: Network, slots: int, wires: tuple[int, ...], mixed: bool) -> bool:
    """Price the word both ways, with a state on each of its wires but the first. Deep circuits are better whole."""
    if _factors(wires) != _factors(part.sizes[index] for index in part.outputs):
        return False
    count = len(wires)
    traced = tuple(range(count, 2 * count - 1)) if mixed else ()
    states = [Tensor(BOX, (wire, *traced[wire - 1 : wire]), 1) for wire in range(1, count)]
    tensors = (Tensor(BOX, tuple(range(count)), 0), *states)
    boxes = Box("word", (), ()), Box("state", (), ())
    trial = Network(wires + wires[1:] if mixed else wires, tensors, (0,), traced, boxes, (slots, 0), (part, None))
    whole = plan_sentence(trial, ESTIMATE).nanoseconds + plan_part(part).nanoseconds / _USES
    return _MARGIN * plan_sentence(inlined(trial, {0}), ESTIMATE).nanoseconds < whole


def inlined(network: Network, boxes: Container[int]) -> Network:
    """The same sum, with these boxes' parts in place of their tensors, and indices split into qubits."""
    builder = NetworkBuilder()
    first_slots = list(accumulate(network.slots, initial=0))

    def add(source: Network, first_slot: int, mirrored: bool) -> Callable[[Indices], Indices]:
        """Copy the tensors of the sentence or of a part, and return the way from its indices to the new ones."""
        pieces = [list(map(builder.index, _factors([size]))) for size in source.sizes]

        def split(indices: Indices) -> Indices:
            return tuple([piece for index in indices for piece in pieces[index]])

        for name, indices, ref, angle, conjugate in source.tensors:
            if name == BOX and ref in boxes and (part := network.parts[ref]):
                for ends in zip(add(part, first_slots[ref], conjugate)(part.outputs), split(indices), strict=True):
                    builder.identify(*ends)
            elif name in (DELTA, REVERSE):
                pairs = zip(pieces[indices[0]], pieces[indices[1]][:: 1 if name == DELTA else -1])
                builder.tensors += [Tensor(DELTA, pair) for pair in pairs]
            elif name == FREDKIN:
                strands = zip(*map(pieces.__getitem__, indices[:-1]))
                builder.tensors += [Tensor(name, strand + split(indices[-1:])) for strand in strands]
            elif name in (ZERO, ONES):
                builder.tensors += [Tensor(name, (piece,)) for piece in split(indices)]
            else:
                ref, angle = ref + first_slot if name == WEIGHTS else ref, angle and angle.shifted(first_slot)
                builder.tensors.append(Tensor(name, split(indices), ref, angle, conjugate != mirrored))
        return split

    renamed = add(network, 0, False)
    return replace(
        builder.build(renamed(network.outputs), renamed(network.discarded)),
        boxes=network.boxes,
        slots=network.slots,
        parts=tuple([None if box in boxes else part for box, part in enumerate(network.parts)]),
        log_scale=network.log_scale,
    )


def _factors(sizes: Iterable[int]) -> list[int]:
    """A power of two becomes its qubits, since that is how a circuit's gates see a wire."""
    return [factor for size in sizes for factor in ([2] * (size.bit_length() - 1) if size.bit_count() == 1 else [size])]
