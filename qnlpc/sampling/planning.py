"""Decide, before anything runs, what each sentence needs: its circuit, its odds and its shots."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from qnlpc.backends.devices.base import Device, DeviceTask, Limits, RemoteDevice, no_loops
from qnlpc.backends.devices.shapes import Shapes
from qnlpc.backends.repeat_cost import log_expected
from qnlpc.backends.repeating import MOST_RETRIES, nest_loops
from qnlpc.compiler import Compiler
from qnlpc.evaluation import Result, SentenceEvaluator
from qnlpc.frontend import Sentence
from qnlpc.ir.circuit import POSTSELECT, Circuit
from qnlpc.ir.diagram import Diagram, Kind
from qnlpc.ir.errors import LimitError, QnlpcError, UsageError
from qnlpc.sampling.orders import Order
from qnlpc.sampling.results import Decoder
from qnlpc.sampling.settings import DEFAULT_SHOTS, MOST_SHOTS, DeviceSettings
from qnlpc.sampling.shots import about, shots_for_probabilities, shots_for_weight

MOST_OUTPUTS = 24
# With three kept shots expected, one paid run in twenty still comes back with none.
_LEAST_KEPT_IF_PAID, _LEAST_KEPT_IF_FREE = 3.0, 0.01
# The number of retries has an exponential tail, so with this much room fewer than one shot in 10⁸ gives up.
_ROOM_FOR_RETRIES = 20


class TooFewShots(LimitError):
    """The shots allowed are too few for any to survive post-selection."""


class SentencePlan(NamedTuple):
    """A sentence's order and its exact result, or in place of either, why it has none."""

    sentence: Sentence
    order: Order | QnlpcError
    exact: Result | QnlpcError


class Planner:
    """With no `device`, the shots are to be drawn from the results of the exact backend."""

    def __init__(self, device: Device | None, exact: str | None, settings: DeviceSettings) -> None:
        self.device, self.settings = device, settings
        self._most_shots = settings.max_shots if device else MOST_SHOTS
        if (settings.shots or 0) > self._most_shots:
            raise UsageError(f"--shots is past the limit of {self._most_shots:,}; raise --max-shots to allow it")
        if settings.repeat_until_success:
            if device is None:
                raise UsageError(no_loops(str(exact), "it draws shots without running a program"))
            device.check_loops()
        self._evaluator = SentenceEvaluator(exact)
        self._shapes = Shapes(device) if device else None
        self._circuits: dict[int, tuple[Sentence, Circuit]] = {}

    @property
    def limits(self) -> Limits:
        return self.device.limits if self.device else Limits()

    def expect_repeats(self) -> None:
        """Keep what is planned, since the same sentences will come again with other angles."""
        self._evaluator = SentenceEvaluator(self._evaluator.backend, remembers=True)

    def plan(
        self, compiler: Compiler, sentences: Sequence[Sentence], keep_empty: bool, outage: QnlpcError | None
    ) -> list[SentencePlan]:
        """During an `outage`, nothing can be fitted to the device."""
        if compiler.definition.depends_on_angles:
            self._evaluator.clear()
        if not self._evaluator.remembers:
            self._circuits.clear()
        plans = []
        for sentence, exact in self._evaluator.results(sentences, compiler.network, compiler.angles):
            try:
                plans.append(
                    SentencePlan(sentence, outage or self._order(compiler, sentence, exact, keep_empty), exact)
                )
            except UsageError:
                raise
            except QnlpcError as error:
                plans.append(SentencePlan(sentence, error, exact))
        return plans

    def _order(self, compiler: Compiler, sentence: Sentence, exact: Result | QnlpcError, keep_empty: bool) -> Order:
        circuit = compiler.circuit(sentence) if self.device else self._circuit_for_scale(compiler, sentence)
        # A sentence with no output has its chance of success as its answer, so repeating would only add to the cost.
        repeats = self.settings.repeat_until_success and bool(circuit.outputs) and _post_selects(circuit)
        if repeats:
            circuit = compiler.circuit(sentence, repeat=True)
        if len(circuit.outputs) > MOST_OUTPUTS:
            raise LimitError(f"the sentence has {len(circuit.outputs)} output qubits; the limit is {MOST_OUTPUTS}")
        success = math.exp(min(0.0, exact.log_norm - 2 * circuit.log_scale)) if isinstance(exact, Result) else None
        if repeats := repeats and _post_selects(circuit):
            circuit, success = _looped(circuit), 1.0
        decoder = Decoder([], list(range(len(circuit.outputs))), circuit.log_scale, success)
        shots = _choose_shots(decoder, self.settings, self._most_shots)
        if self._shapes is None:
            if isinstance(exact, QnlpcError):
                raise exact
            return Order(sentence, circuit, DeviceTask(exact.probabilities, (), shots), decoder)
        paid = isinstance(self.device, RemoteDevice)
        if paid or not keep_empty:
            _check_hope(decoder, shots, paid=paid)
        (program, readout), angles = self._shapes.fit(circuit)
        decoder = decoder._replace(postselect=list(readout.postselect), outputs=list(readout.outputs))
        decoder = decoder._replace(retried=len(readout.bits) - 1) if repeats else decoder
        return Order(sentence, circuit, DeviceTask(program, angles, shots), decoder)

    def _circuit_for_scale(self, compiler: Compiler, sentence: Sentence) -> Circuit:
        """Drawn shots need only the circuit's scale, which says how many of them a device would keep."""
        if id(sentence) in self._circuits:
            return self._circuits[id(sentence)][1]
        lossless = self._lossless_circuit(compiler, sentence)
        circuit = lossless or compiler.circuit(sentence)
        if lossless or not compiler.pipeline.needs_angles:
            self._circuits[id(sentence)] = sentence, circuit
        return circuit

    def _lossless_circuit(self, compiler: Compiler, sentence: Sentence) -> Circuit | None:
        """The ansatz's own circuit, if that keeps every shot. No level can then change the scale."""
        diagram = sentence.ir
        if compiler.definition.passes or not isinstance(diagram, Diagram):
            return None
        if any(node.kind is Kind.CUP for node in diagram.nodes):
            return None
        plain = compiler.ansatz(diagram)
        return plain if isinstance(plain, Circuit) and not _post_selects(plain) else None


def _post_selects(circuit: Circuit) -> bool:
    return any(op.name == POSTSELECT for op in circuit.ops)


def _looped(circuit: Circuit) -> Circuit:
    looped = nest_loops(circuit)
    log_attempts = log_expected(looped, {POSTSELECT: 1})
    if log_attempts > math.log(MOST_RETRIES / _ROOM_FOR_RETRIES):
        attempts = about(math.exp(log_attempts) if log_attempts < 700 else math.inf)
        raise LimitError(f"a shot would take {attempts} attempts; the limit is {MOST_RETRIES // _ROOM_FOR_RETRIES:,}")
    return looped


def _choose_shots(decoder: Decoder, settings: DeviceSettings, most: int) -> int:
    if settings.precision is None:
        return settings.shots or min(DEFAULT_SHOTS, most)
    if decoder.success is None:
        raise LimitError("the sentence is too large to predict how many shots --precision needs; give --shots")
    if decoder.outputs:
        needed = shots_for_probabilities(settings.precision, decoder.success)
    else:
        needed = shots_for_weight(settings.precision, decoder.success, decoder.scale)
    if needed > most:
        raise TooFewShots(
            f"a precision of {settings.precision:g} needs {about(needed)} shots, as each is kept with a chance of "
            f"{decoder.success:.2g}; the limit is {most:,} (--max-shots)"
        )
    return min(max(1, math.ceil(needed)), most)


def _check_hope(decoder: Decoder, shots: int, *, paid: bool) -> None:
    if decoder.success is None:
        return
    # A false truth value rightly keeps no shots. It is hopeless only if a true one would keep none either.
    chance = decoder.success if decoder.outputs else max(decoder.success, math.exp(min(0, -2 * decoder.log_scale)))
    if shots * chance < (_LEAST_KEPT_IF_PAID if paid else _LEAST_KEPT_IF_FREE):
        raise TooFewShots(f"not run, since {shots:,} shots are too few to survive post-selection; {decoder.advice()}")
