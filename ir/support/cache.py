"""The cache on disk, which processes share and which may be damaged, read-only or deleted at any time."""

from __future__ import annotations

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from qnlpc.ir.support.storage import write_atomically

_DIGEST_BYTES = 32
# Counting small entries as this much bounds their number too.
_LEAST_ENTRY_BYTES = 1 << 16
_ENTRY = re.compile(r"[0-9a-f]{64}|\.[0-9a-f]{64}\.\w+\.tmp")


def cache_folder() -> Path:
    if chosen := os.environ.get("QNLPC_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("qnlpc")


def cache_read(section: str, key: str, *, touch: bool = False) -> bytes | None:
    """An entry that is missing, unreadable or damaged is a miss. `touch` makes it the last that is trimmed."""
    path = cache_folder() / section / key
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    if touch:
        with suppress(OSError):
            os.utime(path)
    content = stored[_DIGEST_BYTES:]
    return content if stored[:_DIGEST_BYTES] == _digest(key, content) else None


def cache_write(section: str, key: str, content: bytes) -> None:
    """A cache that cannot be written only costs time."""
    with suppress(OSError):
        folder = cache_folder() / section
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(folder / key, _digest(key, content) + content, durable=False)


def cache_trim(section: str, most_bytes: int) -> None:
    """Drop the entries used longest ago. Another process may be doing the same."""
    entries = []
    with suppress(OSError), os.scandir(cache_folder() / section) as listing:
        for entry in listing:
            with suppress(OSError):
                if _ENTRY.fullmatch(entry.name):
                    entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += max(size, _LEAST_ENTRY_BYTES)
        if total > most_bytes:
            with suppress(OSError):
                os.unlink(path)


def _digest(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()
