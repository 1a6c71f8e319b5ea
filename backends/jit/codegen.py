"""Assemble the LLVM modules of the kernels and the runtime."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from qnlpc.backends.jit.contract import contraction_function
from qnlpc.backends.jit.merge import merge_function, sparse_function
from qnlpc.backends.jit.translate import translate
from qnlpc.backends.jit.unrolled import unrolled_function
from qnlpc.backends.kernels import Contraction, Kernel, Merge, Sparse, Unrolled
from qnlpc.backends.lane_runtime import compute_chains
from qnlpc.backends.planning.grouping import circuit_tables
from qnlpc.backends.tape import Tape
from qnlpc.ir.support.native.emit import FLOAT, INT32

_NUMBER = "<number>"


def kernel_module(name: str, kernel: Kernel | Unrolled, *, backward: bool) -> ir.Module:
    module = ir.Module(name)
    _define(module, name, kernel, backward)
    return module


def runtime_module(name: str, entry_point: Callable[..., None]) -> ir.Module:
    module = ir.Module(name)
    translate(module, entry_point, name)
    return module


def to_llvm(tape: Tape) -> str:
    """A module with a tape's kernels and its steps, before LLVM optimises it."""
    module = ir.Module("qnlpc")
    _constant_table(module, "steps", np.array(tape.steps, np.int32).reshape(-1, 4))
    legend = ["; each row of @steps is (kernel, a, b, c): offsets into the table, or ~offsets into scratch space\n"]
    # Kernels declare the same intrinsics, and a module may do that only once.
    functions: dict[str, None] = {}
    if tape.chains:
        legend.append("; a chain has no steps: @compute_chains applies the circuits in these tables to its words\n")
        for name, table in circuit_tables(tape.circuits)._asdict().items():
            _constant_table(module, name, table)
        functions = dict.fromkeys(_chain_text())
    for number, kernel in enumerate(tape.kernels):
        legend.append(f"; kernel {number}: {kernel}\n")
        functions |= {text.replace(_NUMBER, str(number)): None for text in _kernel_text(kernel)}
    return "".join(legend) + "\n".join([str(module), *functions]) + "\n"


def _constant_table(module: ir.Module, name: str, table: NDArray[Any]) -> None:
    type_ = INT32 if table.dtype == np.int32 else FLOAT
    for length in reversed(table.shape):
        type_ = ir.ArrayType(type_, length)
    constant = ir.GlobalVariable(module, type_, name)
    constant.initializer, constant.global_constant = type_(table.tolist()), True


@cache
def _chain_text() -> list[str]:
    module = runtime_module("compute_chains", compute_chains)
    return list(map(str, [*module.functions, *module.metadata]))


@lru_cache(maxsize=1024)
def _kernel_text(kernel: Kernel) -> list[str]:
    """Sentences share most of their kernels, and generating one takes milliseconds."""
    module = ir.Module()
    _define(module, f"forward_{_NUMBER}", kernel, False)
    _define(module, f"backward_{_NUMBER}", kernel, True)
    return list(map(str, module.functions))


def _define(module: ir.Module, name: str, kernel: Kernel | Unrolled, backward: bool) -> None:
    if isinstance(kernel, Contraction):
        contraction_function(module, name, kernel, backward=backward)
    elif isinstance(kernel, Merge):
        merge_function(module, name, kernel, backward=backward)
    elif isinstance(kernel, Sparse):
        sparse_function(module, name, kernel, backward=backward)
    elif isinstance(kernel, Unrolled):
        unrolled_function(module, name, kernel, backward=backward)
    else:
        for argument in translate(module, kernel.functions()[backward], name).args:
            argument.add_attribute("noalias")
