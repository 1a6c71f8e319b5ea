"""Generate straight-line code for a small circuit's rotations, so that its state stays in the CPU's registers."""

from __future__ import annotations

from functools import partial

from llvmlite import ir

from qnlpc.backends.jit.vectors import TURNING, VECTOR
from qnlpc.backends.kernels import Unrolled
from qnlpc.ir.support.native.emit import INT, RELAXED


def unrolled_function(module: ir.Module, name: str, kernel: Unrolled, *, backward: bool) -> None:
    function = ir.Function(module, TURNING, name)
    builder = ir.IRBuilder(function.append_basic_block())
    add, subtract, multiply = (partial(each, flags=RELAXED) for each in (builder.fadd, builder.fsub, builder.fmul))
    turns, state, adjoint, slopes = function.args
    for argument in function.args:
        argument.add_attribute("noalias")

    def at(rows: ir.Value, row: int) -> ir.Value:
        return builder.gep(rows, [INT(row)])

    touched = sorted({row for pairs in kernel.pairs for pair in pairs for row in pair})
    arrays = (state, adjoint) if backward else (state,)
    values = [{row: builder.load(at(rows, row)) for row in touched} for rows in arrays]
    for angle, pairs in list(enumerate(kernel.pairs))[:: -1 if backward else 1]:
        cosine, sine = (builder.load(at(turns, 2 * angle + part)) for part in (0, 1))
        if backward:
            slope, (x, dx) = VECTOR(None), values
            for i, j in pairs:
                slope = subtract(add(slope, multiply(dx[j], x[i])), multiply(dx[i], x[j]))
            builder.store(slope, at(slopes, angle))
        for x in values:
            # To turn a pair back is to turn it with its rows exchanged.
            for i, j in (pair[::-1] if backward else pair for pair in pairs):
                first = subtract(multiply(cosine, x[i]), multiply(sine, x[j]))
                x[i], x[j] = first, add(multiply(sine, x[i]), multiply(cosine, x[j]))
    for rows, x in zip(arrays, values):
        for row in touched:
            builder.store(x[row], at(rows, row))
    builder.ret_void()
