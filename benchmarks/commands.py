"""The time of whole commands.

python benchmarks/commands.py                   each one, on one sentence and on ten times a usual corpus
python benchmarks/commands.py --reviews FOLDER  against the first release, on train.txt and test.txt, with warm caches
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import command, compare, corpus, duration, heading

SIZES = (1, 2000)
JOBS = [
    "compile {text}",
    "compile {text} -O3",
    "compile {text} --emit pregroup",
    "compile {text} --emit tket",
    "compile {text} --stats",
    "compile {text} --repeat-until-success",
    "compile {text} --reader tree-unibox",
    "compile {text} --reader discocirc",
    "opt {ir} --passes remove-swaps,bend-cups,iqp,zx",
    "run {text}",
    "run {text} --backend numpy",
    "run {text} --qubits 3",
    "run {text} --ansatz mps --dimensions 8",
    "run {text} --reader discocirc",
    "run {text} --reader tree-unibox --discard --shots 1000",
    "train {labelled} -o model --epochs 10",
    "predict {text} --model model",
    "sweep {labelled} --dev {labelled} --seeds 2 --epochs 10",
    "similar {pairs}",
    "rank {pairs} --kind qlm",
    "draw {text}",
]
WITHOUT_INPUT = ["backends", "jobs list", "--help"]
RELEASE = "51b0bc5"
COMPARED = [
    "train train.txt --reader tree-unibox -o model",
    "predict train.txt --model model --jobs 1",
    "predict test.txt --model model --jobs 1",
    "compile test.txt --model model -O3 --jobs 1",
    "compile test.txt --model model --jobs 1",
    "compile test.txt --jobs 1",
    "run test.txt --jobs 1",
    "compile long.txt --reader stairs --emit tket",
]


def inputs(size: int) -> dict[str, str]:
    from qnlpc import Compiler, write_stream

    lines = corpus(size + 1)
    names = {"text": f"{size}.txt", "labelled": f"{size}-labelled.txt", "pairs": f"{size}.tsv", "ir": f"{size}.ir"}
    Path(names["text"]).write_text("\n".join(lines[:size]))
    Path(names["labelled"]).write_text("\n".join(f"{number % 2} {line}" for number, line in enumerate(lines)))
    pairs = [f"{lines[number - number % 10]}\t{lines[number + 1]}" for number in range(size)]
    Path(names["pairs"]).write_text("\n".join(["sentence1\tsentence2", *pairs]))
    with open(names["ir"], "w", encoding="utf-8") as file:
        compiler = Compiler()
        write_stream(compiler, compiler.parse(lines[:size]), file, "ir")
    return names


def main() -> None:
    small, large = map(inputs, SIZES)
    print(f"| `qnlpc` | One sentence | {SIZES[1]:,} sentences | Each further one |\n|---|---|---|---|")
    for job in JOBS:
        first, second = (
            command(*job.format(**names).split(), repeats=repeats).seconds
            for names, repeats in ((small, 3), (large, 1))
        )
        shown = job.format(**dict.fromkeys(small, "…"))
        print(
            f"| `{shown}` | {duration(first)} | {duration(second)} | {duration((second - first) / SIZES[1])} |",
            flush=True,
        )
    for job in WITHOUT_INPUT:
        print(f"| `{job}` | {duration(command(*job.split(), repeats=3).seconds)} | | |", flush=True)


def cpu_time(job: str, source: Path, folder: Path) -> float:
    environment = {"PYTHONPATH": str(source), "QNLPC_CACHE_DIR": str(folder / "cache"), "QNLPC_PARSE_CACHE_MB": ""}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    arguments = [sys.executable, "-m", "qnlpc", *job.split()]
    subprocess.run(arguments, cwd=folder, env=os.environ | environment, capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def against_release(reviews: Path, checkout: Path) -> None:
    """The best of four runs each, taken in turn. The first fills the caches."""
    subprocess.run(["git", "-C", checkout, "archive", "-o", Path.cwd() / "release.tar", RELEASE], check=True)
    shutil.unpack_archive("release.tar", "release", filter="data")
    sides = [(checkout, Path.cwd() / "now"), (Path.cwd() / "release", Path.cwd() / "then")]
    for _, folder in sides:
        shutil.copytree(reviews, folder, copy_function=shutil.copyfile)
        folder.chmod(0o700)
        (folder / "long.txt").write_text(" ".join(f"word{number}" for number in range(1600)))
    heading()
    for job in COMPARED:
        ours, theirs = map(min, zip(*[[cpu_time(job, *side) for side in sides] for _ in range(4)]))
        compare(f"`{job.removesuffix(' --jobs 1')}`", ours, RELEASE, theirs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reviews", type=lambda path: Path(path).resolve())
    reviews, checkout = parser.parse_args().reviews, Path(__file__).resolve().parents[1]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        against_release(reviews, checkout) if reviews else main()
