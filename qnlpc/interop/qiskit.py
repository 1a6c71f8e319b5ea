"""Our circuit passes as a Qiskit transpiler pass."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from qnlpc.backends.measurement import MEASURE
from qnlpc.interop.measured import Instruction, Program
from qnlpc.interop.words import read_expression, with_words
from qnlpc.ir.circuit import RESET, Circuit
from qnlpc.ir.errors import InputError, require
from qnlpc.ir.gates import GATES
from qnlpc.passes.base import Pass

if TYPE_CHECKING:
    import qiskit
else:
    qiskit = require("qiskit", "qiskit")

_BASIS = [*(name for name in GATES if name != "gphase"), MEASURE, RESET]


def from_qiskit(
    circuit: qiskit.QuantumCircuit, postselect: Mapping[Any, int] | None = None, outputs: Iterable[Any] | None = None
) -> Circuit:
    """Read a Qiskit circuit. `postselect` maps bits, or their numbers, to the values that a kept shot shows.

    The result is read from the bits `outputs`, and all else is discarded. By default it is the other measured bits
    in order, then the unmeasured qubits. Symbols that qnlpc wrote are their words' angles again; any other symbolic
    angle becomes a box of one slot.
    """
    program = _program(circuit, postselect)
    meanings = [read_expression(each, each.parameters, each.gradient, each.bind, 1.0) for each in program.expressions]
    return with_words(program.narrowed(None if outputs is None else [_index(circuit, b) for b in outputs]), meanings)


class OptimisePostselected(qiskit.transpiler.TransformationPass):
    """A Qiskit pass. The result has the same bits, and shots kept by the same `postselect` have the same law.

    It may have fewer qubits, so run this pass before layout.
    """

    def __init__(
        self,
        postselect: Mapping[Any, int] | None = None,
        *,
        level: int = 2,
        reuse: bool = True,
        passes: str | Iterable[Pass] | None = None,
    ) -> None:
        super().__init__()
        self.postselect, self.level, self.reuse = postselect, level, reuse
        self.passes = passes if passes is None or isinstance(passes, str) else list(passes)

    def run(self, dag: qiskit.dagcircuit.DAGCircuit) -> qiskit.dagcircuit.DAGCircuit:
        circuit = qiskit.converters.dag_to_circuit(dag)
        optimised = _program(circuit, self.postselect).optimised(self.level, self.reuse, self.passes)
        if optimised is None:
            return dag
        width, instructions = optimised
        if width == circuit.num_qubits:
            result = circuit.copy_empty_like()
            result.global_phase = 0
        else:
            qubits = qiskit.QuantumRegister(width, circuit.qregs[0].name if circuit.qregs else "q")
            result = qiskit.QuantumCircuit(qubits, circuit.clbits, *circuit.cregs, name=circuit.name)
            result.metadata = circuit.metadata
        for name, on, angle, bit in instructions:
            if name == MEASURE:
                result.measure(on[0], bit)
            elif name == "gphase":
                result.global_phase += angle
            else:
                getattr(result, name)(*([] if angle is None else [angle]), *on)
        return qiskit.converters.circuit_to_dag(result)


def _program(circuit: qiskit.QuantumCircuit, postselect: Mapping[Any, int] | None) -> Program:
    if circuit.has_control_flow_op():
        raise InputError("cannot optimise a circuit with control flow: only gates, measurements and resets")
    selected = {_index(circuit, bit): value for bit, value in (postselect or {}).items()}
    flat = qiskit.transpile(circuit, basis_gates=_BASIS, optimization_level=0)
    instructions = [Instruction("gphase", (), _angle(flat.global_phase))] if flat.global_phase != 0 else []
    for step in flat.data:
        if step.name in _BASIS:
            qubits = tuple([flat.find_bit(qubit).index for qubit in step.qubits])
            angle = _angle(step.params[0]) if step.params else None
            instructions.append(Instruction(step.name, qubits, angle, *[_index(flat, bit) for bit in step.clbits]))
        elif step.name != "barrier":
            raise InputError(f"cannot optimise a circuit with `{step.name}`: only gates, measurements and resets")
    return Program.read(instructions, circuit.num_qubits, selected, 1.0)


def _index(circuit: qiskit.QuantumCircuit, bit: Any) -> int:
    return circuit.find_bit(bit).index if isinstance(bit, qiskit.circuit.Clbit) else int(bit)


def _angle(parameter: Any) -> Any:
    return parameter if getattr(parameter, "parameters", None) else float(parameter)
