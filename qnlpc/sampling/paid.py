"""One round of paid work: find what was submitted before, get consent for the rest, submit it and wait."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from qnlpc.backends.devices.base import RemoteDevice
from qnlpc.backends.devices.faults import DeviceError, LoginError, Unreachable
from qnlpc.sampling.budget import SpendingLimit, estimate
from qnlpc.sampling.jobs import Tracker, patiently
from qnlpc.sampling.orders import Order, pack, tasks_of
from qnlpc.sampling.records import Entry, Record, fingerprint
from qnlpc.sampling.results import Sample, Subject
from qnlpc.sampling.settings import DeviceSettings


class PaidRuns:
    def __init__(self, device: RemoteDevice, settings: DeviceSettings, budget: SpendingLimit) -> None:
        self.device, self.settings, self.budget, self.note = device, settings, budget, budget.note
        self._asked: Counter[str] = Counter()

    def connect(self) -> None:
        patiently(self.device.connect)

    def missing_shots(self, orders: Sequence[Order]) -> list[int]:
        """What `run` would submit, as far as the records show."""
        folder = None if self.settings.resubmit else Record.latest(self._key(self._content(orders)))
        return Record(folder).missing_shots() if folder else [order.task.shots for order in orders]

    def run(self, orders: Sequence[Order], rounds: int) -> list[Sample | DeviceError]:
        content = self._content(orders)
        key, approved = self._key(content), False
        if self.settings.resubmit or Record.latest(key) is None:
            # Asked before there is a record, so that a refusal leaves none.
            self._approve(orders, [order.task.shots for order in orders], rounds)
            approved = True
        entries = [Entry(Subject(o.sentence.text, o.sentence.place), o.task.shots, o.decoder) for o in orders]
        record = Record.open(key, self.device.name, self.device.unit, entries, fresh=self.settings.resubmit)
        tracker = Tracker(record, self.device, self.note)
        try:
            with record.locked():
                tracker.recover()
                if any(job.id for job in record.jobs):
                    self.note(f"taking up run {record.id} of {record.created}; --resubmit would pay for a new one")
                missing = record.missing_shots()
                if any(missing) and not approved:
                    self._approve(orders, missing, rounds)
                for job in pack(orders, missing, self.device.limits):
                    tasks = tasks_of(orders, job)
                    self.budget.spent += self.device.cost(tasks)
                    tracker.submit(job, tasks)
            tracker.wait(self.settings.wait)
        except (Unreachable, LoginError) as error:
            if any(job.state != "unsent" for job in record.jobs):
                error.message += f". Run {record.id} is on record: the same command, or `qnlpc jobs`, takes it up"
            raise
        self._asked[content] += 1
        samples = record.samples([order.sentence for order in orders])
        trouble = "" if all(samples) else record.trouble()
        return [sample or DeviceError(trouble) for sample in samples]

    def _approve(self, orders: Sequence[Order], wanted: Sequence[int], rounds: int) -> None:
        jobs = pack(orders, wanted, self.device.limits)
        self.budget.approve(estimate(self.device.name, self.device, orders, jobs, rounds))

    def _content(self, orders: Sequence[Order]) -> str:
        """From the circuits before routing, which changes with a device's calibration, and free of rounding noise."""
        circuits = [
            ([(*op[:2], op.angle and round(op.angle.constant, 9) + 0.0) for op in circuit.ops], circuit.outputs, shots)
            for _, circuit, (_, _, shots), _ in orders
        ]
        return fingerprint([self.device.name, circuits])

    def _key(self, content: str) -> str:
        """A sampler that is asked the same thing twice wants fresh shots, so the count is part of the key."""
        return fingerprint([content, self._asked[content]])
