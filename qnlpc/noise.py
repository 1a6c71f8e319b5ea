"""Sentences as a noisy device would run them, for the exact backends to evaluate and differentiate."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from qnlpc.backends.devices import entry_for, open_device
from qnlpc.backends.devices.shapes import Shapes, split_angles
from qnlpc.backends.noise.devices import errors_of, unknown_noise
from qnlpc.backends.noise.fusing import fused
from qnlpc.backends.noise.measured import as_circuit
from qnlpc.ir.circuit import Angle, Circuit
from qnlpc.ir.errors import UsageError
from qnlpc.ir.network import Network
from qnlpc.passes.to_network import circuit_to_network

_REMEMBERED_SHAPES = 512


class Noise:
    """The errors of a device. `source` is what `Sampler` takes as its backend: a name, a device or a noise model."""

    def __init__(self, source: Any) -> None:
        if isinstance(source, str):
            try:
                entry_for(source)
            except UsageError:
                raise unknown_noise(source) from None
        self._source, device = source, open_device(source)
        self.name, self._errors, self._shapes = device.name, errors_of(device), Shapes(device)
        self._fused = lru_cache(_REMEMBERED_SHAPES)(lambda shape: fused(self._with_errors(shape)))
        self._network = lru_cache(_REMEMBERED_SHAPES)(self._lower)

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        """A worker opens the device for itself."""
        return Noise, (self._source,)

    def circuit(self, ideal: Circuit) -> Circuit:
        """What the device runs for a circuit, with a channel for each error. It has the same slots."""
        shape, formulas = _split(ideal)
        return _filled(self._with_errors(shape), formulas, ideal)

    def network(self, ideal: Circuit) -> Network:
        """That of `circuit`, but with few tensors. Circuits that differ only in their words share it."""
        return replace(self._network(replace(ideal, boxes=())), boxes=ideal.boxes, parts=(None,) * len(ideal.boxes))

    def _lower(self, ideal: Circuit) -> Network:
        shape, formulas = _split(ideal)
        return circuit_to_network(_filled(self._fused(shape), formulas, ideal))

    def _with_errors(self, shape: Circuit) -> Circuit:
        (program, readout), _ = self._shapes.fit(shape.bind(_generic(len(shape.ops))))
        return as_circuit(self._errors(program), readout)


def _generic(count: int) -> list[float]:
    """Angles on which no compiler can save a gate."""
    return np.random.default_rng(0).uniform(0.1, 1.4, count).tolist()


def _split(circuit: Circuit) -> tuple[Circuit, list[Angle]]:
    """The shape that a device compiles, and the circuit's own angle for each of that shape's slots."""
    shape, _ = split_angles(circuit.bind(_generic(sum(circuit.slots))))
    pairs = zip([op for op in circuit.ops if op.name != "gphase"], shape.ops, strict=True)
    return shape, [own.angle for own, free in pairs if own.angle and free.angle and free.angle.terms]


def _filled(noisy: Circuit, formulas: list[Angle], ideal: Circuit) -> Circuit:
    """A shape's noisy circuit, with the angles, the words and the scale of a circuit of that shape."""

    def filled(angle: Angle) -> Angle:
        return reduce(
            Angle.plus, [formulas[slot].scaled(factor) for slot, factor in angle.terms], Angle(angle.constant)
        )

    ops = tuple([op._replace(angle=filled(op.angle)) if op.angle else op for op in noisy.ops])
    return replace(noisy, ops=ops, boxes=ideal.boxes, slots=ideal.slots, log_scale=ideal.log_scale)
