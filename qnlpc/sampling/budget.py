"""What a run would cost, and the user's consent to spend it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from qnlpc.backends.devices.base import Device, RemoteDevice
from qnlpc.backends.devices.faults import DeviceError
from qnlpc.sampling.orders import Order, ShotBatch, tasks_of
from qnlpc.sampling.settings import DeviceSettings

# Later rounds of training differ from the first in their sentences and angles, and so in their cost.
_ROUNDS_HEADROOM = 1.25


class NotApproved(DeviceError):
    """The cost is over the budget, or nobody agreed to it."""


class CostEstimate(NamedTuple):
    """One round's work, which is expected `rounds` times. `unit` is empty where running is free."""

    backend: str
    circuits: int
    jobs: int
    shots: int
    qubits: int
    least_kept: float | None
    cost: float
    unit: str
    rounds: int = 1

    def __str__(self) -> str:
        lines = [
            f"{self.backend}: {self.circuits:,} circuit(s) of up to {self.qubits} qubits, {self.shots:,} shots"
            + (f", {self.jobs:,} job(s)" if self.unit else "")
        ]
        if self.least_kept is not None:
            lines.append(f"the least likely sentence should keep {self.least_kept:,.0f} shots")
        price = f"{self.cost * self.rounds:,.1f} {self.unit}" if self.unit else "nothing"
        lines.append(f"estimated cost: {price}" + (f" for {self.rounds:,} such rounds" if self.rounds > 1 else ""))
        return "\n".join(lines)


def estimate(
    name: str, device: Device | None, orders: Sequence[Order], jobs: Sequence[Sequence[ShotBatch]], rounds: int
) -> CostEstimate:
    included = [orders[index] for index in {piece.order for job in jobs for piece in job}]
    kept = [order.task.shots * order.decoder.success for order in included if order.decoder.success is not None]
    cost, unit = 0.0, ""
    if isinstance(device, RemoteDevice):
        cost, unit = sum(device.cost(tasks_of(orders, job)) for job in jobs), device.unit
    shots = sum(piece.shots for job in jobs for piece in job)
    qubits = max((order.circuit.width for order in included), default=0)
    return CostEstimate(name, len(included), len(jobs), shots, qubits, min(kept, default=None), cost, unit, rounds)


class SpendingLimit:
    """Covers all the calls of one sampler. `confirm` is shown a question and says whether the user agrees."""

    def __init__(
        self, settings: DeviceSettings, confirm: Callable[[str], bool] | None, note: Callable[[str], None]
    ) -> None:
        self.settings, self.confirm, self.note = settings, confirm, note
        self.spent = 0.0
        self._approved = 0.0

    def approve(self, planned: CostEstimate) -> None:
        """Raise unless this round may be submitted. Only a cost past what was agreed brings a second question."""
        cap = math.inf if self.settings.max_cost is None else self.settings.max_cost
        if self.spent + planned.cost <= self._approved:
            return
        projected = self.spent + planned.cost * planned.rounds
        if projected > cap:
            already = f", with {self.spent:,.1f} already spent" if self.spent else ""
            raise NotApproved(f"not submitted, as this would pass --max-cost {cap:g}{already}\n{planned}")
        if self.settings.yes:
            self.note(str(planned))
            self._approved = cap
            return
        allowance = min(cap, projected * (_ROUNDS_HEADROOM if planned.rounds > 1 else 1))
        if self.confirm is None:
            raise NotApproved(f"not submitted, as nobody can be asked here; pass --yes to spend this\n{planned}")
        if not self.confirm(f"{planned}\nSpend up to {allowance:,.1f} {planned.unit}?"):
            raise NotApproved("not submitted")
        self._approved = allowance
