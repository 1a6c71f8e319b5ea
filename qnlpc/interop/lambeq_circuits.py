"""lambeq's circuits, which are diagrams of gates, as lists of operations on numbered qubits; and back."""

from __future__ import annotations

import cmath
import math
import re
from collections.abc import Iterable, Iterator
from itertools import count
from types import ModuleType
from typing import Any

from qnlpc.interop.layers import gather
from qnlpc.interop.words import Affine, with_words
from qnlpc.ir.circuit import DISCARD, POSTSELECT, Angle, Circuit, Op, decomposed, inverted
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError, require
from qnlpc.ir.gates import GATES
from qnlpc.ir.symbols import Slot
from qnlpc.ir.types import parse_type

_TYPE = r"((?:[^\W\d_][^\W_]*(?:\.[lr])*@?)*)"
_SYMBOL = re.compile(rf"(.*)_{_TYPE}_{_TYPE}(?:_(\d+))?", re.DOTALL)


def read_circuit(diagram: Any) -> Circuit:
    """One of lambeq's circuits as ours. A symbol that is named for no word becomes a box with one slot."""
    diagram = diagram.to_diagram()
    wires, fresh = list(range(len(diagram.dom))), count(len(diagram.dom))
    slots: dict[str, int] = {}
    ops: list[Op] = []
    log_scale = 0.0
    for box, offset in zip(diagram.boxes, diagram.offsets):
        kind, place = type(box).__name__, slice(offset, offset + len(box.dom))
        qubits = tuple(wires[place])
        if kind == "Swap":
            wires[place] = qubits[::-1]
        elif kind == "Ket":
            wires.insert(offset, next(fresh))
            if box.bit:
                ops.append(Op("x", (wires[offset],)))
        elif kind in ("Bra", "Discard"):
            if kind == "Bra" and box.bit:
                ops.append(Op("x", qubits))
            ops.append(Op(POSTSELECT if kind == "Bra" else DISCARD, qubits))
            del wires[place]
        elif kind in ("Scalar", "Sqrt") and (factor := complex(box.array)):
            log_scale += math.log(abs(factor))
            if phase := cmath.phase(factor):
                ops.append(Op("gphase", (), Angle(phase)))
        elif kind != "Measure":
            ops += _gates(box, qubits, slots)
    boxes = tuple(Box(name, (), ()) for name in slots)
    inputs = tuple(range(len(diagram.dom)))
    circuit = Circuit(next(fresh), tuple(ops), tuple(wires), boxes, (1,) * len(boxes), log_scale, inputs)
    return with_words(circuit, _meanings(slots))


def _meanings(names: Iterable[str]) -> list[Affine | None]:
    """The word's slot that each symbol stands for. A word has as many slots as its last symbol shows."""
    owners = list(map(owner_of, names))
    sizes: dict[Box | None, int] = {}
    for box, number in owners:
        sizes[box] = max(sizes.get(box, 0), (number or 0) + 1)
    return [Affine.of(Slot(box, sizes[box], number)) if box and number is not None else None for box, number in owners]


def owner_of(symbol: str) -> tuple[Box | None, int | None]:
    """The box that one of lambeq's symbols is named for, and which of its angles that is, as far as the name says."""
    match = _SYMBOL.fullmatch(re.sub(r"\\([:, ])", r"\1", symbol))
    if not match:
        return None, None
    return Box(match[1], parse_type(match[2]), parse_type(match[3])), None if match[4] is None else int(match[4])


def _gates(box: Any, qubits: tuple[int, ...], slots: dict[str, int]) -> list[Op]:
    whole, controls = box, []
    while type(box).__name__ == "Controlled":
        size = len(box.controlled.dom)
        controls.append(qubits[0 if box.distance > 0 else -1])
        box, qubits = box.controlled, qubits[-size:] if box.distance > 0 else qubits[:size]
    daggered = type(box).__name__ == "Daggered"
    box = box.box if daggered else box
    angle = None
    if hasattr(box, "phase"):
        if hasattr(box.phase, "scale"):
            angle = Angle.of(slots.setdefault(box.phase.name, len(slots))).scaled(box.phase.scale)
        else:
            angle = Angle(math.tau * float(box.phase))
    name = "c" * len(controls) + (box.name if angle is None else type(box).__name__).lower()
    on = (*controls, *qubits)
    if name in ("ccz", "cy"):
        before, after = ("h", "h") if name == "ccz" else ("sdg", "s")
        return [Op(before, qubits), Op(name[:-1] + "x", on), Op(after, qubits)]
    if name not in GATES:
        raise InputError(f"cannot read lambeq's {whole.name} box")
    # An odd rotation conjugates a fixed gate, which for S and T is to invert it.
    return inverted([Op(name, on, angle)]) if daggered != (box.z % 2 == 1) else [Op(name, on, angle)]


def circuit_boxes(circuit: Circuit, quantum: ModuleType) -> Iterator[tuple[Any, int]]:
    """Each of lambeq's boxes and its offset, for a circuit that reuses no qubit."""
    symbol = require("lambeq.backend", "lambeq").Symbol
    names = [name for box, slots in zip(circuit.boxes, circuit.slots) for name in _symbol_names(box, slots)]
    wires = list(circuit.inputs)
    fixed = {"sdg": quantum.S.dagger(), "tdg": quantum.T.dagger()}

    def lined_up(qubits: tuple[int, ...]) -> Iterator[tuple[Any, int]]:
        for qubit in qubits:
            if qubit not in wires:
                yield quantum.Ket(0), len(wires)
                wires.append(qubit)
        yield from ((quantum.SWAP, offset) for offset, _, _ in gather(wires, qubits))

    phase = 0.0
    for op in circuit.ops:
        if op.name == "gphase" and op.angle:
            # lambeq has no symbolic scalar. No probability depends on what is left out here.
            phase += op.angle.constant
        for name, qubits, angle in decomposed(op):
            yield from lined_up(qubits)
            offset, base = wires.index(qubits[0]), name.lstrip("c")
            if name in (POSTSELECT, DISCARD):
                yield quantum.Bra(0) if name == POSTSELECT else quantum.Discard(), offset
                del wires[offset]
                continue
            if angle is None:
                gates = [fixed[base] if base in fixed else getattr(quantum, base.upper())]
            else:
                turns = [symbol(names[slot], scale=factor) for slot, factor in angle.terms]
                if angle.constant:
                    turns.append(angle.constant / math.tau)
                gates = list(map(getattr(quantum, base.capitalize()), turns))
            for _ in qubits[1:]:
                gates = list(map(quantum.Controlled, gates))
            yield from ((gate, offset) for gate in gates)
    yield from lined_up(circuit.outputs)
    if circuit.log_scale or phase:
        yield quantum.Scalar(cmath.exp(circuit.log_scale + 1j * phase) if phase else math.exp(circuit.log_scale)), 0


def _symbol_names(box: Box, slots: int) -> list[str]:
    """What lambeq calls each of a box's angles."""
    if not box.dom and not box.cod and slots == 1:
        return [box.name]
    label = "_".join([box.name, *("@".join(map(str, type_)) for type_ in (box.dom, box.cod))])
    return [re.sub("([:, ])", r"\\\1", f"{label}_{slot}") for slot in range(slots)]
