"""Have a vendor's checker compile and price jobs. It is free and its counts mean nothing, so no record is kept."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from functools import partial

from qnlpc.backends.devices.base import RemoteDevice
from qnlpc.backends.devices.faults import Busy, DeviceError
from qnlpc.sampling import jobs as tracking
from qnlpc.sampling.jobs import StillWaiting, patiently
from qnlpc.sampling.orders import JobPlan, tasks_of
from qnlpc.sampling.records import OPEN_STATES

_POLL_SECONDS = 3.0


def quoted_cost(device: RemoteDevice, jobs: Sequence[JobPlan], wait: float | None) -> float | None:
    """The vendor's own price, if it names one. Raises if the checker refuses a job."""
    deadline, ids = tracking.clock.time() + (math.inf if wait is None else wait), []
    for job in jobs:
        uploads = [patiently(partial(device.upload, task)) for task in tasks_of(job)]
        ids.append(patiently(partial(device.submit, f"qnlpc-check-{os.urandom(4).hex()}", uploads), Busy))
    for job_id in ids:
        while (status := patiently(partial(device.status, job_id))).state in OPEN_STATES:
            if tracking.clock.time() >= deadline:
                raise StillWaiting(f"{device.name} has not answered yet; it is free, so run the command again")
            tracking.clock.sleep(_POLL_SECONDS)
        if status.state != "done":
            raise DeviceError(f"{device.name} refused the job: {status.message or status.state}")
    quotes = [patiently(partial(device.bill, job_id)) for job_id in ids]
    return None if None in quotes else sum(filter(None, quotes))
