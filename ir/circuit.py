"""Circuits: a flat list of operations on numbered qubits, with angles affine in parameter slots."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from qnlpc.ir.channels import Channel
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import VerificationError
from qnlpc.ir.gates import GATES

if TYPE_CHECKING:
    import networkx

POSTSELECT, DISCARD, RESET = "postselect", "discard", "reset"
MAX_QUBITS = MAX_SLOTS = 10_000_000
LOG_ROOT_TWO = math.log(2) / 2
# A named tuple's constructor is a Python function. The hot loops make millions, so they go round it.
_new = tuple.__new__


class Angle(NamedTuple):
    """An angle in radians: `constant + Σ coefficient · angles[slot]` over the (slot, coefficient) `terms`."""

    constant: float = 0.0
    terms: tuple[tuple[int, float], ...] = ()

    @staticmethod
    def of(slot: int) -> Angle:
        return Angle(0.0, ((slot, 1.0),))

    def value(self, angles: Sequence[float]) -> float:
        total = self.constant
        for slot, coefficient in self.terms:
            total += coefficient * angles[slot]
        return total

    def scaled(self, factor: float) -> Angle:
        return _new(Angle, (self.constant * factor + 0.0, tuple([(slot, c * factor) for slot, c in self.terms])))

    def shifted(self, slots: int) -> Angle:
        return _new(Angle, (self.constant, tuple([(slot + slots, c) for slot, c in self.terms])))

    def plus(self, other: Angle) -> Angle:
        if not (self.terms and other.terms):
            return _new(Angle, (self.constant + other.constant, self.terms or other.terms))
        terms = dict(self.terms)
        for slot, coefficient in other.terms:
            terms[slot] = terms.get(slot, 0.0) + coefficient
        return Angle(self.constant + other.constant, tuple(sorted([term for term in terms.items() if term[1]])))

    def is_whole_turns(self) -> bool:
        """Whether the angle is a constant multiple of 2π, to within rounding."""
        return not self.terms and abs(math.remainder(self.constant, math.tau)) < 1e-14

    def verify(self, slots: int) -> None:
        if not all(0 <= slot < slots for slot, _ in self.terms):
            raise VerificationError(f"an angle uses a slot beyond the {slots} that are declared")
        if not all(map(math.isfinite, [self.constant, *(coefficient for _, coefficient in self.terms)])):
            raise VerificationError("an angle is not finite")


class Op(NamedTuple):
    """A gate of the table or a `Channel`; or `postselect` (⟨0|), `discard`, or the `reset` that may follow those."""

    name: str
    qubits: tuple[int, ...]
    angle: Angle | None = None


new_op: Callable[[tuple[str, tuple[int, ...], Angle | None]], Op] = partial(_new, Op)


@dataclass(frozen=True, slots=True)
class Circuit:
    """Qubits start in |0⟩, except the `inputs`. `outputs` are measured last, most significant first.

    Box i owns the next `slots[i]` parameter slots. The circuit means its post-selected amplitudes times
    exp(`log_scale`), kept as a logarithm because long sentences overflow a float.
    """

    width: int
    ops: tuple[Op, ...]
    outputs: tuple[int, ...]
    boxes: tuple[Box, ...] = ()
    slots: tuple[int, ...] = ()
    log_scale: float = 0.0
    inputs: tuple[int, ...] = ()

    def __repr__(self) -> str:
        return f"<Circuit of {len(self.ops)} operations on {self.width} qubits, with {sum(self.slots)} free angles>"

    @property
    def is_symbolic(self) -> bool:
        """Whether any angle still depends on a slot."""
        return any(op.angle and op.angle.terms for op in self.ops)

    @property
    def is_noisy(self) -> bool:
        """Whether it holds a channel."""
        return Channel in map(type, map(itemgetter(0), self.ops))

    def bind(self, angles: Sequence[float]) -> Circuit:
        """Give every slot its number."""
        return replace(self, ops=bound(self.ops, angles), boxes=(), slots=())

    def to_networkx(self) -> networkx.MultiDiGraph:
        """An acyclic graph of the operations, by number, and of `("input", n)` and `("output", n)`.

        An edge follows a qubit from one operation to the next.
        """
        import networkx

        graph = networkx.MultiDiGraph(width=self.width, log_scale=self.log_scale)
        owners = [box.name for box, slots in zip(self.boxes, self.slots) for _ in range(slots)]
        latest: dict[int, Hashable] = {}

        def add(key: Hashable, kind: str, qubits: tuple[int, ...], angle: Angle | None = None) -> None:
            words = tuple(dict.fromkeys(owners[slot] for slot, _ in angle.terms)) if angle else ()
            graph.add_node(key, kind=kind, qubits=qubits, angle=angle, words=words)
            for qubit in qubits:
                if qubit in latest:
                    graph.add_edge(latest[qubit], key, qubit, qubit=qubit)
                latest[qubit] = key

        for place, qubit in enumerate(self.inputs):
            add(("input", place), "input", (qubit,))
        for number, op in enumerate(self.ops):
            add(number, op.name, op.qubits, op.angle)
        for place, qubit in enumerate(self.outputs):
            add(("output", place), "output", (qubit,))
        return graph

    def verify(self) -> None:
        verify_slots(self.boxes, self.slots, self.log_scale)
        if self.width > MAX_QUBITS:
            raise VerificationError(f"a circuit has at most {MAX_QUBITS:,} qubits")
        slots = sum(self.slots)
        live, ended = set(self.inputs), set[int]()
        self._verify_qubits("inputs", self.inputs, ended)
        for index, (name, qubits, angle) in enumerate(self.ops):
            place = f"operation {index} ({name:.40})"
            gate = name if isinstance(name, Channel) else GATES.get(name)
            if gate is None and name not in (POSTSELECT, DISCARD, RESET):
                known = ", ".join([*GATES, POSTSELECT, DISCARD, RESET])
                raise VerificationError(f"{place} is not one of {known}, nor a channel")
            width, rotates = gate.width if gate else 1, name in GATES and bool(GATES[name].frequency)
            if len(qubits) != width or (angle is not None) != rotates:
                raise VerificationError(f"{place} takes {width} qubit(s) and {'one' if rotates else 'no'} angle")
            if angle is not None:
                angle.verify(slots)
            if name == RESET:
                if qubits[0] not in ended:
                    raise VerificationError(f"{place}: q{qubits[0]} must be post-selected or discarded first")
                ended.remove(qubits[0])
                continue
            self._verify_qubits(place, qubits, ended)
            if gate:
                live.update(qubits)
            else:
                live.discard(qubits[0])
                ended.add(qubits[0])
        self._verify_qubits("outputs", self.outputs, ended)
        if loose := live.difference(self.outputs):
            raise VerificationError(f"q{min(loose)} is neither an output, nor post-selected, nor discarded")

    def _verify_qubits(self, place: str, qubits: Sequence[int], ended: set[int]) -> None:
        if len(set(qubits)) != len(qubits) or not all(0 <= qubit < self.width for qubit in qubits):
            raise VerificationError(f"{place}: the qubits must differ, and lie below {self.width}")
        if gone := ended.intersection(qubits):
            raise VerificationError(f"{place}: q{min(gone)} has ended, and needs a reset")


def verify_slots(boxes: Sequence[Box], slots: Sequence[int], log_scale: float) -> None:
    if len(boxes) != len(slots) or sum(slots) > MAX_SLOTS:
        raise VerificationError(f"each box needs a number of slots, at most {MAX_SLOTS:,} in all")
    if not math.isfinite(log_scale):
        raise VerificationError("the scale is not finite")


def bound(ops: Iterable[Op], angles: Sequence[float]) -> tuple[Op, ...]:
    result = []
    for op in ops:
        name, qubits, angle = op
        if angle and angle[1]:
            total, terms = angle
            for slot, coefficient in terms:
                total += coefficient * angles[slot]
            op = _new(Op, (name, qubits, _new(Angle, (total, ()))))
        result.append(op)
    return tuple(result)


def without_reuse(circuit: Circuit) -> Circuit:
    """Give a new qubit to whatever follows each reset."""
    if RESET not in map(itemgetter(0), circuit.ops):
        return circuit
    place, width = list(range(circuit.width)), circuit.width
    ops = []
    for name, qubits, angle in circuit.ops:
        if name == RESET:
            place[qubits[0]] = width
            width += 1
        else:
            ops.append(new_op((name, tuple(map(place.__getitem__, qubits)), angle)))
    return replace(circuit, width=width, ops=tuple(ops), outputs=tuple([place[qubit] for qubit in circuit.outputs]))


def transposed(gates: Sequence[Op]) -> list[Op]:
    """The gates of the transposed unitary."""
    result = []
    for op in reversed(gates):
        if GATES[op.name].symmetric:
            result.append(op)
        elif op.angle is not None:
            result.append(Op(op.name, op.qubits, op.angle.scaled(-1)))
        else:
            result += [op, Op("gphase", (), Angle(math.pi))]
    return result


def inverted(gates: Sequence[Op]) -> list[Op]:
    """The gates of the inverse unitary."""
    return [Op(GATES[name].inverse, qubits, angle and angle.scaled(-1)) for name, qubits, angle in reversed(gates)]


def decomposed(op: Op) -> Iterable[Op]:
    """Spell an operation in the gates of `qelib1.inc`, up to global phase."""
    pieces = GATES[op.name].decomposition if op.name in GATES else None
    if pieces is None:
        return [op]
    return [
        Op(
            name,
            tuple([op.qubits[q] for q in qubits]),
            op.angle.scaled(share) if op.angle and GATES[name].frequency else None,
        )
        for name, qubits, share in pieces
    ]
