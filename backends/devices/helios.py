"""QIR for Quantinuum's Helios, and Selene, the emulator that runs it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from qnlpc.backends.devices.base import EMULATED_QUBITS, Device, DeviceTask, Histogram, Limits
from qnlpc.backends.devices.tket_backend import bit_order, squashed, substituted
from qnlpc.backends.tket import shape_to_tket
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.errors import UsageError, require

if TYPE_CHECKING:
    import pytket


def _rebased(circuit: pytket.Circuit) -> pytket.Circuit:
    """The circuit in Rx, Rz and ZZ. Helios's pulse is PhasedX, but its compiler lacks pytket-qir's name for that."""
    from pytket import OpType
    from pytket.passes import AutoRebase

    AutoRebase({OpType.Rx, OpType.Rz, OpType.ZZPhase}).apply(circuit)
    return circuit


def to_qir(circuit: pytket.Circuit) -> str:
    """A measured pytket circuit as QIR, adaptive profile. Each register is recorded as an integer, bit 0 lowest."""
    qir = require("pytket.qir", "qir")
    text = qir.pytket_to_qir(_rebased(circuit.copy()), "qnlpc", qir.QIRFormat.STRING, profile=qir.QIRProfile.ADAPTIVE)
    # pytket-qir still writes the name that this function had before the adaptive profile was settled.
    return str(text).replace("@__quantum__qis__read_result__body(", "@__quantum__rt__read_result(")


class Helios(Device):
    summary = "Quantinuum Helios, as a target only: compile --emit qir"
    needs: tuple[str, ...] = ("pytket.qir",)
    extra = "qir"
    takes_qir = True

    def fit(self, circuit: Circuit) -> pytket.Circuit:
        self.check_width(circuit.width)
        return _rebased(shape_to_tket(circuit))

    def native(self, program: pytket.Circuit, angles: Sequence[float]) -> pytket.Circuit:
        return squashed(substituted(program, angles), "Rx")

    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]:
        raise UsageError(
            "qnlpc does not submit to Helios; `compile --target Helios-1 --emit qir` writes its programs, "
            "and `--backend selene` runs them on its emulator"
        )


class Selene(Helios):
    summary = "Quantinuum's emulator of Helios, without noise; builds each sentence's QIR into a program"
    needs, extra = (*Helios.needs, "selene_sim", "qir_qis"), "selene"
    limits = Limits(qubits=EMULATED_QUBITS)

    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]:
        selene, qis = require("selene_sim", self.extra), require("qir_qis", self.extra)
        histograms = []
        for program, angles, shots in tasks:
            circuit = self.native(program, angles)
            bits = [(bit.reg_name, bit.index[0]) for bit in bit_order(circuit.bits)]
            with TemporaryDirectory(prefix="qnlpc-selene-") as folder:
                built = selene.build(qis.qir_ll_to_bc(to_qir(circuit)), "sentence", build_dir=Path(folder))
                seen = map(dict, built.run_shots(selene.Quest(), circuit.n_qubits, shots, random_seed=seed))
                histograms.append(dict(Counter("".join(str(shot[r] >> i & 1) for r, i in bits) for shot in seen)))
            # Each shot's seed is one more than the last's.
            seed += shots
        return histograms
