"""Emulators that are made from a noise model: a user's own, or Quantinuum's published one."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.backends.devices.aer import measured_to_qiskit, simulate, to_qiskit
from qnlpc.backends.devices.base import Device, DeviceTask, Histogram, Limits
from qnlpc.backends.devices.faults import quotable
from qnlpc.backends.measurement import plan_readout
from qnlpc.backends.noise.measured import Step, steps_of, width_of, with_misreadings
from qnlpc.backends.noise.model import NoiseModel
from qnlpc.ir.circuit import RESET, Circuit
from qnlpc.ir.errors import LimitError, require

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit_aer import AerSimulator

_NOISY_QUBITS, _DENSITY_QUBITS = 24, 12


class NoisyEmulator(Device):
    """Takes its shots on Aer."""

    needs: tuple[str, ...] = ("qiskit_aer",)
    extra = "aer"
    limits = Limits(qubits=_NOISY_QUBITS)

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


def _with_errors(model: NoiseModel, steps: Sequence[Step]) -> QuantumCircuit:
    noisy = with_misreadings(model.applied(steps))
    return measured_to_qiskit(noisy, width_of(noisy))


class ModelEmulator(NoisyEmulator):
    summary = "your own noise model, from a JSON file, on Aer"

    def __init__(self, model: NoiseModel | str | PathLike[str]) -> None:
        super().__init__("noise-model" if isinstance(model, NoiseModel) else fspath(model))
        self.model = model if isinstance(model, NoiseModel) else NoiseModel.load(model)

    def simulated(self, program: Circuit) -> QuantumCircuit:
        return _with_errors(self.model, steps_of(plan_readout(program)))


class AerModelEmulator(NoisyEmulator):
    """A noise model of Aer's, whose basis gates the circuits are translated to."""

    def __init__(self, model: Any) -> None:
        super().__init__("noise-model")
        self.model = model

    @cached_property
    def simulator(self) -> AerSimulator:
        return require("qiskit_aer", self.extra).AerSimulator(noise_model=self.model)

    def fit(self, circuit: Circuit) -> QuantumCircuit:
        from qiskit.circuit.library import get_standard_gate_name_mapping
        from qiskit.transpiler import TranspilerError, generate_preset_pass_manager

        self.check_width(circuit.width)
        gates = [name for name in self.model.basis_gates if name in get_standard_gate_name_mapping()]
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
