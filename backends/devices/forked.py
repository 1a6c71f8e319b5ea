"""Let Ctrl-C end a library's native code, which holds the interpreter's lock and so keeps Python from seeing it."""

from __future__ import annotations

import ctypes
import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from qnlpc.backends.devices.faults import DeviceError

Answer = TypeVar("Answer")
_PR_SET_PDEATHSIG = 1


def interruptibly(work: Callable[[], Answer]) -> Answer:
    """Do the work in a fork of this process, which is killed as soon as the wait for it ends, for whatever reason.

    A fork takes about 10 ms, and a fresh process over a second. Only on Linux do numerical libraries survive one.
    """
    if sys.platform != "linux":
        return work()
    reading, writing = os.pipe()
    with open(reading, "rb") as answers:
        with open(writing, "wb") as sender, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            if not (child := os.fork()):
                try:
                    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # Never outlive the parent.
                    # OpenMP's threads are not forked, and only a new thread starts new ones.
                    done = ThreadPoolExecutor(1).submit(work)
                    pickle.dump(done.exception() or done.result(), sender)
                    sender.flush()
                finally:
                    os._exit(0)
        try:
            answer = pickle.load(answers)
        except (EOFError, pickle.UnpicklingError):
            raise DeviceError("the emulator was killed, perhaps for lack of memory") from None
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    if isinstance(answer, BaseException):
        raise answer
    return answer
