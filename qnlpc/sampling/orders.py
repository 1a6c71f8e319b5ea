"""Sentences that are ready to run, and how their shots are packed into jobs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qnlpc.backends.devices.base import DeviceTask, Limits
from qnlpc.frontend import Sentence
from qnlpc.ir.circuit import Circuit
from qnlpc.sampling.results import Decoder


class Order(NamedTuple):
    """A sentence that is ready to run. `task.shots` is its total, before any splitting."""

    sentence: Sentence
    circuit: Circuit
    task: DeviceTask
    decoder: Decoder


class ShotBatch(NamedTuple):
    """Some of the shots of the order numbered `order`."""

    order: int
    shots: int


def pack(orders: Sequence[Order], wanted: Iterable[int], limits: Limits) -> list[list[ShotBatch]]:
    """Split each order's `wanted` shots to fit the device, and fill as few jobs as its limits allow."""
    pieces = []
    for index, shots in enumerate(wanted):
        whole, rest = divmod(shots, limits.shots or shots or 1)
        pieces += [ShotBatch(index, limits.shots or shots)] * whole + [ShotBatch(index, rest)] * (rest > 0)
    shapes: dict[int, int] = {}
    rank = [shapes.setdefault(id(order.task.program), len(shapes)) for order in orders]
    pieces.sort(key=lambda piece: (piece.shots * limits.equal_shots, rank[piece.order]))
    jobs: list[list[ShotBatch]] = []
    total = 0
    for piece in pieces:
        total += piece.shots
        if (
            not jobs
            or len(jobs[-1]) == limits.tasks
            or total > (limits.job_shots or total)
            or (limits.equal_shots and piece.shots != jobs[-1][0].shots)
        ):
            jobs.append([])
            total = piece.shots
        jobs[-1].append(piece)
    return jobs


def tasks_of(orders: Sequence[Order], job: Iterable[ShotBatch]) -> list[DeviceTask]:
    return [orders[piece.order].task._replace(shots=piece.shots) for piece in job]
