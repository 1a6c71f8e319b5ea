"""The threads that engines share."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import Future
    from queue import SimpleQueue


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _thread_pool(process: int) -> SimpleQueue[tuple[Future[None], Callable[[], None]]]:
    """A queue that threads take calls from. There is one per process, as a forked child inherits no threads.

    A `ThreadPoolExecutor` that is interrupted as it starts a thread loses track of it, and Python then never exits.
    """
    from queue import SimpleQueue

    calls: SimpleQueue[tuple[Future[None], Callable[[], None]]] = SimpleQueue()

    def serve() -> None:
        while True:
            _complete(*calls.get())

    for _ in range(usable_cores()):
        threading.Thread(target=serve, name="qnlpc", daemon=True).start()
    return calls


def start(future: Future[None], call: Callable[[], None]) -> None:
    """Have another thread make the call."""
    _thread_pool(os.getpid()).put((future, call))


def _complete(future: Future[None], call: Callable[[], None]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            call()
        except Exception as error:
            future.set_exception(error)
        else:
            future.set_result(None)


def wait_for(future: Future[None]) -> None:
    """Wait in short spells, since a signal does not end a plain wait on every system."""
    while True:
        try:
            return future.result(timeout=0.1)
        except TimeoutError:
            if future.done():
                return future.result()
