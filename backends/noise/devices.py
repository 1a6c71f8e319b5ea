"""Which errors each kind of device has."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from qnlpc.backends.devices.aer import recorded_noise, used_qubits
from qnlpc.backends.devices.base import Device
from qnlpc.backends.devices.emulators import AerModelEmulator, ModelEmulator
from qnlpc.backends.devices.ibm_targets import IbmTarget
from qnlpc.backends.measurement import plan_readout
from qnlpc.backends.noise.measured import Step, steps_of
from qnlpc.backends.noise.qiskit_programs import AerErrors
from qnlpc.ir.errors import UsageError


def errors_of(device: Device) -> Callable[[Any], list[Step]]:
    """A function from what the device's `fit` returns to the steps that it runs, with their errors."""
    if isinstance(device, ModelEmulator):
        return lambda program: device.model.applied(steps_of(plan_readout(program)))
    if isinstance(device, AerModelEmulator):
        return AerErrors(device.model).applied
    if isinstance(device, IbmTarget):
        device.connect()
        near = lru_cache(64)(lambda qubits: AerErrors(recorded_noise(device.backend.target, qubits)))
        return lambda program: near(used_qubits(program)).applied(program)
    raise UsageError(
        f"no error rates are known for {device.name}; the noise can be that of an IBM device or an H2, "
        "such as fake_kingston or fake_H2-1, or a noise model in a .json file"
    )
