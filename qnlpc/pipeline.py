"""Which passes run for which purpose, and the memory of what they made of each shape."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, TypeAlias

from qnlpc.angles import Angles, angles_of
from qnlpc.backends.qasm import QasmTemplate
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import UsageError
from qnlpc.ir.network import Network
from qnlpc.ir.unit import IR, level_name
from qnlpc.passes import levels
from qnlpc.passes.ansatz import Ansatz, CircuitAnsatz
from qnlpc.passes.base import Pass
from qnlpc.passes.manager import PassManager
from qnlpc.passes.to_network import circuit_to_network

_RECENT_SHAPES, _RECURRING_SHAPES, _NOTED_SHAPES = 32, 512, 1 << 16

Source: TypeAlias = Diagram | Circuit | Network


@dataclass
class _Shape:
    """What the passes made of one shape of sentence."""

    ir: IR
    templates: dict[tuple[int, bool], QasmTemplate] = field(default_factory=dict)


class _Shapes:
    """Keeps the latest shapes, and those that have come twice.

    Most shapes of real text never come again. Keeping those would push out the few that do, and would give Python's
    collector much to scan.
    """

    def __init__(self) -> None:
        self._recent: dict[Hashable, _Shape] = {}
        self._recurring: dict[Hashable, _Shape] = {}
        self._noted: set[int] = set()

    def get(self, key: Hashable) -> _Shape | None:
        return self._recurring.get(key) or self._recent.get(key)

    def add(self, key: Hashable, shape: _Shape) -> None:
        note = hash(key)
        kept, most = (self._recurring, _RECURRING_SHAPES) if note in self._noted else (self._recent, _RECENT_SHAPES)
        if len(kept) == most:
            del kept[next(iter(kept))]
        kept[key] = shape
        if len(self._noted) == _NOTED_SHAPES:
            self._noted.clear()
        self._noted.add(note)


class Pipeline:
    """The passes of `level`, or else a user's `own` passes, with `ansatz` added unless they name one."""

    def __init__(
        self, manager: PassManager, ansatz: Ansatz, level: int, own: Sequence[Pass] | None = None, *, reuse: bool = True
    ) -> None:
        self.manager = manager
        self.ansatz = next((pass_ for pass_ in own or () if isinstance(pass_, Ansatz)), ansatz)
        self.is_exact = own is None
        """A level's passes keep the meaning, so exact evaluation skips them. A user's own passes may not."""
        self.passes = levels.pipeline(ansatz, level, reuse=reuse) if own is None else list(own)
        self.on_diagrams = list(takewhile(lambda p: p.accepts is Diagram and p is not self.ansatz, self.passes))
        if self.ansatz not in self.passes:
            self.passes.insert(len(self.on_diagrams), ansatz)
        self._before_binding = list(takewhile(lambda pass_: not pass_.needs_angles, self.passes))
        self._after_binding = self.passes[len(self._before_binding) :]
        self.needs_angles = bool(self._after_binding)
        self._before_repeating = levels.repeating_pipeline(level) if own is None else self._after_binding
        self._multiplies_words = own is None and level == 3
        self._by_shape = all(pass_.by_shape for pass_ in self._before_binding)
        self._shapes = _Shapes()

    def __getstate__(self) -> dict[str, Any]:
        """Workers are sent the passes, but not all that those have made so far."""
        return vars(self) | {"_shapes": _Shapes()}

    def lowered(self, source: Source) -> IR:
        return self._with_words(self._shape(source), source)

    def circuit(self, source: Source, angles: Angles, *, repeat: bool = False) -> Circuit:
        circuit = _as_circuit(self.lowered(source))
        circuit = circuit.bind(angles_of(angles, circuit))
        if self._multiplies_words and isinstance(source, Diagram):
            circuit = self._with_words_multiplied(source, angles, circuit)
        return _as_circuit(self.manager.run(self._before_repeating if repeat else self._after_binding, circuit))

    def network(self, source: Source) -> Network:
        ir: Any = source
        if isinstance(ir, Diagram) and not self.is_exact:
            ir = self.manager.run(self.on_diagrams, ir)
        if isinstance(ir, Diagram):
            return self.ansatz.network(ir)
        return circuit_to_network(ir) if isinstance(ir, Circuit) else ir

    def template(self, source: Source, version: int, *, repeat: bool = False) -> tuple[QasmTemplate, Circuit]:
        """The program of the source's shape, laid out before any pass that needs angles; and whose slots it has."""
        shape = self._shape(source)
        circuit = _as_circuit(self._with_words(shape, source))
        if (version, repeat) not in shape.templates:
            arranged = self.manager.run(self._before_repeating if repeat and self.is_exact else [], circuit)
            shape.templates[version, repeat] = lay_out(_as_circuit(arranged), version, repeat=repeat)
        return shape.templates[version, repeat], circuit

    def _shape(self, source: Source) -> _Shape:
        if not isinstance(source, Diagram):
            remaining = [p for p in self._before_binding if p.accepts is not Diagram and isinstance(source, Circuit)]
            return _Shape(self.manager.run(remaining, source))
        if self.manager.after or not self._by_shape:
            return _Shape(self.manager.run(self._before_binding, source))
        key = source.shape
        shape = self._shapes.get(key)
        if shape is None:
            shape = _Shape(self.manager.run(self._before_binding, source))
            self._shapes.add(key, shape)
        return shape

    def _with_words(self, shape: _Shape, source: Source) -> IR:
        """A remembered shape still has the words of the first sentence that had it."""
        result: Any = shape.ir
        return replace(result, boxes=source.boxes) if self._by_shape and result.boxes is not source.boxes else result

    def _with_words_multiplied(self, diagram: Diagram, angles: Angles, plain: Circuit) -> Circuit:
        """Run the level's passes again on words that have been multiplied out, and keep the cheaper circuit."""
        from qnlpc.passes.cost import Cost
        from qnlpc.passes.multiplying import can_multiply, multiply_words

        ansatz = self.ansatz
        if not isinstance(ansatz, CircuitAnsatz) or not can_multiply(ansatz, diagram):
            return plain
        bent: Any = self.manager.run(self.on_diagrams, diagram)
        on_circuits = self._before_binding[len(self.on_diagrams) + 1 :]
        circuit = _as_circuit(self.manager.run(on_circuits, multiply_words(ansatz, bent, angles.of)))
        return circuit if Cost.of(circuit).beats(Cost.of(plain)) else plain


def lay_out(circuit: Circuit, version: int, *, repeat: bool = False) -> QasmTemplate:
    if not repeat:
        return QasmTemplate(circuit, version)
    from qnlpc.backends.repeating import RepeatingTemplate

    return RepeatingTemplate(circuit, version)


def _as_circuit(ir: IR) -> Circuit:
    if not isinstance(ir, Circuit):
        raise UsageError(f"this needs a circuit, but the ansatz and the passes give a {level_name(type(ir))}")
    return ir
