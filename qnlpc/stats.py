"""What a sentence's circuit costs on hardware, before and after the passes."""

from __future__ import annotations

import math
from typing import NamedTuple

from qnlpc import evaluation
from qnlpc.angles import SeededAngles
from qnlpc.backends.repeat_cost import log_expected_cx
from qnlpc.backends.repeating import nest_loops
from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.ir.circuit import DISCARD, Circuit
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import UsageError
from qnlpc.passes.cost import Cost
from qnlpc.passes.to_network import circuit_to_network


class Stats(NamedTuple):
    """What one circuit costs. Two-qubit gates are counted as CX.

    Chances are kept as logarithms, since long sentences underflow.
    """

    qubits: int
    depth: int
    cx: int
    postselections: int
    log_success: float
    log_cx_per_sample: float
    """The logarithm of the mean number of CX gates that are run for each shot that is kept."""

    @property
    def success(self) -> float:
        return math.exp(self.log_success)

    def details(self) -> dict[str, float | None]:
        """Ready for JSON. A figure too large for a float is None."""
        logs = {
            "success": self.log_success,
            "shots_per_sample": -self.log_success,
            "cx_per_sample": self.log_cx_per_sample,
        }
        counts = dict(zip(self._fields[:4], self))
        return counts | {name: math.exp(value) if value < 700 else None for name, value in logs.items()}


class Comparison(NamedTuple):
    before: Stats
    after: Stats


def circuit_stats(circuit: Circuit, *, repeat: bool = False, log_norm: float | None = None) -> Stats:
    """For a circuit with its angles filled in; with `repeat`, for its repeat-until-success program.

    `log_norm`, where the meaning's is known already, saves a contraction.
    """
    if circuit.inputs or sum(circuit.slots):
        raise UsageError("the chance of success needs a circuit with no inputs, and with its angles filled in")
    if repeat:
        looped = nest_loops(circuit)
        return Stats(looped.width, depth(looped), Cost.of(circuit).cx, 0, 0.0, log_expected_cx(circuit))
    if log_norm is None:
        log_norm = evaluation.log_norm(circuit_to_network(circuit), SeededAngles())
    cost, log_success = Cost.of(circuit), min(0.0, log_norm - 2 * circuit.log_scale)
    log_cx = math.log(cost.cx) - log_success if cost.cx else -math.inf
    return Stats(circuit.width, depth(circuit), cost.cx, cost.postselections, log_success, log_cx)


def sentence_stats(compiler: Compiler, sentence: Sentence | str, *, repeat: bool = False) -> Comparison:
    """Compare the compiler's circuit with that of the ansatz alone."""
    sentence = compiler.sentence(sentence)
    after = compiler.circuit(sentence, repeat=repeat)
    plain = compiler.ansatz(sentence.ir) if isinstance(sentence.ir, Diagram) else sentence.ir
    assert isinstance(plain, Circuit)
    network = compiler.ansatz.network(sentence.ir) if isinstance(sentence.ir, Diagram) else circuit_to_network(plain)
    log_norm = evaluation.log_norm(network, compiler.angles)
    return Comparison(
        circuit_stats(plain.bind(compiler.angles_of(plain)), log_norm=log_norm),
        circuit_stats(after, repeat=repeat, log_norm=None if compiler.definition.passes else log_norm),
    )


def depth(circuit: Circuit) -> int:
    """The longest chain of gates, resets and measurements."""
    reached = [0] * circuit.width
    for name, qubits, _ in circuit.ops:
        if len(qubits) == 1:
            reached[qubits[0]] += name != DISCARD
        elif qubits:
            layer = 1 + max(map(reached.__getitem__, qubits))
            for qubit in qubits:
                reached[qubit] = layer
    return max([0, *reached, *(reached[qubit] + 1 for qubit in circuit.outputs)])
