"""LLVM types and control flow that the code generators share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from llvmlite import ir

INT, INT32, FLOAT, BOOL, VOID = ir.IntType(64), ir.IntType(32), ir.DoubleType(), ir.IntType(1), ir.VoidType()
SINGLE = ir.FloatType()
FLOATS, INTS = FLOAT.as_pointer(), INT32.as_pointer()
FORWARD = ir.FunctionType(FLOAT, [*[FLOATS] * 3, INTS])
BACKWARD = ir.FunctionType(VOID, [*[FLOATS] * 6, INTS])
# Sums may be regrouped and fused, but infinities and NaNs keep their meaning.
RELAXED = ("contract", "reassoc", "nsz")


def variable(builder: ir.IRBuilder, type_: ir.Type) -> ir.Value:
    """A mutable local, which LLVM turns into a register."""
    block = builder.block
    builder.position_at_start(builder.function.entry_basic_block)
    slot = builder.alloca(type_)
    builder.position_at_end(block)
    return slot


def shuffle(builder: ir.IRBuilder, first: ir.Value, picks: Sequence[int], second: ir.Value | None = None) -> ir.Value:
    if second is None and list(picks) == list(range(first.type.count)):
        return first
    mask = ir.Constant(ir.VectorType(INT32, len(picks)), list(picks))
    return builder.shuffle_vector(first, first if second is None else second, mask)


def declared(module: ir.Module, name: str, signature: ir.FunctionType) -> ir.Function:
    """An intrinsic, which a module may declare only once."""
    return module.globals.get(name) or ir.Function(module, signature, name)


@contextmanager
def loop(
    builder: ir.IRBuilder, start: ir.Value, stop: ir.Value, step: ir.Value, *, short: bool = False, apart: bool = False
) -> Iterator[ir.Value]:
    """Run the body for each value of `range(start, stop, step)`, where the step is positive.

    A `short` loop is not unrolled, and if LLVM makes vector code of it, a mask takes the place of a scalar tail.
    Where the rounds are `apart`, none reads or writes what another writes, which LLVM then need not check.
    """
    before = builder.block
    test, body, done = (builder.append_basic_block(name) for name in ("test", "body", "done"))
    builder.branch(test)
    builder.position_at_end(test)
    counter = builder.phi(INT)
    counter.add_incoming(start, before)
    builder.cbranch(builder.icmp_signed("<", counter, stop), body, done)
    builder.position_at_end(body)
    later = len(builder.function.blocks)
    yield counter
    counter.add_incoming(builder.add(counter, step, flags=["nsw"]), builder.block)
    back = builder.branch(test)
    if short or apart:
        hints = [["llvm.loop.vectorize.predicate.enable", BOOL(short)], ["llvm.loop.unroll.runtime.disable"]]
        # A loop's node names itself first.
        node = builder.module.add_metadata(
            [f"{builder.function.name}.{test.name}", *map(builder.module.add_metadata, hints)]
        )
        node.operands = node, *node.operands[1:]
        back.set_metadata("llvm.loop", node)
        for block in [body, *builder.function.blocks[later:]] if apart else ():
            for instruction in block.instructions:
                if isinstance(instruction, ir.LoadInstr | ir.StoreInstr):
                    instruction.set_metadata("llvm.mem.parallel_loop_access", node)
    builder.position_at_end(done)
