"""Generate the native code of a dense layer, or of one direction of an LSTM layer. `native.py` describes its data."""

from __future__ import annotations

from llvmlite import ir

from qnlpc.grammars.english.layers.cell import next_state
from qnlpc.ir.support.native.emit import INT, INT32, SINGLE, VOID, declared, loop, shuffle, variable

_PARTS = 4
_ROUNDER = 1.5 * 2**23  # Adding this pushes the fraction out of a float.


class _Vector:
    """Single-precision lanes, with as much of an array's interface as the cell needs."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value

    def _apply(self, instruction: str, other: _Vector | float) -> _Vector:
        operand = other.value if isinstance(other, _Vector) else self.value.type(float(other))
        return _Vector(self.builder, getattr(self.builder, instruction)(self.value, operand))

    def __add__(self, other: _Vector | float) -> _Vector:
        return self._apply("fadd", other)

    def __mul__(self, other: _Vector | float) -> _Vector:
        return self._apply("fmul", other)

    def __truediv__(self, other: _Vector) -> _Vector:
        return self._apply("fdiv", other)

    def clip(self, least: float, most: float) -> _Vector:
        value, builder = self.value, self.builder
        for comparison, bound in ((">", value.type(least)), ("<", value.type(most))):
            value = builder.select(builder.fcmp_ordered(comparison, value, bound), value, bound)
        return _Vector(builder, value)

    def round(self) -> _Vector:
        return self + _ROUNDER + -_ROUNDER


class _Generator:
    def __init__(self, function: ir.Function, lanes: int, rows: int) -> None:
        self.builder, self.lanes, self.rows = ir.IRBuilder(function.append_basic_block()), lanes, rows
        self.weights, self.starts, self.scales, self.biases = function.args[:4]
        self.inputs, self.schedule, self.floats, self.states, self.tiles, self.width, self.size = function.args[4:]
        self.number = self.inputs.type.pointee
        self.group = 32 // self.number.width  # of numbers whose products one lane adds up
        self.sums = [[variable(self.builder, ir.VectorType(INT32, lanes)) for _ in range(_PARTS)] for _ in range(rows)]

    def _row(self, array: ir.Value, row: ir.Value, width: ir.Value) -> ir.Value:
        return self.builder.gep(array, [self.builder.mul(row, width)])

    def _place(self, array: ir.Value, offset: ir.Value, count: int) -> ir.Value:
        type_ = ir.VectorType(array.type.pointee, count)
        return self.builder.bitcast(self.builder.gep(array, [offset]), type_.as_pointer())

    def _load(self, array: ir.Value, offset: ir.Value, count: int | None = None) -> ir.Value:
        return self.builder.load(self._place(array, offset, count or self.lanes), align=1)

    def _store(self, value: ir.Value, array: ir.Value, offset: ir.Value) -> None:
        self.builder.store(value, self._place(array, offset, self.lanes), align=1)

    def _add_products(self, sums: ir.Value, inputs: ir.Value, weights: ir.Value) -> ir.Value:
        builder, count = self.builder, inputs.type.count
        if self.group == 4:
            name, signature = f"llvm.x86.avx512.vpdpbusd.{8 * count}", ir.FunctionType(sums.type, [sums.type] * 3)
            function = declared(builder.module, name, signature)
            unsigned = builder.xor(inputs, inputs.type(-128))
            return builder.call(function, [sums, *(builder.bitcast(each, sums.type) for each in (unsigned, weights))])
        # LLVM makes one instruction of this, where the CPU has one.
        products = builder.mul(*(builder.sext(each, ir.VectorType(INT32, count)) for each in (inputs, weights)))
        evens, odds = (shuffle(builder, products, list(range(first, count, 2))) for first in (0, 1))
        return builder.add(sums, builder.add(evens, odds))

    def _accumulate(self, weights: ir.Value, array: ir.Value, rows: list[ir.Value], width: ir.Value) -> None:
        builder, count = self.builder, self.group * self.lanes
        sources = [self._row(array, row, width) for row in rows]
        with loop(builder, INT(0), width, INT(self.group)) as column:
            first = self._row(weights, column, INT(_PARTS * self.lanes))
            parts = [self._load(first, INT(part * count), count) for part in range(_PARTS)]
            for source, sums in zip(sources, self.sums):
                inputs = shuffle(builder, self._load(source, column, self.group), list(range(self.group)) * self.lanes)
                for part, sum_ in zip(parts, sums):
                    builder.store(self._add_products(builder.load(sum_), inputs, part), sum_)

    def _scaled(self, sum_: ir.Value, offset: ir.Value) -> _Vector:
        total = self.builder.sitofp(self.builder.load(sum_), ir.VectorType(SINGLE, self.lanes))
        scale, bias = (_Vector(self.builder, self._load(array, offset)) for array in (self.scales, self.biases))
        return _Vector(self.builder, total) * scale + bias

    def _step(self, gates: list[_Vector], word: ir.Value, previous: ir.Value, unit: ir.Value) -> None:
        cell = _Vector(self.builder, self._load(self._row(self.floats, previous, self.size), unit))
        output, cell = next_state(gates, cell)
        fixed = self.builder.fptosi(output.value, ir.VectorType(self.number, self.lanes))
        self._store(fixed, self._row(self.states, word, self.size), unit)
        self._store(cell.value, self._row(self.floats, word, self.size), unit)

    def _tile(self, words: list[ir.Value], previous: list[ir.Value], unit: ir.Value, is_recurrent: bool) -> None:
        builder = self.builder
        offsets = [builder.add(builder.mul(self.size, INT(part)), unit) for part in range(_PARTS)]
        for sums in self.sums:
            for sum_, offset in zip(sums, offsets):
                builder.store(self._load(self.starts, offset), sum_)
        columns = builder.add(self.width, self.size) if is_recurrent else self.width
        weights = self._row(self.weights, unit, builder.mul(columns, INT(_PARTS)))
        self._accumulate(weights, self.inputs, words, self.width)
        if is_recurrent:
            self._accumulate(self._row(weights, self.width, INT(_PARTS * self.lanes)), self.states, previous, self.size)
        for sums, word, before in zip(self.sums, words, previous):
            parts = list(map(self._scaled, sums, offsets))
            if is_recurrent:
                self._step(parts, word, before, unit)
                continue
            for part, offset in zip(parts, offsets):
                self._store(part.value, self._row(self.floats, word, builder.mul(self.size, INT(_PARTS))), offset)

    def generate(self, is_recurrent: bool) -> None:
        builder, rows = self.builder, self.rows
        with loop(builder, INT(0), self.tiles, INT(1)) as tile:
            listed = self._row(self.schedule, tile, INT(2 * rows))
            numbers = [builder.load(builder.gep(listed, [INT(place)])) for place in range(2 * rows)]
            with loop(builder, INT(0), self.size, INT(self.lanes)) as unit:
                self._tile(numbers[:rows], numbers[rows:], unit, is_recurrent)
        builder.ret_void()


def layer_module(name: str, lanes: int, rows: int, width: int, is_recurrent: bool) -> ir.Module:
    """One function serves layers of every size, so it is compiled once."""
    module, number = ir.Module(name), ir.IntType(8 * width)
    arrays = [type_.as_pointer() for type_ in (number, INT32, SINGLE, SINGLE, number, INT, SINGLE, number)]
    function = ir.Function(module, ir.FunctionType(VOID, [*arrays, INT, INT, INT]), name)
    _Generator(function, lanes, rows).generate(is_recurrent)
    return module
