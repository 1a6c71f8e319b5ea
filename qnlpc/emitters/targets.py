"""The formats of `compile --target`: each circuit as the device would run it."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

from qnlpc.backends.devices import open_device
from qnlpc.backends.devices.base import Device
from qnlpc.backends.devices.helios import Helios, to_qir
from qnlpc.backends.devices.native_qasm import native_qasm
from qnlpc.backends.devices.shapes import Shapes
from qnlpc.backends.devices.tket_backend import bit_order
from qnlpc.backends.engine import EXACT_BACKENDS
from qnlpc.compiler import Compiler
from qnlpc.emitters.format import Artefact, Format
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import UsageError

if TYPE_CHECKING:
    import pytket


def _comments(marker: str, notes: dict[str, object]) -> str:
    # ASCII JSON keeps a user's text inside its comment.
    return "".join(f"{marker} {key}: {json.dumps(value)}\n" for key, value in notes.items())


_WRITERS: dict[str, tuple[str, Callable[[pytket.Circuit, dict[str, object]], str]]] = {
    "qasm2": (".qasm", lambda circuit, notes: native_qasm(circuit, 2, _comments("//", notes))),
    "qasm3": (".qasm", lambda circuit, notes: native_qasm(circuit, 3, _comments("//", notes))),
    "tket": (".json", lambda circuit, notes: json.dumps(circuit.to_dict()) + "\n"),
    "qir": (".ll", lambda circuit, notes: _comments(";", notes) + to_qir(circuit)),
}


def for_target(target: object, emit: str, plain: Callable[[str], Format]) -> Format:
    """The format `emit`, fitted to a name, a `Device` or a pytket `Backend`.

    `plain` finds the format for a device that has no native form.
    """
    if emit not in _WRITERS:
        raise UsageError(f"--target goes with --emit {', '.join(_WRITERS)}, not {emit}")
    if target in EXACT_BACKENDS:
        raise UsageError(f"{target} is not a device; leave out --target")
    device = open_device(target)
    if emit == "qir" and not device.takes_qir:
        raise UsageError(f"{device.name} does not take QIR")
    device.connect()
    return _fitted_format(device, emit, plain)


def _fitted_format(device: Device, emit: str, plain: Callable[[str], Format] | None = None) -> Format:
    shapes, (suffix, write) = Shapes(device), _WRITERS[emit]

    def fitted(compiler: Compiler, sentence: Sentence) -> Artefact:
        (program, readout), angles = shapes.fit(compiler.circuit(sentence))
        circuit = device.native(program, angles)
        if circuit is None:
            assert plain, "a device with no native form needs a plain format"
            return plain(emit).emit(compiler, sentence)
        details = readout.manifest() | {"target": device.name}
        if emit in ("tket", "qir"):
            details["bits"] = [str(bit) for bit in bit_order(circuit.bits)]
        if device.limits.shots:
            details["max_shots"] = device.limits.shots
        text = write(circuit, {"text": sentence.text, **details})
        return Artefact(text, details | {"two_qubit_gates": circuit.n_2qb_gates()})

    return Format(suffix, fitted, separator="" if emit == "tket" else "\n", binds=True)


QIR = _fitted_format(Helios("Helios-1"), "qir")
