"""One round of paid work: find what was submitted before, get consent for the rest, submit it and wait."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from qnlpc.backends.devices.base import RemoteDevice
from qnlpc.backends.devices.faults import DeviceError, LoginError, Unreachable
from qnlpc.sampling import jobs as tracking
from qnlpc.sampling.budget import SpendingLimit
from qnlpc.sampling.estimates import estimate
from qnlpc.sampling.jobs import Tracker, patiently
from qnlpc.sampling.orders import JobPlan, Order, all_shots, plan_jobs, tasks_of
from qnlpc.sampling.records import Entry, Record, fingerprint
from qnlpc.sampling.results import Sample, Subject
from qnlpc.sampling.settings import DeviceSettings


class PaidRuns:
    def __init__(self, device: RemoteDevice, settings: DeviceSettings, budget: SpendingLimit) -> None:
        self.device, self.settings, self.budget, self.note = device, settings, budget, budget.note
        self._asked: Counter[str] = Counter()
        self._submitted_at: list[float] = []
        self._billed = self._estimated = 0.0

    def connect(self) -> None:
        patiently(self.device.connect)

    def missing_shots(self, orders: Sequence[Order]) -> list[int]:
        """What `run` would submit, as far as the records show."""
        folder = None if self.settings.resubmit else Record.latest(self._key(self._content(orders)))
        return Record(folder).missing_shots() if folder else all_shots(orders)

    def run(self, orders: Sequence[Order], rounds: int) -> list[Sample | DeviceError]:
        content = self._content(orders)
        key, approved = self._key(content), None
        if self.settings.resubmit or Record.latest(key) is None:
            # Asked before there is a record, so that a refusal leaves none.
            approved = self._approve(orders, all_shots(orders), rounds)
        entries = [Entry(Subject(o.sentence.text, o.sentence.place), o.task.shots, o.decoder) for o in orders]
        record = Record.open(key, self.device.name, self.device.unit, entries, fresh=self.settings.resubmit)
        tracker, submitted = Tracker(record, self.device, self.note), set()
        try:
            with record.locked():
                tracker.recover()
                if any(job.id for job in record.jobs):
                    self.note(f"taking up run {record.id} of {record.created}; --resubmit would pay for a new one")
                missing = record.missing_shots()
                if approved is None or missing != all_shots(orders):
                    approved = self._approve(orders, missing, rounds) if any(missing) else []
                for plan, cost, cap in approved:
                    self._keep_to_rate()
                    self.budget.spent += cost
                    submitted.add(tracker.submit(plan, cost, cap).name)
                    self._submitted_at.append(tracking.clock.time())
            tracker.wait(self.settings.wait)
        except (Unreachable, LoginError) as error:
            if any(job.state != "unsent" for job in record.jobs):
                error.message += f". Run {record.id} is on record: the same command, or `qnlpc jobs`, takes it up"
            raise
        self._asked[content] += 1
        self._count_bills(record, submitted, is_last=rounds == 1)
        samples, gaps = record.samples([order.sentence for order in orders]), record.missing_shots(counting_open=False)
        trouble = record.trouble() if any(gaps) else ""
        return [sample if sample and not gap else _shortfall(sample, trouble) for sample, gap in zip(samples, gaps)]

    def _approve(
        self, orders: Sequence[Order], wanted: Sequence[int], rounds: int
    ) -> list[tuple[JobPlan, float, float | None]]:
        """The jobs to submit, each with its cost and its cap."""
        device = self.device
        jobs = plan_jobs(orders, wanted, device.limits, device if self.settings.packing else None)
        costs = [device.cost(tasks_of(job)) for job in jobs]
        caps = self.budget.approve(estimate(device.name, device, orders, jobs, rounds), device, costs)
        return list(zip(jobs, costs, caps))

    def _keep_to_rate(self) -> None:
        most = self.device.limits.jobs_per_minute
        if most and len(self._submitted_at) >= most:
            pause = self._submitted_at[-most] + 60 - tracking.clock.time()
            if pause > 0:
                self.note(f"waiting, since {self.device.name} takes {most} jobs a minute")
                tracking.clock.sleep(pause)

    def _count_bills(self, record: Record, submitted: set[str], *, is_last: bool) -> None:
        for job in record.jobs:
            if job.name in submitted and job.billed is not None:
                self.budget.spent += job.billed - job.cost
                self._billed, self._estimated = self._billed + job.billed, self._estimated + job.cost
        if is_last and record.awaits_bill:
            self.note(f"the bill for run {record.id} is not final yet; `qnlpc jobs poll` reads it later")
        elif is_last and submitted and self._estimated:
            self.note(f"billed {self._billed:,.1f} {record.unit}, against an estimate of {self._estimated:,.1f}")

    def _content(self, orders: Sequence[Order]) -> str:
        """From the circuits before routing, which changes with a device's calibration, and free of rounding noise.

        Packing is no part of it, so a run is taken up wherever its sentences were placed.
        """
        circuits = [
            ([(*op[:2], op.angle and round(op.angle.constant, 9) + 0.0) for op in circuit.ops], circuit.outputs, shots)
            for _, circuit, (_, _, shots), *_ in orders
        ]
        variations = dict.fromkeys(order.variation.name for order in orders if order.variation)
        return fingerprint([self.device.name, circuits, *variations])

    def _key(self, content: str) -> str:
        """A sampler that is asked the same thing twice wants fresh shots, so the count is part of the key."""
        return fingerprint([content, self._asked[content]])


def _shortfall(sample: Sample | None, trouble: str) -> DeviceError:
    return DeviceError(
        trouble + (f", and `qnlpc jobs fetch` prints the {sample.shots:,} shots so far" if sample else "")
    )
