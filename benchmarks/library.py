"""The time that the library's main calls take for each sentence, on a few sentences and on a corpus."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator

from harness import corpus, cpu_seconds, duration

import qnlpc
from qnlpc import Compiler

WARM_UP, FEW, MANY = 20, 10, 2000


def cases(lines: list[str]) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each job has a new compiler, which remembers no shape."""
    sentences, rows = Compiler().parse(lines), [(line, number % 2) for number, line in enumerate(lines)]
    yield "`Compiler.parse`", lambda: Compiler().parse(lines)
    yield "`Compiler.qasm`", lambda: list(map(Compiler().qasm, sentences))
    yield "`Compiler.qasm`, with `level=3`", lambda: list(map(Compiler(level=3).qasm, sentences))
    yield '`Compiler.qasm`, with `ansatz="sim14"`', lambda: list(map(Compiler(ansatz="sim14").qasm, sentences))
    yield "`Compiler.run`", lambda: list(Compiler().run(sentences))
    yield "`Compiler.run`, called for each sentence", lambda: list(map(list, map(Compiler().run, sentences)))
    sampler = qnlpc.Sampler(Compiler(), "jit", qnlpc.DeviceSettings(shots=1000))
    yield "`Sampler.sample`, 1,000 shots on `jit`", lambda: list(sampler.sample(sentences, keep_empty=True))
    yield "`train`, parsing included", lambda: qnlpc.train(rows)
    model = qnlpc.train(rows, epochs=1)
    yield "`Model.predict`, parsing included", lambda: model.predict(lines)


def main() -> None:
    lines, seconds = corpus(WARM_UP + FEW + MANY), defaultdict(list)
    for size in (WARM_UP, FEW, MANY):
        given, lines = lines[:size], lines[size:]
        for name, job in cases(given):
            gc.freeze()  # Or one job pays for the collector's scan of what the others kept.
            seconds[name].append(cpu_seconds(job) / size)
    print(f"| Call | Each of {FEW} sentences | Each of {MANY:,} |\n|---|---|---|")
    for name, (_, few, many) in seconds.items():
        print(f"| {name} | {duration(few)} | {duration(many)} |")


if __name__ == "__main__":
    main()
