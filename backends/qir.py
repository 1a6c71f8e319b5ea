"""QIR in the adaptive profile, as Quantinuum's compilers take it, with bounded loops for repeat-until-success."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from qnlpc.backends.measurement import MEASURE, Readout
from qnlpc.backends.repeating import MOST_RETRIES, REPEAT, has_loops
from qnlpc.ir.circuit import DISCARD, POSTSELECT, Op

_DECLARATIONS = """
declare void @__quantum__qis__rx__body(double, ptr)
declare void @__quantum__qis__rz__body(double, ptr)
declare void @__quantum__qis__rzz__body(double, ptr, ptr)
declare void @__quantum__qis__reset__body(ptr)
declare void @__quantum__qis__mz__body(ptr, ptr writeonly) #1
declare void @__quantum__rt__initialize(ptr)
declare i1 @__quantum__rt__read_result(ptr)
declare void @__quantum__rt__int_record_output(i64, ptr)
"""
_FLAGS = [
    'i32 1, !"qir_major_version", i32 2',
    'i32 7, !"qir_minor_version", i32 0',
    'i32 1, !"dynamic_qubit_management", i1 false',
    'i32 1, !"dynamic_result_management", i1 false',
    'i32 5, !"int_computations", !{!"i64"}',
]
_LOOPS_FLAG = 'i32 7, !"backwards_branching", i2 2'


def to_qir(width: int, readout: Readout, registers: Sequence[tuple[str, int]], most_retries: int = MOST_RETRIES) -> str:
    """The module of a circuit in Rx, Rz and ZZ. Each register is recorded as an integer, with bit 0 lowest.

    In a program with loops, a shot gives up at `most_retries` failures in all; `readout_of` describes its bits.
    """
    body, loops = _Body(most_retries), has_loops(readout.ops)
    measured = iter(readout.bits)
    for op in readout.ops:
        if op.name == MEASURE:
            body.join_exits()
            body.measure(op.qubits[0], next(measured))
        else:
            body.add(op)
    body.join_exits()
    values = {0: "%gave_up", len(readout.bits) - 1: "%retried"} if loops else {}
    # Reading a result makes Helios wait for it, so all are read last.
    bits = iter([values.get(bit) or body.read(bit) for bit in range(len(readout.bits))])
    numbers = [body.number([next(bits) for _ in range(size)]) for _, size in registers]
    attributes = {"output_labeling_schema": "labeled", "qir_profiles": "adaptive_profile"}
    attributes |= {"required_num_qubits": str(max(1, width)), "required_num_results": str(max(1, len(readout.bits)))}
    flags = [*_FLAGS, _LOOPS_FLAG] if loops else _FLAGS
    lines = [
        *(
            f'@{place} = internal constant [{len(name) + 1} x i8] c"{name}\\00"'
            for place, (name, _) in enumerate(registers)
        ),
        "\ndefine i64 @main() #0 {",
        *body.lines,
        *(
            f"  call void @__quantum__rt__int_record_output(i64 {number}, ptr @{place})"
            for place, number in enumerate(numbers)
        ),
        "  ret i64 0\n}",
        _DECLARATIONS,
        'attributes #0 = { "entry_point" ' + " ".join(f'"{key}"="{value}"' for key, value in attributes.items()) + " }",
        'attributes #1 = { "irreversible" }',
        f"\n!llvm.module.flags = !{{{', '.join(f'!{place}' for place in range(len(flags)))}}}",
        *(f"!{place} = !{{{flag}}}" for place, flag in enumerate(flags)),
    ]
    return "\n".join(lines) + "\n"


class _Body:
    """The instructions of the entry point. All loops share one count of retries, which passes through their phis."""

    def __init__(self, most_retries: int) -> None:
        self.lines: list[str] = []
        self._most_retries, self._retries = most_retries, "0"
        self._open_loops: list[int] = []
        self._may_give_up = False
        self._begin("entry")
        self._emit("call void @__quantum__rt__initialize(ptr null)")

    def add(self, op: Op) -> None:
        if op == REPEAT:
            self._open_loop()
        elif op.name == POSTSELECT:
            self._close_loop(*op.qubits)
        elif op.name != DISCARD:
            angles = [f"double 0x{struct.pack('>d', op.angle.constant).hex().upper()}"] if op.angle else []
            self._emit(f"call void @__quantum__qis__{op.name}__body({', '.join([*angles, *map(_pointer, op.qubits)])})")

    def measure(self, qubit: int, result: int) -> None:
        self._emit(f"call void @__quantum__qis__mz__body({_pointer(qubit)}, {_pointer(result)})")

    def read(self, result: int) -> str:
        return self._value(f"call i1 @__quantum__rt__read_result({_pointer(result)})")

    def number(self, bits: Sequence[str]) -> str:
        total = "0"
        for place, bit in enumerate(bits):
            wide = self._value(f"zext i1 {bit} to i64")
            shifted = self._value(f"shl i64 {wide}, {place}")
            total = self._value(f"or i64 {total}, {shifted}")
        return total

    def join_exits(self) -> None:
        """After the last loop, a shot that gave up rejoins those that succeeded, so that all record their bits."""
        if not self._may_give_up:
            return
        self._may_give_up, succeeded = False, self._block
        retried = self._value(f"icmp ne i64 {self._retries}, 0")
        self._emit("br label %finish")
        self._begin("give_up")
        self._emit("br label %finish")
        self._begin("finish")
        self._emit(f"%gave_up = phi i1 [false, %{succeeded}], [true, %give_up]")
        self._emit(f"%retried = phi i1 [{retried}, %{succeeded}], [true, %give_up]")

    def _open_loop(self) -> None:
        loop, before = len(self.lines), self._block
        self._open_loops.append(loop)
        self._emit(f"br label %loop{loop}")
        self._begin(f"loop{loop}")
        self._emit(f"%retries{loop} = phi i64 [{self._retries}, %{before}], [%more{loop}, %failed{loop}]")
        self._retries, self._may_give_up = f"%retries{loop}", True

    def _close_loop(self, qubit: int) -> None:
        loop = self._open_loops.pop()
        self.measure(qubit, 0)
        self._emit(f"br i1 {self.read(0)}, label %failed{loop}, label %passed{loop}")
        self._begin(f"failed{loop}")
        self._emit(f"%more{loop} = add i64 {self._retries}, 1")
        allowed = self._value(f"icmp slt i64 %more{loop}, {self._most_retries}")
        self._emit(f"br i1 {allowed}, label %loop{loop}, label %give_up")
        self._begin(f"passed{loop}")

    def _begin(self, block: str) -> None:
        self._block = block
        self.lines.append(f"{block}:")

    def _value(self, instruction: str) -> str:
        name = f"%v{len(self.lines)}"
        self._emit(f"{name} = {instruction}")
        return name

    def _emit(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")


def _pointer(number: int) -> str:
    return f"ptr inttoptr (i64 {number} to ptr)" if number else "ptr null"
