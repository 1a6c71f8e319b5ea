"""Measured circuits, as other compilers have them: qubits, classical bits, and post-selection kept apart."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

from qnlpc.backends.measurement import MEASURE
from qnlpc.ir.circuit import DISCARD, POSTSELECT, RESET, Angle, Circuit, Op
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.passes.base import Pass
from qnlpc.passes.catalogue import parse_pipeline
from qnlpc.passes.cost import Cost
from qnlpc.passes.levels import circuit_pipeline
from qnlpc.passes.manager import PassManager


class Instruction(NamedTuple):
    """A gate of our table, a `reset`, or a `measure` into `bit`. `angle` is a float or the host's expression."""

    name: str
    qubits: tuple[int, ...]
    angle: Any = None
    bit: Any = None


@dataclass(frozen=True)
class Program:
    """A circuit, with the host's bit for each output and the host's expression for each slot.

    The host has `width` qubits. Those that it leaves `unmeasured` are the circuit's last outputs, so their state
    is kept. `unit` is the host's unit of angle, in radians.
    """

    circuit: Circuit
    bits: tuple[Hashable, ...]
    postselect: Mapping[Any, int]
    expressions: tuple[Any, ...]
    unit: float
    width: int
    unmeasured: tuple[int, ...]

    @staticmethod
    def read(instructions: Sequence[Instruction], width: int, postselect: Mapping[Any, int], unit: float) -> Program:
        """The program of a host's instructions, with its outputs in the order of their bits.

        With measurements or resets, qubits start in |0⟩. Without, the circuit is a unitary.
        """
        place, fresh = list(range(width)), count(width)
        alive = set(place)
        measured: dict[int, Hashable] = {}
        outputs: dict[Any, int] = {}
        written: set[Hashable] = set()
        slots: dict[Any, int] = {}
        ops: list[Op] = []

        def finish(qubit: int, *, goes_on: bool) -> None:
            """Act on a measurement, now that it is known whether the qubit is used again as it is."""
            old, bit = place[qubit], measured.pop(qubit)
            place[qubit] = new = next(fresh)
            alive.remove(old)
            if bit in postselect:
                if postselect[bit]:
                    ops.append(Op("x", (old,)))
                ops.append(Op(POSTSELECT, (old,)))
                if goes_on and postselect[bit]:
                    ops.append(Op("x", (new,)))
            else:
                outputs[bit] = old
                if goes_on:
                    ops.append(Op("cx", (old, new)))

        if faulty := [bit for bit, value in postselect.items() if value not in (0, 1)]:
            raise InputError(f"the post-selected value of {faulty[0]} must be 0 or 1")
        for name, qubits, angle, bit in instructions:
            for qubit in qubits:
                if qubit in measured:
                    finish(qubit, goes_on=name != RESET)
            on = tuple([place[qubit] for qubit in qubits])
            if name == RESET:
                if on[0] in alive:
                    alive.remove(on[0])
                    ops.append(Op(DISCARD, on))
                    place[qubits[0]] = next(fresh)
                continue
            alive.update(on)
            if name == MEASURE:
                if bit in written:
                    raise InputError(f"{bit} is written twice; each bit must hold one measurement")
                written.add(bit)
                measured[qubits[0]] = bit
            elif angle is None or isinstance(angle, float):
                ops.append(Op(name, on, None if angle is None else Angle(angle * unit)))
            else:
                ops.append(Op(name, on, Angle.of(slots.setdefault(angle, len(slots)))))
        unmeasured = tuple([qubit for qubit in range(width) if qubit not in measured])
        for qubit in list(measured):
            finish(qubit, goes_on=False)
        if unknown := [bit for bit in postselect if bit not in written]:
            raise InputError(f"{unknown[0]} is post-selected, but no measurement writes it")
        inputs = () if any(name in (MEASURE, RESET) for name, *_ in instructions) else unmeasured
        outputs = dict(sorted(outputs.items()))
        kept = (*outputs.values(), *(place[qubit] for qubit in unmeasured))
        boxes = tuple(Box(str(expression), (), ()) for expression in slots)
        circuit = Circuit(next(fresh), tuple(ops), kept, boxes, (1,) * len(boxes), inputs=inputs)
        return Program(circuit, tuple(outputs), postselect, tuple(slots), unit, width, unmeasured)

    def narrowed(self, outputs: Sequence[Hashable] | None) -> Circuit:
        """The circuit, with only these bits as its outputs and all else discarded; or as it is, given None."""
        if outputs is None:
            return self.circuit
        qubit_of = dict(zip(self.bits, self.circuit.outputs))
        if len(qubit_of.keys() & outputs) != len(outputs):
            raise InputError("each output must be a different bit that is measured and not post-selected")
        kept = tuple([qubit_of[bit] for bit in outputs])
        discards = [Op(DISCARD, (qubit,)) for qubit in self.circuit.outputs if qubit not in kept]
        return replace(self.circuit, ops=(*self.circuit.ops, *discards), outputs=kept)

    def optimised(
        self, level: int, reuse: bool, passes: str | Iterable[Pass] | None, *, free_swaps: bool = False
    ) -> tuple[int, list[Instruction]] | None:
        """A width, and instructions that use the same bits; None if the passes find nothing cheaper."""
        chosen = circuit_pipeline(level, reuse=reuse) if passes is None else passes
        result = PassManager().run(parse_pipeline(chosen) if isinstance(chosen, str) else chosen, self.circuit)
        if not isinstance(result, Circuit):
            raise UsageError("the passes must give a circuit")
        result = _compact(result)
        instructions, cost = list(self._instructions(result)), Cost.of(result)
        if result.inputs:
            swaps = list(_swaps_home(result.outputs))
            instructions += swaps
            if not free_swaps:
                cost = cost._replace(cx=cost.cx + 3 * len(swaps))
        if not cost.beats(Cost.of(self.circuit)._replace(width=self.width)):
            return None
        if result.inputs or not self.unmeasured:
            return result.width, instructions
        home = dict(zip(result.outputs[len(self.bits) :], self.unmeasured))
        spare = iter(sorted(set(range(self.width)).difference(self.unmeasured)))
        places = [home[qubit] if qubit in home else next(spare) for qubit in range(result.width)]
        return self.width, [each._replace(qubits=tuple([places[q] for q in each.qubits])) for each in instructions]

    def _instructions(self, circuit: Circuit) -> Iterator[Instruction]:
        selected = sum(op.name == POSTSELECT for op in circuit.ops)
        bits = list(self.postselect)
        for bit in bits[selected:]:
            # No shot is lost to this bit any more: it always shows its value.
            if self.postselect[bit]:
                yield from (Instruction("x", (0,)), Instruction(MEASURE, (0,), bit=bit), Instruction("x", (0,)))
        remaining = iter(bits)
        for name, qubits, angle in circuit.ops:
            if name == POSTSELECT:
                bit = next(remaining)
                if self.postselect[bit]:
                    yield Instruction("x", qubits)
                yield Instruction(MEASURE, qubits, bit=bit)
            elif name != DISCARD:
                yield Instruction(name, qubits, None if angle is None else self._expression(angle))
        yield from (Instruction(MEASURE, (qubit,), bit=bit) for qubit, bit in zip(circuit.outputs, self.bits))

    def _expression(self, angle: Angle) -> Any:
        return sum([factor * self.expressions[slot] for slot, factor in angle.terms], angle.constant / self.unit)


def _swaps_home(outputs: Sequence[int]) -> Iterator[Instruction]:
    places = list(outputs)
    for home, place in enumerate(places):
        if place != home:
            yield Instruction("swap", (home, place))
            places[places.index(home, home)] = place


def _compact(circuit: Circuit) -> Circuit:
    """Number the qubits that are used from 0, the inputs first."""
    used = dict.fromkeys([*circuit.inputs, *(qubit for op in circuit.ops for qubit in op.qubits), *circuit.outputs])
    number = {qubit: index for index, qubit in enumerate(used)}.__getitem__
    ops = tuple([Op(name, tuple(map(number, qubits)), angle) for name, qubits, angle in circuit.ops])
    outputs, inputs = tuple(map(number, circuit.outputs)), tuple(map(number, circuit.inputs))
    return Circuit(max(1, len(used)), ops, outputs, circuit.boxes, circuit.slots, circuit.log_scale, inputs)
