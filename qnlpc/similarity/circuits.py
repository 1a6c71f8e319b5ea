"""Overlaps as circuits: the swap test, and compute-uncompute."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, TypeVar, cast

from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.grammars.readers import Parse
from qnlpc.ir.circuit import DISCARD, POSTSELECT, Circuit, Op, inverted, without_reuse
from qnlpc.ir.errors import InputError, QnlpcError, UsageError
from qnlpc.similarity.pairs import Pair
from qnlpc.similarity.processes import choi_state

if TYPE_CHECKING:
    from qnlpc.sampling.results import Sample
    from qnlpc.sampling.sampler import Sampler

Method: TypeAlias = Literal["swap-test", "compute-uncompute"]
Item = TypeVar("Item", Pair, Sentence)
Made = TypeVar("Made")


class Estimate(NamedTuple):
    """An overlap from shots, with an interval that covers shot noise."""

    value: float
    low: float
    high: float


def swap_test(a: Circuit, b: Circuit) -> Circuit:
    """Among the kept shots, P(0) - P(1) is the overlap."""
    control = a.width + b.width
    place = range(a.width, control)
    test = swap_test_gates(control, [(ours, place[theirs]) for ours, theirs in zip(a.outputs, b.outputs)])
    return joined(a, b, control + 1, [*a.ops, *moved(b.ops, place, sum(a.slots)), *test], (control,))


def swap_test_gates(control: int, strands: Iterable[tuple[int, int]]) -> list[Op]:
    """Swap each pair of qubits under a control in |+⟩, discard them, and turn the control back."""
    ops = [Op("h", (control,))]
    for ours, theirs in strands:
        ops += [Op("cswap", (control, ours, theirs)), Op(DISCARD, (ours,)), Op(DISCARD, (theirs,))]
    return [*ops, Op("h", (control,))]


def contrast(sample: Sample) -> Estimate:
    """P(0) − P(1) of a circuit with one output."""
    return Estimate(*(2 * float(zero) - 1 for zero in (sample.probabilities[0], *sample.interval[0])))


def compute_uncompute(a: Circuit, b: Circuit) -> Circuit:
    """`a`, then `b` backwards, with no output. Its weight, over the weights of `a` and `b`, is the overlap."""
    b = without_reuse(b)
    shared = dict(zip(b.outputs, a.outputs))
    fresh = iter(range(a.width, a.width + 2 * b.width))
    place = [shared[qubit] if qubit in shared else next(fresh) for qubit in range(b.width)]
    # Backwards, a discard prepares the identity: half of a Bell pair, times √2.
    mixed = [(op.qubits[0], next(fresh)) for op in moved(b.ops, place, 0) if op.name == DISCARD]
    ops = list(a.ops)
    for qubit, partner in mixed:
        ops += [Op("h", (qubit,)), Op("cx", (qubit, partner)), Op(DISCARD, (partner,))]
    ops += inverted(moved([op for op in b.ops if op.name not in (POSTSELECT, DISCARD)], place, sum(a.slots)))
    ops += [Op(POSTSELECT, (qubit,)) for qubit in place]
    circuit = joined(a, b, next(fresh), ops, ())
    return replace(circuit, log_scale=circuit.log_scale + len(mixed) * math.log(2) / 2)


def moved(ops: Sequence[Op], place: Sequence[int], slots: int) -> list[Op]:
    """The operations with each qubit in its `place`, and with their angles this many `slots` further on."""
    return [Op(name, tuple([place[q] for q in qubits]), angle and angle.shifted(slots)) for name, qubits, angle in ops]


def joined(a: Circuit, b: Circuit, width: int, ops: list[Op], outputs: tuple[int, ...]) -> Circuit:
    """A circuit that has the words and the scales of both."""
    return Circuit(width, tuple(ops), outputs, a.boxes + b.boxes, a.slots + b.slots, a.log_scale + b.log_scale)


def require_circuits(compiler: Compiler) -> None:
    """Refuse a model whose circuits cannot be made part of a larger one."""
    if passes := compiler.definition.passes:
        raise UsageError(f"{passes[-1].name} changes each text's circuit, so overlaps are only exact")
    if not compiler.ansatz.makes_circuits:
        raise UsageError("overlap circuits need a circuit ansatz")


def built(
    compiler: Compiler, items: Iterable[Item], build: Callable[[Compiler, Item], Made]
) -> list[tuple[Item, Made]]:
    """Each item with what is built of it. One that fails goes to the reporter, and leaves the others alone."""
    results = []
    for item in items:
        try:
            results.append((item, build(compiler, item)))
        except QnlpcError as error:
            compiler.reporter.fail(error, item.place)
    return results


def overlap_circuit(compiler: Compiler, pair: Pair, method: Method = "swap-test") -> Sentence:
    """The circuit as a sentence, which the compiler optimises, emits and runs like any other."""
    require_circuits(compiler)
    a, b = compiler.lowered(choi_state(pair.first)), compiler.lowered(choi_state(pair.second))
    if not (isinstance(a, Circuit) and isinstance(b, Circuit)):
        raise UsageError("a network has no circuit, so its overlaps are only exact")
    if not 0 < len(a.outputs) == len(b.outputs):
        raise InputError(f"the two states have {len(a.outputs)} and {len(b.outputs)} qubits to compare", pair.place)
    circuit = (swap_test if method == "swap-test" else compute_uncompute)(a, b)
    return Sentence(f"{method}: {pair.first.text} | {pair.second.text}", pair.place, pair.label, Parse(()), circuit)


def sample_overlaps(
    sampler: Sampler, pairs: Sequence[Pair], method: Method = "swap-test"
) -> Iterator[tuple[Pair, Estimate]]:
    """Compute-uncompute also runs each state that post-selects, to measure its weight."""
    compiler = sampler.compiler
    tests = built(compiler, pairs, partial(overlap_circuit, method=method))
    states = {id(state): state for pair, _ in tests for state in pair[:2]} if method != "swap-test" else {}
    weights: dict[int, tuple[float, ...]] = {}
    alone: dict[int, Sentence] = {}
    for key, state in states.items():
        circuit = cast(Circuit, compiler.lowered(choi_state(state)))
        if any(op.name == POSTSELECT for op in circuit.ops):
            alone[key] = state._replace(ir=circuit)
        else:
            weights[key] = (math.exp(2 * circuit.log_scale),) * 3
    jobs = [*(test for _, test in tests), *alone.values()]
    samples = {id(sample.sentence): sample for sample in sampler.sample(jobs, keep_empty=method != "swap-test")}
    weights |= {key: (sample.weight, *sample.weight_interval) for key, sample in samples.items()}
    weights |= {key: weights.get(id(job), (0.0,)) for key, job in alone.items()}
    for pair, test in tests:
        if id(test) not in samples:
            continue
        if method == "swap-test":
            found = list(contrast(samples[id(test)]))
        else:
            a, b = (weights[id(state)] for state in pair[:2])
            if not (a[0] and b[0]):
                compiler.reporter.fail(InputError("no shot of one state was kept; take more --shots"), pair.place)
                continue
            value, low, high = weights[id(test)]
            found = [value / a[0] / b[0], low / a[2] / b[2], high / a[1] / b[1]]
        yield pair, Estimate(*(min(1.0, max(0.0, float(number))) for number in found))
