"""Generate the kernels of a binary tree: a node as one function, and the change of a merge's basis."""

from __future__ import annotations

from collections import defaultdict

from llvmlite import ir

from qnlpc.backends.jit.contract import contract
from qnlpc.backends.jit.translate import translate
from qnlpc.backends.kernels import Merge, Sparse
from qnlpc.ir.support.native.emit import BACKWARD, FLOAT, FORWARD, INT, RELAXED


def merge_function(module: ir.Module, name: str, kernel: Merge, *, backward: bool) -> None:
    """What lies between the node's two contractions stays in registers."""
    rescale = translate(module, kernel.rescale.functions()[backward], f"{name}_rescale")
    rescale.linkage = "internal"
    rescale.attributes.add("alwaysinline")
    function = ir.Function(module, BACKWARD if backward else FORWARD, name)
    for argument in function.args:
        argument.add_attribute("noalias")
    builder = ir.IRBuilder(function.append_basic_block())
    box, left, result, *adjoints, stop = function.args
    matrix, d_matrix, slopes = (builder.alloca(FLOAT, 2 * kernel.size**2) for _ in range(3))
    right, factor = (builder.gep(left, [INT(place * kernel.stride)]) for place in (1, 2))
    first, second = kernel.contractions()
    contract(builder, first, box, left, matrix, stop, accumulate=False)
    if not backward:
        contract(builder, second, matrix, right, result, stop, accumulate=False)
        builder.ret(builder.call(rescale, [box, factor, result, stop]))
        return
    d_box, d_left, d_result = adjoints
    builder.call(rescale, [box, factor, result, *adjoints, stop])
    (to_box, to_left), (to_matrix, to_right) = first.adjoints(), second.adjoints()
    # Each child has one parent, so its adjoint is written and not added to.
    contract(builder, to_matrix, d_result, right, d_matrix, stop, accumulate=False)
    contract(builder, to_right, d_result, matrix, builder.gep(d_left, [INT(kernel.stride)]), stop, accumulate=False)
    contract(builder, to_left, d_matrix, box, slopes, stop, accumulate=False)
    # The child loads these as one vector, which stalls if they were stored one by one.
    whole = ir.VectorType(FLOAT, 2 * kernel.rescale.size).as_pointer()
    builder.store(builder.load(builder.bitcast(slopes, whole), align=8), builder.bitcast(d_left, whole), align=8)
    contract(builder, to_box, d_matrix, left, d_box, stop, accumulate=True)
    builder.ret_void()


def sparse_function(module: ir.Module, name: str, kernel: Sparse, *, backward: bool) -> None:
    function = ir.Function(module, BACKWARD if backward else FORWARD, name)
    builder = ir.IRBuilder(function.append_basic_block())
    source, target = (function.args[5], function.args[3]) if backward else (function.args[0], function.args[2])
    for argument in (source, target):
        argument.add_attribute("noalias")
    sums: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for row, column, entry in kernel.terms:
        sums[column if backward else row].append((row if backward else column, entry))
    for written, terms in sorted(sums.items()):
        address = builder.gep(target, [INT(written)])
        total = builder.load(address) if backward else FLOAT(0)
        for read, entry in terms:
            term = builder.fmul(builder.load(builder.gep(source, [INT(read)])), FLOAT(entry), flags=RELAXED)
            total = builder.fadd(total, term, flags=RELAXED)
        builder.store(total, address)
    if backward:
        builder.ret_void()
    else:
        builder.ret(FLOAT(0))
