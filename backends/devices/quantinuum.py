"""Fit circuits to Quantinuum's H2, and run them on its local emulator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from qnlpc.backends.devices.base import EMULATED_QUBITS
from qnlpc.backends.devices.tket_backend import TketDevice, squashed, substituted
from qnlpc.ir.errors import require

if TYPE_CHECKING:
    import pytket


def hqc(circuit: pytket.Circuit, shots: int) -> float:
    """Quantinuum's price for one program. Rz is free; preparing, measuring and resetting a qubit cost the same."""
    from pytket import OpType

    readouts = circuit.n_qubits + circuit.n_gates_of_type(OpType.Measure) + circuit.n_gates_of_type(OpType.Reset)
    return float(
        5 + shots * (circuit.n_gates_of_type(OpType.PhasedX) + 10 * circuit.n_2qb_gates() + 5 * readouts) / 5000
    )


class H2(TketDevice):
    """Gates and limits come from pytket-quantinuum's own table, so compiling needs no account."""

    needs: tuple[str, ...] = ("pytket.extensions.quantinuum",)
    extra = "quantinuum"
    takes_qir = True

    def __init__(self, name: str, machine: str) -> None:
        vendor = require("pytket.extensions.quantinuum", self.extra)
        # With implicit swaps, the qubits that an emitted program names would not be those that it measures.
        settings = vendor.QuantinuumBackendCompilationConfig(allow_implicit_swaps=False)
        TketDevice.__init__(self, name, vendor.QuantinuumBackend(machine, compilation_config=settings))

    def native(self, program: pytket.Circuit, angles: Sequence[float]) -> pytket.Circuit:
        return squashed(substituted(program, angles), "PhasedX")


class LocalEmulator(H2):
    summary = "Quantinuum's local emulator of H2, without noise"
    needs = (*H2.needs, "pytket_pecos")

    def __init__(self, name: str) -> None:
        require("pytket_pecos", self.extra)
        super().__init__(name, name)
        self.limits = self.limits._replace(qubits=EMULATED_QUBITS)
