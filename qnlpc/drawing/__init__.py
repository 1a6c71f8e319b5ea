"""Pictures of derivations, diagrams, ZX graphs and circuits."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any, Literal, TypeAlias, get_args

from qnlpc.compiler import Compiler
from qnlpc.drawing.derivations import DerivationPicture
from qnlpc.drawing.diagrams import Equation, diagram_scene
from qnlpc.drawing.history import history
from qnlpc.drawing.picture import Picture, ScenePicture
from qnlpc.frontend import Sentence
from qnlpc.ir import IR, Circuit, Derivation, Diagram, Pregroup, Unit
from qnlpc.ir.errors import InputError, UsageError, suggest
from qnlpc.ir.unit import level_name, require_noiseless

__all__ = ["Picture", "Stage", "draw"]

Stage: TypeAlias = Literal["ccg", "diagram", "optimised", "steps", "zx", "circuit"]
Drawable: TypeAlias = str | Sentence | Unit | IR


def draw(
    item: Drawable | Sequence[Drawable],
    stage: Stage | None = None,
    *,
    compiler: Compiler | None = None,
    between: str | None = None,
    **settings: Any,
) -> Picture:
    """A picture to show in a notebook, `print` or `save`.

    Without a `stage`, a piece of IR is drawn as it is, and a sentence as its diagram. To reach a stage, `compiler`
    is used, or else one made from the `settings`. A list of diagrams is an equation, with `between` as its sign.
    """
    if stage not in (None, *get_args(Stage)):
        raise UsageError(
            f"the stages are {', '.join(get_args(Stage))}, not {stage!r}{suggest(str(stage), get_args(Stage))}"
        )
    if compiler and settings:
        raise UsageError(f"give either a compiler or its settings ({', '.join(settings)}), not both")
    if settings:
        compiler = Compiler(**settings)
    items: Any = [item] if isinstance(item, Drawable) or not isinstance(item, Sequence) else item
    irs = [ir for each in items for ir in _at_stage(each, stage, compiler)]
    title = "; ".join([each if isinstance(each, str) else getattr(each, "text", "") for each in items]).strip("; ")
    if len(irs) == 1:
        return _picture(irs[0], stage, title)
    diagrams = [ir for ir in irs if isinstance(ir, Diagram)]
    if not irs or len(diagrams) < len(irs):
        raise UsageError("only diagrams go side by side: give one item, or a list of diagrams or sentences")
    return Equation(diagrams, ("→" if stage == "steps" else "=") if between is None else between, title)


def _at_stage(item: Drawable, stage: Stage | None, compiler: Compiler | None) -> list[IR]:
    if not isinstance(item, Drawable):
        raise UsageError(f"cannot draw a {type(item).__name__}: give text, a sentence or a piece of IR")
    given = item.ir if isinstance(item, Unit) or (isinstance(item, Sentence) and stage is None) else item
    if isinstance(given, IR) and (stage is None or (stage == "ccg" and isinstance(given, Derivation))):
        return [given.to_diagram() if isinstance(given, Pregroup) else given]
    compiler = compiler or Compiler()
    if isinstance(given, Circuit) and stage in ("zx", "circuit"):
        return [given]
    sentence = given if isinstance(given, Sentence) else compiler.parse([given])[0]
    if stage == "ccg":
        return [sentence.parse.derivation]
    if stage in ("zx", "circuit"):
        # Untrained angles would tell the reader nothing, so they stay symbols.
        circuit = compiler.circuit(sentence) if compiler.angles_given else compiler.lowered(sentence)
        if not isinstance(circuit, Circuit):
            raise UsageError(f"this stage needs a circuit, but the ansatz gives a {level_name(type(circuit))}")
        return [circuit]
    if stage in ("optimised", "steps"):
        irs = [ir for ir, _ in groupby(step.ir for step in history(compiler, sentence, diagrams_only=True))]
        return irs if stage == "steps" else irs[-1:]
    return [sentence.ir]


def _picture(ir: IR, stage: Stage | None, title: str) -> Picture:
    if isinstance(ir, Derivation):
        return DerivationPicture(ir, title)
    if isinstance(ir, Diagram):
        return ScenePicture(diagram_scene(ir), title)
    if not isinstance(ir, Circuit):
        raise InputError(f"a {level_name(type(ir))} has no picture; draw the diagram or circuit that it came from")
    require_noiseless(ir)
    if stage == "zx":
        from qnlpc.drawing.zx import ZXPicture

        return ZXPicture(ir)
    from qnlpc.drawing.circuits import CircuitPicture

    return CircuitPicture(ir)
