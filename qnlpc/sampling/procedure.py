"""Spend each sentence's shots in a better way than all at once: with mitigation, in rounds that stop early, or both."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from statistics import NormalDist

import numpy as np

from qnlpc.backends.devices.base import Device
from qnlpc.compiler import Compiler
from qnlpc.ir.errors import QnlpcError, UsageError
from qnlpc.model import DIAGRAM
from qnlpc.sampling.budget import NotApproved
from qnlpc.sampling.mitigation import MitigatedSample, Mitigation
from qnlpc.sampling.orders import Order, all_shots
from qnlpc.sampling.results import Sample
from qnlpc.sampling.settings import FEWEST_MITIGATED_SHOTS, DeviceSettings
from qnlpc.sampling.settling import FEWEST_SHOTS, is_estimate_settled, is_settled, schedule

Run = Callable[[Sequence[Order]], Sequence[Sample | QnlpcError]]


class Procedure:
    """Without a `device`, the shots are drawn from exact results."""

    def __init__(self, compiler: Compiler, device: Device | None, settings: DeviceSettings) -> None:
        self._settings, self._note, model = settings, compiler.reporter.note, compiler.model
        if settings.mitigate and device is None:
            raise UsageError("--mitigate needs a device or an emulator as --backend, since it runs circuits")
        if settings.mitigate and model and model.definition is None:
            raise UsageError(f"a {model.kind.name} model reads its labels from raw counts, so it cannot be mitigated")
        self._mitigation = Mitigation(device, settings) if device and settings.mitigate else None
        self._classes = len(model.task.labels) if model and model.kind.name == DIAGRAM else 0
        if settings.stop_early and not self._classes:
            raise UsageError("--stop-early needs a trained model of diagrams, whose labels are classes")

    def expanded(self, orders: Sequence[Order]) -> list[Order]:
        """The orders, each followed by the variants that mitigation adds."""
        return [each for order in orders for each in (self._mitigation.orders(order) if self._mitigation else [order])]

    def worst_case(self, orders: Sequence[Order]) -> list[list[int]]:
        """For each round, the shots of each of the `expanded` orders, if no label settles early."""
        rounds = range(max((len(self._ends(order)) for order in orders), default=0))
        return [all_shots(self.expanded([self._in_round(order, number) for order in orders])) for number in rounds]

    def run(self, orders: Sequence[Order], run: Run) -> list[Sample | QnlpcError]:
        """One call of `run` for each round."""
        results: dict[int, Sample | QnlpcError] = {}
        seen: dict[int, Sequence[Sample]] = {}
        unsettled, number = list(range(len(orders))), 0
        while unsettled:
            asked = [self.expanded([self._in_round(orders[index], number)]) for index in unsettled]
            try:
                answers = iter(run([each for own in asked for each in own]))
            except NotApproved as refusal:
                if not number:
                    raise
                self._note(f"{refusal.message}\n{len(unsettled):,} text(s) get their labels from the shots so far")
                break
            number += 1
            for index, own in zip(unsettled, asked):
                new = list(islice(answers, len(own)))
                samples = [each for each in new if isinstance(each, Sample)]
                if len(samples) < len(new):
                    results[index] = next(each for each in new if isinstance(each, QnlpcError))
                    continue
                seen[index] = list(map(_pooled, own, seen[index], samples)) if index in seen else samples
                results[index] = self._result(orders[index], seen[index])
            unsettled = [index for index in unsettled if self._goes_on(orders[index], results[index], number)]
        return [results[index] for index in range(len(orders))]

    def _ends(self, order: Order) -> list[int]:
        fewest = FEWEST_MITIGATED_SHOTS if self._mitigation else FEWEST_SHOTS
        return schedule(order.task.shots, fewest) if self._settings.stop_early else [order.task.shots]

    def _in_round(self, order: Order, number: int) -> Order:
        ends = [0, *self._ends(order)]
        shots = ends[number + 1] - ends[number] if number + 1 < len(ends) else 0
        return order._replace(task=order.task._replace(shots=shots))

    def _result(self, order: Order, samples: Sequence[Sample]) -> Sample:
        """Its intervals hold in every round at once, and so in whichever is the last."""
        sample = self._mitigation.combined(order, samples) if self._mitigation else samples[0]
        return replace(sample, z=-NormalDist().inv_cdf(0.025 / len(self._ends(order))))

    def _goes_on(self, order: Order, result: Sample | QnlpcError, rounds: int) -> bool:
        ends = self._ends(order)
        if not isinstance(result, Sample) or result.counts is None or rounds == len(ends):
            return False
        remaining, risk = ends[-1] - ends[rounds - 1], self._settings.stop_risk / (len(ends) - 1)
        if result.empty or 1 < len(result.counts) < self._classes:
            return True
        if len(result.counts) == 1:  # A truth value.
            values = np.array([1 - result.weight, result.weight])
            deviations = np.repeat(np.ptp(result.weight_interval) / (2 * result.z), 2)
        elif isinstance(result, MitigatedSample):
            values, deviations = result.probabilities[: self._classes], result.deviations[:-1][: self._classes]
        else:
            return not is_settled(result.counts[: self._classes], remaining, risk)
        return not is_estimate_settled(values, deviations**2, remaining / ends[-1], risk)


def _pooled(order: Order, earlier: Sample, later: Sample) -> Sample:
    if later.readings:
        return order.decoder.sample(order.sentence, later.backend, earlier.readings + later.readings)
    counts, shots = np.asarray(earlier.counts) + np.asarray(later.counts), (earlier.shots or 0) + (later.shots or 0)
    return order.decoder.counted(order.sentence, later.backend, counts, shots)
