"""What the JIT's translator accepts means what it does in Python, and all else is refused."""

import ctypes
import runpy

import llvmlite.ir
import numpy as np
import pytest

from qnlpc.backends.jit.translate import Untranslatable, translate
from qnlpc.ir.support.native.linker import linker

SOURCE = """
import math
import numpy as np
from qnlpc.backends.lanes import in_blocks
from typing import NamedTuple
from qnlpc.backends.kernels import Floats, Ints
from qnlpc.backends.runtime import Count

LAST, STRIDE = -1, 3

class Pair(NamedTuple):
    left: int
    right: int

def bump(a: Floats) -> int:
    a[0] += 1.0
    return 1

def halved(n: Count) -> int:
    return n // 2

def loose(a, n: int) -> int:
    return n

def f(a: Floats, b: Floats, table: Ints, n: Count, k: int) -> None:
    {}
"""


def function(body, tmp_path):
    (tmp_path / "source.py").write_text(SOURCE.format(body.replace("\n", "\n    ")))
    return runpy.run_path(str(tmp_path / "source.py"))["f"]


def module_of(source, name):
    module = llvmlite.ir.Module()
    translate(module, source, name)
    return module


@pytest.mark.parametrize(
    "body",
    [
        "for i in range(1, 8, n):\n    a[i] = (i + 1) * 5 // n",
        "for i in range(k, n):\n    a[i - k] = i / 2\nfor j in range(k):\n    a[7] = 0",
        "for i in range(8):\n    if b[i] > n:\n        return\n    a[i] = -b[i]",
        "a[:n] = b[:n]\na[n:][:2] += b[1:][:2]\nb[:n] *= k",
        "left, right = table[1]\npair = Pair(*table[n - 1])\na[0] = left - right\na[1] = pair.left / pair.right",
        "a[0] = min(k, 0.5) + max(n, k) + abs(b[0]) + math.sqrt(n) + ~k",
        "a[0] = 1 if k < 0 < n and b[1] != b[2] else 2.5\nc = a[1:] if k > n or k == 0 else b[2:]\nc[1] = 9",
        "a[1] = bump(a) + bump(a[2:])",
        "for i in range(0, 8, STRIDE):\n    a[i] = i",
        "for i in in_blocks(1, 2 * n):\n    a[i] += k * b[i]",
        "x = np.float32(b[4] / 7)\na[0] = b[7] * x - 18 / 7\na[1] = np.sqrt(x) / x\na[2] = 1 if x < b[4] / 7 else 2",
    ],
)
def test_native_code_does_what_python_does(body, tmp_path):
    source = function(body, tmp_path)
    [address] = linker().addresses([linker().load(SOURCE + body, (), lambda name: module_of(source, name))])
    native = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3, ctypes.c_int64, ctypes.c_int64)(address)
    found, expected = (np.arange(16.0).reshape(2, 8) - 9 for _ in range(2))
    table = np.array([[1, 2], [-3, 4], [5, -6]], np.int32)
    native(found[0].ctypes.data, found[1].ctypes.data, table.ctypes.data, 3, -3)
    source(*expected, table, 3, -3)
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(
    "body",
    [
        # Ranges that may fall, and loops of other kinds.
        "for i in range(3, -1, -1):\n    a[i] = 0",
        "for i in range(0, n, k):\n    a[i] = 0",
        "for i in range(0, n, LAST):\n    a[i] = 0",
        "for i in range(n):\n    a[i] = 0\nelse:\n    a[0] = 1",
        "for i in reversed(range(n)):\n    a[i] = 0",
        "for i in range(n):\n    break",
        "while k:\n    k += 1",
        # Slices that are not a plain pointer or a plain loop.
        "c = a[::2]",
        "c = a[1::2]",
        "c = a[1:3]",
        "a[:n:2] = 0.0",
        "a[1:n] = 0.0",
        "a[:n] = b[:n:2]",
        "a[:n] = b[:1]",
        "a[:n] = b",
        "a[1:][:n] = a[:n]",
        "table[:n] = 0",
        # Indices from the end.
        "a[-1] = 0",
        "a[0] = b[LAST]",
        "c = a[-n:]",
        "a[:-1] = 0.0",
        # Division that rounds down.
        "a[0] = -3 // 2",
        "a[0] = k // 2",
        "a[0] = (n - 5) // 2",
        "a[0] = b[0] // 2",
        "k //= 2",
        "n = k\na[0] = n // 2",
        "for i in range(k, n):\n    a[0] = i // 2",
        "a[0] = halved(k)",
        "a[0] = k % 2",
        # Truth values as numbers.
        "a[0] = (k < n) + 1",
        "if (k < n) + (k < 0):\n    a[0] = 0",
        "if ~(k < n):\n    a[0] = 0",
        "if (k or n) == 2:\n    a[0] = 0",
        "a[0] = True",
        # What Python would skip, or do once.
        "if k < 0 or bump(a):\n    b[0] = 0",
        "b[0] = bump(a) if k > 0 else 0",
        "b[0] = 6 // n if n else 0",
        "b[bump(a)] += 1",
        # Arguments that would be dropped.
        "a[0] = math.log(b[0], 2)",
        "a[0] = min(n, k, 1)",
        "a[0] = max(n, k, key=abs)",
        "a[0] = loose(a, n)",
        "a[0] = round(b[0])",
        # A variable keeps its type.
        "x = 0\nx = 0.5",
        "x = np.float32(0)\nx = b[0]",
    ],
)
def test_what_would_mean_something_else_is_refused(body, tmp_path):
    with pytest.raises(Untranslatable):
        module_of(function(body, tmp_path), "f")
