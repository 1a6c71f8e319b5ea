"""Run orders that cost nothing: on an emulator, or by drawing from the exact distribution."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from qnlpc.backends.devices.base import Device
from qnlpc.sampling.orders import Order, all_shots, plan_jobs
from qnlpc.sampling.results import Reading, Sample
from qnlpc.sampling.shots import draw_counts


def emulated(orders: Sequence[Order], device: Device, rng: np.random.Generator, *, packing: bool) -> list[Sample]:
    """The parts of a packed program never interact, so each is simulated alone, on the qubits that it was given."""
    readings: list[list[Reading]] = [[] for _ in orders]
    # Here a job costs nothing to start, so no sentence's shots are cut up to match another's.
    limits = device.limits._replace(equal_shots=False)
    for job in plan_jobs(orders, all_shots(orders), limits, device if packing else None):
        members = [member for program in job for member in program]
        seen = device.run([member.task for member in members], int(rng.integers(1 << 30)))
        for member, histogram in zip(members, seen, strict=True):
            readings[member.number].append(Reading(histogram, device.measured_qubits(member.task.program)))
    return [order.decoder.sample(order.sentence, device.name, seen) for order, seen in zip(orders, readings)]


def drawn(orders: Sequence[Order], backend: str, rng: np.random.Generator) -> list[Sample]:
    """Here each task's program is its sentence's exact probabilities."""
    samples = []
    for _, alike in groupby(orders, lambda order: len(order.decoder.outputs)):
        sentences, _, tasks, decoders, _ = zip(*alike)
        probabilities, _, shots = zip(*tasks)
        counts = draw_counts(probabilities, [decoder.success for decoder in decoders], shots, rng)
        for decoder, sentence, kept, taken in zip(decoders, sentences, counts, shots):
            samples.append(decoder.counted(sentence, backend, kept, taken))
    return samples
