"""The time of every public function, on ten sentences, on a usual corpus and on ten times that.

python benchmarks/library.py [AREA...] [--only TEXT] [--text FILE...]

Each module of `functions/` is an area. Its `cases(lines)` sets up, in a scratch folder, and yields a name and a job
that goes through all of the lines once; a slow job takes a sample, and its number of lines is yielded too. Each size
has its own text, so that no job finds its shapes already compiled.
"""

import argparse
import gc
import os
import tempfile
from collections import defaultdict
from importlib import import_module
from pathlib import Path

from harness import corpus, duration, once

WARM_UP, SMALL, USUAL, LARGE = 20, 10, 200, 2000
AREAS = sorted(path.stem for path in (Path(__file__).parent / "functions").glob("*.py"))


def timings(area: str, lines: list[str], only: str) -> dict[str, dict[int, float]]:
    cases = import_module(f"functions.{area}").cases
    seconds: dict[str, dict[int, float]] = defaultdict(dict)
    for size in (WARM_UP, SMALL, USUAL, LARGE):
        given, lines = lines[:size], lines[size:]
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            for name, job, *sampled in cases(given):
                if only in name:
                    gc.freeze()  # Or one job pays for the collector's scan of what all the others imported and kept.
                    seconds[name][size] = once(job) / (sampled[0] if sampled else size)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("areas", nargs="*", help=", ".join(AREAS))
    parser.add_argument("--only", default="", help="only the functions whose name holds this")
    parser.add_argument("--text", nargs="+", default=[], help="corpora to draw from; default: generated sentences")
    asked = parser.parse_args()
    lines = corpus(WARM_UP + SMALL + USUAL + LARGE, asked.text)
    print(f"| Function | Each of {SMALL} | Each of {USUAL} | Each of {LARGE:,} | Growth |\n|---|---|---|---|---|")
    for area in asked.areas or AREAS:
        for name, seconds in timings(area, lines, asked.only).items():
            each = [seconds[size] for size in (SMALL, USUAL, LARGE)]
            print(f"| {name} | {' | '.join(map(duration, each))} | {each[2] / each[1]:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
