"""Generate the operations of `backends.lanes`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from qnlpc.backends import lanes
from qnlpc.backends.lanes import LANES
from qnlpc.ir.support.native.emit import BOOL, FLOAT, INT, INT32, VOID, declared, variable

VECTOR, _BITS = ir.VectorType(FLOAT, LANES), ir.VectorType(INT, LANES)
TURNING = ir.FunctionType(VOID, [VECTOR.as_pointer()] * 4)
# π in two floats. The first has 32 bits, so its multiples are exact for all angles up to `_LARGEST_REDUCED`.
_PI_HIGH = math.floor(math.pi * 2**30) / 2**30
_PI_LOW = math.pi - _PI_HIGH + math.sin(math.pi)
_LARGEST_REDUCED = 1e6
# Adding this rounds a float to an integer, whose parity is then the lowest bit.
_ROUNDER = 1.5 * 2**52
# Up to π/2, the first term left out of either Taylor series is below 2e-17.
_TERMS = 11


def spread(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    first = builder.insert_element(VECTOR(ir.Undefined), number, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, LANES)(None))


def _places(builder: ir.IRBuilder, table: ir.Value, addresses: ir.Value, offset: ir.Value) -> list[ir.Value]:
    start = builder.gep(table, [offset])
    return [builder.gep(start, [builder.load(builder.gep(addresses, [INT(lane)]))]) for lane in range(LANES)]


def _gather(builder: ir.IRBuilder, table: ir.Value, addresses: ir.Value, offset: ir.Value) -> ir.Value:
    vector = VECTOR(ir.Undefined)
    for lane, place in enumerate(_places(builder, table, addresses, offset)):
        vector = builder.insert_element(vector, builder.load(place), INT32(lane))
    return vector


def _scatter(builder: ir.IRBuilder, table: ir.Value, addresses: ir.Value, offset: ir.Value, values: ir.Value) -> None:
    for lane, place in enumerate(_places(builder, table, addresses, offset)):
        builder.store(builder.extract_element(values, INT32(lane)), place)


def _scatter_add(
    builder: ir.IRBuilder, table: ir.Value, addresses: ir.Value, offset: ir.Value, values: ir.Value
) -> None:
    for lane, place in enumerate(_places(builder, table, addresses, offset)):
        builder.store(builder.fadd(builder.load(place), builder.extract_element(values, INT32(lane))), place)


def _prefetch(builder: ir.IRBuilder, array: ir.Value) -> None:
    address = builder.bitcast(array, ir.IntType(8).as_pointer())
    symbol, signature = "llvm.prefetch.p0", ir.FunctionType(VOID, [address.type, INT32, INT32, INT32])
    function = declared(builder.module, symbol, signature)
    builder.call(function, [address, INT32(0), INT32(3), INT32(1)])  # to read, into every level, as data


def _intrinsic(builder: ir.IRBuilder, name: str, *arguments: ir.Value) -> ir.Value:
    symbol = f"llvm.{name}.v{LANES}f64"
    signature = ir.FunctionType(VECTOR, [VECTOR] * len(arguments))
    return builder.call(declared(builder.module, symbol, signature), arguments)


def _cos_sin(builder: ir.IRBuilder, angles: ir.Value) -> tuple[ir.Value, ...]:
    """Series for the angles less their nearest multiples of π. Huge angles are left to the C library."""

    def multiply_add(x: ir.Value, y: ir.Value, z: ir.Value) -> ir.Value:
        return _intrinsic(builder, "fmuladd", x, y, z)

    shifted = multiply_add(angles, VECTOR(1 / math.pi), VECTOR(_ROUNDER))
    multiples = builder.fsub(shifted, VECTOR(_ROUNDER))
    rest = multiply_add(multiples, VECTOR(-_PI_LOW), multiply_add(multiples, VECTOR(-_PI_HIGH), angles))
    square = builder.fmul(rest, rest)
    sign = builder.shl(builder.bitcast(shifted, _BITS), _BITS(63))
    results = [variable(builder, VECTOR), variable(builder, VECTOR)]
    for odd, result in enumerate(results):
        series, *coefficients = (VECTOR((-1) ** n / math.factorial(2 * n + odd)) for n in reversed(range(_TERMS)))
        for coefficient in coefficients:
            series = multiply_add(series, square, coefficient)
        bits = builder.bitcast(builder.fmul(series, rest) if odd else series, _BITS)
        builder.store(builder.bitcast(builder.xor(bits, sign), VECTOR), result)

    huge = builder.fcmp_ordered(">", _intrinsic(builder, "fabs", angles), VECTOR(_LARGEST_REDUCED))
    mask = ir.IntType(BOOL.width * LANES)
    with builder.if_then(builder.icmp_unsigned("!=", builder.bitcast(huge, mask), mask(0)), likely=False):
        for name, result in zip(("cos", "sin"), results):
            builder.store(builder.select(huge, _intrinsic(builder, name, angles), builder.load(result)), result)
    return tuple(map(builder.load, results))


OPERATIONS: dict[object, Callable[..., Any]] = {
    lanes.summed: lambda builder, term: term,
    lanes.prefetch: _prefetch,
    lanes.spread: spread,
    lanes.gather: _gather,
    lanes.scatter: _scatter,
    lanes.scatter_add: _scatter_add,
    lanes.cos_sin: _cos_sin,
}
