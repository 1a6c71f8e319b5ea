"""Keep Python's cycle collector out of work that builds IR."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """IR is many small tuples with no cycles, and each full collection would also scan torch, if that is loaded."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
