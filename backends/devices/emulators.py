"""Emulators that are made from a noise model: a user's own, or Quantinuum's published one."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.backends.devices.aer import NOISY_QUBITS, measured_to_qiskit, simulate, standard_gates, to_qiskit
from qnlpc.backends.devices.base import Device, DeviceTask, Histogram, Limits
from qnlpc.backends.devices.faults import quotable
from qnlpc.backends.devices.ion_gates import with_only_zz
from qnlpc.backends.devices.ion_trap import IonProgram
from qnlpc.backends.devices.quantinuum import H2
from qnlpc.backends.noise.measured import Step, width_of, with_misreadings
from qnlpc.backends.noise.model import NoiseModel
from qnlpc.ir.circuit import RESET, Circuit
from qnlpc.ir.errors import LimitError, UsageError, require

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit_aer import AerSimulator

_DENSITY_QUBITS = 12


class NoisyEmulator(Device):
    """Takes its shots on Aer."""

    needs: tuple[str, ...] = ("qiskit_aer",)
    extra = "aer"
    limits = Limits(qubits=NOISY_QUBITS)

    @abstractmethod
    def simulated(self, program: Any) -> QuantumCircuit:
        """What the `simulator` runs for a program."""

    @cached_property
    def simulator(self) -> AerSimulator:
        return require("qiskit_aer", "aer").AerSimulator()

    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]:
        seeds, histograms = np.random.default_rng(seed), list[Histogram]()
        programs = {id(task.program): task.program for task in tasks}
        circuits = {key: self.simulated(program) for key, program in programs.items()}
        for task in tasks:
            circuit = circuits[id(task.program)]
            width, own_seed = circuit.num_qubits, seeds.integers(1 << 40)
            # One density matrix serves every shot, unless something is measured midway.
            at_once = width <= _DENSITY_QUBITS and 1 << width <= task.shots and RESET not in circuit.count_ops()
            method = "density_matrix" if at_once else "statevector"
            histograms += simulate(self.simulator, [task._replace(program=circuit)], own_seed, width, method=method)
        return histograms


def _for_aer(steps: Sequence[Step]) -> QuantumCircuit:
    steps = with_misreadings(steps)
    return measured_to_qiskit(steps, width_of(steps))


class ModelEmulator(NoisyEmulator):
    summary = "your own noise model, from a JSON file, on Aer"

    def __init__(self, model: NoiseModel | str | PathLike[str]) -> None:
        super().__init__("noise-model" if isinstance(model, NoiseModel) else fspath(model))
        self.model = model if isinstance(model, NoiseModel) else NoiseModel.load(model)

    def simulated(self, program: Circuit) -> QuantumCircuit:
        return _for_aer(self.model.applied(program))


def published_errors(machine: H2) -> Callable[[IonProgram], list[Step]]:
    """A program's steps with the errors whose rates pytket-quantinuum lists for the machine."""
    info = machine.backend.backend_info
    if not (rates := info and info.misc.get("noise_specs")):
        raise UsageError(f"no error rates are published for {machine.name}; fake_H2-1 has those of H2-1")
    model = NoiseModel(
        one_qubit=rates["1q_gate_error"]["p1"],
        two_qubit=rates["2q_gate_error"]["p2"],
        memory=rates["memory_error"]["memory_error"],
        readout=(rates["spam_error"]["p_meas_0"], rates["spam_error"]["p_meas_1"]),
    )
    return lambda program: model.applied(replace(program.shape, ops=tuple(with_only_zz(program.shape.ops))))


class FakeH2(NoisyEmulator, H2):
    summary = "Quantinuum's gates and published error rates, on Aer"
    needs, extra = (*H2.needs, *NoisyEmulator.needs), "aer,quantinuum"

    def __init__(self, name: str) -> None:
        H2.__init__(self, name, name.removeprefix("fake_"))
        self.limits, self._errors = self.limits._replace(qubits=NOISY_QUBITS), published_errors(self)

    def simulated(self, program: IonProgram) -> QuantumCircuit:
        return _for_aer(self._errors(program))


class AerModelEmulator(NoisyEmulator):
    """A noise model of Aer's, whose basis gates the circuits are translated to."""

    def __init__(self, model: Any) -> None:
        super().__init__("noise-model")
        self.model = model

    @cached_property
    def simulator(self) -> AerSimulator:
        return require("qiskit_aer", self.extra).AerSimulator(noise_model=self.model)

    def fit(self, circuit: Circuit) -> QuantumCircuit:
        from qiskit.transpiler import TranspilerError, generate_preset_pass_manager

        self.check_width(circuit.width)
        gates = list(standard_gates(self.model.basis_gates))
        try:
            return generate_preset_pass_manager(1, basis_gates=gates).run(to_qiskit(circuit))
        except TranspilerError as error:
            raise LimitError(f"the noise model's gates cannot spell the circuit: {quotable(error.message)}") from None

    def simulated(self, program: QuantumCircuit) -> QuantumCircuit:
        return program


def emulator_for(model: object) -> Device | None:
    """The emulator of one of our noise models, of the path to one, or of one of Aer's. None for anything else."""
    if isinstance(model, NoiseModel | PathLike):
        return ModelEmulator(model)
    return AerModelEmulator(model) if hasattr(model, "add_quantum_error") else None
