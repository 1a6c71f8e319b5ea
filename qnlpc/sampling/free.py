"""Run orders that cost nothing: on an emulator, or by drawing from the exact distribution."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from qnlpc.backends.devices.base import Device, Histogram
from qnlpc.sampling.orders import Order, pack, tasks_of
from qnlpc.sampling.results import Sample
from qnlpc.sampling.shots import draw_counts


def emulated(orders: Sequence[Order], device: Device, rng: np.random.Generator) -> list[Sample]:
    histograms: list[list[Histogram]] = [[] for _ in orders]
    for job in pack(orders, [order.task.shots for order in orders], device.limits):
        seen = device.run(tasks_of(orders, job), int(rng.integers(1 << 30)))
        for piece, histogram in zip(job, seen, strict=True):
            histograms[piece.order].append(histogram)
    return [order.decoder.sample(order.sentence, device.name, seen) for order, seen in zip(orders, histograms)]


def drawn(orders: Sequence[Order], backend: str, rng: np.random.Generator) -> list[Sample]:
    """Here each task's program is its sentence's exact probabilities."""
    samples = []
    for _, alike in groupby(orders, lambda order: len(order.decoder.outputs)):
        sentences, _, tasks, decoders = zip(*alike)
        probabilities, _, shots = zip(*tasks)
        counts = draw_counts(probabilities, [decoder.success for decoder in decoders], shots, rng)
        for decoder, sentence, kept, taken in zip(decoders, sentences, counts, shots):
            samples.append(decoder.counted(sentence, backend, kept, taken))
    return samples
