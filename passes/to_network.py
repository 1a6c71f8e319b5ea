"""Lower diagrams and circuits to tensor networks.

Cups between wires of several qubits nest, so one end is read backwards. A cup always joins an even winding
to an odd one; storing the qubits of odd wires in reverse therefore makes each cup a plain shared index.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from qnlpc.ir.channels import Channel
from qnlpc.ir.circuit import DISCARD, POSTSELECT, RESET, Angle, Circuit, Op
from qnlpc.ir.diagram import Box, Diagram, Kind, Node
from qnlpc.ir.errors import VerificationError
from qnlpc.ir.gates import GATES
from qnlpc.ir.network import BOX, FREDKIN, REVERSE, ZERO, Network, NetworkBuilder, Tensor
from qnlpc.ir.types import Simple, Type
from qnlpc.passes.base import Pass
from qnlpc.passes.to_circuit import WordCircuit, one_in


class Part(NamedTuple):
    """A box's tensor, with axes for its dom, its cod, and last a space of size `discarded` to trace out."""

    network: Network
    slots: int
    discarded: int = 1
    odd_wires_reversed: bool = True


def diagram_to_network(diagram: Diagram, dimension: Callable[[Simple], int], part_of: Callable[[Box], Part]) -> Network:
    """The open indices are the diagram's inputs, then its outputs."""
    dimensions = {wire: dimension(wire) for wire in dict.fromkeys(diagram.wires)}
    sizes = tuple(map(dimensions.__getitem__, diagram.wires))
    parts = list(map(part_of, diagram.boxes))
    networks, slots, traced, _ = zip(*parts) if parts else [()] * 4
    plain = all(size > 1 and not wire.winding % 2 for wire, size in dimensions.items())
    if plain and not diagram.inputs and {Kind.BOX, Kind.DISCARD}.issuperset(map(itemgetter(0), diagram.nodes)):
        # Nothing joins two wires, so each is an index as it stands.
        tensors = list(filter(None, map(_box_tensor, diagram.nodes)))
        ends: list[int] = []
        if len(tensors) < len(diagram.nodes):
            ends += [wire for node in diagram.nodes if node.box < 0 for wire in node.inputs]
        spaces: list[int] = []
        for number, (_, indices, box, _, _) in enumerate(tensors) if max(traced, default=1) > 1 else ():
            if traced[box] > 1:
                ends.append(len(sizes) + len(spaces))
                spaces.append(traced[box])
                tensors[number] = Tensor._make((BOX, (*indices, ends[-1]), box, None, False))
        return Network((*sizes, *spaces), tuple(tensors), diagram.outputs, tuple(ends), diagram.boxes, slots, networks)
    builder = NetworkBuilder()
    for size in sizes:
        builder.index(size)
    discarded: list[int] = []
    for kind, inputs, outputs, box in diagram.nodes:
        if box >= 0:
            indices = outputs + inputs if kind is Kind.DAGGER else inputs + outputs
            if parts[box].discarded > 1:
                if kind is Kind.DAGGER:
                    raise VerificationError("a box that discards qubits has no dagger")
                discarded.append(builder.index(parts[box].discarded))
                indices += (discarded[-1],)
            builder.tensors.append(Tensor(BOX, indices, box, None, kind is Kind.DAGGER))
        elif kind is Kind.SWAP:
            builder.identify(inputs[0], outputs[1])
            builder.identify(inputs[1], outputs[0])
        elif kind is Kind.DISCARD:
            discarded += inputs
        elif kind is Kind.MIX:
            discarded += _mix(builder, inputs, outputs[0])
        else:
            first, *others = inputs + outputs
            for other in others:
                builder.identify(first, other)
    opened = list(diagram.inputs + diagram.outputs)
    for place, index in enumerate(opened):
        if diagram.wires[index].winding % 2 and builder.sizes[index] > 2 and all(p.odd_wires_reversed for p in parts):
            opened[place] = builder.index(builder.sizes[index])
            builder.tensors.append(Tensor(REVERSE, (index, opened[place])))
    return replace(builder.build(opened, discarded), boxes=diagram.boxes, slots=slots, parts=networks)


def _mix(builder: NetworkBuilder, inputs: Sequence[int], output: int) -> list[int]:
    """Add a chain of exchanges that keeps one of the inputs, and return the indices to discard."""
    kept, size = inputs[0], builder.sizes[output]
    discarded: list[int] = []
    for count, offered in enumerate(inputs[1:] if size > 1 else (), 2):
        fresh, coin, chosen, rejected = map(builder.index, (2, 2, size, size))
        builder.tensors += [
            Tensor(ZERO, (fresh,)),
            Tensor("ry", (coin, fresh), angle=one_in(count)),
            Tensor(FREDKIN, (kept, offered, chosen, rejected, coin)),
        ]
        kept = chosen
        discarded += (coin, rejected)
    builder.identify(kept, output)
    return discarded


@lru_cache(maxsize=1 << 14)
def _box_tensor(node: Node) -> Tensor | None:
    return Tensor(BOX, node.inputs + node.outputs, node.box) if node.kind is Kind.BOX else None


def word_part(word: WordCircuit, dom: Type, cod: Type, width: Callable[[Simple], int]) -> Part:
    def layout(type_: Type) -> tuple[int, ...]:
        qubits: list[int] = []
        for wire in type_:
            qubits += range(len(qubits), len(qubits) + width(wire))[:: -1 if wire.winding % 2 else 1]
        return tuple(qubits)

    spare = tuple(range(word.outputs, word.width))
    traced, selected = (spare, ()) if word.discards else ((), spare)
    ops = word.gates + tuple(Op(POSTSELECT, (qubit,)) for qubit in selected)
    circuit = Circuit(word.width, ops, layout(cod) + traced, inputs=layout(dom))
    return Part(circuit_to_network(circuit), word.slots, 1 << len(traced))


def circuit_to_network(circuit: Circuit) -> Network:
    """The open indices are the circuit's inputs, then its outputs."""
    builder = NetworkBuilder()
    current = {qubit: builder.index(2) for qubit in circuit.inputs}
    opened = list(current.values())
    discarded = []

    def take(qubit: int) -> int:
        if qubit in current:
            return current.pop(qubit)
        index = builder.index(2)
        builder.tensors.append(Tensor(ZERO, (index,)))
        return index

    for name, qubits, angle in circuit.ops:
        if name == POSTSELECT:
            index = take(qubits[0])
            builder.tensors.append(Tensor(ZERO, (index,)))
        elif name == DISCARD:
            discarded.append(take(qubits[0]))
        elif isinstance(name, Channel):
            inputs = list(map(take, qubits))
            current.update((qubit, builder.index(2)) for qubit in qubits)
            discarded.append(builder.index(len(name.operators)))
            builder.tensors.append(Tensor(name, (discarded[-1], *map(current.__getitem__, qubits), *inputs)))
        elif name != RESET:
            for single in _one_slot_each(angle):
                indices: list[int] = []
                for qubit, diagonal in zip(qubits, GATES[name].diagonal_on):
                    before = take(qubit)
                    current[qubit] = before if diagonal else builder.index(2)
                    indices += [before] if diagonal else [current[qubit], before]
                builder.tensors.append(Tensor(name, tuple(indices), angle=single))
    network = builder.build(opened + [take(qubit) for qubit in circuit.outputs], discarded)
    no_parts = (None,) * len(circuit.boxes)
    return replace(network, boxes=circuit.boxes, slots=circuit.slots, parts=no_parts, log_scale=circuit.log_scale)


def _one_slot_each(angle: Angle | None) -> list[Angle | None]:
    """Rotations add, so a sum of slots becomes one rotation for each."""
    if angle is None or len(angle.terms) < 2:
        return [angle]
    return [Angle(0.0 if place else angle.constant, (term,)) for place, term in enumerate(angle.terms)]


@dataclass(frozen=True)
class ToNetwork(Pass):
    """Read a circuit as a tensor network with one tensor per gate."""

    name = "to-network"
    accepts = Circuit
    exact = True
    by_shape = True

    def __call__(self, circuit: Circuit) -> Network:
        return circuit_to_network(circuit)
