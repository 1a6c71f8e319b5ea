"""What the benchmarks share: workloads, timers, and a table of ratios."""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, count, islice
from pathlib import Path
from time import perf_counter, process_time
from typing import Any, NamedTuple

# Otherwise the second run of anything that parses would only time the cache.
os.environ["QNLPC_PARSE_CACHE_MB"] = "0"
# An installed package has its bytecode, as the peers do.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
WORKLOADS = Path(__file__).parent / "workloads"


def workload(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (WORKLOADS / f"{name}.jsonl").read_text().splitlines()]


def corpus(size: int, files: Iterable[str] = ()) -> list[str]:
    """Too few sentences are used again in another order, too far apart for the compiler to remember their shapes."""
    from qnlpc import read_corpus

    pool = [example.text for file in files for example in read_corpus(file)]
    if not pool:
        records = workload("varied")
        words = sorted({word for record in records for word in record["words"]})
        rng = random.Random(0)
        # The generated sentences of 10 to 25 words, each with one word changed, so that they parse in many ways.
        pool = [list(record["words"]) for record in rng.choices(records, k=size)]
        for sentence in pool:
            sentence[rng.randrange(len(sentence))] = rng.choice(words)
        pool = list(map(" ".join, pool))
    rounds = (text for seed in count() for text in random.Random(seed).sample(pool, len(pool)))
    return list(islice(rounds, size))


def zipf_words() -> Iterator[str]:
    """Words drawn from 10,000 by Zipf's law. The generated sentences have only 72, which would flatter us."""
    ranks, rng = range(1, 10_001), random.Random(0)
    shares = list(accumulate(1 / rank for rank in ranks))
    while True:
        yield f"word{rng.choices(ranks, cum_weights=shares)[0]}"


def once(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start


def cpu_seconds(job: Callable[[], object]) -> float:
    start = process_time()
    job()
    return process_time() - start


def steady(job: Callable[[], object], seconds: float = 1.0) -> float:
    """The median time of a job, after one run to warm it up."""
    job()
    times = [once(job) for _ in range(3)]
    deadline = perf_counter() + seconds - sum(times)
    while perf_counter() < deadline:
        times.append(once(job))
    return sorted(times)[len(times) // 2]


class Process(NamedTuple):
    seconds: float
    megabytes: float


# A child's peak memory starts from its parent's, so a small process stands between the two.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def process(*arguments: object, repeats: int = 1, **environment: str) -> Process:
    """The median wall time of `python ARGUMENTS`, and the peak memory of its largest process."""
    runs = []
    for _ in range(repeats):
        command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
        if done.returncode:
            sys.exit(done.stderr)
        seconds, peak = map(float, done.stdout.split())
        runs.append(Process(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)))
    return sorted(runs)[repeats // 2]


def command(*arguments: object, repeats: int = 1, **environment: str) -> Process:
    return process("-m", "qnlpc", *arguments, repeats=repeats, **environment)


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def heading() -> None:
    print("| Job | qnlpc | Peer | Peer's time | Ratio |\n|---|---|---|---|---|", flush=True)


def compare(job: str, ours: float, peer: str, theirs: float) -> None:
    """Print one row of a Markdown table."""
    ratio = f"{float(f'{theirs / ours:.3g}'):,g}"
    print(f"| {job} | {duration(ours)} | {peer} | {duration(theirs)} | {ratio}x |", flush=True)


def lambeq_diagram(record: dict[str, Any]) -> Any:
    """A pregroup record with no crossing cups, built by lambeq."""
    from lambeq.backend.grammar import Cup, Diagram, Ty, Word

    def wire(text: str) -> Any:
        atom, *turns = text.split(".")
        return Ty(atom, z=turns.count("r") - turns.count("l"))

    words = [Word(word, Ty().tensor(*map(wire, type_))) for word, type_ in zip(record["words"], record["types"])]
    cups = sorted(record["cups"], key=lambda cup: cup[1] - cup[0])
    return Diagram.create_pregroup_diagram(words, [(Cup, left, right) for left, right in cups])
