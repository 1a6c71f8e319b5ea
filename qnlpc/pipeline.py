"""Which passes run for which purpose, and the memory of what they made of each shape."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from qnlpc.angles import Angles, angles_of
from qnlpc.backends.qasm import QasmTemplate
from qnlpc.definition import Definition
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.diagram import Diagram, Kind
from qnlpc.ir.errors import UsageError
from qnlpc.ir.network import Network
from qnlpc.ir.unit import IR, level_name, require_noiseless
from qnlpc.passes import levels
from qnlpc.passes.ansatz import CircuitAnsatz
from qnlpc.passes.base import Pass
from qnlpc.passes.manager import PassManager
from qnlpc.passes.to_network import circuit_to_network

if TYPE_CHECKING:
    from qnlpc.passes.stitching import StitchBoxes

_RECENT_SHAPES, _RECURRING_SHAPES, _NOTED_SHAPES = 32, 512, 1 << 16

Source: TypeAlias = Diagram | Circuit | Network


@dataclass
class _Shape:
    """What the passes made of one shape of sentence: which `passes` they were, and whether rescaling may gain."""

    ir: IR
    passes: Sequence[Pass] = ()
    rescalable: bool = True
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
    """The passes of a definition, and then a user's `optimisations`, or else those of `level`.

    The exact backends need only the first, since optimisations keep the meaning.
    """

    def __init__(
        self,
        manager: PassManager,
        definition: Definition,
        level: int,
        optimisations: Sequence[Pass] | None = None,
        *,
        reuse: bool = True,
    ) -> None:
        self.manager, self.ansatz = manager, definition.ansatz
        self._for_repeating: list[Pass] = []
        if optimisations is None:
            for_circuits = levels.circuit_pipeline(level, reuse=reuse)
            optimisations = [*levels.diagram_pipeline(level), *(for_circuits if self.ansatz.makes_circuits else [])]
            self._for_repeating = levels.repeating_pipeline(level)
        # A pass that changes the circuit must see the same one at every level.
        self.on_diagrams = [pass_ for pass_ in definition.passes or optimisations if pass_.accepts is Diagram]
        on_circuits = [pass_ for pass_ in (*definition.passes, *optimisations) if pass_.accepts is not Diagram]
        self.passes = [*self.on_diagrams, self.ansatz, *on_circuits]
        self._before_binding = list(takewhile(lambda pass_: not pass_.needs_angles, self.passes))
        self._after_binding = self.passes[len(self._before_binding) :]
        self.needs_angles = bool(self._after_binding)
        self._by_shape = all(pass_.by_shape for pass_ in self._before_binding)
        self._shapes = _Shapes()
        self._defining: Pipeline | None = None
        if definition.passes:
            self._defining = Pipeline(manager, definition, level, ()) if optimisations else self

    def __getstate__(self) -> dict[str, Any]:
        """Workers are sent the passes, but not all that those have made so far."""
        return vars(self) | {"_shapes": _Shapes()}

    def watched_by(self, manager: PassManager) -> Pipeline:
        watched = copy(self)
        watched.manager = manager
        return watched

    def lowered(self, source: Source) -> IR:
        return self._with_words(self._shape(source), source)

    def circuit(self, source: Source, angles: Angles, *, repeat: bool = False) -> Circuit:
        shape = self._shape(source)
        circuit = _as_circuit(self._with_words(shape, source))
        passes = [self._with_angles(pass_, shape, source, angles) for pass_ in self._after_binding]
        if (repeat and self._for_repeating) or self._has_nothing_to_rescale(shape, source, angles):
            passes = [pass_ for pass_ in passes if pass_.name != "rescale-edges"]
        passes += self._for_repeating if repeat else []
        return _as_circuit(self.manager.run(passes, circuit.bind(angles_of(angles, circuit))))

    def for_device(self, source: Source, angles: Angles) -> Circuit:
        """As `circuit`, but with its slots still free, unless a pass needs the angles."""
        return self.circuit(source, angles) if self.needs_angles else _as_circuit(self.lowered(source))

    def network(self, source: Source, angles: Angles) -> Network:
        ir: IR = source
        if self._defining and not isinstance(source, Network):
            ir = (
                self._defining.circuit(source, angles)
                if self._defining.needs_angles
                else self._defining.lowered(source)
            )
        if isinstance(ir, Diagram):
            return self.ansatz.network(ir)
        return ir if isinstance(ir, Network) else circuit_to_network(_as_circuit(ir))

    def template(self, source: Source, version: int, *, repeat: bool = False) -> tuple[QasmTemplate, Circuit]:
        """The program of the source's shape, laid out before any pass that needs angles; and whose slots it has."""
        for pass_ in self._after_binding:
            if not pass_.exact:
                raise UsageError(f"{pass_.name} needs the angles, so they cannot be inputs; give a model or a seed")
        shape = self._shape(source)
        circuit = _as_circuit(self._with_words(shape, source))
        if (version, repeat) not in shape.templates:
            arranged = self.manager.run(self._for_repeating if repeat else [], circuit)
            shape.templates[version, repeat] = lay_out(_as_circuit(arranged), version, repeat=repeat)
        return shape.templates[version, repeat], circuit

    def _shape(self, source: Source) -> _Shape:
        if not isinstance(source, Diagram):
            require_noiseless(source)
            remaining = self._before_binding[len(self.on_diagrams) + 1 :] if isinstance(source, Circuit) else []
            return _Shape(self.manager.run(remaining, source))
        if self.manager.after or not self._by_shape:
            return self._lower(source)
        key = source.shape
        shape = self._shapes.get(key)
        if shape is None:
            shape = self._lower(source)
            self._shapes.add(key, shape)
        return shape

    def _lower(self, source: Diagram) -> _Shape:
        """A tree of boxes is simplified a box at a time, unless something is to be gained across their joints."""
        if Kind.CUP in map(itemgetter(0), source.nodes) or self._stitcher is None:
            return _Shape(self.manager.run(self._before_binding, source), self._before_binding)
        diagram = cast(Diagram, self.manager.run(self.on_diagrams, source))
        passes, seams = self._before_binding[len(self.on_diagrams) :], self._stitcher.seams(diagram)
        if seams.simplify:
            return _Shape(self.manager.run(passes, diagram), self._before_binding)
        if self.manager.after:
            self.manager.run([self.ansatz], diagram)
        passes, needed = [self._stitcher, *passes[2:]], 1 + seams.peephole
        circuit = self.manager.run(passes[:needed], diagram)
        if self.manager.after:
            for done in passes[needed:]:
                self.manager.after(done, circuit)
        return _Shape(circuit, self.on_diagrams + passes, seams.rescale)

    @cached_property
    def _stitcher(self) -> StitchBoxes | None:
        following = self._before_binding[len(self.on_diagrams) + 1 :]
        if not (following and following[0].name == "zx" and all(pass_.exact for pass_ in self._after_binding)):
            return None
        from qnlpc.passes.stitching import stitcher_for

        return stitcher_for(self.ansatz, following)

    def _with_words(self, shape: _Shape, source: Source) -> IR:
        """A remembered shape still has the words of the first sentence that had it."""
        result = shape.ir
        if self._by_shape and isinstance(result, Source) and result.boxes is not source.boxes:
            return replace(result, boxes=source.boxes)
        return result

    def _has_nothing_to_rescale(self, shape: _Shape, source: Source, angles: Angles) -> bool:
        """Whether the trials of a tree's joints show that. Whoever watches the passes still sees each one run."""
        if shape.rescalable or self.manager.after or not self._after_binding:
            return False
        from qnlpc.passes.stitching import has_special_angles

        return not has_special_angles(cast(CircuitAnsatz, self.ansatz), cast(Diagram, source), angles.of)

    def _with_angles(self, pass_: Pass, shape: _Shape, source: Source, angles: Angles) -> Pass:
        """Tell a pass of level 3 what its circuit no longer shows."""
        if not (isinstance(source, Diagram) and isinstance(self.ansatz, CircuitAnsatz)):
            return pass_
        if pass_.name != "multiply-words":
            return pass_
        from qnlpc.passes.multiplying import Lowering, MultiplyWords

        # The circuit is made again only where that would mean the same.
        earlier = [*shape.passes, *self._after_binding[: self._after_binding.index(pass_)]]
        if not all(each.exact or each is self.ansatz for each in earlier):
            return pass_
        return MultiplyWords(Lowering(source, earlier, angles.of))


def lay_out(circuit: Circuit, version: int, *, repeat: bool = False) -> QasmTemplate:
    if not repeat:
        return QasmTemplate(circuit, version)
    from qnlpc.backends.repeating import RepeatingTemplate

    return RepeatingTemplate(circuit, version)


def _as_circuit(ir: IR) -> Circuit:
    if not isinstance(ir, Circuit):
        raise UsageError(f"this needs a circuit, but the ansatz and the passes give a {level_name(type(ir))}")
    return ir
