"""Evaluate and differentiate a tape, on the JIT or on NumPy."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from qnlpc.backends import lane_runtime, runtime
from qnlpc.backends.kernels import Floats, Ints, Kernel
from qnlpc.backends.lanes import LANES, aligned_zeros
from qnlpc.backends.planning.grouping import LaneWork, grouping, lane_work, words_in_lanes
from qnlpc.backends.planning.listing import MANY_PASSES, NOTHING_LISTED, ONE_PASS, select_kernels
from qnlpc.backends.planning.memory import check_memory, fits
from qnlpc.backends.rows import SentenceRow, WordRow
from qnlpc.backends.runtime import Machine, Worker
from qnlpc.backends.tape import Tape
from qnlpc.backends.threads import start, usable_cores, wait_for
from qnlpc.ir.errors import UsageError
from qnlpc.ir.gates import Matrix
from qnlpc.ir.support.native import has_llvm

if TYPE_CHECKING:
    from concurrent.futures import Future

EXACT_BACKENDS = ("jit", "numpy")
LOSSES = {
    "cross-entropy": runtime.CROSS_ENTROPY,
    "squared-error": runtime.SQUARED_ERROR,
    "sharpened-cross-entropy": runtime.SHARPENED,
}
# Waking a thread takes tens of microseconds, so each needs a good deal more work than that.
_NANOSECONDS_PER_THREAD = 100_000
_NANOSECONDS_TO_START_THREADS = 10_000_000
# Python sees Ctrl-C only between native calls, so the main thread makes none that is priced above this. A call can
# take ten times its price.
_NANOSECONDS_UNWATCHED = 40_000_000
_MAX_CHUNKS = 16
_ADJOINT_BUDGET = 1 << 26


class Results(NamedTuple):
    """One row per sentence. A sentence whose amplitudes are all zero has zeros, and a log norm of -inf."""

    probabilities: Floats
    log_norms: Floats


class Executor(Protocol):
    """What the two backends do differently."""

    native: bool

    def kernels(self, kernels: Sequence[Kernel], *, backward: bool) -> Any: ...
    def bind(self, entry_point: Callable[..., None], *records: tuple[Any, ...]) -> Callable[..., None]: ...


def default_backend() -> str:
    """The JIT, or NumPy where LLVM cannot be loaded."""
    return "jit" if has_llvm() else "numpy"


def _executor(backend: str) -> Executor:
    if backend == "numpy":
        from qnlpc.backends.numpy_backend import NumpyExecutor

        return NumpyExecutor()
    if backend != "jit":
        raise UsageError(f"the exact backends are {' and '.join(EXACT_BACKENDS)}, not {backend!r}")
    if default_backend() != "jit":
        raise UsageError("llvmlite cannot be loaded here; use --backend numpy")
    from qnlpc.backends.jit.executor import JitExecutor

    return JitExecutor()


def _table(rows: Sequence[tuple[int, ...]], columns: int) -> Ints:
    """`np.array` is several times slower on named tuples."""
    return np.fromiter(chain.from_iterable(rows), np.int32, len(rows) * columns).reshape(-1, columns)


def _slot_addresses(columns: WordRow, count: int) -> Ints | slice:
    """Where the angles lie in the table. A slice is several times quicker to copy."""
    addresses = np.repeat(columns.address - columns.first_slot, columns.slots) + np.arange(count)
    return slice(addresses[0], addresses[-1] + 1) if count and (np.diff(addresses) == 1).all() else addresses


class Engine:
    """Runs a finished tape. Results do not depend on `threads`. One engine serves one thread at a time.

    `outcomes` is the length of each row of probabilities; by default the widest sentence's. With fewer, the
    first outcomes are normalised on their own. Given as 2, it makes a sentence with no output a truth value:
    (1 - w, w) for its squared amplitude w. Gradients need `differentiable`, which takes more memory.
    An engine for `single_use` compiles only the kernels that repay it in one evaluation.
    Ctrl-C ends any call within a second, and leaves the engine usable.
    """

    def __init__(
        self,
        tape: Tape,
        backend: str | None = None,
        *,
        threads: int | None = None,
        outcomes: int | None = None,
        differentiable: bool = False,
        single_use: bool = False,
    ) -> None:
        self.tape = tape
        self.backend = backend or default_backend()
        self.outcomes = outcomes or max((sentence.outcomes for sentence in tape.sentences), default=1)
        self.executor = executor = _executor(self.backend)
        self._threads = max(1, threads or usable_cores()) if executor.native else 1
        if single_use and sum(tape.sentence_costs) + sum(tape.word_costs) < _NANOSECONDS_TO_START_THREADS:
            self._threads = 1
        self._native, self._differentiable = executor.native, differentiable
        table_size = -(-tape.table_size // 8) * 8
        self._max_chunks = max(2, min(_MAX_CHUNKS, _ADJOINT_BUDGET // table_size)) if differentiable else 0
        scratch = max([0, *(word.scratch for word in tape.words), *(each.scratch for each in tape.sentences)]) + 8
        self._threads = min(self._threads, max(2, _ADJOINT_BUDGET // scratch))
        rows = len(tape)
        slots, loss_rows, adjoint = (tape.slot_count, rows, scratch) if differentiable else (0, 0, 0)
        shared = table_size * (1 + self._max_chunks) + 3 * rows * self.outcomes
        check_memory(shared + scratch + adjoint, tape.largest, "this batch", addressed=table_size)
        if not fits(shared + self._threads * (scratch + adjoint)):
            self._threads = 1

        steps = np.array(tape.steps, np.int32).reshape(-1, 4)
        limits = NOTHING_LISTED if not executor.native else ONE_PASS if single_use else MANY_PASSES
        steps, kernels, listed, offsets = select_kernels(steps, list(tape.kernels), limits)
        words = _table(tape.words, len(WordRow._fields))
        sentences = _table(tape.sentences, len(SentenceRow._fields))
        circuits, word_kinds, word_costs = words_in_lanes(tape, allowed=executor.native and differentiable)
        self._machine = machine = Machine(
            steps=steps,
            words=words,
            sentences=sentences,
            uses=np.array(tape.uses, np.int32),
            word_costs=word_costs,
            sentence_costs=np.array(tape.sentence_costs),
            log_scales=np.array(tape.log_scales),
            forward=executor.kernels(kernels, backward=False),
            backward=executor.kernels(kernels if differentiable else [], backward=True),
            listed=listed,
            offsets=offsets,
            table=aligned_zeros(table_size),
            table_size=table_size,
            batch=np.zeros(rows, np.int32),
            active=np.zeros(len(words) + 1, np.int32),
            is_active=np.zeros(len(words), np.int32),
            row_order=np.arange(rows, dtype=np.int32),
            word_order=np.arange(len(words) + 1, dtype=np.int32),
            totals=np.zeros(4),
            stop=np.zeros(1, np.int32),
            outcomes=self.outcomes,
            truth_values=int(outcomes == 2),
            probabilities=np.zeros(rows * self.outcomes),
            log_norms=np.zeros(rows),
            targets=np.zeros(loss_rows * self.outcomes),
            sharpness=np.full(1, 2, np.int32),
            cotangents=np.zeros(loss_rows * (self.outcomes + 1)),
            losses=np.zeros(rows),
            adjoints=aligned_zeros(table_size * self._max_chunks),
            gradient=np.zeros(slots),
            moments=np.zeros(2 * slots),
        )
        for values, address in tape.constants.items():
            machine.table[address : address + len(values) // 8] = np.frombuffer(values)
        self._slot_addresses = _slot_addresses(WordRow(*words.T), tape.slot_count)
        self._workers = [Worker(aligned_zeros(scratch), aligned_zeros(adjoint)) for _ in range(self._threads)]
        self._word_lanes = self._chain_lanes = None
        if circuits:
            dealing = grouping(word_kinds, 0, machine.active, machine.word_order)
            self._word_lanes = lane_work(circuits, dealing, self._threads, executor.kernels)
        if tape.chains:
            columns = SentenceRow(*sentences.T)
            lengths = np.subtract(columns.last_use, columns.first_use)
            dealing = grouping(columns.chain, lengths, machine.batch, machine.row_order)
            longest = int(lengths.max()) if differentiable else 0
            hot = range(1, len(tape.circuits) if differentiable and executor.native else 0, 2)
            self._chain_lanes = lane_work(tape.circuits, dealing, self._threads, executor.kernels, longest, hot)
        self._calls: dict[Callable[..., None], list[Callable[..., None]]] = {}
        self._list_words = executor.bind(runtime.select, machine)
        self._deal_words, self._deal_chains = (
            lanes and executor.bind(lane_runtime.deal, lanes.grouping)
            for lanes in (self._word_lanes, self._chain_lanes)
        )
        self._whole_tape_selected = self._unfinished = False
        self._running: list[Future[None]] = []
        self.select(None)

    @property
    def angles(self) -> Floats:
        """A copy of all angles, in the order of `Tape.slots_of`. Assign to change them."""
        return np.array(self._machine.table[self._slot_addresses])

    @angles.setter
    def angles(self, values: ArrayLike) -> None:
        self._machine.table[self._slot_addresses] = values

    @property
    def targets(self) -> Floats:
        """The distribution that the built-in losses want of each sentence. Write into it."""
        return self._machine.targets.reshape(-1, self.outcomes)

    @property
    def sharpness(self) -> int:
        """The power to which the sharpened cross-entropy raises the probabilities."""
        return int(self._machine.sharpness[0])

    @sharpness.setter
    def sharpness(self, power: int) -> None:
        self._machine.sharpness[0] = power

    @property
    def moments(self) -> Floats:
        """Adam's state, to save or to write into."""
        return self._machine.moments

    def evaluate(self, batch: ArrayLike | None = None) -> Results:
        """Run the sentences numbered in `batch`, or all of them."""
        self.select(batch)
        self._compute_words()
        self._compute_sentences(self._sentence_cost, self._shares(self._sentence_cost), runtime.NO_LOSS, 0.0)
        machine, rows = self._machine, self._rows
        probabilities = machine.probabilities[: rows * self.outcomes].reshape(rows, self.outcomes)
        return Results(probabilities.copy(), machine.log_norms[:rows].copy())

    def amplitudes(self, row: int) -> tuple[Matrix, float]:
        """A pure sentence's vector at unit length, and the logarithm of its true length. It needs `threads=1`."""
        log_norm, sentence = float(self.evaluate([row]).log_norms[0]), self.tape.sentences[row]
        real, imaginary = self._workers[0].scratch[sentence.result :][: 2 * sentence.outcomes].reshape(2, -1)
        vector = np.asarray(real + 1j * imaginary, complex)
        return vector / (np.linalg.norm(vector) or 1.0), log_norm / 2

    def loss_and_gradient(self, batch: ArrayLike | None = None, loss: str = "cross-entropy") -> tuple[float, Floats]:
        """The batch's mean loss against `targets`, and its gradient in all angles."""
        self.select(batch)
        self._differentiate(LOSSES[loss])
        return self._mean_loss(), self._gradient()

    def pullback(self, probabilities: ArrayLike, log_norms: ArrayLike = 0.0, batch: ArrayLike | None = None) -> Floats:
        """The gradient of any loss in all angles, given its slopes in the batch's results."""
        self.select(batch)
        self._give(probabilities, log_norms)
        self._differentiate(runtime.GIVEN_COTANGENTS)
        return self._gradient()

    def adam_step(
        self,
        batch: ArrayLike | None,
        step: int,
        rate: float,
        loss: str | Floats = "cross-entropy",
        survival: float = 0.0,
    ) -> float:
        """One update, `step` counting from 1; returns the mean loss before it. See `differentiate`."""
        self.select(batch)
        self.differentiate(loss, survival)
        self._run(runtime.adam, self._word_cost / 8, self._words, step, rate)
        return self._mean_loss()

    def differentiate(self, loss: str | Floats, survival: float = 0.0) -> None:
        """Find the slopes in the angles of the batch that was last selected.

        In place of a built-in loss's name, `loss` may be any loss's slopes in the batch's probabilities.
        `survival` weighs a reward for the mean log norm, which is the log of how many shots are kept.
        """
        if isinstance(loss, str):
            self._differentiate(LOSSES[loss], survival)
        else:
            self._give(loss, 0.0)
            self._differentiate(runtime.GIVEN_COTANGENTS, survival)

    def over_words(
        self, entry_point: Callable[..., None], record: tuple[Any, ...], nanoseconds: float
    ) -> Callable[[], None]:
        """A call of an entry point on the batch's words, each of which has this price. One thread does them all."""
        calls = [self.executor.bind(entry_point, self._machine, self._workers[0], record)]
        return lambda: self._share(calls, nanoseconds * self._words, (self._words,), shared=False)

    def _gradient(self) -> Floats:
        """The machine's gradient is stale for words outside the batch, so only the batch's are copied."""
        if self._words == len(self.tape.words):
            return self._machine.gradient.copy()
        gradient = np.zeros(self.tape.slot_count)
        self._copy_gradient(self._words, gradient.ctypes.data if self._native else gradient)
        return gradient

    @cached_property
    def _copy_gradient(self) -> Callable[..., None]:
        return self.executor.bind(runtime.copy_gradient, self._machine)

    def _mean_loss(self) -> float:
        return float(np.add.reduce(self._machine.losses[: self._rows])) / max(1, self._rows)

    def _give(self, probabilities: ArrayLike, log_norms: ArrayLike) -> None:
        cotangents = self._machine.cotangents.reshape(-1, self.outcomes + 1)[: self._rows]
        cotangents[:, :-1], cotangents[:, -1] = probabilities, log_norms

    def select(self, batch: ArrayLike | None) -> None:
        """Choose the sentences to work on, by number, or else all."""
        if self._unfinished:
            self._recover()
        if batch is None and self._whole_tape_selected:
            return
        chosen: Ints = np.arange(len(self.tape), dtype=np.int32) if batch is None else np.asarray(batch)
        self._whole_tape_selected = False
        # Native code trusts these numbers. Seen as unsigned, a negative one is too large as well.
        room = len(self._machine.batch)
        if len(chosen) > room or (len(chosen) and np.maximum.reduce(chosen.astype(np.uint64)) >= room):
            raise IndexError(f"a batch holds at most {room} sentence numbers, each from 0 to {room - 1}")
        self._rows = len(chosen)
        self._machine.batch[: self._rows] = chosen
        self._unfinished = True
        self._list_words(self._rows)
        self._unfinished = False
        words, self._word_cost, self._word_floats, self._sentence_cost = self._machine.totals.tolist()
        self._words = self._stepped_words = int(words)
        self._stepped_rows = self._rows
        if self._word_lanes and self._deal_words:
            self._deal_words(self._words)
            self._stepped_words = self._word_lanes.grouping.totals.item(0)
        if self._chain_lanes and self._deal_chains:
            self._deal_chains(self._rows)
            self._stepped_rows, groups = self._chain_lanes.grouping.totals.tolist()
            # An empty lane takes as long as a full one.
            self._sentence_cost *= (self._stepped_rows + LANES * groups) / max(1, self._rows)
        self._whole_tape_selected = batch is None

    def _differentiate(self, loss: int, survival: float = 0.0) -> None:
        if not self._differentiable:
            raise UsageError("gradients need an engine made with differentiable=True")
        cost = 3 * self._sentence_cost
        # The chunks follow from the batch alone. Each must be worth a thread, and the summing of its adjoints.
        worthwhile = int(min(cost / max(_NANOSECONDS_PER_THREAD, 8 * self._word_floats), self._max_chunks))
        chunks = 1 << max(1, worthwhile).bit_length() - 1
        self._compute_words()
        # Only the last of these calls leaves the adjoints zeroed.
        self._unfinished = True
        self._compute_sentences(cost, chunks, loss, survival)
        if self._stepped_words:
            self._run(runtime.differentiate_words, 2 * self._word_cost, self._stepped_words, chunks)
        if self._stepped_words < self._words:
            self._run(lane_runtime.differentiate_built_words, 2 * self._word_cost, chunks, lanes=self._word_lanes)
        self._unfinished = False

    def _compute_words(self) -> None:
        if self._stepped_words and self._word_cost:
            self._run(runtime.compute_words, self._word_cost, self._stepped_words)
        if self._stepped_words < self._words:
            self._run(lane_runtime.build_words, self._word_cost, lanes=self._word_lanes)

    def _compute_sentences(self, nanoseconds: float, chunks: int, loss: int, survival: float) -> None:
        arguments = self._rows, chunks, loss, survival
        if self._stepped_rows:
            self._run(runtime.compute_sentences, nanoseconds, self._stepped_rows, *arguments, shared=chunks > 1)
        if self._stepped_rows < self._rows:
            self._run(lane_runtime.compute_chains, nanoseconds, *arguments, shared=chunks > 1, lanes=self._chain_lanes)

    def _shares(self, nanoseconds: float) -> int:
        return max(1, int(min(nanoseconds / _NANOSECONDS_PER_THREAD, self._threads)))

    def _run(
        self,
        entry_point: Callable[..., None],
        nanoseconds: float,
        *arguments: float,
        shared: bool = True,
        lanes: LaneWork | None = None,
    ) -> None:
        """Call an entry point of the runtime, whose work has this price. Unless `shared`, one thread does it all."""
        self._share(self._calls.get(entry_point) or self._bind(entry_point, lanes), nanoseconds, arguments, shared)

    def _share(
        self, calls: list[Callable[..., None]], nanoseconds: float, arguments: Sequence[float], shared: bool
    ) -> None:
        if nanoseconds < 2 * _NANOSECONDS_PER_THREAD or not self._native:
            return calls[0](0, 1, *arguments)
        watching = nanoseconds > _NANOSECONDS_UNWATCHED and threading.current_thread() is threading.main_thread()
        shares = self._shares(nanoseconds) if shared else 1
        running = self._running = []
        try:
            for share in range(0 if watching else 1, shares):
                from concurrent.futures import Future

                # Noted before it is queued, so that no interruption leaves a call running unseen.
                running.append(Future())
                start(running[-1], partial(calls[share], share, shares, *arguments))
            if not watching:
                calls[0](0, shares, *arguments)
            for future in running:
                wait_for(future)
        except BaseException:
            self._unfinished = True
            self._stop()
            raise

    def _bind(self, entry_point: Callable[..., None], lanes: LaneWork | None) -> list[Callable[..., None]]:
        """An entry point for each thread. It is compiled only once it is needed."""
        calls = []
        for thread, worker in enumerate(self._workers):
            tables = (lanes.circuits, lanes.grouping, lanes.registers[thread]) if lanes else ()
            calls.append(self.executor.bind(entry_point, self._machine, worker, *tables))
        return self._calls.setdefault(entry_point, calls)

    def _stop(self) -> None:
        self._machine.stop[0] = 1
        for future in self._running:
            if not future.cancel():
                wait_for(future)

    def _recover(self) -> None:
        """Clear what an interrupted call left half done."""
        self._stop()
        for array in (self._machine.stop, self._machine.is_active, self._machine.adjoints):
            array[:] = 0
        self._unfinished = False
