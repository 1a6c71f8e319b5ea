"""Read a Qiskit circuit, with the errors that a noise model of Aer's gives it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.backends.measurement import MEASURE
from qnlpc.backends.noise.measured import Step
from qnlpc.ir.channels import MAX_WIDTH, Channel, superoperator
from qnlpc.ir.circuit import RESET, Angle, Op
from qnlpc.ir.errors import LimitError, UsageError
from qnlpc.ir.gates import GATES

if TYPE_CHECKING:
    from qiskit.circuit import CircuitInstruction, QuantumCircuit
    from qiskit_aer.noise import NoiseModel


class AerErrors:
    """Aer has no public way to look an error up, so this reads the tables that its own `insert_noise` reads."""

    def __init__(self, model: NoiseModel) -> None:
        self._model = model
        self._of_gate, self._of_readout = cache(self._gate_error), cache(self._readout_error)

    def applied(self, program: QuantumCircuit) -> list[Step]:
        """As in Aer, an error follows its gate or reset, and comes before its measurement."""
        steps: list[Step] = []
        numbers = {qubit: number for number, qubit in enumerate(program.qubits)}
        for each in program.data:
            name, qubits = each.name, tuple([numbers[qubit] for qubit in each.qubits])
            error = self._of_gate(name, qubits)
            if each.clbits:
                bit = program.find_bit(*each.clbits).index
                steps += [*error, Step(Op(MEASURE, qubits), bit, self._of_readout(qubits))]
            elif name == RESET:
                steps += [Step(Op(RESET, qubits)), *error]
            elif name not in ("barrier", "delay"):
                steps += [*map(Step, _gates(each, qubits)), *error]
        return steps

    def _gate_error(self, name: str, qubits: tuple[int, ...]) -> list[Step]:
        everywhere = self._model._default_quantum_errors.get(name)
        error = self._model._local_quantum_errors.get(name, {}).get(qubits, everywhere)
        if error is None:
            return []
        if error.num_qubits > MAX_WIDTH:
            raise LimitError(f"the error of {name} acts on {error.num_qubits} qubits; the limit is {MAX_WIDTH}")
        # Qiskit takes a density matrix by column, and its first qubit is the least significant.
        return [Step(Op(Channel.from_superoperator(error.to_quantumchannel().data.conj()), qubits[::-1]))]

    def _readout_error(self, qubits: tuple[int, ...]) -> Channel | None:
        local = self._model._local_readout_errors
        if any(len(group) > 1 for group in local):
            raise UsageError("the noise model has a readout error on several qubits at once; give each its own")
        error = local.get(qubits, self._model._default_readout_error)
        return error and Channel.of("misread", error.probabilities[0][1], error.probabilities[1][0])


def _gates(gate: CircuitInstruction, qubits: tuple[int, ...]) -> Iterator[Op]:
    """One of Qiskit's gates in ours, up to a global phase."""
    if gate.name in GATES:
        yield Op(gate.name, qubits, *map(_angle, gate.params))
    elif not gate.is_parameterized():
        yield Op(_unitary(gate.matrix.tobytes(), len(qubits)), qubits[::-1])
    elif gate.name == "u":
        theta, phi, lam = map(_angle, gate.params)
        yield from (Op("rz", qubits, lam), Op("ry", qubits, theta), Op("rz", qubits, phi))
    else:
        inner = gate.operation.definition
        for each in inner.data:
            yield from _gates(each, tuple([qubits[inner.find_bit(qubit).index] for qubit in each.qubits]))


@cache
def _unitary(entries: bytes, width: int) -> Channel:
    return Channel.from_superoperator(superoperator(np.frombuffer(entries, complex).reshape(1, 1 << width, -1)))


def _angle(value: Any) -> Angle:
    """Translating gates only scales and shifts their angles, so the slopes are constants."""
    if not (parameters := getattr(value, "parameters", None)):
        return Angle(float(value))
    terms = sorted((parameter.index, float(value.gradient(parameter))) for parameter in parameters)
    return Angle(float(value.bind(dict.fromkeys(parameters, 0.0))), tuple([term for term in terms if term[1]]))
