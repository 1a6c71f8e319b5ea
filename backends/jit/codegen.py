"""Assemble the LLVM modules of the kernels and the runtime."""

from __future__ import annotations

from functools import lru_cache

from llvmlite import ir

from qnlpc.backends.jit.contract import contraction_function
from qnlpc.backends.jit.emit import INT32
from qnlpc.backends.jit.translate import translate
from qnlpc.backends.kernels import Contraction, Kernel
from qnlpc.backends.runtime import ENTRY_POINTS
from qnlpc.backends.tape import Tape

_NUMBER = "<number>"


def kernel_module(name: str, kernel: Kernel, *, backward: bool) -> ir.Module:
    module = ir.Module(name)
    _define(module, name, kernel, backward)
    return module


def runtime_module(prefix: str) -> ir.Module:
    module = ir.Module("qnlpc")
    for entry_point in ENTRY_POINTS:
        translate(module, entry_point, prefix + entry_point.__name__)
    return module


def to_llvm(tape: Tape) -> str:
    """A module with a tape's kernels and its steps, before LLVM optimises it."""
    module = ir.Module("qnlpc")
    row = ir.ArrayType(INT32, 4)
    rows = [row(tape.steps[start : start + 4].tolist()) for start in range(0, len(tape.steps), 4)]
    steps = ir.GlobalVariable(module, ir.ArrayType(row, len(rows)), "steps")
    steps.initializer, steps.global_constant = steps.value_type(rows), True
    legend = ["; each row of @steps is (kernel, a, b, c): offsets into the table, or ~offsets into scratch space\n"]
    # Kernels declare the same intrinsics, and a module may do that only once.
    functions: dict[str, None] = {}
    for number, kernel in enumerate(tape.kernels):
        legend.append(f"; kernel {number}: {kernel}\n")
        functions |= {text.replace(_NUMBER, str(number)): None for text in _kernel_text(kernel)}
    return "".join(legend) + "\n".join([str(module), *functions]) + "\n"


@lru_cache(maxsize=1024)
def _kernel_text(kernel: Kernel) -> list[str]:
    """Sentences share most of their kernels, and generating one takes milliseconds."""
    module = ir.Module()
    _define(module, f"forward_{_NUMBER}", kernel, False)
    _define(module, f"backward_{_NUMBER}", kernel, True)
    return list(map(str, module.functions))


def _define(module: ir.Module, name: str, kernel: Kernel, backward: bool) -> None:
    if isinstance(kernel, Contraction):
        contraction_function(module, name, kernel, backward=backward)
    else:
        for argument in translate(module, kernel.functions()[backward], name).args:
            argument.add_attribute("noalias")
