"""Compile a small subset of Python to LLVM IR, so that the tape's runtime is written once.

The subset: annotated functions over `int`, `float`, `Floats`, `Singles`, `Ints`, tables of kernels and named
tuples of these; arithmetic, comparisons, `if`, `for` over a rising `range`, and calls. Further:

- `x[i:]` is a pointer into x, and `x[:n] = y[:n]` (or `+=`, `*=`, or a scalar on the right) is a loop;
- `a, b, c = table[i]` and `Row(*table[i])` read row i of a table with that many columns;
- `Lanes`, `Vector` and the operations of `backends.lanes` are vector code, and `rows[i, lane]` is one lane;
- arithmetic is in single precision where both sides are entries of `Singles` or come from `np.float32`, and a `float`
  counts as NumPy's `float64`;
- `//` and a range's step take only what cannot be negative: constants, an entry point's `Count`s, counters that start
  from those, and their sums and products.

All else is refused, rather than given another meaning than Python's. The one exception is that nothing is checked at
run time: integers have 64 bits, and an index that is computed must lie from 0 up to its array's end.
"""

from __future__ import annotations

import ast
import inspect
import math
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, get_type_hints

import numpy as np
from llvmlite import ir

from qnlpc.backends.jit.vectors import OPERATIONS, TURNING, VECTOR, spread
from qnlpc.backends.kernels import Backward, Floats, Forward, Ints, Singles
from qnlpc.backends.lanes import Lanes, Turning, Vector, at_once, in_blocks
from qnlpc.backends.runtime import NEVER_INLINED
from qnlpc.ir.support.native.emit import (
    BACKWARD,
    BOOL,
    FLOAT,
    FLOATS,
    FORWARD,
    INT,
    INT32,
    INTS,
    RELAXED,
    SINGLE,
    VOID,
    loop,
    variable,
)

_TYPES: dict[object, ir.Type] = {
    int: INT,
    float: FLOAT,
    type(None): VOID,
    Floats: FLOATS,
    Singles: SINGLE.as_pointer(),
    Ints: INTS,
    Vector: VECTOR,
    Sequence[Turning]: TURNING.as_pointer().as_pointer(),
    Lanes: VECTOR.as_pointer(),
    Sequence[Forward]: FORWARD.as_pointer().as_pointer(),
    Sequence[Backward]: BACKWARD.as_pointer().as_pointer(),
}
_INTRINSICS: dict[object, str] = {
    math.cos: "cos",
    math.sin: "sin",
    math.exp: "exp",
    math.log: "log",
    math.sqrt: "sqrt",
    abs: "fabs",
}
_INTRINSICS[np.sqrt] = "sqrt"
_PURE_CALLS = {"min", "max", "abs", *(f"math.{name}" for name in _INTRINSICS.values())}
_ARITHMETIC = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}


class Untranslatable(Exception):
    """Python outside the subset. It is a fault in our own code, never in a user's input."""


def _record_type(record: Any) -> ir.Type:
    type_ = ir.LiteralStructType([_TYPES[field] for field in get_type_hints(record).values()])
    type_.field_names = record._fields
    return type_


def _llvm_type(hint: Any) -> ir.Type:
    return _TYPES[hint] if hint in _TYPES else _record_type(hint).as_pointer()


def translate(module: ir.Module, source: Callable[..., Any], name: str | None = None) -> ir.Function:
    """Define `source` in the module. Without a name it is a helper, to be inlined."""
    symbol = name or f"{source.__module__}.{source.__qualname__}"
    if symbol in module.globals:
        return module.globals[symbol]
    hints = get_type_hints(source)
    if list(hints) != [*source.__code__.co_varnames[: source.__code__.co_argcount], "return"]:
        raise Untranslatable(f"{source.__name__} must have only positional parameters, and annotate all")
    *parameters, result = map(_llvm_type, hints.values())
    function = ir.Function(module, ir.FunctionType(result, parameters), symbol)
    if name is None:
        function.linkage = "internal"
        function.attributes.add("noinline" if source.__name__ in NEVER_INLINED else "alwaysinline")
    _Translator(function, source).run()
    return function


class _Translator:
    """Writes the body of one function. The handlers raise `Untranslatable` with a reason; `block` adds the place."""

    def __init__(self, function: ir.Function, source: Callable[..., Any]) -> None:
        self.function = function
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.definition: Any = ast.parse(textwrap.dedent(inspect.getsource(source))).body[0]
        outside = inspect.getclosurevars(source)
        self.constants = {**outside.builtins, **outside.globals, **outside.nonlocals}
        self.variables: dict[str, ir.Value] = {}
        names = [node for node in ast.walk(self.definition) if isinstance(node, ast.Name)]
        self.assignments = Counter(name.id for name in names if isinstance(name.ctx, ast.Store))
        self.counts: set[str] = set()

    def run(self) -> None:
        for parameter, value in zip(self.definition.args.args, self.function.args):
            self.assign(ast.Name(parameter.arg), value)
            # Only an entry point's caller vouches for its arguments.
            declared = self.function.linkage != "internal" and ast.unparse(parameter.annotation) == "Count"
            if declared and not self.assignments[parameter.arg]:
                self.counts.add(parameter.arg)
            self.assignments[parameter.arg] += 1
        self.block(self.definition.body)
        if not self.builder.block.is_terminated:
            self.block([ast.Return(None)])

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            try:
                _require(not self.builder.block.is_terminated, "it follows a return")
                self.statement(statement)
            except Untranslatable as error:
                error.add_note(f"in {self.definition.name}: {ast.unparse(statement).splitlines()[0]}")
                raise

    def statement(self, node: ast.stmt) -> None:
        builder = self.builder
        match node:
            case ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                self.value(value)
            case ast.Return(None):
                _require(self.function.ftype.return_type == VOID, "the function must end by returning a value")
                builder.ret_void()
            case ast.Return(ast.expr() as value):
                builder.ret(self.convert(self.value(value), self.function.ftype.return_type))
            case ast.Assign([ast.Tuple(targets)], ast.Subscript() as row):
                for target, cell in zip(targets, self.row(row, len(targets))):
                    self.assign(target, cell)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple() | ast.Call() as several):
                values = list(map(self.value, several.elts)) if isinstance(several, ast.Tuple) else self.value(several)
                _require(isinstance(values, Sequence) and len(values) == len(targets), "each name needs one value")
                for target, cell in zip(targets, values):
                    self.assign(target, cell)
            case ast.Assign([ast.Subscript(array, ast.Slice(None, ast.expr() as stop, None))], value):
                self.elementwise(array, stop, None, value)
            case ast.AugAssign(ast.Subscript(array, ast.Slice(None, ast.expr() as stop, None)), operator, value):
                self.elementwise(array, stop, operator, value)
            case ast.Assign([target], value):
                self.assign(target, self.value(value))
            case ast.AugAssign(target, operator, value):
                self.assign(target, self.arithmetic(operator, self.harmless(target), self.value(value)))
            case ast.If(test, body, otherwise):
                with builder.if_else(self.convert(self.value(test), BOOL)) as branches:
                    for branch, statements in zip(branches, (body, otherwise)):
                        with branch:
                            self.block(statements)
            case ast.For(ast.Name() as target, ast.Call(ast.Name() as callee, bounds, []), body, []):
                _require(
                    self.value(callee) in (range, at_once, in_blocks) and 1 <= len(bounds) <= 3,
                    "a loop must be over a range",
                )
                self.counted_loop(target, bounds, body, self.value(callee))
            case _:
                raise Untranslatable("this kind of statement is not in the subset")

    def counted_loop(self, target: ast.Name, bounds: list[ast.expr], body: list[ast.stmt], kind: object) -> None:
        start, stop, *steps = [ast.Constant(0), *bounds] if len(bounds) == 1 else bounds
        step = steps[0] if steps else ast.Constant(1)
        _require(self.is_count(step), "a range's step must be known to rise")
        if self.is_count(start) and self.assignments[target.id] == 1:
            self.counts.add(target.id)
        limits = [self.convert(self.value(bound), INT) for bound in (start, stop, step)]
        with loop(self.builder, *limits, short=kind is at_once, apart=kind is in_blocks) as counter:
            self.assign(target, counter)
            self.block(body)
            _require(not self.builder.block.is_terminated, "a loop must not end in a return")

    def is_count(self, node: ast.expr) -> bool:
        """Whether this is an integer that cannot be negative."""
        match node:
            case ast.Constant(int()):
                return True
            case ast.Name(name):
                constant = None if self.assignments[name] else self.constants.get(name)
                return name in self.counts or (type(constant) is int and constant >= 0)
            case ast.BinOp(left, ast.Add() | ast.Mult() | ast.FloorDiv(), right):
                return self.is_count(left) and self.is_count(right)
        return False

    def elementwise(self, array: ast.expr, stop: ast.expr, operator: ast.operator | None, source: ast.expr) -> None:
        builder, destination = self.builder, self.value(array)
        match source:
            case ast.Subscript(other, ast.Slice(None, ast.expr() as length, None)):
                _require(ast.dump(length) == ast.dump(stop), "both slices must have the same length")
                _require(_base(other) != _base(array), "the slices must not overlap")
                right = self.value(other)
            case _:
                right = self.convert(self.value(source), FLOAT)
        _require(destination.type == FLOATS and right.type in (FLOAT, FLOATS), "only floats are assigned by slices")
        with loop(builder, INT(0), self.index(stop), INT(1)) as i:
            value = builder.load(builder.gep(right, [i])) if right.type == FLOATS else right
            address = builder.gep(destination, [i])
            builder.store(self.arithmetic(operator, builder.load(address), value) if operator else value, address)

    def assign(self, target: ast.expr, value: ir.Value) -> None:
        match target:
            case ast.Subscript(array, index):
                address = self.element(array, index)
            case ast.Name(name):
                if name not in self.variables:
                    self.variables[name] = variable(self.builder, value.type)
                address = self.variables[name]
            case _:
                raise Untranslatable(f"`{ast.unparse(target)}` cannot be assigned")
        rounded = address.type.pointee == SINGLE and isinstance(target, ast.Subscript)
        self.builder.store(self.single(value) if rounded else self.convert(value, address.type.pointee), address)

    def element(self, array: ast.expr, index: ast.expr) -> ir.Value:
        if not isinstance(index, ast.Tuple):
            return self.builder.gep(self.value(array), [self.index(index)])
        rows = self.value(array)
        _require(rows.type == _TYPES[Lanes] and len(index.elts) == 2, "only lanes take two indices")
        row, lane = map(self.index, index.elts)
        return self.builder.gep(self.builder.bitcast(self.builder.gep(rows, [row]), FLOATS), [lane])

    def index(self, node: ast.expr) -> ir.Value:
        value = self.convert(self.value(node), INT)
        negated = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)
        _require(not negated and getattr(value, "constant", 0) >= 0, "an index cannot count from the end")
        return value

    def row(self, node: ast.Subscript, columns: int) -> list[ir.Value]:
        start = self.builder.gep(self.value(node.value), [self.builder.mul(self.index(node.slice), INT(columns))])
        return [self.load(self.builder.gep(start, [INT(column)])) for column in range(columns)]

    def load(self, address: ir.Value) -> ir.Value:
        value = self.builder.load(address)
        return self.builder.sext(value, INT) if value.type == INT32 else value

    def convert(self, value: ir.Value, type_: ir.Type) -> ir.Value:
        if value.type == type_:
            return value
        if type_ == VECTOR:
            return spread(self.builder, self.convert(value, FLOAT))
        if (value.type, type_) == (SINGLE, FLOAT):
            return self.builder.fpext(value, FLOAT)
        _require(value.type == INT and type_ in (BOOL, FLOAT, INT32), f"{value.type} does not convert to {type_}")
        if type_ == BOOL:
            return self.builder.icmp_signed("!=", value, INT(0))
        return self.builder.sitofp(value, FLOAT) if type_ == FLOAT else self.builder.trunc(value, type_)

    def single(self, value: ir.Value) -> ir.Value:
        return value if value.type == SINGLE else self.builder.fptrunc(self.convert(value, FLOAT), SINGLE)

    def numbers(self, left: ir.Value, right: ir.Value) -> tuple[ir.Value, ir.Value]:
        """Two integers or two singles, or else two floats, or else two vectors."""
        if left.type == right.type and left.type in (INT, SINGLE):
            return left, right
        type_ = VECTOR if VECTOR in (left.type, right.type) else FLOAT
        return self.convert(left, type_), self.convert(right, type_)

    def arithmetic(self, operator: ast.operator, left: ir.Value, right: ir.Value) -> ir.Value:
        _require(type(operator) in _ARITHMETIC, f"{type(operator).__name__} is not in the subset for these operands")
        name = _ARITHMETIC[type(operator)]
        left, right = self.numbers(self.convert(left, FLOAT) if name == "div" and left.type == INT else left, right)
        if left.type != INT:
            return getattr(self.builder, "f" + name)(left, right, flags=RELAXED)
        return getattr(self.builder, name)(left, right)

    def compare(self, symbol: str, left: ir.Value, right: ir.Value) -> ir.Value:
        left, right = self.numbers(left, right)
        if left.type not in (FLOAT, SINGLE):
            return self.builder.icmp_signed(symbol, left, right)
        return (self.builder.fcmp_unordered if symbol == "!=" else self.builder.fcmp_ordered)(symbol, left, right)

    def harmless(self, node: ast.expr) -> ir.Value:
        """The value of what is computed more often than Python would, such as the far side of an `or`."""
        for part in ast.walk(node):
            acts = isinstance(part, ast.Call) and ast.unparse(part.func) not in _PURE_CALLS
            _require(not acts and not isinstance(part, ast.FloorDiv), f"`{ast.unparse(node)}` needs its own statement")
        return self.value(node)

    def value(self, node: ast.expr) -> Any:
        """An LLVM value, or the Python function, class or module that a name stands for."""
        builder = self.builder
        match node:
            case ast.Constant(constant) if type(constant) in (int, float):
                return _literal(constant)
            case ast.Name(name):
                return builder.load(self.variables[name]) if name in self.variables else _literal(self.constants[name])
            case ast.Attribute(owner, name):
                return self.field(self.value(owner), name)
            case ast.Subscript(array, ast.Slice(ast.expr() as start, None, None)):
                return builder.gep(self.value(array), [self.index(start)])
            case ast.Subscript(array, index):
                return self.load(self.element(array, index))
            case ast.BinOp(left, ast.FloorDiv(), right) if self.is_count(node):
                return builder.sdiv(self.value(left), self.value(right))
            case ast.BinOp(left, operator, right):
                return self.arithmetic(operator, self.value(left), self.value(right))
            case ast.UnaryOp(ast.USub(), operand):
                return self.arithmetic(ast.Sub(), INT(0), self.value(operand))
            case ast.UnaryOp(ast.Invert(), operand):
                return builder.not_(self.convert(self.value(operand), INT))
            case ast.BoolOp(operator, [first, *others]):
                truths = [self.convert(each, BOOL) for each in (self.value(first), *map(self.harmless, others))]
                return reduce(builder.and_ if isinstance(operator, ast.And) else builder.or_, truths)
            case ast.Compare(first, operators, [second, *others]) if all(type(op) in _COMPARISONS for op in operators):
                values = [self.value(first), self.value(second), *map(self.harmless, others)]
                symbols = [_COMPARISONS[type(operator)] for operator in operators]
                return reduce(builder.and_, map(self.compare, symbols, values, values[1:]))
            case ast.IfExp(test, then, otherwise):
                condition = self.convert(self.value(test), BOOL)
                yes, no = self.harmless(then), self.harmless(otherwise)
                return builder.select(condition, *((yes, no) if yes.type == no.type else self.numbers(yes, no)))
            case ast.Call(callee, [ast.Starred(ast.Subscript() as row)], []) if hasattr(self.value(callee), "_fields"):
                record = _record_type(self.value(callee))(ir.Undefined)
                for column, cell in enumerate(self.row(row, len(record.type))):
                    record = builder.insert_value(record, self.convert(cell, record.type.elements[column]), column)
                return record
            case ast.Call(callee, arguments, []):
                return self.call(self.value(callee), [self.value(argument) for argument in arguments])
        raise Untranslatable(f"`{ast.unparse(node)}` is not in the subset")

    def field(self, owner: Any, name: str) -> Any:
        if not isinstance(owner, ir.Value):
            return _literal(getattr(owner, name))
        if isinstance(owner.type, ir.LiteralStructType):
            return self.builder.extract_value(owner, owner.type.field_names.index(name))
        place = owner.type.pointee.field_names.index(name)
        field = self.builder.load(self.builder.gep(owner, [INT32(0), INT32(place)]))
        field.set_metadata("invariant.load", self.function.module.add_metadata([]))
        return field

    def call(self, callee: Any, arguments: list[ir.Value]) -> ir.Value:
        if callee is min or callee is max:
            _require(len(arguments) == 2, f"{callee.__name__} takes two arguments")
            left, right = self.numbers(*arguments)
            return self.builder.select(self.compare("<" if callee is min else ">", right, left), right, left)
        if callee is np.float32:
            _require(len(arguments) == 1, "np.float32 takes one argument")
            return self.single(arguments[0])
        if inspect.isfunction(callee) and callee in OPERATIONS:
            return OPERATIONS[callee](self.builder, *arguments)
        if inspect.isfunction(callee):
            callee = translate(self.function.module, callee)
        elif not isinstance(callee, ir.Value):
            _require(callee in _INTRINSICS, f"{callee!r} is not in the subset")
            type_ = SINGLE if callee is np.sqrt and [each.type for each in arguments] == [SINGLE] else FLOAT
            callee = self.function.module.declare_intrinsic(f"llvm.{_INTRINSICS[callee]}", [type_])
        parameters = callee.type.pointee.args
        _require(len(arguments) == len(parameters), f"the call needs {len(parameters)} argument(s)")
        return self.builder.call(callee, list(map(self.convert, arguments, parameters)))


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise Untranslatable(reason)


def _base(array: ast.expr) -> str:
    """The name of the array that a slice lies in."""
    return ast.unparse(array).partition("[")[0]


def _literal(constant: object) -> Any:
    return _TYPES[type(constant)](constant) if type(constant) in (int, float) else constant
