"""OpenQASM 3 in the dialect of Amazon Braket."""

from __future__ import annotations

from collections.abc import Iterable

from qnlpc.backends.measurement import plan_readout
from qnlpc.backends.qasm import QasmTemplate, bit_names, declarations
from qnlpc.ir.circuit import Circuit, Op, decomposed, without_reuse

_NAMES = {"cx": "cnot", "ccx": "ccnot", "sdg": "si", "tdg": "ti"}


class BraketTemplate(QasmTemplate):
    """Braket has no header of gates and takes one classical register. Few of its devices reset, so none is reused."""

    preamble = "OPENQASM 3.0;\n"

    def lay_out(self, circuit: Circuit) -> tuple[dict[str, object], Iterable[str]]:
        spread = without_reuse(circuit)
        readout = plan_readout(spread)
        register = [("c", len(readout.bits))] if readout.bits else []
        bits = bit_names(register)
        lines = self.statements([each for op in readout.ops for each in _spelt(op)], [bits[n] for n in readout.bits])
        return readout.manifest(), declarations(max(1, spread.width), register, self.version) + list(map(_named, lines))


def _spelt(op: Op) -> list[Op]:
    """Braket has no controlled rotations."""
    if op.name in ("crx", "cry"):
        return [each for piece in decomposed(op) for each in _spelt(piece)]
    if op.name != "crz" or op.angle is None:
        return [op]
    flip, target = Op("cx", op.qubits), op.qubits[1:]
    return [Op("rz", target, op.angle.scaled(0.5)), flip, Op("rz", target, op.angle.scaled(-0.5)), flip]


def _named(statement: str) -> str:
    gate, space, operands = statement.partition(" ")
    return _NAMES.get(gate, gate) + space + operands
