"""Fit circuits to Quantinuum's H2, and run them on its local emulator."""

from __future__ import annotations

from qnlpc.backends.devices.base import EMULATED_QUBITS
from qnlpc.backends.devices.ion_trap import IonTrap
from qnlpc.backends.devices.tket_backend import TketDevice
from qnlpc.ir.errors import require


class H2(IonTrap, TketDevice):
    """The limits come from pytket-quantinuum's own table, so compiling needs no account."""

    needs: tuple[str, ...] = ("pytket.extensions.quantinuum",)
    extra = "quantinuum"
    pulse = "PhasedX"
    lacks_loops = "H2 refuses any program with a loop"

    def __init__(self, name: str, machine: str) -> None:
        TketDevice.__init__(self, name, require("pytket.extensions.quantinuum", self.extra).QuantinuumBackend(machine))
        self.packing_qubits = self.limits.qubits or 0


class LocalEmulator(H2):
    summary = "Quantinuum's local emulator of H2, without noise"
    needs = (*H2.needs, "pytket_pecos")

    def __init__(self, name: str) -> None:
        require("pytket_pecos", self.extra)
        super().__init__(name, name)
        self.limits = self.limits._replace(qubits=EMULATED_QUBITS)
