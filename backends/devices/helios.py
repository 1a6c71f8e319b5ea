"""Quantinuum's Helios, which runs QIR with loops, and Selene, its emulator."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qnlpc.backends.devices.base import EMULATED_QUBITS, DeviceTask, Histogram, Limits
from qnlpc.backends.devices.faults import DeviceError, quotable
from qnlpc.backends.devices.ion_trap import IonCircuit, IonTrap, submitted
from qnlpc.backends.measurement import REGISTER_BITS
from qnlpc.ir.errors import require

HELIOS_QUBITS = 98
_SHOTS_IN_MEMORY = 100_000


class Helios(IonTrap):
    needs: tuple[str, ...] = ("qir_qis",)
    extra = "qir"
    limits = Limits(qubits=HELIOS_QUBITS)
    packing_qubits = HELIOS_QUBITS
    lacks_loops = ""

    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]:
        raise DeviceError("this is only a target; the backends Helios-1 and selene run its programs")

    def bitcode(self, circuit: IonCircuit) -> bytes:
        return bytes(require("qir_qis", self.extra).qir_ll_to_bc(circuit.qir()))


def tagged_histogram(shots: Iterable[Iterable[tuple[str, Any]]], bits: int | None = None) -> Histogram:
    """Count the shots of a `submitted` program, whose registers come as integers under tags that end in their names.

    Without `bits`, the last register is padded with zeros. A shot that was cut short is left out.
    """
    rows = [{tag.rpartition(":")[2]: value for tag, value in shot} for shot in shots]
    registers = sorted({name for row in rows for name in row if name.rstrip("0123456789") == "c"})
    whole = (row for row in rows if registers and all(name in row for name in registers))
    return dict(Counter("".join(f"{row[r]:0{REGISTER_BITS}b}"[::-1] for r in registers)[:bits] for row in whole))


class Selene(Helios):
    summary = "Quantinuum's emulator of Helios, without noise; builds each sentence's QIR into a program"
    needs, extra = (*Helios.needs, "selene_sim"), "selene"
    limits = Limits(qubits=EMULATED_QUBITS, shots=_SHOTS_IN_MEMORY)

    def run(self, tasks: Sequence[DeviceTask], seed: int) -> list[Histogram]:
        histograms = []
        for task in tasks:
            circuit = submitted(task)
            shots = self.execute(self.bitcode(circuit), circuit.width, task.shots, seed)
            histograms.append(tagged_histogram(shots, len(circuit.readout.bits)))
            # Each shot's seed is one more than the last's.
            seed += task.shots
        return histograms

    def execute(self, bitcode: bytes, qubits: int, shots: int, seed: int) -> list[list[tuple[str, Any]]]:
        """What each shot of a QIR program records."""
        selene = require("selene_sim", self.extra)
        from selene_helios_qis_plugin import HeliosInterface

        class Interface(HeliosInterface):
            @property
            def link_flags(self) -> list[str]:
                # The linker would spend half a minute building these two libraries, and our programs call neither.
                unused = ["-fno-compiler-rt", "-fno-ubsan-rt"] if sys.platform == "linux" else []
                return [*super().link_flags, *unused]

        with TemporaryDirectory(prefix="qnlpc-selene-") as folder:
            try:
                built = selene.build(bitcode, "sentence", build_dir=Path(folder), interface=Interface())
                return list(map(list, built.run_shots(selene.Quest(), qubits, shots, random_seed=seed)))
            except Exception as error:  # Selene's errors share no class, and end with their cause.
                raise DeviceError(f"Selene failed: {quotable(str(error)[-300:])}") from None
