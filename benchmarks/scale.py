"""Text to QASM for a large corpus: one core against all, the memory of all processes together, and the parse cache.

python benchmarks/scale.py [--sentences 100000] [--text FILE...] [-- OPTIONS OF qnlpc compile]
"""

import argparse
import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import psutil
from harness import corpus, duration

from qnlpc.parallel import Workers


class Run(NamedTuple):
    seconds: float
    megabytes: float
    digest: str


def compile_(folder: Path, options: list[str], cache_megabytes: int) -> Run:
    environment = os.environ | {"QNLPC_CACHE_DIR": str(folder), "QNLPC_PARSE_CACHE_MB": str(cache_megabytes)}
    command = [sys.executable, "-m", "qnlpc", "compile", folder / "corpus.txt", "--no-labelled", *options]
    start, peak = perf_counter(), 0
    with open(folder / "output", "wb") as output:
        process = psutil.Popen(command, stdout=output, env=environment)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.25)
    seconds = perf_counter() - start
    if process.returncode:
        sys.exit(f"qnlpc compile ended with status {process.returncode}")
    with open(folder / "output", "rb") as output:
        return Run(seconds, peak / 1e6, hashlib.file_digest(output, "sha256").hexdigest())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=12_288)
    parser.add_argument("--text", nargs="+", default=[], help="corpora to draw from; default: generated sentences")
    parser.add_argument("options", nargs="*", help="after --, options for qnlpc compile")
    asked = parser.parse_args()
    lines = corpus(asked.sentences, asked.text)
    words = sum(len(line.split()) for line in lines) / len(lines)
    print(f"{len(lines):,} sentences ({len(set(lines)):,} distinct), {words:.1f} words each\n")
    print("| Run | Time | Sentences per second | Against one core | Peak memory |\n|---|---|---|---|---|", flush=True)
    cores = f"{Workers().processes} cores"
    with TemporaryDirectory() as name:
        folder, runs = Path(name), []
        (folder / "corpus.txt").write_text("\n".join(lines), "utf-8")
        plan = [("1 core", ["--jobs", "1"], 0), (cores, [], 256), (f"{cores}, parses cached", [], 256)]
        for title, options, cache_megabytes in plan:
            runs.append(run := compile_(folder, [*options, *asked.options], cache_megabytes))
            figures = f"{len(lines) / run.seconds:,.0f} | {runs[0].seconds / run.seconds:.2f}x | {run.megabytes:.0f} MB"
            print(f"| {title} | {duration(run.seconds)} | {figures} |", flush=True)
    if len({run.digest for run in runs}) > 1:
        sys.exit("the outputs differ")
    print("\nThe three outputs are identical.")


if __name__ == "__main__":
    main()
