"""Fit circuits to IBM's devices, and run them on its fake ones, with their recorded noise."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.backends.devices.aer import simulate, slot_values, to_qiskit
from qnlpc.backends.devices.base import Device, DeviceTask, Histogram, Limits
from qnlpc.backends.devices.faults import quotable
from qnlpc.ir.circuit import RESET, Circuit
from qnlpc.ir.errors import LimitError, UsageError, require, suggest

if TYPE_CHECKING:
    import pytket
    from qiskit import QuantumCircuit
    from qiskit.transpiler import PassManager
    from qiskit_aer import AerSimulator

_SHOTS_PER_JOB = 10_000_000
_NOISY_QUBITS = 24


class IbmTarget(Device):
    """A device that a Qiskit `backend` describes."""

    needs, extra = ("qiskit_ibm_runtime", "qiskit_aer", "pytket.extensions.qiskit"), "ibm"
    backend: Any = None

    def adopt(self, backend: Any) -> None:
        stated = backend.configuration()
        shots, tasks = getattr(stated, "max_shots", None), getattr(stated, "max_experiments", None)
        self.limits = Limits(backend.num_qubits, None, shots, tasks, _SHOTS_PER_JOB, equal_shots=True)
        self.backend = backend

    @cached_property
    def _transpiler(self) -> PassManager:
        from qiskit.transpiler import generate_preset_pass_manager

        return generate_preset_pass_manager(2, target=self.backend.target, seed_transpiler=0)

    def fit(self, circuit: Circuit) -> QuantumCircuit:
        from qiskit.transpiler import TranspilerError

        self.check_width(circuit.width)
        if RESET not in self.backend.target and any(op.name == RESET for op in circuit.ops):
            raise LimitError(f"the circuit reuses qubits, but {self.name} cannot reset one; pass --no-reuse")
        try:
            return self._transpiler.run(to_qiskit(circuit))
        except TranspilerError as error:
            raise LimitError(f"the circuit does not fit {self.name}: {quotable(error.message)}") from None

    def native(self, program: QuantumCircuit, angles: Sequence[float]) -> pytket.Circuit:
        bound = program.assign_parameters(slot_values(program, angles))
        return require("pytket.extensions.qiskit", self.extra).qiskit_to_tk(bound)


class FakeIbm(IbmTarget):
    summary = "an IBM device's gates, layout and recorded noise, on Aer: fake_bogota, fake_torino, fake_kingston..."

    def __init__(self, name: str) -> None:
        super().__init__(name)
        require("qiskit_aer", self.extra)
        provider = require("qiskit_ibm_runtime.fake_provider", self.extra)
        fakes = {fake.backend_name: fake for fake in vars(provider).values() if hasattr(fake, "backend_name")}
        fakes.pop(None, None)
        if name not in fakes:
            raise UsageError(f"IBM has no fake device {name!r}{suggest(name, fakes) or '.'} Known: {', '.join(fakes)}")
        self.adopt(fakes[name]())
        self._simulator = lru_cache(64)(self._noisy_simulator)

    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]:
        seeds = np.random.default_rng(seed).integers(1 << 40, size=len(tasks))
        runs = zip(tasks, seeds, [_used(task.program) for task in tasks])
        return [simulate(self._simulator(qubits), [task], own, len(qubits))[0] for task, own, qubits in runs]

    def fit(self, circuit: Circuit) -> QuantumCircuit:
        routed = super().fit(circuit)
        if len(_used(routed)) > _NOISY_QUBITS:
            raise LimitError(f"the circuit uses {len(_used(routed))} qubits; noise is simulated on {_NOISY_QUBITS}")
        return routed

    def _noisy_simulator(self, qubits: frozenset[int]) -> AerSimulator:
        """Aer's model of the device, for these qubits alone: the whole of a large one takes many seconds."""
        from qiskit.transpiler import Target
        from qiskit_aer import AerSimulator
        from qiskit_aer.noise import NoiseModel, device

        whole = self.backend.target
        part = Target(num_qubits=whole.num_qubits, dt=whole.dt, qubit_properties=whole.qubit_properties)
        for name, places in whole.items():
            if near := {place: figures for place, figures in places.items() if place and qubits.issuperset(place)}:
                part.add_instruction(whole.operation_from_name(name), near, name=name)
        noise = NoiseModel(basis_gates=list(part))
        for place, error in device.basic_device_readout_errors(target=part):
            noise.add_readout_error(error, place)
        for name, place, error in device.basic_device_gate_errors(target=part):
            noise.add_quantum_error(error, name, place)
        return AerSimulator(noise_model=noise)


def _used(circuit: QuantumCircuit) -> frozenset[int]:
    return frozenset(circuit.find_bit(qubit).index for step in circuit.data for qubit in step.qubits)
