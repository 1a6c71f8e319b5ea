"""Sentences that are ready to run, and how their shots are shared among programs and jobs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from qnlpc.backends.devices.base import Device, DeviceTask, Limits, Placed, SideBySide, each_alone
from qnlpc.frontend import Sentence
from qnlpc.ir.circuit import Circuit
from qnlpc.sampling.results import Decoder

# Starting a job on IBM takes as long as this many shots.
_SHOTS_PER_START = 8000
_SHOT_COUNTS_TRIED = 60

Program: TypeAlias = list[Placed]
"""What runs at once. Each member's `number` is that of its order."""
JobPlan: TypeAlias = list[Program]


class Order(NamedTuple):
    """A sentence that is ready to run. `task.shots` is its total, before any splitting."""

    sentence: Sentence
    circuit: Circuit
    task: DeviceTask
    decoder: Decoder


def all_shots(orders: Sequence[Order]) -> list[int]:
    return [order.task.shots for order in orders]


def plan_jobs(
    orders: Sequence[Order], wanted: Sequence[int], limits: Limits, packer: Device | None = None
) -> list[JobPlan]:
    """Split each order's `wanted` shots to fit the limits, and fill as few jobs as they allow.

    A `packer` may put several orders in one program. An order can get more shots than it wanted, but never fewer.
    """
    if not any(wanted):
        return []
    shapes: dict[int, int] = {}
    rank = [shapes.setdefault(id(order.task.program), len(shapes)) for order in orders]
    pieces = sorted(_split(wanted, limits), key=lambda piece: rank[piece[0]])
    tasks = [orders[order].task._replace(shots=shots) for order, shots in pieces]
    jobs: list[JobPlan] = []
    total = 0
    for program in packer.arrange(tasks) if packer else each_alone(tasks):
        total += program[0].task.shots
        if not jobs or len(jobs[-1]) == limits.tasks or total > (limits.job_shots or total):
            jobs.append([])
            total = program[0].task.shots
        jobs[-1].append([member._replace(number=pieces[member.number][0]) for member in program])
    return jobs


def tasks_of(job: JobPlan) -> list[DeviceTask]:
    """One for each program."""
    return [
        DeviceTask(SideBySide(tuple([member.task for member in program])), (), program[0].task.shots)
        if len(program) > 1
        else program[0].task
        for program in job
    ]


def _split(wanted: Sequence[int], limits: Limits) -> list[tuple[int, int]]:
    """Pairs of an order's number and some of its shots."""
    if limits.equal_shots:
        size = _common_shots(wanted, limits)
        return [(order, size) for order, shots in enumerate(wanted) for _ in range(math.ceil(shots / size))]
    pieces = []
    for order, shots in enumerate(wanted):
        whole, rest = divmod(shots, limits.shots or shots or 1)
        pieces += [(order, limits.shots or shots)] * whole + [(order, rest)] * (rest > 0)
    return pieces


def _common_shots(wanted: Sequence[int], limits: Limits) -> int:
    """One number of shots for every program, so that any can share a job; an order runs as often as it needs.

    A large number wastes shots in rounding up, and a small one fills more jobs.
    """
    most, counts = max(wanted), np.array(wanted)
    fewest_parts = math.ceil(most / min(limits.shots or most, limits.job_shots or most))
    parts = np.unique(np.geomspace(fewest_parts, most, _SHOT_COUNTS_TRIED).round())
    share_of_start = _SHOTS_PER_START / (limits.tasks or _SHOTS_PER_START)
    return int(min(np.ceil(most / parts), key=lambda size: np.ceil(counts / size).sum() * (size + share_of_start)))
