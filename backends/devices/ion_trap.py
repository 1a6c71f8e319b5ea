"""What Quantinuum's machines share: their gates, their price, and qubits that are all alike and all connected."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from qnlpc.backends.devices.base import Device, DeviceTask, Placed, parts_of
from qnlpc.backends.devices.ion_gates import in_ion_gates
from qnlpc.backends.measurement import MEASURE, Readout, split_register
from qnlpc.backends.qir import to_qir
from qnlpc.backends.repeat_cost import log_expected
from qnlpc.backends.repeating import has_loops, readout_of
from qnlpc.ir.circuit import POSTSELECT, RESET, Circuit, Op
from qnlpc.ir.errors import require

if TYPE_CHECKING:
    import pytket

# Quantinuum's formula, in HQC: so much for a program, and so much for each operation of each shot. Rz is free.
_PROGRAM_PRICE = 5.0
_OPERATION_PRICES = {"rx": 1 / 5000, "rzz": 10 / 5000, **dict.fromkeys([MEASURE, POSTSELECT, RESET], 5 / 5000)}


@dataclass(frozen=True, eq=False)
class IonProgram:
    """A shape, perhaps with loops, and its number of bits. It is known by its identity, which is quick to hash."""

    shape: Circuit
    bits: int

    @cached_property
    def loops(self) -> bool:
        return has_loops(self.shape.ops)


class IonCircuit(NamedTuple):
    """What the machine runs: measured, in its own gates, with numbers for angles."""

    width: int
    readout: Readout
    registers: list[tuple[str, int]]

    def qir(self) -> str:
        return to_qir(*self)

    def tket(self, pulse: str) -> pytket.Circuit:
        """`pulse` is pytket's name for the gate that stands for Rx: that, or PhasedX."""
        tket = require("pytket", "tket")
        kinds = {"rx": pulse, "rz": "Rz", "rzz": "ZZPhase", RESET: "Reset"}
        circuit, written = tket.Circuit(self.width), iter(self.readout.bits)
        bits = [bit for name, size in self.registers for bit in circuit.add_c_register(name, size).to_list()]
        for name, qubits, angle in self.readout.ops:
            if name == MEASURE:
                circuit.Measure(tket.Qubit(*qubits), bits[next(written)])
                continue
            half_turns = [angle.constant / math.pi, *[0] * (kinds[name] == "PhasedX")] if angle else []
            circuit.add_gate(getattr(tket.OpType, kinds[name]), half_turns, list(qubits))
        return circuit


def lowered(program: IonProgram, angles: Sequence[float]) -> IonCircuit:
    """One sentence, with the registers of its QASM."""
    readout = readout_of(in_ion_gates(program.shape.bind(angles)))
    return IonCircuit(program.shape.width, readout, readout.registers)


def submitted(task: DeviceTask) -> IonCircuit:
    """A task's sentences side by side. Every register but the last is full, so results can be read without sizes."""
    width, ops, bits = 0, list[Op](), list[int]()
    for program, angles, _ in parts_of(task):
        part = lowered(program, angles)
        ops += [Op(name, tuple([qubit + width for qubit in qubits]), angle) for name, qubits, angle in part.readout.ops]
        bits += [bit + len(bits) for bit in part.readout.bits]
        width += part.width
    return IonCircuit(width, Readout(ops, bits, range(0), range(len(bits))), split_register("c", len(bits)))


class IonTrap(Device):
    """`packing_qubits` is how many qubits the sentences of one program may take together."""

    unit = "HQC"
    takes_qir = True
    pulse = "Rx"
    packing_qubits = 0

    def fit(self, circuit: Circuit) -> IonProgram:
        self.check_width(circuit.width)
        return IonProgram(circuit, len(readout_of(circuit).bits))

    def native(self, program: IonProgram, angles: Sequence[float]) -> pytket.Circuit:
        return lowered(program, angles).tket(self.pulse)

    def cost(self, tasks: Sequence[DeviceTask]) -> float:
        shot_prices = (sum(_shot_price(part.program, part.angles) for part in parts_of(task)) for task in tasks)
        return sum(_PROGRAM_PRICE + task.shots * price for task, price in zip(tasks, shot_prices))

    def arrange(self, tasks: Sequence[DeviceTask]) -> list[list[Placed]]:
        """A task takes the shots of the program that it joins, so it joins only where the extra ones cost less."""
        programs: list[list[Placed]] = []
        free_qubits = free_bits = shots = 0
        # Circuits of a length go together, so that short ones do not wait in the trap for long ones.
        for index, task in sorted(enumerate(tasks), key=lambda each: (-each[1].shots, -len(each[1].program.shape.ops))):
            shape, bits = task.program.shape, task.program.bits
            fits = shape.width <= free_qubits and bits <= free_bits and not task.program.loops
            if not (fits and (shots == task.shots or (shots - task.shots) * _shot_price(*task[:2]) < _PROGRAM_PRICE)):
                programs.append([])
                free_qubits = 0 if task.program.loops else self.packing_qubits
                free_bits, shots = self.limits.bits or 1 << 62, task.shots
            programs[-1].append(Placed(index, task._replace(shots=shots), bits))
            free_qubits, free_bits = free_qubits - shape.width, free_bits - bits
        return programs


@lru_cache(maxsize=1 << 14)
def _shot_price(program: IonProgram, angles: tuple[float, ...]) -> float:
    """The mean, where there are loops. Preparing a qubit costs as much as resetting it."""
    circuit = in_ion_gates(program.shape.bind(angles))
    preparing = circuit.width * _OPERATION_PRICES[RESET]
    if program.loops:
        reading = len(circuit.outputs) * _OPERATION_PRICES[MEASURE]
        return preparing + math.exp(log_expected(circuit, _OPERATION_PRICES)) + reading
    counts = Counter(op.name for op in readout_of(circuit).ops)
    return preparing + sum(counts[name] * price for name, price in _OPERATION_PRICES.items())
