"""The bigram Born machine (Widdows and others, 2022): a distribution over pairs of words, as a state."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from qnlpc.evaluation import Evaluator
from qnlpc.ir.circuit import Angle, Circuit, Op
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError, LimitError, UsageError
from qnlpc.ir.support.arrays import Floats
from qnlpc.passes.ansatz import MAX_LAYERS
from qnlpc.passes.to_network import circuit_to_network
from qnlpc.reporting import Reporter
from qnlpc.training.loop import EpochLoop, Learner, Schedule
from qnlpc.zoo.encodings import AmplitudeMap, qubits_for

MAX_QUBITS = 20
_PASSES_PER_STEP, _LONG_SECONDS = 3, 60


class Fit(NamedTuple):
    """A trained circuit, what it measures (first words × second words), and KL(data ‖ that) in nats."""

    circuit: Circuit
    probabilities: Floats
    divergence: float


class _Learner(Learner):
    """One epoch is all the steps from one start."""

    def __init__(self, circuit: Circuit, wanted: Floats, steps: int, noise: float, rate: float) -> None:
        self.wanted, self.steps, self.noise, self.rate = wanted, steps, noise, rate
        self.evaluator = Evaluator(differentiable=True)
        self.evaluator.add(circuit_to_network(circuit))

    def begin(self, random: np.random.Generator) -> None:
        self.state = {"angles": random.uniform(0, math.tau, self.evaluator.tape.slot_count)}

    def run_epoch(self, epoch: int, random: np.random.Generator) -> dict[str, float]:
        engine, wanted, seen = self.evaluator.engine, self.wanted, self.wanted > 0
        engine.angles, engine.moments[:] = self.state["angles"], 0
        for step in range(self.steps):
            share = self.noise * max(0, 1 - 2 * step / self.steps)
            engine.targets[0] = (1 - share) * wanted + share / len(wanted)
            engine.adam_step(None, step + 1, self.rate * min(1, 2 - 2 * step / self.steps))
        self.state = {"angles": engine.angles, "probabilities": engine.evaluate().probabilities[0]}
        divergence = float(wanted[seen] @ np.log(wanted[seen] / self.state["probabilities"][seen]))
        return {"train_loss": divergence, "objective": divergence}

    def identity(self) -> Iterable[object]:
        return self.wanted, self.steps, self.noise, self.rate, self.evaluator.tape.slot_count


class BornMachine:
    """|ψ⟩ = Σ √P(a, b) |a⟩|b⟩. The leading qubits number the `firsts`, and the rest the `seconds`."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        pairs = list(pairs)
        if not pairs:
            raise InputError("a Born machine needs at least one pair of words")
        firsts, seconds = ({word: i for i, word in enumerate(dict.fromkeys(side))} for side in zip(*pairs))
        self.firsts, self.seconds = list(firsts), list(seconds)
        self.width = qubits_for(len(firsts)) + qubits_for(len(seconds))
        if self.width > MAX_QUBITS:
            raise LimitError(f"these words need {self.width} qubits; a Born machine has at most {MAX_QUBITS}")
        self.probabilities = np.zeros((1 << qubits_for(len(firsts)), 1 << qubits_for(len(seconds))))
        for first, second in pairs:
            self.probabilities[firsts[first], seconds[second]] += 1 / len(pairs)

    @property
    def state(self) -> Floats:
        return np.sqrt(self.probabilities).ravel()

    def partial_traces(self) -> tuple[Floats, Floats]:
        """The density matrices of the first words and of the second words.

        The diagonal holds each word's probability; an entry off it is the company that two words share.
        """
        amplitudes = np.sqrt(self.probabilities[: len(self.firsts), : len(self.seconds)])
        return amplitudes @ amplitudes.T, amplitudes.T @ amplitudes

    def exact_circuit(self) -> Circuit:
        """It prepares `state`, with about 2^width CNOTs."""
        return Circuit(self.width, tuple(AmplitudeMap().gates(self.state)), tuple(range(self.width)))

    def fit(
        self,
        layers: int = 12,
        steps: int = 600,
        noise: float = 0.1,
        learning_rate: float = 0.1,
        seed: int = 0,
        starts: int = 6,
        reporter: Reporter | None = None,
    ) -> Fit:
        """Minimise the KL divergence with Adam, and keep the best of `starts` runs, since some end in a poor minimum.

        The target starts with a share `noise` of the uniform distribution, which fades by half-way. A long wait is
        announced to the `reporter`.
        """
        if not (0 <= layers <= MAX_LAYERS and steps >= 0 and starts >= 1 and seed >= 0):
            raise UsageError(f"layers runs from 0 to {MAX_LAYERS}, steps and seed from 0, and starts from 1")
        if not (0 <= noise <= 1 and 0 < learning_rate < math.inf):
            raise UsageError("noise runs from 0 to 1, and the learning rate is above 0")
        circuit, loop = self._ansatz(layers), EpochLoop()
        learner = _Learner(circuit, self.probabilities.ravel(), steps, noise, learning_rate)
        seconds = _PASSES_PER_STEP * steps * starts * learner.evaluator.tape.sentence_costs[0] / 1e9
        if reporter and seconds > _LONG_SECONDS:
            reporter.note(f"fitting {self.width} qubits will take about {seconds / 60:,.0f} minute(s) of one core")
        best = loop.run(learner, Schedule(1, seed, restarts=starts))
        found = best["probabilities"].reshape(self.probabilities.shape)
        return Fit(circuit.bind(best["angles"].tolist()), found, min(record.objective for record in loop.history))

    def _ansatz(self, layers: int) -> Circuit:
        """Layers of Ry on every qubit, with a chain of CNOTs between each two."""
        ops = []
        for layer in range(layers + 1):
            ops += [Op("cx", (qubit, qubit + 1)) for qubit in range(self.width - 1) if layer]
            ops += [Op("ry", (qubit,), Angle.of(layer * self.width + qubit)) for qubit in range(self.width)]
        slots = self.width * (layers + 1)
        return Circuit(self.width, tuple(ops), tuple(range(self.width)), (Box("bigrams", (), ()),), (slots,))

    def sample(self, count: int, probabilities: Floats | None = None, seed: int = 0) -> list[tuple[str, str]]:
        """Draw pairs from the data's distribution, a fit's, or a device's. Outcomes that name no word are left out."""
        table = self.probabilities if probabilities is None else np.reshape(probabilities, self.probabilities.shape)
        named = table[: len(self.firsts), : len(self.seconds)]
        if not named.any():
            raise InputError("no outcome names a pair of words, so there is nothing to draw")
        drawn = np.random.default_rng(seed).choice(named.size, count, p=named.ravel() / named.sum())
        return [(self.firsts[a], self.seconds[b]) for a, b in zip(*np.unravel_index(drawn, named.shape))]
