"""Networks for the TensorNetwork library."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import opt_einsum

from qnlpc.ir.errors import LimitError, UsageError, require
from qnlpc.ir.gates import GATES, Matrix
from qnlpc.ir.network import BOX, WEIGHTS, Network, constant_entries

MAX_BOX_ENTRIES = 1 << 26


def to_tensornetwork(network: Network, angles: Sequence[float] = ()) -> tuple[list[Any], list[Any]]:
    """The nodes, and the open edges: the outputs, then any that are discarded. Each box is one node, with its name."""
    if not isinstance(network, Network):
        raise UsageError(f"this takes a network, such as `compiler.network(sentence)`, not a {type(network).__name__}")
    if len(angles) != sum(network.slots):
        raise UsageError(f"the network has {sum(network.slots)} slots, but got {len(angles)} angles")
    tn = require("tensornetwork", "tensornetwork")
    nodes, ends = [], defaultdict(list)
    for tensor, entries in zip(network.tensors, _entries(network, angles)):
        name = network.boxes[tensor.ref].name if tensor.name == BOX else tensor.name
        nodes.append(tn.Node(entries, name, backend="numpy"))
        for index, edge in zip(tensor.indices, nodes[-1].edges):
            ends[index].append(edge)
    if network.log_scale or not nodes:
        nodes.append(tn.Node(np.array(math.exp(network.log_scale), complex), "scale", backend="numpy"))

    opened = dict.fromkeys(network.outputs + network.discarded)
    for index, edges in ends.items():
        legs = len(edges) + 1 if index in opened else len(edges)
        if legs > 2:
            nodes.append(spider := tn.CopyNode(legs, network.sizes[index], "spider", backend="numpy", dtype=complex))
            for edge, leg in zip(edges, spider.get_all_edges()):
                tn.connect(edge, leg)
            edges = [spider[-1]]
        if index in opened:
            opened[index] = edges[0]
        elif legs == 2:
            tn.connect(*edges)
    return nodes, list(opened.values())


def _entries(network: Network, angles: Sequence[float]) -> Iterator[Matrix]:
    """The entries of each tensor, with an axis for each of its indices."""
    owned = [slice(*bounds) for bounds in pairwise(accumulate(network.slots, initial=0))]
    for name, indices, ref, angle, conjugate in network.tensors:
        shape = [network.sizes[index] for index in indices]
        if name == BOX and (part := network.parts[ref]):
            entries = _contracted(part, angles[owned[ref]])
        elif name == WEIGHTS:
            entries = np.array(angles[ref : ref + math.prod(shape)], complex)
        elif name in GATES:
            terms, turn = GATES[name].tensor_terms, GATES[name].frequency * (angle.value(angles) if angle else 0.0)
            entries = np.tensordot([1, math.cos(turn), math.sin(turn)][: len(terms)], terms, 1)
        else:
            entries = constant_entries(name, shape[0] if shape else 0)
        yield np.array(entries.conj() if conjugate else entries).reshape(shape)


def _contracted(part: Network, angles: Sequence[float]) -> Matrix:
    if (size := part.size_of(part.outputs)) > MAX_BOX_ENTRIES:
        raise LimitError(f"a word's tensor would have {size:,} entries; the limit is {MAX_BOX_ENTRIES:,}")
    if not part.tensors:
        return np.ones((), complex)
    operands = [
        each for entries, tensor in zip(_entries(part, angles), part.tensors) for each in (entries, tensor.indices)
    ]
    return np.asarray(opt_einsum.contract(*operands, part.outputs, optimize="greedy"))
