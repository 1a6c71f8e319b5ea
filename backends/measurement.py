"""Where a circuit is measured, and which classical bit holds what."""

from __future__ import annotations

from operator import countOf, itemgetter
from typing import NamedTuple

from qnlpc.ir.circuit import DISCARD, POSTSELECT, RESET, Circuit, Op

MEASURE = "measure"
# pytket's QASM reader refuses wider registers by default.
REGISTER_BITS = 32
# pytket orders bits by their registers' names, and QASM by their declarations, so the two orders must be one.
REGISTER_STEMS = ("herald", "out", "traced")
_NO_GATES = frozenset([POSTSELECT, DISCARD, RESET])


class Readout(NamedTuple):
    """A circuit with its measurements. `ops` holds gates, resets and measurements; the k-th writes bit `bits[k]`.

    Post-selected bits come first, then the outputs, then discarded qubits that are measured before reuse.
    """

    ops: list[Op]
    bits: list[int]
    postselect: range
    outputs: range

    @property
    def registers(self) -> list[tuple[str, int]]:
        """The name and size of each classical register, in the order of the bits."""
        counts = len(self.postselect), len(self.outputs), len(self.bits) - self.outputs.stop
        return [register for stem, count in zip(REGISTER_STEMS, counts) for register in split_register(stem, count)]

    def manifest(self) -> dict[str, object]:
        return {"postselect": dict.fromkeys(map(str, self.postselect), 0), "outputs": list(self.outputs)}


def split_register(stem: str, bits: int) -> list[tuple[str, int]]:
    """The names and sizes of registers that hold this many bits. Their numbers are padded, so that they sort."""
    sizes = [min(REGISTER_BITS, bits - start) for start in range(0, bits, REGISTER_BITS)]
    digits = len(str(len(sizes) - 1))
    return [(f"{stem}{number:0{digits}}" if number else stem, size) for number, size in enumerate(sizes)]


def plan_readout(circuit: Circuit) -> Readout:
    """Measure each qubit as late as possible, since final measurements are cheapest to run and simulate."""
    selected = countOf(map(itemgetter(0), circuit.ops), POSTSELECT)
    outputs = range(selected, selected + len(circuit.outputs))
    next_selected, next_traced = 0, outputs.stop
    waiting: dict[int, int] = {}
    ops: list[Op] = []
    bits: list[int] = []
    for op in circuit.ops:
        if op.name not in _NO_GATES:
            ops.append(op)
        elif op.name == POSTSELECT:
            waiting[op.qubits[0]] = next_selected
            next_selected += 1
        elif op.name == RESET:
            discarded = op.qubits[0] not in waiting
            bits.append(waiting.pop(op.qubits[0], next_traced))
            next_traced += discarded
            ops += [Op(MEASURE, op.qubits), op]
    waiting.update(zip(circuit.outputs, outputs))
    ops += [Op(MEASURE, (qubit,)) for qubit in waiting]
    return Readout(ops, bits + list(waiting.values()), range(selected), outputs)
