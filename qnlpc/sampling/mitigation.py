"""Mitigation: the variants that share a sentence's shots, and the one result that they give."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from qnlpc.backends.devices.base import Device
from qnlpc.backends.noise.devices import variants_of
from qnlpc.backends.noise.variants import Variant
from qnlpc.ir.support.arrays import Floats
from qnlpc.sampling.corrections import Shots, mitigated
from qnlpc.sampling.orders import Order, Variation
from qnlpc.sampling.results import Sample
from qnlpc.sampling.settings import DeviceSettings

# Each of the two tests of the readout takes this share of the shots, and the noisier circuit this share of the rest.
_READOUT_SHARE, _NOISIER_SHARE = 1 / 16, 0.3


@dataclass(frozen=True, eq=False, kw_only=True)
class MitigatedSample(Sample):
    """`counts` and `kept` are those of the plain circuit, and `shots` covers its variants too.

    `deviations` has the standard error of each probability and, last, of the weight.
    """

    deviations: Floats
    unmitigated: Floats

    @property
    def interval(self) -> Floats:
        return np.clip(self.probabilities[:, None] + np.outer(self.deviations[:-1], [-self.z, self.z]), 0, 1)

    @property
    def weight_interval(self) -> Floats:
        return np.clip(self.weight + self.deviations[-1] * np.array([-self.z, self.z]), 0, self.scale)

    def details(self) -> dict[str, object]:
        return super().details() | {"unmitigated": self.unmitigated.tolist()}


class Mitigation:
    """Each sentence runs as it stands, and as the variants that `settings.mitigate` needs."""

    def __init__(self, device: Device, settings: DeviceSettings) -> None:
        self._vary = variants_of(device)
        self._factor = settings.noise_factor if settings.mitigate != "readout" else None
        self._calibrates = settings.mitigate != "zne"
        rest = 1 - 2 * _READOUT_SHARE * self._calibrates
        self._shares = {Variant(self._factor): rest * _NOISIER_SHARE} if self._factor else {}
        self._shares |= {Variant(prepared=bit): _READOUT_SHARE for bit in (0, 1) if self._calibrates}

    def orders(self, order: Order) -> list[Order]:
        """They divide the order's shots. The plain one comes first."""
        total = order.task.shots
        others = {variant: round(share * total) for variant, share in self._shares.items()}
        plain = order._replace(task=order.task._replace(shots=total - sum(others.values())))
        return [plain, *(self._varied(order, variant, shots) for variant, shots in others.items())]

    def _varied(self, order: Order, variant: Variant, shots: int) -> Order:
        name = f"noise × {variant.factor}" if variant.prepared is None else f"readout of {variant.prepared}"
        return order._replace(
            sentence=order.sentence._replace(text=f"[{name}] {order.sentence.text}"),
            task=order.task._replace(shots=shots),
            decoder=order.decoder._replace(success=None),
            variation=Variation(name, lambda program: self._vary(program, variant)),
        )

    def combined(self, order: Order, samples: Sequence[Sample]) -> Sample:
        """From the samples of its `orders`. Where no shot is left to correct, the plain sample stands."""
        plain, decoder, runs = samples[0], order.decoder, []
        for sample in samples:
            histogram = sum((Counter(reading.histogram) for reading in sample.readings), Counter[str]())
            runs.append(Shots.of(histogram, decoder.postselect, decoder.outputs))
        found = mitigated(runs, self._factor, runs[-2:] if self._calibrates else None)
        if found is None or plain.empty:
            return plain
        probabilities, deviations = np.maximum(found.values[:-1], 0), np.sqrt(found.variances)
        deviations[-1] *= plain.scale
        known: dict[str, Any] = {field.name: getattr(plain, field.name) for field in fields(Sample)}
        known |= {
            "probabilities": probabilities / probabilities.sum(),
            "weight": plain.scale * float(np.clip(found.values[-1], 0, 1)),
            "shots": sum(sample.shots or 0 for sample in samples),
        }
        return MitigatedSample(**known, deviations=deviations, unmitigated=plain.probabilities)
