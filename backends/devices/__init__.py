"""Devices and emulators, found by name. No vendor's library is imported before its device is opened."""

from __future__ import annotations

from fnmatch import fnmatchcase

from qnlpc.backends.devices.base import Device, DeviceTask, Histogram, Limits, RemoteDevice, Status
from qnlpc.ir.errors import UsageError, suggest
from qnlpc.ir.support.registry import Registry

__all__ = ["DEVICES", "Device", "DeviceTask", "Histogram", "Limits", "RemoteDevice", "Status", "open_device"]

_HERE = "qnlpc.backends.devices"

# Each entry is called with the name that the user gave. A `*` stands for a family of names.
DEVICES = Registry(
    "backend",
    "qnlpc.backends",
    {
        "*.json": f"{_HERE}.emulators:ModelEmulator",
        "aer": f"{_HERE}.aer:Aer",
        "fake_*": f"{_HERE}.ibm_targets:FakeIbm",
        **dict.fromkeys(["fake_H2-1", "fake_H2-2"], f"{_HERE}.emulators:FakeH2"),
        "ibm_*": f"{_HERE}.ibm_runtime:IbmRuntime",
        "H2-1LE": f"{_HERE}.quantinuum:LocalEmulator",
        **dict.fromkeys(["H2-1", "H2-2", "H2-1E", "H2-2E"], f"{_HERE}.nexus:NexusH2"),
        **dict.fromkeys(["H2-1SC", "H2-2SC"], f"{_HERE}.nexus:H2Checker"),
        "H2-Emulator": f"{_HERE}.nexus:NexusEmulator",
        **dict.fromkeys(["Helios-1", "Helios-1E"], f"{_HERE}.nexus:NexusHelios"),
        "Helios-1SC": f"{_HERE}.nexus:HeliosChecker",
        "selene": f"{_HERE}.helios:Selene",
    },
)


def open_device(backend: object) -> Device:
    """Take a name, a noise model, a `Device` or a pytket `Backend`."""
    if isinstance(backend, str):
        backend = DEVICES.load(entry_for(backend))(backend)
    if isinstance(backend, Device):
        return backend
    from qnlpc.backends.devices.emulators import emulator_for

    if emulator := emulator_for(backend):
        return emulator
    if not hasattr(backend, "process_circuits"):
        raise UsageError(
            f"a backend is a name, a noise model, a Device or a pytket Backend, not {type(backend).__name__}"
        )
    from qnlpc.backends.devices.tket_backend import wrap

    return wrap(backend)  # type: ignore[arg-type]


def entry_for(name: str) -> str:
    """An entry of exactly this name comes before any family."""
    if name in DEVICES.builtin:
        return name
    entries = sorted(DEVICES.names(), key=lambda entry: "*" in entry)
    if found := next((entry for entry in entries if fnmatchcase(name, entry)), None):
        return found
    from qnlpc.backends.engine import EXACT_BACKENDS

    known = [*EXACT_BACKENDS, *entries]
    raise UsageError(f"there is no backend {name!r}{suggest(name, known) or '.'} Known: {', '.join(known)}")
