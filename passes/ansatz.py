"""Ansätze: what each box of a diagram stands for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, cycle, islice
from typing import ClassVar

from qnlpc.ir.circuit import Angle, Circuit, Op
from qnlpc.ir.diagram import Box, Diagram
from qnlpc.ir.errors import LimitError, UsageError
from qnlpc.ir.network import Network
from qnlpc.ir.support.registry import Registry
from qnlpc.ir.types import Simple, Type
from qnlpc.passes.base import Pass
from qnlpc.passes.to_circuit import WordCircuit, diagram_to_circuit
from qnlpc.passes.to_network import Part, diagram_to_network, word_part

MAX_QUBITS_PER_WIRE = 64
MAX_LAYERS = 1000

ANSATZE = Registry(
    "ansatz",
    "qnlpc.ansatze",
    {
        "iqp": "qnlpc.passes.circuit_ansatze:IQP",
        "iqp-lorenz": "qnlpc.passes.circuit_ansatze:LorenzIQP",
        "sim4": "qnlpc.passes.circuit_ansatze:Sim4",
        "sim9": "qnlpc.passes.circuit_ansatze:Sim9",
        "sim9cx": "qnlpc.passes.circuit_ansatze:Sim9Cx",
        "sim14": "qnlpc.passes.circuit_ansatze:Sim14",
        "sim15": "qnlpc.passes.circuit_ansatze:Sim15",
        "strongly-entangling": "qnlpc.passes.circuit_ansatze:StronglyEntangling",
        "multiplexed": "qnlpc.passes.multiplexed:Multiplexed",
        "ghz": "qnlpc.passes.ghz:GHZ",
        "tensor": "qnlpc.passes.tensor_ansatze:Dense",
        "mps": "qnlpc.passes.tensor_ansatze:MatrixProduct",
        "spider": "qnlpc.passes.tensor_ansatze:Spider",
    },
)


def parse_counts(spec: str | int | Mapping[str, int], option: str, low: int, high: int) -> dict[str, int]:
    """Read `n=2,s=1`. A bare number is the default for unnamed atoms, and comes back under `*`."""
    entries = [f"{atom}={n}" for atom, n in spec.items()] if isinstance(spec, Mapping) else str(spec).split(",")
    counts = {}
    for entry in filter(None, map(str.strip, entries)):
        match = re.fullmatch(r"(?:(\*|[^\W\d]\w*)\s*=\s*)?(\d{1,9})", entry)
        if not match or not low <= int(match[2]) <= high:
            raise UsageError(f"{option}: expected ATOM=NUMBER with a number from {low} to {high}, but found {entry!r}")
        counts[match[1] or "*"] = int(match[2])
    return counts


@dataclass(frozen=True)
class Ansatz(Pass):
    """Gives each wire a dimension and each box a tensor."""

    accepts = Diagram
    by_shape = True
    makes_circuits: ClassVar[bool] = False
    neutral_at_zero: ClassVar[bool] = False
    """Whether a box with all of its angles at zero favours no outcome and loses no input."""

    def dimension(self, wire: Simple) -> int:
        raise NotImplementedError

    def part(self, dom: Type, cod: Type) -> Part:
        raise NotImplementedError

    def slots_of(self, box: Box) -> int:
        """How many angles or weights the box has."""
        return self.part_of(box).slots

    def word_slots(self, box: Box) -> int:
        """How many of its first angles belong to the word, and mean the same in every type that has as many."""
        return self.slots_of(box)

    def network(self, diagram: Diagram) -> Network:
        """The tensor network that the exact backends contract."""
        return diagram_to_network(diagram, self.dimension, self.part_of)

    def part_of(self, box: Box) -> Part:
        part = self._parts.get(box[1:])
        if part is None:
            part = self._parts[box[1:]] = self.part(box.dom, box.cod)
        return part

    @cached_property
    def _parts(self) -> dict[tuple[Type, Type], Part]:
        return {}


@dataclass(frozen=True)
class CircuitAnsatz(Ansatz):
    """Lowers a diagram to a circuit. A subclass gives `name` and `gates`; all the rest derives from them.

    A box acts on as many qubits as its wider side, plus `ancillas`. Those that it does not hand on are
    post-selected in `basis`, or traced out if `discard` is set. A one-qubit box takes `rotations` angles.
    """

    qubits: str | int | Mapping[str, int] = field(default=1, hash=False)
    layers: int = 1
    rotations: int = 3
    ancillas: int = 0
    discard: bool = False
    basis: str = "z"

    makes_circuits = True
    single_qubit_axes: ClassVar[tuple[str, ...]] = ("rx", "rz")

    def __post_init__(self) -> None:
        for option in ("layers", "rotations", "ancillas"):
            if not 0 <= getattr(self, option) <= MAX_LAYERS:
                raise UsageError(f"{option} must be from 0 to {MAX_LAYERS}, not {getattr(self, option)}")
        if self.basis not in ("x", "z"):
            raise UsageError(f"the post-selection basis is x or z, not {self.basis!r}")
        self.width(Simple("n"))

    def gates(self, width: int, angles: Iterator[Angle]) -> Iterator[Op]:
        """The gates on two or more qubits. Each `next(angles)` is a new parameter."""
        raise NotImplementedError

    def __call__(self, diagram: Diagram) -> Circuit:
        return diagram_to_circuit(diagram, self.width, list(map(self.word_of, diagram.boxes)))

    def width(self, wire: Simple) -> int:
        return self._counts.get(wire.atom, self._counts["*"])

    def dimension(self, wire: Simple) -> int:
        return 1 << self.width(wire)

    def part(self, dom: Type, cod: Type) -> Part:
        return word_part(self.word_of(Box("", dom, cod)), dom, cod, self.width)

    def slots_of(self, box: Box) -> int:
        return self.word_of(box).slots

    def word_of(self, box: Box) -> WordCircuit:
        word = self._words_by_type.get(box[1:])
        if word is None:
            word = self._words_by_type[box[1:]] = self.box_circuit(box)
        return word

    def box_circuit(self, box: Box) -> WordCircuit:
        """The gates of a box. A subclass that tells its wires apart overrides this in place of `gates`."""
        return self.word_circuit(sum(map(self.width, box.dom)), sum(map(self.width, box.cod)))

    def word_circuit(self, inputs: int, outputs: int) -> WordCircuit:
        if (inputs, outputs) not in self._words:
            width = max(inputs, outputs) + self.ancillas
            if width * max(1, self.layers) > 1_000_000:
                raise LimitError(f"a word of {width:,} qubits and {self.layers} layers is too large")
            slots = count()
            angles = map(Angle.of, slots)
            if width == 1:
                gates = [Op(axis, (0,), next(angles)) for axis in islice(cycle(self.single_qubit_axes), self.rotations)]
            else:
                gates = list(self.gates(width, angles)) if width else []
            if self.basis == "x" and not self.discard:
                gates += [Op("h", (qubit,)) for qubit in range(outputs, width)]
            discards = self.discard and width > outputs
            self._words[inputs, outputs] = WordCircuit(width, inputs, outputs, tuple(gates), next(slots), discards)
        return self._words[inputs, outputs]

    @cached_property
    def _counts(self) -> dict[str, int]:
        return {"*": 1} | parse_counts(self.qubits, "qubits", 0, MAX_QUBITS_PER_WIRE)

    @cached_property
    def _words_by_type(self) -> dict[tuple[Type, Type], WordCircuit]:
        return {}

    @cached_property
    def _words(self) -> dict[tuple[int, int], WordCircuit]:
        return {}
