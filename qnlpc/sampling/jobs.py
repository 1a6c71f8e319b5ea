"""Submit, follow and cancel paid jobs, so that no crash loses one or pays for it twice.

No service takes an idempotency key. So each job gets a unique name, which is on disk before the request leaves.
If no answer comes, the job is looked up by that name. It counts as unsent only if it is still unknown at its
`settles` time, when the request can no longer be on its way; and only a later run submits its circuits again.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential_jitter

from qnlpc.backends.devices.base import RemoteDevice
from qnlpc.backends.devices.faults import Busy, DeviceError, LoginError, Rejected, Unreachable
from qnlpc.sampling.orders import JobPlan, tasks_of
from qnlpc.sampling.records import OPEN_STATES, Job, Piece, Record

Answer = TypeVar("Answer")
ATTEMPTS = 5
SETTLE_SECONDS = 60.0
_FIRST_POLL, _SLOWEST_POLL, _LONGEST_PAUSE, _LONGEST_OUTAGE = 1.0, 60.0, 300.0, 600.0
_BACK_OFF = wait_exponential_jitter(jitter=0.5)
clock: Any = time


class StillWaiting(DeviceError):
    """The wait is over, but the jobs are not. They stay on record."""


def patiently(request: Callable[[], Answer], safe: type[Unreachable] = Unreachable) -> Answer:
    """Repeat a request, with back-off, while it fails in a way that is `safe` to repeat."""

    def pause(state: RetryCallState) -> float:
        asked = getattr(state.outcome and state.outcome.exception(), "retry_after", 0.0)
        return min(max(asked, _BACK_OFF(state)), _LONGEST_PAUSE)

    retrying = Retrying(clock.sleep, stop_after_attempt(ATTEMPTS), pause, retry_if_exception_type(safe), reraise=True)
    return retrying(request)


class Tracker:
    """Keeps a record in step with the service. All methods but `wait` and `cancel` need the record's lock."""

    def __init__(self, record: Record, device: RemoteDevice, note: Callable[[str], None]) -> None:
        self.record, self.device, self.note = record, device, note

    def recover(self) -> None:
        """Settle what became of every request that an earlier process left without an answer."""
        for job in self.record.jobs:
            self._settle(job)
        self.refresh()

    def submit(self, plan: JobPlan, cost: float, cap: float | None) -> Job:
        device, tasks = self.device, tasks_of(plan)
        uploads = [patiently(partial(device.upload, task)) for task in tasks]
        job = Job(self.record.new_name(), _pieces(plan, device), cost, 0.0, cap=cap, expects_bill=device.reports_bill)
        device.max_cost = cap

        def send() -> str:
            job.state, job.settles = "sending", clock.time() + device.timeout + SETTLE_SECONDS
            self.record.save(job)
            try:
                return device.submit(job.name, uploads)
            except (Busy, Rejected) as refusal:
                self._move(job, "unsent", refusal.message)
                raise

        try:
            job.id = patiently(send, Busy)
        except (Busy, Rejected):
            raise
        except DeviceError as error:
            self.note(f"{error.message} as the job was submitted")
            self._settle(job)
            if job.id is None:
                outcome = "the job did not arrive" if job.state == "unsent" else "the job may or may not have arrived"
                raise Unreachable(f"{error.message}; {outcome}") from None
        else:
            self._move(job, "queued")
        return job

    def read_bills(self) -> None:
        """Ask again for the bills that were not ready when their jobs ended."""
        for job in self.record.jobs:
            self._read_bill(job)

    def refresh(self) -> None:
        """Ask after each open job once, and store the results of those that have ended."""
        self._each_open(self._update)

    def wait(self, seconds: float | None) -> None:
        """Poll until every job has ended, or the time is up."""
        deadline = clock.time() + (math.inf if seconds is None else seconds)
        pause, said, last_answer = _FIRST_POLL, "", clock.time()
        while True:
            try:
                with self.record.locked():
                    self.refresh()
                last_answer = clock.time()
            except Unreachable as error:
                if clock.time() >= min(deadline, last_answer + _LONGEST_OUTAGE):
                    raise
                self.note(f"{error.message}; still trying")
            if not self.record.is_open:
                return
            if clock.time() >= deadline:
                raise StillWaiting(self.record.trouble())
            if said != self.record.state:
                said = self.record.state
                self.note(f"run {self.record.id} is {said} on {self.device.name}; it is safe to stop waiting")
            clock.sleep(max(0.0, min(pause, deadline - clock.time())))
            pause = min(1.5 * pause, _SLOWEST_POLL)

    def cancel(self) -> None:
        with self.record.locked():
            for job in self.record.jobs:
                self._settle(job)
            try:
                self._each_open(lambda job: patiently(partial(self.device.cancel, str(job.id))))
            except DeviceError:
                # A job that ended a moment ago cannot be cancelled, which is no fault.
                self.refresh()
                if self.record.is_open:
                    raise
            self.refresh()

    def _each_open(self, step: Callable[[Job], object]) -> None:
        """Trouble with one job does not keep the others waiting."""
        errors = []
        for job in self.record.jobs:
            try:
                if job.state in OPEN_STATES:
                    step(job)
            except (Unreachable, LoginError):
                raise
            except DeviceError as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def _update(self, job: Job) -> None:
        if job.id is None:
            self._look_up(job)
        if (job_id := job.id) is None:
            return
        state, message = patiently(lambda: self.device.status(job_id))
        if state not in OPEN_STATES:
            counts = patiently(lambda: self.device.results(job_id, state))
            if len(counts) != job.programs and (counts or state == "done"):
                raise DeviceError(f"job {job_id} gave {len(counts)} results for {job.programs} programs")
            job.counts = [piece.own_counts(counts[piece.program]) for piece in job.pieces] if counts else []
        if state != job.state:
            self._move(job, state, message)
        self._read_bill(job)

    def _read_bill(self, job: Job) -> None:
        """A bill that is still open, or cannot be had, is left for later: the results do not wait for it."""
        if not job.awaits_bill:
            return
        try:
            job.billed = self.device.bill(str(job.id))
        except DeviceError as error:
            self.note(f"the bill could not be read: {error.message}")
        else:
            self.record.save(job)

    def _settle(self, job: Job) -> None:
        if job.id is None:
            self._look_up(job)
        if job.state == "sending":
            self.note(f"checking for up to {job.settles - clock.time():.0f} s whether job {job.name} arrived")
        while job.state == "sending":
            clock.sleep(5 * _FIRST_POLL)
            self._look_up(job)

    def _look_up(self, job: Job) -> None:
        if not self.device.can_find:
            return self._move(job, "unknown") if job.state == "sending" else None
        settled = clock.time() >= job.settles
        job.id = patiently(lambda: self.device.find(job.name))
        if job.id is not None:
            self._move(job, "queued")
        elif settled and job.state == "sending":
            self._move(job, "unsent")

    def _move(self, job: Job, state: str, message: str = "") -> None:
        job.state, job.message = state, message
        self.record.save(job)


def _pieces(plan: JobPlan, device: RemoteDevice) -> list[Piece]:
    pieces = []
    for program, members in enumerate(plan):
        first_bit = 0
        for number, task, bits in members:
            pieces.append(Piece(number, task.shots, program, first_bit, bits, device.measured_qubits(task.program)))
            first_bit += bits or 0
    return pieces
