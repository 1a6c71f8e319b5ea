"""Fit circuits to IBM's devices, and run them on its fake ones, with their recorded noise."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from qnlpc.backends.devices.aer import (
    NOISY_QUBITS,
    Instruction,
    RecordedNoise,
    instructions,
    simulate,
    slot_values,
    to_qiskit,
    used_qubits,
)
from qnlpc.backends.devices.base import Device, DeviceTask, Histogram, Limits, Placed, parts_of
from qnlpc.backends.devices.faults import quotable
from qnlpc.backends.devices.placement import Placer
from qnlpc.ir.circuit import RESET, Circuit
from qnlpc.ir.errors import LimitError, UsageError, require, suggest

if TYPE_CHECKING:
    import pytket
    from qiskit import QuantumCircuit
    from qiskit.transpiler import PassManager
    from qiskit_aer import AerSimulator

_SHOTS_PER_JOB, _JOBS_PER_MINUTE = 10_000_000, 5
# IBM cancels a job that runs for three hours.
LONGEST_JOB_SECONDS = 10_800
# From IBM's guide to a workload's usage: loading a job, the usual pause after a shot, and a typical circuit.
_JOB_SECONDS, _USUAL_PAUSE_SECONDS, _USUAL_CIRCUIT_SECONDS = 2.0, 250e-6, 100e-6
_MID_CIRCUIT_MEASURE = "measure_2"


class IbmTarget(Device):
    """A device that a Qiskit `backend` describes."""

    needs, extra = ("qiskit_ibm_runtime", "qiskit_aer", "pytket.extensions.qiskit"), "ibm"
    unit = "s of QPU time"
    lacks_loops = "IBM's devices branch only by an `if` that holds no measurement and no other `if`"
    backend: Any = None

    def adopt(self, backend: Any) -> None:
        stated = backend.configuration()
        shots, tasks = getattr(stated, "max_shots", None), getattr(stated, "max_experiments", None)
        self._pause = getattr(stated, "default_rep_delay", None) or _USUAL_PAUSE_SECONDS
        # Half of the time is left for long circuits, and for what the formula leaves out.
        job_shots = min(_SHOTS_PER_JOB, int(LONGEST_JOB_SECONDS / 2 / (self._pause + _USUAL_CIRCUIT_SECONDS)))
        self.limits = Limits(backend.num_qubits, None, shots, tasks, job_shots, True, _JOBS_PER_MINUTE)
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

    def measured_qubits(self, program: QuantumCircuit) -> tuple[int, ...]:
        read = {step.clbits[0]: step.qubits[0] for step in program.data if step.clbits}
        return tuple([program.find_bit(read[bit]).index for bit in program.clbits])

    def arrange(self, tasks: Sequence[DeviceTask]) -> list[list[Placed]]:
        return self._placer.arrange(tasks)

    def cost(self, tasks: Sequence[DeviceTask]) -> float:
        """IBM's formula: each shot takes a reset, the circuit, and the device's own pause."""
        target = self.backend.target
        reset = getattr(target.get(RESET, {}).get((0,)), "duration", None) or 0.0
        circuits = {id(part.program): part.program for task in tasks for part in parts_of(task)}
        seconds = {key: self._duration(circuit) for key, circuit in circuits.items()}
        lengths = (max(seconds[id(part.program)] for part in parts_of(task)) for task in tasks)
        return _JOB_SECONDS + sum(task.shots * (reset + length + self._pause) for task, length in zip(tasks, lengths))

    def for_hardware(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """With the quicker measurement that newer devices have for the middle of a circuit. Aer and pytket lack it."""
        if _MID_CIRCUIT_MEASURE not in self.backend.target or RESET not in circuit.count_ops():
            return circuit
        from qiskit_ibm_runtime.transpiler.passes import ConvertToMidCircuitMeasure

        return ConvertToMidCircuitMeasure(self.backend.target, _MID_CIRCUIT_MEASURE)(circuit)

    def _duration(self, circuit: QuantumCircuit) -> float:
        from qiskit.exceptions import QiskitError

        try:
            return float(self.for_hardware(circuit).estimate_duration(self.backend.target))
        except QiskitError:  # The device does not state how long each gate takes.
            return _USUAL_CIRCUIT_SECONDS

    @cached_property
    def _placer(self) -> Placer:
        return Placer(self.backend.target)


class FakeIbm(IbmTarget):
    summary = "an IBM device's gates, layout and recorded noise, on Aer: fake_bogota, fake_kingston, fake_miami..."

    def __init__(self, name: str) -> None:
        super().__init__(name)
        require("qiskit_aer", self.extra)
        provider = require("qiskit_ibm_runtime.fake_provider", self.extra)
        fakes = {fake.backend_name: fake for fake in vars(provider).values() if hasattr(fake, "backend_name")}
        fakes.pop(None, None)
        if name not in fakes:
            raise UsageError(f"IBM has no fake device {name!r}{suggest(name, fakes) or '.'} Known: {', '.join(fakes)}")
        self.adopt(fakes[name]())
        self._noise, self._simulator = RecordedNoise(self.backend.target), lru_cache(256)(self._noisy_simulator)

    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]:
        seeds = np.random.default_rng(seed).integers(1 << 40, size=len(tasks))
        histograms = []
        for task, own_seed in zip(tasks, seeds):
            gates = frozenset(instructions(task.program))
            width = len({qubit for _, place in gates for qubit in place})
            histograms += simulate(self._simulator(gates), [task], own_seed, width)
        return histograms

    def fit(self, circuit: Circuit) -> QuantumCircuit:
        routed = super().fit(circuit)
        if (width := len(used_qubits(routed))) > NOISY_QUBITS:
            raise LimitError(f"the circuit uses {width} qubits; noise is simulated on {NOISY_QUBITS}")
        return routed

    def _noisy_simulator(self, gates: frozenset[Instruction]) -> AerSimulator:
        from qiskit_aer import AerSimulator

        return AerSimulator(noise_model=self._noise.model(gates))
