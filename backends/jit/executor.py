"""Call the compiled runtime on NumPy arrays."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnlpc.backends.kernels import Kernel, Unrolled
from qnlpc.ir.support.native.linker import linker

_C_TYPES: dict[str, type] = {"int": ctypes.c_int64, "Count": ctypes.c_int64, "float": ctypes.c_double}
_SOURCES = tuple(
    Path(__file__).parents[1] / f"{name}.py"
    for name in (
        *("kernels", "lane_runtime", "lanes", "map_runtime", "rows", "runtime"),
        *("jit/codegen", "jit/contract", "jit/merge", "jit/translate", "jit/unrolled", "jit/vectors"),
    )
)


class JitExecutor:
    """Runs the runtime as native code."""

    native = True

    def kernels(self, kernels: Sequence[Kernel | Unrolled], *, backward: bool) -> NDArray[np.uint64]:
        """A table of function addresses."""
        load, generate = linker().load, partial(_generate, "kernel_module", backward=backward)
        symbols = [load(repr((kernel, backward)), _SOURCES, partial(generate, kernel=kernel)) for kernel in kernels]
        return np.array(linker().addresses(symbols), np.uint64)

    def bind(self, entry_point: Callable[..., None], *records: tuple[Any, ...]) -> Callable[..., None]:
        return partial(_native(entry_point), *map(_record, records))


def _generate(function: str, name: str, **options: object) -> object:
    """The code generator is imported only when the cache misses."""
    return getattr(import_module("qnlpc.backends.jit.codegen"), function)(name, **options)


@cache
def _native(entry_point: Callable[..., None]) -> Callable[..., None]:
    symbol = linker().load(
        entry_point.__name__, _SOURCES, partial(_generate, "runtime_module", entry_point=entry_point)
    )
    *parameters, _ = entry_point.__annotations__.values()
    prototype = ctypes.CFUNCTYPE(None, *(_C_TYPES.get(parameter, ctypes.c_void_p) for parameter in parameters))
    return prototype(*linker().addresses([symbol]))


def _record(fields: tuple[Any, ...]) -> Any:
    """The C structure of a named tuple of arrays and integers. It keeps the arrays alive."""
    words = [field if isinstance(field, int) else field.ctypes.data for field in fields]
    record: Any = (ctypes.c_uint64 * len(words))(*words)
    record.fields = fields
    return record
