"""Call the compiled runtime on NumPy arrays."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnlpc.backends.jit.linker import linker
from qnlpc.backends.kernels import Kernel
from qnlpc.backends.runtime import Machine, Worker

_C_TYPES: dict[str, type] = {
    "int": ctypes.c_int64,
    "Count": ctypes.c_int64,
    "float": ctypes.c_double,
    "Machine": ctypes.c_void_p,
    "Worker": ctypes.c_void_p,
}


class JitExecutor:
    """Runs the runtime as native code."""

    native = True

    def kernels(self, kernels: Sequence[Kernel], *, backward: bool) -> NDArray[np.uint64]:
        """A table of function addresses."""
        load, generate = linker().load, partial(_generate, "kernel_module", backward=backward)
        symbols = [load(repr((kernel, backward)), partial(generate, kernel=kernel)) for kernel in kernels]
        return np.array(linker().addresses(symbols), np.uint64)

    def bind(self, entry_point: Callable[..., None], machine: Machine, worker: Worker) -> Callable[..., None]:
        return partial(_native(entry_point), _record(machine), _record(worker))


def _generate(function: str, name: str, **options: object) -> object:
    """The code generator is imported only when the cache misses."""
    return getattr(import_module("qnlpc.backends.jit.codegen"), function)(name, **options)


@cache
def _native(entry_point: Callable[..., None]) -> Callable[..., None]:
    prefix = linker().load("runtime", partial(_generate, "runtime_module"))
    *parameters, _ = entry_point.__annotations__.values()
    prototype = ctypes.CFUNCTYPE(None, *(_C_TYPES[parameter] for parameter in parameters))
    return prototype(*linker().addresses([prefix + entry_point.__name__]))


def _record(fields: Machine | Worker) -> Any:
    """The C structure of a named tuple of arrays and integers. It keeps the arrays alive."""
    words = [field if isinstance(field, int) else field.ctypes.data for field in fields]  # type: ignore[union-attr]
    record: Any = (ctypes.c_uint64 * len(words))(*words)
    record.fields = fields
    return record
