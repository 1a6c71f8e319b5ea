"""Sentences that are ready to run, and how their shots are shared among programs and jobs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, zip_longest
from typing import Any, NamedTuple, TypeAlias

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
Arrange: TypeAlias = Callable[[Sequence[DeviceTask]], list[Program]]


class Variation(NamedTuple):
    """What makes a variant of a program, once that has been given its qubits."""

    name: str
    apply: Callable[[Any], Any]


class Order(NamedTuple):
    """A sentence that is ready to run. `task.shots` is its total, before any splitting.

    An order with a `variation` runs on the same qubits as the last plain order before it.
    """

    sentence: Sentence
    circuit: Circuit
    task: DeviceTask
    decoder: Decoder
    variation: Variation | None = None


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
    arrange, pieces = packer.arrange if packer else each_alone, _split(wanted, limits)
    programs = (_with_variants if any(order.variation for order in orders) else _programs)(orders, pieces, arrange)
    jobs: list[JobPlan] = []
    total = 0
    for program in programs:
        total += program[0].task.shots
        if not jobs or len(jobs[-1]) == limits.tasks or total > (limits.job_shots or total):
            jobs.append([])
            total = program[0].task.shots
        jobs[-1].append(program)
    return jobs


def _programs(orders: Sequence[Order], pieces: Sequence[tuple[int, int]], arrange: Arrange) -> Iterator[Program]:
    shapes: dict[int, int] = {}
    rank = [shapes.setdefault(id(order.task.program), len(shapes)) for order in orders]
    pieces = sorted(pieces, key=lambda piece: rank[piece[0]])
    for program in arrange([orders[order].task._replace(shots=shots) for order, shots in pieces]):
        yield [member._replace(number=pieces[member.number][0]) for member in program]


def _with_variants(orders: Sequence[Order], pieces: Sequence[tuple[int, int]], arrange: Arrange) -> Iterator[Program]:
    """Each sentence is placed once, whatever shots it still wants, and all of its programs run in that place."""
    sizes: list[list[int]] = [[] for _ in orders]
    for number, shots in pieces:
        sizes[number].append(shots)
    plain = [(number, order.task.shots) for number, order in enumerate(orders) if not order.variation]
    made: dict[tuple[int, int], tuple[Any, Any]] = {}

    def varied(member: Placed, offset: int) -> Placed:
        program, variation = member.task.program, orders[member.number + offset].variation
        if (key := (id(program), offset)) not in made:
            # Holding the program keeps its id its own.
            made[key] = program, variation.apply(program) if variation else program
        return Placed(member.number + offset, member.task._replace(program=made[key][1]), member.bits)

    for group in _programs(orders, plain, arrange):
        for offset in range(len(orders) // len(plain)):
            members = [varied(member, offset) for member in group]
            for turn in zip_longest(*(sizes[member.number] for member in members), fillvalue=0):
                yield [each._replace(task=each.task._replace(shots=max(turn))) for each in compress(members, turn)]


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
