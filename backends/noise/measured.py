"""Circuits as a device runs them: in its own gates, with measurements, and with the channels of its errors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from qnlpc.backends.measurement import MEASURE, Readout
from qnlpc.ir.channels import Channel
from qnlpc.ir.circuit import DISCARD, POSTSELECT, RESET, Circuit, Op


class Step(NamedTuple):
    """A gate, a channel or a reset; or a measurement, with the `bit` that it writes and its readout `error`."""

    op: Op
    bit: int = -1
    error: Channel | None = None


def steps_of(readout: Readout) -> list[Step]:
    bits = iter(readout.bits)
    return [Step(op, next(bits) if op.name == MEASURE else -1) for op in readout.ops]


def with_misreadings(steps: Sequence[Step]) -> list[Step]:
    """Put each readout error before its measurement, after which the qubit is reset or left alone.

    A router may still pass through a measured qubit. A spare one is then measured instead, so that only the bit errs.
    """
    spare = count(width_of(steps))
    following: dict[int, str] = {}
    result: list[Step] = []
    for op, bit, error in reversed(steps):
        if op.name == MEASURE:
            goes_on = following.get(op.qubits[0], RESET) != RESET
            read = (next(spare),) if goes_on else op.qubits
            result += [Step(Op(MEASURE, read), bit), *([Step(Op(error, read))] if error else [])]
            result += [Step(Op("cx", op.qubits + read))] * goes_on
        else:
            result.append(Step(op))
        following.update(dict.fromkeys(op.qubits, op.name))
    return result[::-1]


def width_of(steps: Iterable[Step]) -> int:
    return 1 + max(qubit for step in steps for qubit in step.op.qubits)


def as_circuit(steps: Sequence[Step], readout: Readout) -> Circuit:
    """The circuit that keeps the shots which `readout` keeps. Each reset starts a new qubit."""
    fresh, ops = count(), list[Op]()
    live: dict[int, int] = {}
    outputs: dict[int, int] = {}
    for (name, qubits, angle), bit, _ in with_misreadings(steps):
        if name == RESET:
            ops += [Op(DISCARD, (live.pop(qubit),)) for qubit in qubits if qubit in live]
            continue
        live |= {qubit: next(fresh) for qubit in qubits if qubit not in live}
        if name != MEASURE:
            ops.append(Op(name, tuple([live[qubit] for qubit in qubits]), angle))
        elif bit in readout.outputs:
            outputs[bit] = live.pop(qubits[0])
        else:
            ops.append(Op(POSTSELECT if bit in readout.postselect else DISCARD, (live.pop(qubits[0]),)))
    ops += [Op(DISCARD, (qubit,)) for qubit in live.values()]
    return Circuit(next(fresh), tuple(ops), tuple([outputs[bit] for bit in readout.outputs]))
