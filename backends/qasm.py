"""OpenQASM 2 and 3. A circuit's text is laid out once, and its angles are filled in for each sentence."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import itemgetter

from qnlpc.backends.measurement import MEASURE, plan_readout
from qnlpc.ir.circuit import Angle, Circuit, Op, decomposed
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import UsageError
from qnlpc.ir.gates import GATES
from qnlpc.ir.printer import format_angle
from qnlpc.ir.symbols import symbol_names

PREAMBLE = {2: 'OPENQASM 2.0;\ninclude "qelib1.inc";\n', 3: 'OPENQASM 3.0;\ninclude "stdgates.inc";\n'}
_DECOMPOSED = {
    2: {name for name, gate in GATES.items() if gate.decomposition is not None},
    3: {name for name, gate in GATES.items() if not gate.in_qasm3},
}
_name, _angle = itemgetter(0), itemgetter(2)


def to_qasm(circuit: Circuit, angles: Sequence[float] | None = None, *, version: int = 2, title: str = "") -> str:
    """A circuit's program. Without `angles`, one with slots needs version 3, which declares them as inputs."""
    template = QasmTemplate(circuit, version)
    if angles is None and any(circuit.slots):
        return template.with_inputs(circuit.boxes, title)[0]
    return template.bound(() if angles is None else angles, title)


class QasmTemplate:
    """The QASM of one shape of circuit."""

    preamble = ""
    """In place of the version's standard one."""

    def __init__(self, circuit: Circuit, version: int) -> None:
        self.version = version
        self.slots = circuit.slots
        self.angles: list[Angle] = []
        self.manifest, lines = self.lay_out(circuit)
        self._notes = "".join(f"// {key}: {json.dumps(value)}\n" for key, value in self.manifest.items())
        self._body = "\n".join(lines) + "\n"

    def lay_out(self, circuit: Circuit) -> tuple[dict[str, object], Iterable[str]]:
        """What the bits hold, and the lines of the program."""
        readout = plan_readout(circuit)
        registers = readout.registers
        bit, lines = bit_names(registers), declarations(max(1, circuit.width), registers, self.version)
        return readout.manifest(), lines + self.statements(readout.ops, [bit[index] for index in readout.bits])

    def statements(self, ops: Iterable[Op], bits: Iterable[str] = ()) -> list[str]:
        """Each angle is left as `%s`, and noted in `angles`. Measurements write the `bits` in turn."""
        foreign = _DECOMPOSED[self.version]
        ops = list(ops)
        if not foreign.isdisjoint(map(_name, ops)):
            whole, ops = ops, []
            for op in whole:
                if op.name in foreign:
                    ops += _decomposed(op)
                else:
                    ops.append(op)
        self.angles += filter(None, map(_angle, ops))
        targets = iter(bits)
        measure = "measure q[{0}] -> {1};" if self.version == 2 else "{1} = measure q[{0}];"
        return [
            measure.format(qubits[0], next(targets)) if name == MEASURE else _statement(name, qubits)
            for name, qubits, _ in ops
        ]

    def bound(self, angles: Sequence[float], title: str = "") -> str:
        values = [angle.value(angles) if angle.terms else angle.constant for angle in self.angles]
        return self._heading(title) + self._body % tuple(map(real_literal, values))

    def with_inputs(self, boxes: Sequence[Box], title: str = "") -> tuple[str, list[dict[str, object]]]:
        """The program, and which input holds which angle. A word that comes twice is declared once."""
        if self.version == 2:
            raise UsageError("QASM 2 has no inputs: give the angles, or ask for QASM 3")
        declared = dict(zip(boxes, map(symbol_names, boxes, self.slots)))
        names = [name for box in boxes for name in declared[box]]
        heading = self._heading(title) + "".join(
            f"input float[64] {name};\n" for group in declared.values() for name in group
        )
        body = self._body % tuple([format_angle(angle, names.__getitem__) for angle in self.angles])
        inputs: list[dict[str, object]] = [
            {"word": box.name, "type": box.signature, "names": group} for box, group in declared.items() if group
        ]
        return heading + body, inputs

    def _heading(self, title: str) -> str:
        # ASCII JSON keeps a user's text inside its comment, whatever a parser takes for the end of a line.
        return (
            (self.preamble or PREAMBLE[self.version])
            + (f"// text: {json.dumps(title)}\n" if title else "")
            + self._notes
        )


def declarations(width: int, registers: Iterable[tuple[str, int]], version: int) -> list[str]:
    """The lines that declare the qubits and the classical registers."""
    if version == 2:
        return [f"qreg q[{width}];", *(f"creg {name}[{size}];" for name, size in registers)]
    return [f"qubit[{width}] q;", *(f"bit[{size}] {name};" for name, size in registers)]


def bit_names(registers: Iterable[tuple[str, int]]) -> list[str]:
    return [f"{name}[{index}]" for name, size in registers for index in range(size)]


_decomposed = lru_cache(maxsize=1 << 12)(decomposed)


@lru_cache(maxsize=1 << 14)
def _statement(name: str, qubits: tuple[int, ...]) -> str:
    angle = "(%s)" if name in GATES and GATES[name].frequency else ""
    return f"{name}{angle} {', '.join([f'q[{qubit}]' for qubit in qubits])};"


@lru_cache(maxsize=1 << 14)
def real_literal(value: float) -> str:
    """Strict QASM 2 wants a decimal point, which `1e-07` lacks. The two zeros are one key, so they are one text."""
    text = repr(float(value) + 0.0)
    return text if "." in text else text.replace("e", ".0e")
