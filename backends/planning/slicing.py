"""Plan a network that does not fit in memory as a sum of slices, in each of which some indices are fixed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from math import prod

from qnlpc.backends.planning.ordering import contraction_order
from qnlpc.backends.planning.routine import Routine, plan_sentence
from qnlpc.backends.planning.searching import Effort
from qnlpc.ir.network import BOX, Network, Tensor

# A sentence that would take hours is still refused.
_MOST_SLICES, _MOST_PRODUCTS = 1 << 12, 10**13


def ever_finer_slices(network: Network, effort: Effort) -> Iterator[tuple[Routine, list[int]]]:
    """The routine of one slice, and the sizes of the indices that it fixes, with one more index each time.

    The routine reads the basis vector that fixes each index as the tensor of a further box, after the network's own.
    """
    network, cuts = network.doubled() if network.discarded else network, list[int]()
    while (index := _busiest_index(network, effort)) is not None:
        if prod(cuts) * network.sizes[index] > _MOST_SLICES:
            return
        network = _fixed(network, index, len(network.boxes) + len(cuts))
        cuts = [*cuts, network.sizes[index]]
        yield plan_sentence(network, effort), cuts


def _busiest_index(network: Network, effort: Effort) -> int | None:
    """The summed index that the most memory depends on; None if the work is too much, or a word is the trouble."""
    indices = [tensor.indices for tensor in network.tensors]
    widest_word, products, volumes = max(map(network.size_of, indices), default=1), 0, Counter[int]()
    for left, right, result in contraction_order(list(indices), network.outputs, network.sizes, effort):
        products += network.size_of(list({*indices[left], *indices[right]}))
        indices.append(result)
        if (volume := network.size_of(result)) > widest_word:
            volumes.update({index: volume for index in result if index not in network.outputs})
    return volumes.most_common(1)[0][0] if volumes and products <= _MOST_PRODUCTS else None


def _fixed(network: Network, index: int, box: int) -> Network:
    """Cut an index, and close each end with the tensor of this box."""
    sizes, tensors = list(network.sizes), []
    for tensor in network.tensors:
        if index in tensor.indices:
            end = len(sizes)
            sizes.append(sizes[index])
            tensor = tensor._replace(indices=tuple([end if each == index else each for each in tensor.indices]))
            tensors.append(Tensor(BOX, (end,), box))
        tensors.append(tensor)
    return replace(network, sizes=tuple(sizes), tensors=tuple(tensors))
