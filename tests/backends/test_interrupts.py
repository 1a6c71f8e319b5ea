"""Ctrl-C stops a long evaluation part way, and the engine then gives right results."""

import math
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from engines import engine_for
from hypothesis import given
from hypothesis import strategies as st

from qnlpc import Compiler
from qnlpc.backends import blocked
from qnlpc.backends.kernels import contraction
from qnlpc.ir import Box, Network
from qnlpc.ir.network import BOX, WEIGHTS, Tensor

pytestmark = pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")


def matrix_power(size, factors):
    """The product of copies of one matrix."""
    part = Network((size, size), (Tensor(WEIGHTS, (0, 1), 0),), (0, 1))
    tensors = tuple(Tensor(BOX, (index, index + 1), 0) for index in range(factors))
    return Network((size,) * (factors + 1), tensors, (0, factors), (), (Box("m", (), ()),), (size * size,), (part,))


def interrupt_once(started):
    """Press Ctrl-C as soon as the evaluation has written to this array."""

    def watch():
        while not started.any():
            time.sleep(0.001)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=watch, daemon=True).start()


@pytest.fixture(autouse=True)
def ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def scratch_of(engine):
    return engine._workers[0].scratch


@pytest.mark.parametrize("threads", [1, 2])
def test_one_long_kernel_stops_part_way(threads):
    engine = engine_for([matrix_power(2048, 2)] * 2, threads=threads, outcomes=4)
    product = scratch_of(engine)[: 2048**2]
    with pytest.raises(KeyboardInterrupt):
        interrupt_once(product[:64])
        engine.evaluate()
    assert 0 < np.count_nonzero(product) < len(product)
    assert all(future.done() for future in engine._running)


def stopped_part_way(networks, backend, threads):
    """An engine whose step was interrupted, and one that has taken none."""
    engine, fresh = (engine_for(networks, backend, threads=threads, outcomes=4, differentiable=True) for _ in range(2))
    engine.targets[:, 0] = fresh.targets[:, 0] = 1
    with pytest.raises(KeyboardInterrupt):
        interrupt_once(engine._machine.adjoints)
        engine.adam_step(None, 1, 0.1)
    assert np.count_nonzero(engine._machine.losses) < len(networks) / 2
    return engine, fresh


@pytest.mark.parametrize(("backend", "threads"), [("jit", 1), ("jit", 2), ("numpy", 1)])
def test_a_long_batch_stops_part_way_and_leaves_no_trace_in_the_next_gradient(backend, threads):
    networks = [matrix_power(48, 60)] * 2000
    engine, fresh = stopped_part_way(networks, backend, threads)
    np.testing.assert_array_equal(engine.angles, fresh.angles)
    np.testing.assert_equal(engine.loss_and_gradient([0, 1]), fresh.loss_and_gradient([0, 1]))


@pytest.mark.parametrize(("backend", "threads"), [("jit", 1), ("jit", 2), ("numpy", 1)])
def test_long_chains_stop_part_way_and_leave_no_trace_in_the_next_gradient(backend, threads):
    compiler = Compiler(reader="sequential", ansatz="sim14", qubits="s=9")
    short, long = map(compiler.network, compiler.parse(["a b", "a b " * 3]))
    networks = [short] + [long] * 4000
    engine, fresh = stopped_part_way(networks, backend, threads)
    np.testing.assert_equal(engine.loss_and_gradient([0]), fresh.loss_and_gradient([0]))


def test_python_exits_after_ctrl_c_at_the_start_of_a_thread(checkout):
    script = """
import sys, threading
from qnlpc import Compiler
start = threading.Thread.start
def interrupted(thread):
    start(thread)
    raise KeyboardInterrupt
compiler = Compiler(qubits=4)  # Enough work to be worth a thread.
sentences = list(compiler.read(sys.argv[1]))
threading.Thread.start = interrupted
try:
    list(compiler.run(sentences, "jit", threads=2))
except KeyboardInterrupt:
    sys.exit(130)
"""
    command = [sys.executable, "-c", script, checkout / "benchmarks/workloads/varied.jsonl"]
    assert subprocess.run(command, timeout=120).returncode == 130


@pytest.mark.parametrize("backend", ["jit", "numpy"])
def test_a_long_kernel_that_is_left_alone_is_right(backend):
    engine = engine_for([matrix_power(256, 2)], backend, differentiable=True)
    matrix = engine.angles.reshape(256, 256)
    square = matrix @ matrix
    total = (square**2).sum()
    np.testing.assert_allclose(engine.evaluate().probabilities[0], square.ravel() ** 2 / total)
    slope = 2 * (square @ matrix.T + matrix.T @ square) / total
    np.testing.assert_allclose(engine.pullback(0.0, 1.0), slope.ravel())


@given(st.data(), st.tuples(st.booleans(), st.booleans()))
def test_numpy_contracts_any_layout_in_short_calls(data, conjugates):
    sizes = data.draw(st.lists(st.sampled_from([2, 3, 5, 8]), min_size=1, max_size=5))
    holders = [data.draw(st.sampled_from(["ab", "ac", "bc", "abc"])) for _ in sizes]
    a, b, c = (data.draw(st.permutations([i for i, held in enumerate(holders) if name in held])) for name in "abc")
    parts = [np.random.default_rng(len(each)).normal(size=[2, *(sizes[i] for i in each)]) for each in (a, b)]
    x, y = (real + (-1j if flag else 1j) * imaginary for (real, imaginary), flag in zip(parts, conjugates))
    calls, matmul = [], np.matmul
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocked, "_ENTRIES", 7)
        patch.setattr(blocked, "_PRODUCTS", 40)
        patch.setattr(np, "matmul", lambda x, y, out: calls.append((out.size, x.shape[2])) or matmul(x, y, out=out))
        found = blocked.contract_in_blocks(contraction(a, b, c, sizes, conjugates)[0], *map(np.ravel, parts))
    np.testing.assert_allclose(found, np.einsum(x, a, y, b, c).ravel(), atol=1e-10)
    assert all(entries == 1 or entries * terms <= 40 for entries, terms in calls)
    assert sum(map(math.prod, calls)) == math.prod(sizes)
