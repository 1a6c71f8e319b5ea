"""Read, parse and process a corpus batch by batch, here or on workers.

The corpus is always cut in the same places and reported in the same order, so the output never depends on who works.
"""

from __future__ import annotations

import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import lru_cache, partial
from io import BytesIO
from itertools import chain, islice
from time import process_time
from typing import Any, NamedTuple, TypeVar

from qnlpc.compiler import Compiler
from qnlpc.corpus import Example, Layout, read_corpus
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
    examples: list[Example]
    sentences: list[Sentence]

    @property
    def size(self) -> int:
        return len(self.examples) + len(self.sentences)


class _Job(NamedTuple):
    compiler: Compiler
    work: Work[Any]
    all_readings: bool

    def process(self, unit: _Unit) -> Iterable[Any]:
        compiler = self.compiler
        if unit.examples:
            return self.work(compiler, compiler.sentences(unit.examples, all_readings=self.all_readings))
        return self.work(compiler, unit.sentences) if unit.sentences else ()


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
    units = _units(compiler, paths, compiler.layout(layout), all_readings, piece)
    job = _Job(compiler, work, all_readings)
    left_over = yield from _here(job, units, workers, piece)
    if left_over is not None:
        yield from _on_workers(job, left_over, workers)


def _here(
    job: _Job, units: Iterator[_Unit], workers: Workers, piece: int
) -> Generator[Any, None, Iterator[_Unit] | None]:
    """Work in this process until workers are wanted, and then return the units that are left."""
    ahead: deque[_Unit] = deque()
    seconds_each, done = 0.0, 0
    while True:
        while sum(unit.size or 1 for unit in ahead) < _HORIZON and (unit := next(units, None)):
            ahead.append(unit)
        if not ahead:
            return None
        # The first unit also pays for imports, so it says little about the others.
        worth = done > 1 and len(ahead) > 1 and seconds_each * sum(unit.size for unit in ahead) > WORTH_SECONDS
        if (workers.chosen or worth) and not workers.alone:
            return chain((ahead.popleft() for _ in range(len(ahead))), units)
        unit, start = ahead.popleft(), process_time()
        yield from unit.before.replay(job.compiler.reporter)
        yield from job.process(unit)
        seconds_each, done = (process_time() - start) / max(unit.size, piece), done + 1


def _on_workers(job: _Job, units: Iterator[_Unit], workers: Workers) -> Iterator[Any]:
    compiler, snapshot = job.compiler, _snapshot(job)
    untold: deque[Recording] = deque()

    def tasks() -> Iterator[Callable[[], tuple[Recording, dict[str, float]]]]:
        for unit in units:
            untold.append(unit.before)
            yield partial(_as_worker, snapshot, unit._replace(before=Recorder().take()))

    for recording, seconds in workers.results(tasks()):
        for name, spent in seconds.items():
            compiler.manager.seconds[name] += spent
        yield from untold.popleft().replay(compiler.reporter)
        yield from recording.replay(compiler.reporter)


def _units(
    compiler: Compiler, paths: Iterable[FilePath], layout: Layout, all_readings: bool, piece: int
) -> Iterator[_Unit]:
    recorder = Recorder()
    examples = chain.from_iterable(read_corpus(path, layout, recorder) for path in paths)
    if layout.wants_pairs:
        examples = chain.from_iterable(map(_both_texts, examples))
    with recorder.catching():
        first = list(islice(examples, BATCH))
        sentences = list(compiler.sentences(first, all_readings=all_readings, reporter=recorder))
        for start in range(0, len(sentences), piece):
            yield _Unit(recorder.take(), [], sentences[start : start + piece])
        while batch := list(islice(examples, BATCH)):
            yield _Unit(recorder.take(), batch, [])
    yield _Unit(recorder.take(), [], [])


def _both_texts(example: Example) -> list[Example]:
    if example.second is None:
        return [example]
    place = example.place._replace(column=1, text=example.second)
    return [example._replace(second=None), Example(example.second, place, example.label)]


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
