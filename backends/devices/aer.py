"""Circuits for Qiskit, and its Aer simulator."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import groupby
from operator import add
from typing import TYPE_CHECKING, Any, SupportsInt

import numpy as np

from qnlpc.backends.devices.base import Device, DeviceTask, Histogram, Limits
from qnlpc.backends.devices.faults import DeviceError, quotable
from qnlpc.backends.devices.forked import interruptibly
from qnlpc.backends.measurement import MEASURE, plan_readout
from qnlpc.backends.noise.measured import Step, steps_of
from qnlpc.ir.channels import Channel
from qnlpc.ir.circuit import RESET, Angle, Circuit, without_reuse
from qnlpc.ir.errors import require

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit.transpiler import Target
    from qiskit_aer import AerSimulator
    from qiskit_aer.noise import NoiseModel

Instruction = tuple[str, tuple[int, ...]]
"""A gate's name, and the numbers of its qubits."""

BITS = "c"
NOISY_QUBITS = 24
# Aer simulates a circuit once if all measurements come last, and otherwise once per shot. Up to this width
# the single wide simulation is the faster.
_UNFOLDED_QUBITS = 18
_SMALL_QUBITS = 14
# Ctrl-C can wait for a simulation this short.
_BRIEF_SECONDS = 0.3


def to_qiskit(shape: Circuit) -> QuantumCircuit:
    """A measured circuit with one register, whose parameter k is slot k."""
    return measured_to_qiskit(steps_of(plan_readout(shape)), shape.width)


def measured_to_qiskit(steps: Sequence[Step], width: int) -> QuantumCircuit:
    """As `to_qiskit`. A channel becomes an instruction that only Aer can run."""
    from qiskit.circuit import ClassicalRegister, ParameterVector, QuantumCircuit, QuantumRegister
    from qiskit.quantum_info import Kraus

    bits = sum(step.op.name == MEASURE for step in steps)
    circuit = QuantumCircuit(QuantumRegister(width, "q"), ClassicalRegister(bits, BITS))
    used = [slot for step in steps if step.op.angle for slot, _ in step.op.angle.terms]
    slots = ParameterVector("p", max(used, default=0) + 1)

    def formula(angle: Angle) -> object:
        terms = [slots[slot] if factor == 1 else factor * slots[slot] for slot, factor in angle.terms]
        return reduce(add, [*terms, angle.constant] if angle.constant or not terms else terms)

    instruction = cache(lambda channel: Kraus(list(channel.operators)).to_instruction())
    for (name, qubits, angle), bit, _ in steps:
        if name == MEASURE:
            circuit.measure(*qubits, bit)
        elif isinstance(name, Channel):
            circuit.append(instruction(name), qubits[::-1], copy=False)
        else:
            getattr(circuit, name)(*([formula(angle)] if angle else []), *qubits)
    return circuit


def standard_gates(names: Iterable[str]) -> tuple[str, ...]:
    """Those that Qiskit's transpiler takes as basis gates."""
    from qiskit.circuit.library import get_standard_gate_name_mapping

    return tuple(sorted(get_standard_gate_name_mapping().keys() & set(names)))


def instructions(circuit: QuantumCircuit) -> Iterator[Instruction]:
    number = {qubit: index for index, qubit in enumerate(circuit.qubits)}
    return ((step.name, tuple([number[qubit] for qubit in step.qubits])) for step in circuit.data)


def used_qubits(circuit: QuantumCircuit) -> frozenset[int]:
    return frozenset(circuit.find_bit(qubit).index for step in circuit.data for qubit in step.qubits)


class RecordedNoise:
    """Aer's models of parts of a device. The whole takes many seconds, so each gate's errors are made when needed."""

    def __init__(self, whole: Target) -> None:
        self._whole, self._errors = whole, cache(self._errors_of)

    def model(self, gates: Collection[Instruction]) -> NoiseModel:
        from qiskit_aer.noise import NoiseModel

        noise = NoiseModel(basis_gates=sorted({name for name, _ in gates}))
        for gate in sorted(gates):
            of_readout, of_gate = self._errors(*gate)
            for place, error in of_readout:
                noise.add_readout_error(error, place)
            for name, place, error in of_gate:
                noise.add_quantum_error(error, name, place)
        return noise

    def _errors_of(self, name: str, place: tuple[int, ...]) -> tuple[list[Any], list[Any]]:
        from qiskit.transpiler import Target
        from qiskit_aer.noise import device

        whole = self._whole
        part = Target(num_qubits=whole.num_qubits, dt=whole.dt, qubit_properties=whole.qubit_properties)
        part.add_instruction(whole.operation_from_name(name), {place: whole[name][place]}, name=name)
        return device.basic_device_readout_errors(target=part), device.basic_device_gate_errors(target=part)


def recorded_noise(whole: Target, qubits: frozenset[int]) -> NoiseModel:
    """The model of every gate on these qubits."""
    gates = [(name, place) for name, places in whole.items() for place in places if place and qubits.issuperset(place)]
    return RecordedNoise(whole).model(gates)


def slot_values(circuit: QuantumCircuit, angles: Sequence[float]) -> list[float]:
    """One for each of the circuit's parameters, some of which compiling may have dropped."""
    return [angles[parameter.index] for parameter in circuit.parameters]


def simulate(
    simulator: AerSimulator, tasks: Sequence[DeviceTask], seed: SupportsInt, noisy_qubits: int = 0, **options: object
) -> list[Histogram]:
    """Run tasks whose programs are Qiskit circuits, and whose shots are equal, in one call.

    Where Aer simulates shot by shot, the seeds of one circuit's shots run into the next's; send those alone.
    """
    # Aer's own `parameter_binds` silently leaves controlled rotations at zero.
    circuits = [circuit.assign_parameters(slot_values(circuit, angles)) for circuit, angles, _ in tasks]
    shots = tasks[0].shots

    def histograms() -> list[Histogram]:
        result = simulator.run(circuits, shots=shots, seed_simulator=int(seed), **options).result()
        if not result.success:
            raise DeviceError(f"Aer failed: {quotable(result.status)}")
        return [
            {format(int(key, 16), f"0{circuit.num_clbits}b")[::-1]: n for key, n in experiment.data.counts.items()}
            for circuit, experiment in zip(circuits, result.results, strict=True)
        ]

    is_brief = sum(_seconds(circuit, shots, noisy_qubits) for circuit in circuits) < _BRIEF_SECONDS
    return histograms() if is_brief else interruptibly(histograms)


def _seconds(circuit: QuantumCircuit, shots: int, noisy_qubits: int) -> float:
    """Roughly how long one core takes. Noise takes a pass for each shot, or for each row of a density matrix."""
    amplitudes = 1 << (noisy_qubits or circuit.num_qubits)
    passes = shots if RESET in circuit.count_ops() else min(shots, amplitudes) if noisy_qubits else 1
    per_gate = 1e-6 + amplitudes * (2e-8 if noisy_qubits else 2e-9)
    return 1e-6 * shots + passes * len(circuit) * per_gate


class Aer(Device):
    summary = "Qiskit's simulator, without noise"
    needs, extra = ("qiskit_aer",), "aer"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.simulator = require("qiskit_aer", self.extra).AerSimulator(method="statevector")
        self.limits = Limits(qubits=self.simulator.configuration().n_qubits)

    def fit(self, circuit: Circuit) -> QuantumCircuit:
        self.check_width(circuit.width)
        unfolded = without_reuse(circuit)
        return to_qiskit(unfolded if unfolded.width <= _UNFOLDED_QUBITS else circuit)

    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]:
        def batch(task: DeviceTask) -> object:
            small = task.program.num_qubits <= _SMALL_QUBITS and RESET not in task.program.count_ops()
            return task.shots if small else object()

        seeds, histograms = np.random.default_rng(seed), []
        for shots, alike in groupby(tasks, batch):
            # Threads pay off across small circuits, and within the others.
            across = 0 if isinstance(shots, int) else 1
            histograms += simulate(
                self.simulator, list(alike), seeds.integers(1 << 40), max_parallel_experiments=across
            )
        return histograms
