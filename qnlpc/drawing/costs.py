"""What a sentence costs after each pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeAlias

from qnlpc.compiler import Compiler
from qnlpc.drawing.history import Snapshot
from qnlpc.frontend import Sentence
from qnlpc.ir import Circuit, Diagram, Kind
from qnlpc.ir.errors import QnlpcError
from qnlpc.stats import circuit_stats

Costs: TypeAlias = Mapping[str, float | None]
Rows: TypeAlias = list[tuple[str, Costs]]

_COLUMNS = {
    "qubits": "qubits",
    "depth": "depth",
    "cx": "CX",
    "postselections": "post-selections",
    "success": "success",
    "shots_per_sample": "shots per kept shot",
    "cx_per_sample": "CX per kept shot",
}


def costs_by_level(compiler: Compiler, sentence: Sentence, steps: list[Snapshot]) -> dict[type, Rows]:
    """A row for each step. A diagram that is being optimised is also priced by what the ansatz makes of it."""
    tables: dict[type, Rows] = {type(step.ir): [] for step in steps}
    start = next(index for index, step in enumerate(steps) if step.ir is sentence.ir)
    diagrams = [next(same) for ir, same in groupby(steps[start:], lambda step: step.ir) if isinstance(ir, Diagram)]
    ansatz = compiler.ansatz
    priced = [Snapshot(f"{name}, then {ansatz.name}", ansatz(ir)) for name, ir in diagrams[:-1] if Circuit in tables]
    log_norm = None
    for name, ir in [*priced, *steps]:
        if isinstance(ir, Circuit):
            costs, log_norm = _circuit_costs(compiler, ir, log_norm)
        else:
            costs = _counts(ir)
        tables[type(ir)].append((name, costs))
    return tables


def _circuit_costs(compiler: Compiler, circuit: Circuit, log_norm: float | None) -> tuple[Costs, float | None]:
    """Also returns the norm of the meaning, where the passes keep it, so that it is contracted only once."""
    try:
        stats = circuit_stats(circuit.bind(compiler.angles_of(circuit)), log_norm=log_norm)
    except QnlpcError:  # too large to contract, or with inputs: the counts still stand
        stats = circuit_stats(replace(circuit, inputs=(), boxes=(), slots=()), log_norm=0.0)
        return dict(zip(_COLUMNS.values(), stats[:4])), None
    costs = {_COLUMNS[name]: value for name, value in stats.details().items()}
    return costs, None if compiler.definition.passes else stats.log_success + 2 * circuit.log_scale


def _counts(ir: Any) -> Costs:
    if not isinstance(ir, Diagram):
        return {"tensors": len(ir.tensors), "parameters": sum(ir.slots)}
    kinds = Counter([node.kind for node in ir.nodes])
    boxes = {"boxes": kinds[Kind.BOX] + kinds[Kind.DAGGER], "bent words": kinds[Kind.BENT]}
    others = {f"{kind}s": kinds[kind] for kind in (Kind.CUP, Kind.CAP, Kind.SWAP, Kind.SPIDER)}
    return {**boxes, **others, "wires": len(ir.wires)}
