"""The time of every command, on one sentence and on ten times a usual corpus."""

import os
import tempfile
from pathlib import Path

from harness import command, corpus, duration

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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
