"""The swap test between two nouns of one text, after the text has acted on them: tr(SWAP ρ) of their joint state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.grammars.discocirc import DisCoCirc
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.errors import InputError, UsageError
from qnlpc.ir.network import FREDKIN, ONES, Tensor
from qnlpc.similarity.circuits import Estimate, built, contrast, require_circuits, swap_test_gates

if TYPE_CHECKING:
    from qnlpc.sampling.sampler import Sampler


def noun_states(compiler: Compiler, texts: Iterable[Sentence], first: str, second: str) -> list[Sentence]:
    """Each text as the joint state of two of its entities. One that lacks either goes to the reporter."""
    reader = compiler.frontend.reader
    if not isinstance(reader, DisCoCirc):
        raise UsageError(f"nouns have wires of their own under the reader discocirc, but not under {reader.name}")
    if first.lower() == second.lower():
        raise UsageError(f"name two different nouns, not {first!r} twice")

    def state(compiler: Compiler, text: Sentence) -> Sentence:
        return text._replace(ir=compiler.frontend.rewritten(reader.state(reader.read(text.parse), [first, second])))

    return [found for _, found in built(compiler, texts, state)]


def noun_overlaps(
    compiler: Compiler, states: Sequence[Sentence], backend: str | None = None
) -> Iterator[tuple[Sentence, float]]:
    """Each of the `noun_states` with its exact value, from −1 to 1."""
    tests = built(compiler, states, _swap_test_network)
    origins = {id(test): state for state, test in tests}
    for result in compiler.run([test for _, test in tests], backend):
        yield origins[id(result.sentence)], float(result.probabilities[0] - result.probabilities[1])


def noun_circuit(compiler: Compiler, state: Sentence) -> Sentence:
    """The circuit whose P(0) − P(1), among the kept shots, is the value."""
    require_circuits(compiler)
    circuit = cast(Circuit, compiler.lowered(state))
    control = circuit.width
    ops = (*circuit.ops, *swap_test_gates(control, _strands(circuit.outputs)))
    return state._replace(ir=replace(circuit, width=control + 1, ops=ops, outputs=(control,)))


def sample_noun_overlaps(sampler: Sampler, states: Sequence[Sentence]) -> Iterator[tuple[Sentence, Estimate]]:
    """Each of the `noun_states` with the value that shots give."""
    tests = built(sampler.compiler, states, noun_circuit)
    origins = {id(test): state for state, test in tests}
    for sample in sampler.sample([test for _, test in tests]):
        yield origins[id(sample.sentence)], contrast(sample)


def _swap_test_network(compiler: Compiler, state: Sentence) -> Sentence:
    """The same test on whole wires, so that each word stays one tensor."""
    network = compiler.network(state)
    control, answer = len(network.sizes), len(network.sizes) + 1
    sizes, discarded = [*network.sizes, 2, 2], list(network.discarded)
    tensors = [*network.tensors, Tensor(ONES, (control,)), Tensor("h", (answer, control))]
    for wires in _strands(network.outputs):
        swapped = len(sizes), len(sizes) + 1
        sizes += [sizes[wire] for wire in wires]
        tensors.append(Tensor(FREDKIN, (*wires, *swapped, control)))
        discarded += swapped
    return state._replace(
        ir=replace(network, sizes=tuple(sizes), tensors=tuple(tensors), outputs=(answer,), discarded=tuple(discarded))
    )


def _strands(outputs: Sequence[int]) -> list[tuple[int, int]]:
    """Each output of the first noun with the same output of the second."""
    if not outputs:
        raise InputError("nouns have no qubits to compare under these options")
    return list(zip(outputs, outputs[len(outputs) // 2 :]))
