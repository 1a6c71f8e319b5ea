"""For each kind of device: which errors its programs meet, and how mitigation varies them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from qnlpc.backends.devices.aer import Aer, recorded_noise, standard_gates, used_qubits
from qnlpc.backends.devices.base import Device
from qnlpc.backends.devices.emulators import AerModelEmulator, ModelEmulator, published_errors
from qnlpc.backends.devices.ibm_targets import IbmTarget
from qnlpc.backends.devices.ion_trap import IonTrap
from qnlpc.backends.devices.quantinuum import H2
from qnlpc.backends.noise.measured import Step
from qnlpc.backends.noise.qiskit_programs import AerErrors
from qnlpc.backends.noise.variants import Variant, varied_circuit, varied_qiskit
from qnlpc.ir.errors import UsageError


def errors_of(device: Device) -> Callable[[Any], list[Step]]:
    """A function from what the device's `fit` returns to the steps that it runs, with their errors."""
    if isinstance(device, ModelEmulator):
        return device.model.applied
    if isinstance(device, AerModelEmulator):
        return AerErrors(device.model).applied
    if isinstance(device, H2):
        return published_errors(device)
    if isinstance(device, IbmTarget):
        device.connect()
        near = lru_cache(64)(lambda qubits: AerErrors(recorded_noise(device.backend.target, qubits)))
        return lambda program: near(used_qubits(program)).applied(program)
    raise unknown_noise(device.name)


def unknown_noise(name: str) -> UsageError:
    return UsageError(
        f"no error rates are known for {name!r}; --noise takes an IBM device or an H2, such as fake_kingston or "
        "fake_H2-1, or a noise model in a .json file"
    )


def variants_of(device: Device) -> Callable[[Any, Variant], Any]:
    """A function from one of the device's programs to a variant of it, on the same qubits."""
    if isinstance(device, IonTrap):
        return lambda program, variant: replace(program, shape=varied_circuit(program.shape, variant))
    if isinstance(device, IbmTarget):
        return lambda program, variant: varied_qiskit(program, variant, standard_gates(device.backend.target))
    if isinstance(device, Aer | AerModelEmulator):
        native = device.simulator.operation_names if isinstance(device, Aer) else device.model.basis_gates
        return lambda program, variant: varied_qiskit(program, variant, standard_gates(native))
    if type(device).fit is Device.fit:
        return varied_circuit
    raise UsageError(f"qnlpc cannot mitigate errors on {device.name}, which compiles its circuits in its own way")
