"""Where the angles of words come from: a seed, or a table."""

from __future__ import annotations

import hashlib
import json
import math
import struct
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from operator import index
from typing import Any, Protocol

from qnlpc.ir.circuit import Circuit
from qnlpc.ir.diagram import Box
from qnlpc.ir.errors import InputError, Location, UsageError, suggest
from qnlpc.ir.network import Network
from qnlpc.ir.types import Type, parse_type
from qnlpc.textfiles import FilePath, parse_json, read_text, source_name

# The words of a classical ansatz can have millions of weights, which would fill the memory if all were kept.
_MAX_REMEMBERED_SLOTS = 64


class Angles(Protocol):
    def of(self, box: Box, slots: int) -> Sequence[float]:
        """The box's angles, in radians."""


def angles_of(source: Angles, ir: Circuit | Network) -> list[float]:
    """The value of each slot."""
    return list(chain.from_iterable(map(source.of, ir.boxes, ir.slots)))


class SeededAngles:
    """Untrained angles, uniform in [0, 2π). They depend only on the seed, the word and its type."""

    def __init__(self, seed: int = 0) -> None:
        try:
            self.seed = index(seed)
        except TypeError:
            raise UsageError(f"a seed is a whole number, not {seed!r}") from None

    def of(self, box: Box, slots: int) -> Sequence[float]:
        return (_remembered if slots <= _MAX_REMEMBERED_SLOTS else _remembered_briefly)(self.seed, box, slots)


def _drawn(seed: int, box: Box, slots: int) -> tuple[float, ...]:
    stream = hashlib.shake_128(json.dumps([seed, box.name, box.signature]).encode()).digest(4 * slots)
    return tuple([number * (math.tau / 2**32) for number in struct.unpack(f"<{slots}I", stream)])


_remembered, _remembered_briefly = lru_cache(maxsize=1 << 16)(_drawn), lru_cache(maxsize=16)(_drawn)


def parse_box(word: str, signature: str) -> Box:
    return Box._make((word, *_parse_signature(signature)))


@lru_cache(maxsize=4096)
def _parse_signature(signature: str) -> tuple[Type, Type]:
    dom, _, cod = signature.rpartition("->")
    return parse_type(dom), parse_type(cod)


class AngleTable:
    """Angles listed word by word. A word that is missing is an error, never a random draw."""

    def __init__(self, table: Mapping[Box, Sequence[float]], source: str = "the table of angles") -> None:
        self.table, self.source = table, source

    def of(self, box: Box, slots: int) -> Sequence[float]:
        angles = self.table.get(box, None if slots else ())
        if angles is None:
            types = [f"`{other.signature}`" for other in self.table if other.name == box.name]
            hint = f", only as {' and '.join(types)}" if types else suggest(box.name, {b.name for b in self.table})
            raise InputError(f"{self.source} has no angles for {box.name!r} of type `{box.signature}`{hint}")
        if len(angles) != slots:
            raise InputError(
                f"{self.source} has {len(angles)} angle(s) for {box.name!r} of type `{box.signature}`, but this ansatz "
                f"needs {slots}; check --ansatz, --qubits and --layers"
            )
        return angles

    @classmethod
    def load(cls, path: FilePath) -> AngleTable:
        """Read `[{"word": ..., "type": ..., "angles": [...]}, ...]`."""
        source = source_name(path)
        entries = parse_json(read_text(path), source)
        if not isinstance(entries, list):
            raise InputError('expected a list of objects with "word", "type" and "angles"', Location(source))
        table: dict[Box, Sequence[float]] = {}
        for number, entry in enumerate(entries, 1):
            try:
                box, angles = _entry(entry)
                if table.setdefault(box, angles) != angles:
                    raise InputError(f"{box.name!r} of type `{box.signature}` is listed twice, with other angles")
            except InputError as error:
                raise InputError(f"entry {number}: {error.message}", Location(source)) from None
        return cls(table, source)


def _angle(written: Any, word: str) -> float:
    with suppress(ValueError, OverflowError):
        if type(written) in (int, float, str) and abs(float(written)) < 1e300:
            return float(written)
    raise InputError(f"the angles of {word!r} must be finite numbers, but one is {written!r:.40}")


def _entry(entry: Any) -> tuple[Box, list[float]]:
    match entry:
        case {"word": str(word), "type": str(signature), "angles": list(angles)}:
            name = unicodedata.normalize("NFC", word).replace("’", "'")
            return parse_box(name, signature), [_angle(each, word) for each in angles]
    raise InputError('expected an object such as {"word": "hunt", "type": "n.r s n.l", "angles": [0.3, 1.9]}')
