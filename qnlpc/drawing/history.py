"""A sentence after each pass."""

from __future__ import annotations

from typing import NamedTuple

from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.unit import IR
from qnlpc.passes.manager import PassManager


class Snapshot(NamedTuple):
    name: str
    ir: IR


def history(compiler: Compiler, sentence: Sentence, *, diagrams_only: bool = False) -> list[Snapshot]:
    """From the reader's diagram to the end of the pipeline, or only as far as the ansatz."""
    definition = compiler.definition
    steps = [Snapshot(definition.reader.name if sentence.parse.words else "input", sentence.ir)]
    manager = PassManager(lambda pass_, ir: steps.append(Snapshot(pass_.name, ir)))
    if definition.rewrites and sentence.parse.words:
        steps[0] = steps[0]._replace(ir=definition.reader(sentence.parse))
        manager.run(definition.rewrites, steps[0].ir)
        steps[-1] = steps[-1]._replace(ir=sentence.ir)
    if diagrams_only:
        if isinstance(sentence.ir, Diagram):
            manager.run(compiler.pipeline.on_diagrams, sentence.ir)
        return steps
    watched = compiler.pipeline.watched_by(manager)
    if watched.needs_angles:
        watched.circuit(sentence.ir, compiler.angles)
    else:
        watched.lowered(sentence.ir)
    return steps
