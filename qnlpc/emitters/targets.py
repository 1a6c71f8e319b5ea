"""The formats of `compile --target`: each circuit as the device would run it."""

from __future__ import annotations

import json
from collections.abc import Callable

from qnlpc.backends.devices import open_device
from qnlpc.backends.devices.base import Device
from qnlpc.backends.devices.helios import Helios
from qnlpc.backends.devices.ion_trap import lowered
from qnlpc.backends.devices.native_qasm import native_qasm
from qnlpc.backends.devices.shapes import Shapes
from qnlpc.backends.devices.tket_backend import bit_order
from qnlpc.backends.engine import EXACT_BACKENDS
from qnlpc.backends.qasm import bit_names
from qnlpc.backends.repeating import has_loops, nest_loops
from qnlpc.compiler import Compiler
from qnlpc.emitters.format import Artefact, Format
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import UsageError

_FORMATS = ("qasm2", "qasm3", "tket", "qir", "qir-rus")


def for_target(target: object, emit: str, plain: Callable[[str], Format]) -> Format:
    """The format `emit`, fitted to a name, a `Device` or a pytket `Backend`.

    `plain` finds the format for a device that has no native form.
    """
    if emit not in _FORMATS:
        raise UsageError(f"--target goes with --emit {', '.join(_FORMATS)}, not {emit}")
    if target in EXACT_BACKENDS:
        raise UsageError(f"{target} is not a device; leave out --target")
    device = open_device(target)
    if emit == "qir-rus":
        device.check_loops()
    if emit.startswith("qir"):
        if not device.takes_qir:
            raise UsageError(f"{device.name} does not take QIR")
        return _qir_format(device, repeat=emit == "qir-rus")
    device.connect()
    return _native_format(device, emit, plain)


def _native_format(device: Device, emit: str, plain: Callable[[str], Format]) -> Format:
    shapes = Shapes(device)

    def fitted(compiler: Compiler, sentence: Sentence) -> Artefact:
        (program, readout), angles = shapes.fit(compiler.circuit(sentence))
        circuit = device.native(program, angles)
        if circuit is None:
            return plain(emit).emit(compiler, sentence)
        details = readout.manifest() | _about(device)
        if emit == "tket":
            details["bits"] = [str(bit) for bit in bit_order(circuit.bits)]
            text = json.dumps(circuit.to_dict()) + "\n"
        else:
            text = native_qasm(circuit, int(emit[-1]), _comments("//", sentence, details))
        return Artefact(text, details | {"two_qubit_gates": circuit.n_2qb_gates()})

    if emit == "tket":
        return Format(".json", fitted, binds=True)
    return Format(".qasm", fitted, separator="\n", binds=True)


def _qir_format(device: Device, *, repeat: bool) -> Format:
    shapes = Shapes(device)

    def fitted(compiler: Compiler, sentence: Sentence) -> Artefact:
        circuit = compiler.circuit(sentence, repeat=repeat)
        if repeat and has_loops((looped := nest_loops(circuit)).ops):
            circuit = looped
        (program, readout), angles = shapes.fit(circuit)
        details = readout.manifest() | _about(device) | {"bits": bit_names(readout.registers)}
        if has_loops(circuit.ops):
            details["retried"] = len(readout.bits) - 1
        native = lowered(program, angles)
        gates = sum(len(op.qubits) == 2 for op in native.readout.ops)
        return Artefact(_comments(";", sentence, details) + native.qir(), details | {"two_qubit_gates": gates})

    return Format(".ll", fitted, separator="\n", binds=True)


def _about(device: Device) -> dict[str, object]:
    return {"target": device.name} | ({"max_shots": device.limits.shots} if device.limits.shots else {})


def _comments(marker: str, sentence: Sentence, details: dict[str, object]) -> str:
    # ASCII JSON keeps a user's text inside its comment.
    return "".join(
        f"{marker} {key}: {json.dumps(value)}\n" for key, value in {"text": sentence.text, **details}.items()
    )


QIR, QIR_REPEATING = (_qir_format(Helios("Helios-1"), repeat=repeat) for repeat in (False, True))
