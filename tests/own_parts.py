"""A reader, an ansatz, a rewrite and passes such as a researcher would write in a notebook."""

from dataclasses import dataclass, replace

from qnlpc.grammars.readers import Reader
from qnlpc.ir import Box, Circuit, Diagram, DiagramBuilder, Op, parse_type
from qnlpc.passes import CircuitAnsatz, Pass


@dataclass(frozen=True)
class Star(CircuitAnsatz):
    name = "star"

    axis: str = "ry"

    def gates(self, width, angles):
        for _ in range(self.layers):
            yield from (Op(self.axis, (qubit,), next(angles)) for qubit in range(width))
            yield from (Op("crx", (0, qubit), next(angles)) for qubit in range(1, width))


@dataclass(frozen=True)
class Backwards(Reader):
    name = "backwards"
    parses = False

    def __call__(self, parse):
        builder, s = DiagramBuilder(), parse_type("s")
        *earlier, phrase = builder.words(parse.words, [s] * len(parse.words))
        for word in reversed(earlier):
            (phrase,) = builder.box(Box("MERGE", s + s, s), word, phrase)
        return builder.build([phrase])


@dataclass(frozen=True)
class Stem(Pass):
    name = "stem"
    accepts = Diagram

    letters: int = 3

    def __call__(self, diagram):
        return replace(diagram, boxes=tuple(box._replace(name=box.name[: self.letters]) for box in diagram.boxes))


@dataclass(frozen=True)
class Overrotate(Pass):
    """What this does depends on the gates that it is shown, and so on the passes before it."""

    name = "overrotate"
    accepts = Circuit
    by_shape = True

    factor: float = 1.25

    def __call__(self, circuit):
        ops = [op._replace(angle=op.angle.scaled(self.factor)) if op.name in ("rx", "ry") else op for op in circuit.ops]
        return replace(circuit, ops=tuple(ops))


@dataclass(frozen=True)
class DropSmallRotations(Pass):
    name = "drop-small-rotations"
    accepts = Circuit
    needs_angles = True

    threshold: float = 0.01

    def __call__(self, circuit):
        ops = [op for op in circuit.ops if op.angle is None or abs(op.angle.constant) >= self.threshold]
        return replace(circuit, ops=tuple(ops))
