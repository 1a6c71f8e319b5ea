"""From measured bits to a sentence's result."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnlpc.backends.devices.base import Histogram
from qnlpc.backends.devices.faults import DeviceError
from qnlpc.ir.errors import Location
from qnlpc.ir.support.intervals import Z, wilson_interval
from qnlpc.sampling.shots import about, shots_for_probabilities, shots_to_keep


class NoShotSurvived(DeviceError):
    """Post-selection threw every shot away."""


class Subject(NamedTuple):
    """What a job record keeps of a sentence, in place of the `Sentence` itself."""

    text: str
    place: Location

    @property
    def line(self) -> int:
        return self.place.line


class Reading(NamedTuple):
    """Some of a sentence's shots, and the physical qubit that each bit was read from, where qubits differ."""

    histogram: Histogram
    qubits: tuple[int, ...] | None = None


class Decoder(NamedTuple):
    """How to read a sentence's shots: the bits that must be 0, and the outputs, most significant first.

    `success` is the predicted chance that a shot is kept; None if the sentence is too large to predict.
    A program that repeats until success sets the bit `retried` in the shots that post-selection would have lost.
    """

    postselect: list[int]
    outputs: list[int]
    log_scale: float
    success: float | None
    retried: int | None = None

    def sample(self, sentence: Any, backend: str, readings: Iterable[Reading]) -> Sample:
        counts, shots, unretried = [0] * (1 << len(self.outputs)), 0, 0
        readings = tuple(readings)
        for bits, count in (item for reading in readings for item in reading.histogram.items()):
            shots += count
            if not any(bits[bit] == "1" for bit in self.postselect):
                counts[int("".join(["0", *(bits[bit] for bit in self.outputs)]), 2)] += count
                unretried += count if self.retried is None or bits[self.retried] == "0" else 0
        sample = self.counted(sentence, backend, np.array(counts), shots)
        weight = self.scale * unretried / shots if unretried else 0.0
        return replace(sample, weight=weight, unretried=None if self.retried is None else unretried, readings=readings)

    def counted(self, sentence: Any, backend: str, counts: NDArray[np.int64], shots: int) -> Sample:
        kept = int(counts.sum())
        weight = self.scale * kept / shots if kept else 0.0
        return Sample(sentence, backend, counts / max(kept, 1), weight, counts, shots, kept, self.success, self.scale)

    @property
    def scale(self) -> float:
        """Σ|v|² over the chance that a shot is kept."""
        return math.exp(min(2 * self.log_scale, 700.0))

    def advice(self) -> str:
        if self.success is None:
            return "the sentence is too large to predict how many are needed"
        if not self.success:
            return "with these angles the chance of keeping one is zero, or too small to represent"
        return (
            f"each has a chance of {self.success:.2g}, so it takes {about(shots_to_keep(1, self.success))} shots to "
            f"keep one, and {about(shots_for_probabilities(0.05, self.success))} for a precision of 0.05"
        )

    def none_survived(self, sample: Sample) -> NoShotSurvived:
        return NoShotSurvived(
            f"none of the {sample.shots:,} shots on {sample.backend} survived post-selection; {self.advice()}"
        )


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """One sentence's result, and the `backend` that made it.

    `counts` holds the kept shots of each outcome, first output qubit most significant. `weight` estimates Σ|v|².
    `success` is the chance of keeping a shot that was predicted beforehand. A result from the fallback is exact,
    so its `counts`, `shots` and `kept` are None. An `empty` result has zeros as its `probabilities`.
    With loops, the weight comes from the `unretried` shots. `readings` has a device's raw counts.
    Intervals reach `z` standard errors each way, which is more than usual where the shots could stop early.
    """

    sentence: Any
    backend: str
    probabilities: NDArray[np.float64]
    weight: float
    counts: NDArray[np.int64] | None = None
    shots: int | None = None
    kept: int | None = None
    success: float | None = None
    scale: float = 1.0
    unretried: int | None = None
    readings: tuple[Reading, ...] = ()
    z: float = Z

    @property
    def empty(self) -> bool:
        return self.kept == 0

    @property
    def interval(self) -> NDArray[np.float64]:
        """Each outcome's 95% interval, as a row (low, high). It covers shot noise, not the device's errors."""
        if self.counts is None:
            return np.stack([self.probabilities] * 2, -1)
        return wilson_interval(self.counts, self.kept or 0, self.z)

    @property
    def weight_interval(self) -> NDArray[np.float64]:
        if self.counts is None:
            return np.array([self.weight] * 2)
        passed = self.kept if self.unretried is None else self.unretried
        return self.scale * wilson_interval(passed or 0, self.shots or 0, self.z)

    def details(self) -> dict[str, object]:
        """All but the sentence and the probabilities, ready for JSON."""
        if self.counts is None:
            return {"backend": self.backend, "weight": self.weight}
        places = dict.fromkeys(reading.qubits for reading in self.readings if reading.qubits)
        return {
            "backend": self.backend,
            "shots": self.shots,
            "kept": self.kept,
            "counts": self.counts.tolist(),
            "interval": self.interval.tolist(),
            "weight": self.weight,
            "weight_interval": self.weight_interval.tolist(),
            "predicted_success": self.success,
        } | ({"measured_qubits": list(map(list, places))} if places else {})
