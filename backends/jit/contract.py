"""Generate vector code for one pairwise contraction.

The innermost axes of the largest tensor become the lanes of a vector. The other two tensors are
shuffled to match, so any layout is read in place and nothing is ever transposed in memory.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import product

from llvmlite import ir

from qnlpc.backends.kernels import LONG_PRODUCTS, A, Axis, B, C, Contraction
from qnlpc.ir.support.native.emit import BACKWARD, FLOAT, FORWARD, INT, INT32, RELAXED, loop, shuffle, variable

# Real and imaginary sums of this many lanes fill half of AVX2's registers.
LANES = 16


def contraction_function(module: ir.Module, name: str, kernel: Contraction, *, backward: bool) -> ir.Function:
    function = ir.Function(module, BACKWARD if backward else FORWARD, name)
    builder = ir.IRBuilder(function.append_basic_block())
    if backward:
        a, b, c, da, db, dc, stop = function.args
        for adjoint, other, gradient in zip(kernel.adjoints(), (b, a), (da, db)):
            contract(builder, adjoint, dc, other, gradient, stop, accumulate=True)
        # A word may meet itself, so only da and db can overlap while being written.
        apart = [a, b, c, dc]
    else:
        *apart, stop = function.args
        contract(builder, kernel, *function.args, accumulate=False)
    _return(builder)
    for argument in apart:
        argument.add_attribute("noalias")
    return function


def _return(builder: ir.IRBuilder) -> None:
    if builder.function.ftype == FORWARD:
        builder.ret(FLOAT(0))
    else:
        builder.ret_void()


def _split_axes(kernel: Contraction) -> tuple[list[Axis], list[Axis]]:
    """Return the axes that become lanes and those that become loops, each outermost first."""
    order = sorted((A, B, C), key=kernel.volume, reverse=True)
    lanes: list[Axis] = []
    loops: list[Axis] = []
    room = LANES
    for axis in sorted(kernel.axes, key=lambda axis: [(not axis[tensor], axis[tensor]) for tensor in order]):
        inner = max(count for count in range(1, room + 1) if axis.size % count == 0)
        if inner > 1:
            lanes.append(axis._replace(size=inner))
        if inner < axis.size:
            loops.append(Axis(axis.size // inner, *(stride * inner for stride in axis.strides)))
        room = room // inner if inner == axis.size else 1
    return lanes[::-1], loops[::-1]


def contract(
    builder: ir.IRBuilder,
    kernel: Contraction,
    a: ir.Value,
    b: ir.Value,
    c: ir.Value,
    stop: ir.Value,
    *,
    accumulate: bool,
) -> None:
    """Emit the loops of one contraction."""
    lanes, loops = _split_axes(kernel)
    points = list(product(*(range(axis.size) for axis in lanes)))
    in_a, in_b, in_c = ([sum(i * axis[t] for i, axis in zip(point, lanes)) for point in points] for t in (A, B, C))
    vector = ir.VectorType(FLOAT, len(points))
    sums = [variable(builder, vector) for _ in range(1 if kernel.real else 2)]

    def parts(pointer: ir.Value, tensor: int) -> tuple[ir.Value, ir.Value]:
        return pointer, builder.gep(pointer, [INT(kernel.volume(tensor))])

    written = [axis for axis in loops if axis.c]
    with _stoppable_nest(builder, written, (a, b, c), kernel.products, stop) as (a, b, c):
        for total in sums:
            builder.store(vector(None), total)
        with _nest(builder, [axis for axis in loops if not axis.c], (a, b)) as (a, b):
            a_re, a_im = (_gather(builder, part, in_a) for part in parts(a, A))
            b_re, b_im = (_gather(builder, part, in_b) for part in parts(b, B))
            # Of real tensors only the first term is used, and LLVM drops the other loads.
            real = [(a_re, b_re, False), (a_im, b_im, kernel.conjugate_a == kernel.conjugate_b)][: len(sums)]
            imaginary = [(a_re, b_im, kernel.conjugate_b), (a_im, b_re, kernel.conjugate_a)]
            for total, terms in zip(sums, (real, imaginary)):
                value = builder.load(total)
                for x, y, negative in terms:
                    term = builder.fmul(x, y, flags=RELAXED)
                    value = (builder.fsub if negative else builder.fadd)(value, term, flags=RELAXED)
                builder.store(value, total)
        for total, part in zip(sums, parts(c, C)):
            value, offsets = _reduce(builder, builder.load(total), in_c)
            _scatter(builder, part, value, offsets, accumulate)


@contextmanager
def _nest(builder: ir.IRBuilder, axes: Sequence[Axis], pointers: Sequence[ir.Value]) -> Iterator[Sequence[ir.Value]]:
    """Loop over the axes, moving each pointer along by its stride."""
    with ExitStack() as stack:
        for axis in axes:
            i = stack.enter_context(loop(builder, INT(0), INT(axis.size), INT(1)))
            pointers = [
                builder.gep(p, [builder.mul(i, INT(step))]) if step else p for p, step in zip(pointers, axis.strides)
            ]
        yield pointers


@contextmanager
def _stoppable_nest(
    builder: ir.IRBuilder, axes: Sequence[Axis], pointers: Sequence[ir.Value], products: int, stop: ir.Value
) -> Iterator[Sequence[ir.Value]]:
    """As `_nest`, for loops that make this many products. A long nest returns on `stop`, outside its short loops."""
    outer = 0
    while outer < len(axes) and products >= LONG_PRODUCTS:
        products //= axes[outer].size
        outer += 1
    with _nest(builder, axes[:outer], pointers) as pointers:
        if outer:
            stopped = builder.icmp_signed("!=", builder.load_atomic(stop, "monotonic", 4), INT32(0))
            with builder.if_then(stopped, likely=False):
                _return(builder)
        with _nest(builder, axes[outer:], pointers) as pointers:
            yield pointers


def _runs(builder: ir.IRBuilder, pointer: ir.Value, offsets: Sequence[int]) -> list[tuple[ir.Value, range]]:
    """Cover the offsets with vector pointers to runs of neighbours. Strides make all runs equally long."""
    distinct = sorted(set(offsets))
    length = next((i for i, offset in enumerate(distinct) if i != offset), len(distinct))
    vector = ir.VectorType(FLOAT, length).as_pointer()
    return [
        (builder.bitcast(builder.gep(pointer, [INT(start)]), vector), range(start, start + length))
        for start in distinct[::length]
    ]


def _gather(builder: ir.IRBuilder, pointer: ir.Value, offsets: Sequence[int]) -> ir.Value:
    runs = _runs(builder, pointer, offsets)
    pieces = [builder.load(address, align=8) for address, _ in runs]
    while len(pieces) > 1:
        if len(pieces) % 2:
            pieces.append(pieces[-1])
        pieces = [shuffle(builder, x, range(2 * x.type.count), y) for x, y in zip(pieces[::2], pieces[1::2])]
    loaded = [offset for _, run in runs for offset in run]
    return shuffle(builder, pieces[0], [loaded.index(offset) for offset in offsets])


def _reduce(builder: ir.IRBuilder, value: ir.Value, offsets: list[int]) -> tuple[ir.Value, list[int]]:
    """Add up the lanes that share an offset, a prime factor at a time, the farthest lanes first."""
    while (repeats := offsets.count(0)) > 1:
        factor = next(factor for factor in range(2, repeats + 1) if repeats % factor == 0)
        stride = repeats // factor
        groups = [[lane for lane, other in enumerate(offsets) if other == offset] for offset in set(offsets)]
        teams = sorted(group[first::stride] for group in groups for first in range(stride))
        total, *others = (shuffle(builder, value, lanes) for lanes in zip(*teams))
        for other in others:
            total = builder.fadd(total, other, flags=RELAXED)
        value, offsets = total, [offsets[team[0]] for team in teams]
    return value, offsets


def _scatter(builder: ir.IRBuilder, pointer: ir.Value, value: ir.Value, offsets: list[int], accumulate: bool) -> None:
    for address, run in _runs(builder, pointer, offsets):
        piece = shuffle(builder, value, [offsets.index(offset) for offset in run])
        if accumulate:
            piece = builder.fadd(builder.load(address, align=8), piece, flags=RELAXED)
        builder.store(piece, address, align=8)
