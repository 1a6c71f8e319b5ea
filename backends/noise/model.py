"""The noise of a device whose qubits are all alike and all connected."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np

from qnlpc.backends.devices.ion_gates import with_only_zz
from qnlpc.backends.measurement import MEASURE, plan_readout
from qnlpc.backends.noise.measured import Step, steps_of
from qnlpc.ir.channels import Channel, read_channel
from qnlpc.ir.circuit import RESET, Circuit, Op
from qnlpc.ir.errors import InputError, Location, QnlpcError, UsageError, suggest
from qnlpc.ir.gates import GATES

# For each error: its qubits, the channel that a number stands for, and that channel's probability over its infidelity.
_ERRORS = {"one_qubit": (1, "depolarise", 2), "two_qubit": (2, "depolarise2", 4 / 3), "memory": (1, "dephase", 3 / 2)}
_LARGEST_FILE = 1 << 20


@dataclass(frozen=True)
class NoiseModel:
    """Each error but `readout` is an average infidelity, as vendors publish it, or channels such as `damp(0.01)`.

    `one_qubit` follows each run of one-qubit gates, unless the run only changes phases. `two_qubit` follows each
    two-qubit gate. `memory` acts on each qubit once for each layer of two-qubit gates, up to the qubit's last.
    `readout` is the chance of misreading a bit, or the chances of misreading a 0 and a 1.
    """

    one_qubit: float | Sequence[str] = 0.0
    two_qubit: float | Sequence[str] = 0.0
    memory: float | Sequence[str] = 0.0
    readout: float | Sequence[float] = 0.0

    def __post_init__(self) -> None:
        for name in _ERRORS:
            self.channels(name)
        if len(self.misreadings) != 2 or not all(_is_number(each) and 0 <= each <= 1 for each in self.misreadings):
            raise UsageError(f"readout must be one probability, or one each for 0 and 1, not {self.readout!r:.60}")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> NoiseModel:
        """Read a JSON object that has any of the fields."""
        place, known = Location(str(path)), [field.name for field in fields(cls)]
        try:
            with Path(path).open("rb") as file:
                stored = json.loads(file.read(_LARGEST_FILE))
        except OSError as error:
            raise InputError(f"the noise model cannot be read: {error.strerror}", place) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"a noise model must be JSON of up to 1 MB: {error}", place) from None
        if not isinstance(stored, dict):
            raise InputError(f"a noise model is a JSON object with any of {', '.join(known)}", place)
        if unknown := sorted(stored.keys() - set(known)):
            hint = suggest(unknown[0], known) or f"; it has {', '.join(known)}"
            raise InputError(f"a noise model has no {unknown[0]!r:.60}{hint}", place)
        try:
            return cls(**stored)
        except UsageError as error:
            raise InputError(error.message, place) from None

    @property
    def misreadings(self) -> Sequence[float]:
        return self.readout if isinstance(self.readout, list | tuple) else [self.readout] * 2  # type: ignore[list-item]

    def channels(self, name: str) -> tuple[Channel, ...]:
        """Those of `one_qubit`, `two_qubit` or `memory`."""
        given, (width, usual, factor) = getattr(self, name), _ERRORS[name]
        if _is_number(given) and 0 <= given * factor <= 1:
            return (Channel.of(usual, given * factor),) if given else ()
        texts = [given] if isinstance(given, str) else given
        if not (isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts)):
            raise UsageError(
                f"{name} must be an infidelity from 0 to {1 / factor:.2g}, or a list of channels, not {given!r:.60}"
            )
        try:
            channels = tuple(map(read_channel, texts))
        except QnlpcError as error:
            raise UsageError(f"{name}: {error.message}") from None
        if any(channel.width > width for channel in channels):
            raise UsageError(f"{name} takes channels on at most {width} qubit(s)")
        return channels

    def applied(self, circuit: Circuit) -> list[Step]:
        """The measured circuit, with each error in its place."""
        one_qubit, two_qubit, memory = map(self.channels, _ERRORS)
        misread = Channel.of("misread", *self.misreadings) if any(self.misreadings) else None
        result: list[Step] = []
        runs: dict[int, list[Op]] = {}
        layers: dict[int, int] = {}
        for op, bit in ((piece, step.bit) for step in steps_of(plan_readout(circuit)) for piece in _pieces(step.op)):
            if op.name in GATES and len(op.qubits) == 1:
                runs.setdefault(op.qubits[0], []).append(op)
                result.append(Step(op))
                continue
            for qubit in op.qubits:
                if _needs_pulse(runs.pop(qubit, [])):
                    result += _acting(one_qubit, (qubit,))
            if op.name in (MEASURE, RESET):
                result.append(Step(op, bit, misread if op.name == MEASURE else None))
                continue
            layer = 1 + max(layers.get(qubit, 0) for qubit in op.qubits)
            for qubit in op.qubits:
                result += _acting(_repeated(memory, layer - layers.get(qubit, 0)), (qubit,))
                layers[qubit] = layer
            result += [Step(op), *_acting(two_qubit, op.qubits)]
        return result


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _pieces(op: Op) -> Iterable[Op]:
    """An operation in the gates of such a device, which has any rotation of two qubits, but no swap."""
    return with_only_zz([op]) if len(op.qubits) not in (1, 2) or op.name == "swap" else [op]


def _needs_pulse(run: Sequence[Op]) -> bool:
    """Whether one-qubit gates do more than change phases, at angles that are in no way special."""
    product = np.eye(2, dtype=complex)
    for name, _, angle in run:
        turn = angle.constant + sum(factor * math.sin(slot + 1) for slot, factor in angle.terms) if angle else 0.0
        product = GATES[name].matrix(turn) @ product
    return abs(product[0, 1]) > 1e-9


def _acting(channels: Sequence[Channel], qubits: tuple[int, ...]) -> Iterator[Step]:
    """A channel for one qubit acts on each."""
    for channel in channels:
        yield from (Step(Op(channel, on)) for on in ([qubits] if channel.width > 1 else zip(qubits)))


@lru_cache(maxsize=256)
def _repeated(channels: tuple[Channel, ...], times: int) -> tuple[Channel, ...]:
    if times == 1 or not channels:
        return channels
    once = np.linalg.multi_dot([np.eye(4), *(channel.superoperator for channel in reversed(channels))])
    return (Channel.from_superoperator(np.linalg.matrix_power(once, times)),)
