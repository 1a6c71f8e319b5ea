"""The normalised trace tr(U†V) / 2ⁿ of two texts' gates: exactly, and by the circuit with one clean qubit (DQC1)."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from qnlpc.compiler import Compiler
from qnlpc.evaluation import Evaluator
from qnlpc.frontend import Sentence
from qnlpc.grammars.readers import Parse
from qnlpc.ir.circuit import DISCARD, Circuit, Op, inverted
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import InputError, QnlpcError, UsageError
from qnlpc.ir.gates import GATES
from qnlpc.similarity.circuits import Estimate, built, contrast, joined, moved, require_circuits
from qnlpc.similarity.controlling import controlled
from qnlpc.similarity.overlaps import inner_product
from qnlpc.similarity.pairs import Pair

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler


class TraceEstimate(NamedTuple):
    """A normalised trace from shots."""

    real: Estimate
    imaginary: Estimate

    @property
    def value(self) -> complex:
        return complex(self.real.value, self.imaginary.value)


def exact_traces(
    compiler: Compiler, pairs: Sequence[Pair], backend: str | None = None
) -> Iterator[tuple[Pair, complex]]:
    """Each pair of processes with its normalised trace. Neither matrix is ever built."""
    for pair in pairs:
        evaluator = Evaluator(backend, threads=1, single_use=True)
        try:
            first, _ = _unitaries(compiler, pair)
            row = evaluator.add(inner_product(compiler.network(pair.second), compiler.network(pair.first)))
        except QnlpcError as error:
            compiler.reporter.fail(error, pair.place)
            continue
        (phase,), log_size = evaluator.bind(compiler.angles.of).amplitudes(row)
        yield pair, complex(phase) * math.exp(log_size - first.width * math.log(2))


def trace_circuits(compiler: Compiler, pair: Pair) -> tuple[Sentence, Sentence]:
    """The two circuits whose P(0) − P(1) are the real part and the imaginary part. Both keep every shot."""
    first, second = _unitaries(compiler, pair)
    nouns, control = range(first.width), first.width
    ops = []
    for qubit in nouns:
        # Half of a Bell pair is a fresh random bit in each shot.
        partner = control + 1 + qubit
        ops += [Op("h", (qubit,)), Op("cx", (qubit, partner)), Op(DISCARD, (partner,))]
    ops.append(Op("h", (control,)))
    ops += controlled([*moved(second.ops, nouns, sum(first.slots)), *inverted(first.ops)], control)
    ops += [Op(DISCARD, (qubit,)) for qubit in nouns]

    def reading(part: str, *gates: str) -> Sentence:
        circuit = joined(first, second, 2 * control + 1, ops + [Op(gate, (control,)) for gate in gates], (control,))
        text = f"{part} part of the trace: {pair.first.text} | {pair.second.text}"
        return Sentence(text, pair.place, pair.label, Parse(()), circuit)

    return reading("real", "h"), reading("imaginary", "sdg", "h")


def sample_traces(sampler: Sampler, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, TraceEstimate]]:
    """Each pair of processes with the trace that the shots of its two circuits give."""
    tests = built(sampler.compiler, pairs, trace_circuits)
    found = {id(each.sentence): contrast(each) for each in sampler.sample([c for _, parts in tests for c in parts])}
    for pair, (real, imaginary) in tests:
        if id(real) in found and id(imaginary) in found:
            yield pair, TraceEstimate(found[id(real)], found[id(imaginary)])


def _unitaries(compiler: Compiler, pair: Pair) -> list[Circuit]:
    require_circuits(compiler)
    circuits = []
    for side in (pair.first, pair.second):
        if not (isinstance(side.ir, Diagram) and side.ir.inputs):
            raise UsageError("a trace compares processes, and these are states; make the pairs with processes=True")
        circuit = cast(Circuit, compiler.ansatz(side.ir))
        if circuit.outputs != circuit.inputs or not all(op.name in GATES for op in circuit.ops):
            raise InputError(
                f"the gates of {side.text!r:.60} are not unitary, since they discard or post-select a qubit. "
                "Such processes have an overlap, but no trace estimate"
            )
        circuits.append(circuit)
    return circuits
