"""Our circuit passes as a pytket pass, and pytket's peephole optimiser as one of ours."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from qnlpc.backends.measurement import MEASURE
from qnlpc.backends.tket import TKET_NAMES
from qnlpc.interop.borrowed import BorrowedPass
from qnlpc.interop.measured import Instruction, Program
from qnlpc.interop.words import read_expression, with_words
from qnlpc.ir.circuit import Angle, Circuit, Op, without_reuse
from qnlpc.ir.errors import InputError, require
from qnlpc.ir.gates import GATES
from qnlpc.passes.base import Pass

if TYPE_CHECKING:
    import pytket.passes

_OUR_NAMES = {theirs: ours for ours, theirs in TKET_NAMES.items()} | {"Measure": MEASURE}


def from_tket(
    circuit: pytket.Circuit, postselect: Mapping[Any, int] | None = None, outputs: Iterable[Any] | None = None
) -> Circuit:
    """Read a pytket circuit. `postselect` maps bits, or their numbers, to the values that a kept shot shows.

    The result is read from the bits `outputs`, and all else is discarded. By default it is the other measured bits
    in order, then the unmeasured qubits. Symbols that qnlpc wrote are their words' angles again; any other symbolic
    angle becomes a box of one slot.
    """
    program = _program(circuit, postselect)
    meanings = [read_expression(each, each.free_symbols, each.diff, each.subs, math.pi) for each in program.expressions]
    return with_words(program.narrowed(None if outputs is None else _bits(circuit, outputs)), meanings)


def optimisation_pass(
    postselect: Mapping[Any, int] | None = None,
    *,
    level: int = 2,
    reuse: bool = True,
    passes: str | Iterable[Pass] | None = None,
) -> pytket.passes.BasePass:
    """A pytket pass. The result has the same bits, and shots kept by the same `postselect` have the same law."""
    chosen = passes if passes is None or isinstance(passes, str) else list(passes)

    def transform(circuit: pytket.Circuit) -> pytket.Circuit:
        program = _program(circuit, postselect)
        optimised = program.optimised(level, reuse, chosen, free_swaps=True)
        if optimised is None:
            return circuit
        width, instructions = optimised
        result = _written(instructions, circuit.qubits[:width], circuit.bits)
        result.replace_SWAPs()
        if circuit.name:
            result.name = circuit.name
        return result

    return require("pytket.passes", "tket").CustomPass(transform, label="qnlpc")


@dataclass(frozen=True)
class TketPeephole(BorrowedPass):
    """Run pytket's `FullPeepholeOptimise`, and keep the result if it is cheaper."""

    name = "tket-peephole"

    def candidates(self, circuit: Circuit) -> Iterator[Circuit]:
        spread = without_reuse(circuit)
        gates = [
            Instruction(name, qubits, angle and angle.constant / math.pi)
            for name, qubits, angle in spread.ops
            if name in GATES
        ]
        theirs = _written(gates, [require("pytket", "tket").Qubit(qubit) for qubit in range(spread.width)])
        require("pytket.passes", "tket").FullPeepholeOptimise().apply(theirs)
        instructions, moved = _instructions(theirs)
        ops = [Op(name, on, None if angle is None else Angle(angle * math.pi)) for name, on, angle, _ in instructions]
        ops += [Op(op.name, (moved[op.qubits[0]],)) for op in spread.ops if op.name not in GATES]
        yield replace(spread, ops=tuple(ops), outputs=tuple([moved[qubit] for qubit in spread.outputs]))


def _bits(circuit: pytket.Circuit, given: Iterable[Any]) -> list[Hashable]:
    """The bits that are meant. One may be given by its place in `circuit.bits`, which a manifest writes as text."""
    numbered = {str(number): bit for number, bit in enumerate(circuit.bits)}
    return [numbered.get(str(bit), bit) for bit in given]


def _program(circuit: pytket.Circuit, postselect: Mapping[Any, int] | None) -> Program:
    selected = dict(zip(_bits(circuit, postselect), postselect.values())) if postselect else {}
    instructions, moved = _instructions(circuit)
    program = Program.read(instructions, circuit.n_qubits, selected, math.pi)
    if program.circuit.inputs:
        return replace(program, circuit=replace(program.circuit, outputs=tuple(moved)))
    return replace(program, unmeasured=tuple(map(moved.index, program.unmeasured)))


def _instructions(circuit: pytket.Circuit) -> tuple[list[Instruction], list[int]]:
    """The circuit in our gates, and for each of its outputs the qubit on which those leave it."""
    tket, passes = require("pytket", "tket"), require("pytket.passes", "tket")
    circuit = circuit.copy()
    passes.DecomposeBoxes().apply(circuit)
    passes.AutoRebase({getattr(tket.OpType, name) for name in TKET_NAMES.values() if name != "Reset"}).apply(circuit)
    index = {qubit: place for place, qubit in enumerate(circuit.qubits)}
    instructions = [Instruction("gphase", (), circuit.phase)] if circuit.phase else []
    for command in circuit:
        kind = command.op.type.name
        if kind in _OUR_NAMES:
            angle = command.op.params[0] if kind not in ("Measure", "Reset") and command.op.params else None
            bit = command.bits[0] if command.bits else None
            instructions.append(Instruction(_OUR_NAMES[kind], tuple([index[q] for q in command.qubits]), angle, bit))
        elif kind != "Barrier":
            raise InputError(f"cannot optimise a circuit with `{command}`: only gates, measurements and resets")
    origins = {end: start for start, end in circuit.implicit_qubit_permutation().items()}
    return instructions, [index[origins[qubit]] for qubit in circuit.qubits]


def _written(
    instructions: Iterable[Instruction], qubits: list[pytket.Qubit], bits: Iterable[pytket.Bit] = ()
) -> pytket.Circuit:
    tket = require("pytket", "tket")
    result = tket.Circuit()
    for qubit in qubits:
        result.add_qubit(qubit)
    for bit in bits:
        result.add_bit(bit)
    for name, on, angle, bit in instructions:
        if name == MEASURE:
            result.Measure(qubits[on[0]], bit)
        elif name == "gphase":
            result.add_phase(angle)
        else:
            kind = getattr(tket.OpType, TKET_NAMES[name])
            result.add_gate(kind, [] if angle is None else [angle], [qubits[qubit] for qubit in on])
    return result
