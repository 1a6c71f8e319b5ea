"""Refuse a contraction that cannot fit, before anything is allocated."""

from __future__ import annotations

import math

from qnlpc.ir.errors import LimitError

# Offsets are 32-bit, which bounds the table and the scratch space at 16 GiB each.
_ADDRESSABLE = 2**31 - 1
_ALWAYS_FITS = 1 << 24


def fits(floats: int) -> bool:
    return floats < _ALWAYS_FITS or 8 * floats <= _available_bytes()


def check_memory(floats: int, largest: int, subject: str, *, addressed: int | None = None) -> None:
    """Raise `LimitError` unless this many floats fit.

    `addressed` is how many of them lie in the one space that offsets must reach; by default all.
    """
    if not fits(floats) or (floats if addressed is None else addressed) > _ADDRESSABLE:
        room = min(_available_bytes(), 8 * _ADDRESSABLE)
        raise LimitError(
            f"{subject} needs {_gibibytes(8 * floats)} of memory (its largest tensor has "
            f"2^{math.log2(largest):.0f} entries), but at most {_gibibytes(room)} can be used; "
            "lower --qubits or --layers, or for a tensor ansatz --dimensions"
        )


def _available_bytes() -> int:
    import psutil

    return int(psutil.virtual_memory().available)


def _gibibytes(count: int) -> str:
    return f"{count / 2**30:,.1f} GiB" if count < 2**60 else f"2^{count.bit_length() - 31} GiB"
