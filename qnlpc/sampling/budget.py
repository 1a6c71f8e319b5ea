"""The user's consent to spend, and the caps that hold the vendor to it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from qnlpc.backends.devices.base import RemoteDevice
from qnlpc.backends.devices.faults import DeviceError
from qnlpc.sampling.estimates import CostEstimate
from qnlpc.sampling.settings import DeviceSettings

# Later rounds of training differ from the first in their sentences and angles, and loops in how often they repeat.
_HEADROOM = 1.25


class NotApproved(DeviceError):
    """The cost is over the budget, or nobody agreed to it."""


class SpendingLimit:
    """Covers all the calls of one sampler. `confirm` is shown a question and says whether the user agrees.

    `spent` counts each job at its estimate until the vendor has billed it. Where rounds stop early, the one question
    is about their `worst_case`.
    """

    def __init__(
        self, settings: DeviceSettings, confirm: Callable[[str], bool] | None, note: Callable[[str], None]
    ) -> None:
        self.settings, self.confirm, self.note = settings, confirm, note
        self.spent = 0.0
        self.worst_case: CostEstimate | None = None
        self._limit = math.inf if settings.max_cost is None else settings.max_cost
        self._approved = 0.0

    def approve(self, planned: CostEstimate, device: RemoteDevice, costs: Sequence[float]) -> list[float | None]:
        """Raise unless this round may be submitted, and return a cap for each of the jobs that have these `costs`.

        Only a cost past what was agreed brings a second question.
        """
        step = device.cap_step
        needed = [math.ceil(cost / step) * step if step else cost for cost in costs]
        is_agreed = self.spent + planned.cost <= self._approved
        projected = self.spent + planned.cost * (1 if is_agreed else planned.rounds)
        if max(projected, self.spent + sum(needed)) > self._limit:
            already = f", with {self.spent:,.1f} already spent" if self.spent else ""
            rounded = f", as each job's cap is a multiple of {step:g}" if projected <= self._limit else ""
            raise NotApproved(f"not submitted: this would pass --max-cost {self._limit:g}{already}{rounded}\n{planned}")
        if not is_agreed:
            shown = self.worst_case or planned
            self._ask(shown, max(projected, self.spent + shown.cost), device.needs_cap)
        if math.isfinite(self._limit):
            available = self._limit - self.spent
        elif device.needs_cap:
            available = min(sum(needed) * _HEADROOM, self._approved - self.spent)
        else:
            return [None] * len(costs)
        caps = [max(cost, available * cost / sum(needed)) for cost in needed]
        return [math.floor(cap / step) * step if step else cap for cap in caps]

    def _ask(self, planned: CostEstimate, projected: float, may_vary: bool) -> None:
        if self.settings.yes:
            self.note(str(planned))
            self._approved = self._limit
            return
        allowance = min(self._limit, projected * (_HEADROOM if planned.rounds > 1 or may_vary else 1))
        if may_vary and math.isfinite(self._limit):
            allowance = self._limit
        if self.confirm is None:
            raise NotApproved(f"not submitted, as nobody can be asked here; pass --yes to spend this\n{planned}")
        if not self.confirm(f"{planned}\nSpend up to {allowance:,.1f} {planned.unit}?"):
            raise NotApproved("not submitted")
        self._approved = allowance
