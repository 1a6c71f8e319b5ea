"""Read, parse and process a corpus batch by batch, here or on workers.

The corpus is always cut in the same places and reported in the same order, so the output never depends on who works.
"""

from __future__ import annotations

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from io import BytesIO
from itertools import chain, islice
from time import process_time
from typing import Any, NamedTuple, TypeVar

from qnlpc.compiler import Compiler
from qnlpc.corpus import Example, Layout
from qnlpc.frontend import BATCH, Sentence
from qnlpc.parallel.recording import Recorder, Recording
from qnlpc.parallel.workers import WORTH_SECONDS, Workers
from qnlpc.reporting import Reporter
from qnlpc.textfiles import FilePath

Item = TypeVar("Item")
Work = Callable[[Compiler, Iterable[Sentence]], Iterable[Item]]

# Only the next few batches count towards starting workers: quicker work costs more to send than to do.
_HORIZON = 4 * BATCH


class _Unit(NamedTuple):
    """Examples to parse or sentences parsed already, and what was reported on the way to them."""

    before: Recording
    items: Sequence[Example | Sentence]


class _Job(NamedTuple):
    compiler: Compiler
    work: Work[Any]
    all_readings: bool

    def process(self, unit: _Unit) -> Iterator[Any]:
        yield from unit.before.replay(self.compiler.reporter)
        if unit.items:
            yield from self.work(self.compiler, self.compiler.sentences(unit.items, all_readings=self.all_readings))


def spread(
    compiler: Compiler,
    paths: Iterable[FilePath],
    work: Work[Item],
    workers: Workers | None = None,
    *,
    layout: Layout | None = None,
    all_readings: bool = False,
    piece: int = 128,
) -> Iterator[Item]:
    """Yield what `work(compiler, sentences)` yields for each part of the files, in order.

    Items cross between processes, so they should be small: text rather than diagrams. The first batch is parsed
    here and handed on `piece` sentences at a time, so that a short corpus can use workers too.
    """
    workers = Workers(1) if compiler.manager.after else workers or Workers()
    units = _units(compiler, paths, layout, all_readings, piece)
    job = _Job(compiler, work, all_readings)
    # This process does the work until workers are wanted.
    ahead: deque[_Unit] = deque()
    seconds_each, done = 0.0, 0
    while True:
        while sum(len(unit.items) or 1 for unit in ahead) < _HORIZON and (unit := next(units, None)):
            ahead.append(unit)
        if not ahead:
            return
        # The first unit also pays for imports, so it says little about the others.
        worth = done > 1 and len(ahead) > 1 and seconds_each * sum(len(unit.items) for unit in ahead) > WORTH_SECONDS
        if (workers.chosen or worth) and not workers.alone:
            break
        unit, start = ahead.popleft(), process_time()
        yield from job.process(unit)
        seconds_each, done = (process_time() - start) / max(len(unit.items), piece), done + 1
    yield from _on_workers(job, chain((ahead.popleft() for _ in range(len(ahead))), units), workers)


def _on_workers(job: _Job, units: Iterator[_Unit], workers: Workers) -> Iterator[Any]:
    compiler, snapshot = job.compiler, _snapshot(job)
    for recording, seconds in workers.results(partial(_as_worker, snapshot, unit) for unit in units):
        for name, spent in seconds.items():
            compiler.manager.seconds[name] += spent
        yield from recording.replay(compiler.reporter)


def _units(
    compiler: Compiler, paths: Iterable[FilePath], layout: Layout | None, all_readings: bool, piece: int
) -> Iterator[_Unit]:
    recorder = Recorder()
    examples = compiler.examples(paths, layout, recorder)
    with recorder.catching():
        first = list(islice(examples, BATCH))
        sentences = list(compiler.sentences(first, all_readings=all_readings, reporter=recorder))
        for start in range(0, len(sentences), piece):
            yield _Unit(recorder.take(), sentences[start : start + piece])
        while batch := list(islice(examples, BATCH)):
            yield _Unit(recorder.take(), batch)
    yield _Unit(recorder.take(), [])


def _as_worker(snapshot: bytes, unit: _Unit) -> tuple[Recording, dict[str, float]]:
    job = _restored(snapshot)
    compiler, recorder = job.compiler, job.compiler.reporter
    compiler.manager.seconds.clear()
    with recorder.catching():
        for item in job.process(unit):
            recorder.item(item)
    return recorder.take(), dict(compiler.manager.seconds)


_restored = lru_cache(maxsize=1)(pickle.loads)


def _snapshot(job: _Job) -> bytes:
    """A worker gets the compiler itself, so it needs none of the user's files; but a recorder for its reporter."""
    from cloudpickle import Pickler

    class JobPickler(Pickler):
        def reducer_override(self, value: Any) -> Any:
            return (Recorder, ()) if isinstance(value, Reporter) else super().reducer_override(value)

    buffer = BytesIO()
    JobPickler(buffer).dump(job)
    return buffer.getvalue()
