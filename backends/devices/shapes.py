"""Compile each shape of circuit once for a device, however many sets of angles it is run with."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from qnlpc.backends.devices.base import Device
from qnlpc.backends.measurement import Readout
from qnlpc.backends.repeating import readout_of
from qnlpc.ir.circuit import Angle, Circuit, Op
from qnlpc.ir.errors import InputError, LimitError

_REMEMBERED_SHAPES = 2048


class DeviceProgram(NamedTuple):
    """What a device made of one shape, and what its bits hold."""

    program: Any
    readout: Readout


def split_angles(circuit: Circuit) -> tuple[Circuit, tuple[float, ...]]:
    """A bound circuit as its shape, where slot k is the k-th free rotation, and those rotations' angles.

    Working from the bound circuit also covers passes that compute angles late. Quarter turns stay in the shape,
    since a device's compiler can often save a gate on them.
    """
    ops, angles = [], list[float]()
    for op in circuit.ops:
        if op.name == "gphase":
            continue
        if op.angle is not None and math.remainder(op.angle.constant, math.pi / 2):
            angles.append(op.angle.constant)
            op = Op(op.name, op.qubits, Angle.of(len(angles) - 1))
        ops.append(op)
    return replace(circuit, ops=tuple(ops), log_scale=0.0), tuple(angles)


class Shapes:
    """A device's programs for the latest shapes."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._fitted = lru_cache(_REMEMBERED_SHAPES)(self._fit)

    def fit(self, circuit: Circuit) -> tuple[DeviceProgram, tuple[float, ...]]:
        """The device's program for a bound circuit, and the angles to run it with."""
        shape, angles = split_angles(circuit)
        return self._fitted(shape), angles

    def _fit(self, shape: Circuit) -> DeviceProgram:
        readout, most = readout_of(shape), self.device.limits.bits
        if shape.inputs:
            raise InputError("the circuit has open inputs, so it cannot be run")
        if not readout.bits:
            raise LimitError("the circuit measures nothing, so a device has nothing to sample")
        if most is not None and len(readout.bits) > most:
            raise LimitError(f"the circuit measures {len(readout.bits):,} bits, but {self.device.name} holds {most:,}")
        return DeviceProgram(self.device.fit(shape), readout)
