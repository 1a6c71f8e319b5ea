"""The English parser against spaCy's small pipeline, and its cold start against lambeq's.

python benchmarks/parser.py [--sentences N] [--text FILE...]

Needs spacy, en_core_web_sm and lambeq. Each contender runs in a process of its own, on one thread.
"""

import argparse
import gc
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import command, compare, corpus, heading, process

BATCH = 1024
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def text_to_diagram() -> Callable[[list[str]], object]:
    from qnlpc.grammars.english import EnglishParser
    from qnlpc.grammars.lowering import to_pregroup
    from qnlpc.grammars.tokeniser import split_words
    from qnlpc.ir.categories import category

    parser = EnglishParser(category("S"))
    return lambda lines: [
        to_pregroup(derivation).to_diagram() for derivation in parser.parse(list(map(split_words, lines)))
    ]


def spacy_tagger_and_parser() -> Callable[[list[str]], object]:
    import spacy

    pipeline = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer", "attribute_ruler"])
    return lambda lines: list(pipeline.pipe(lines))


CONTENDERS = {"qnlpc": text_to_diagram, "spaCy": spacy_tagger_and_parser}


def measure(name: str, lines: list[str]) -> None:
    """Print the processor seconds for a sentence, and the process's peak memory in MB."""
    gc.set_threshold(500_000, 20, 100)  # as the qnlpc command does; both contenders get it
    parse = CONTENDERS[name]()
    parse(lines[:1])
    start = time.process_time()
    for first in range(0, len(lines), BATCH):
        parse(lines[first : first + BATCH])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print((time.process_time() - start) / len(lines), peak)


def in_own_process(name: str, lines: list[str]) -> tuple[float, ...]:
    call, environment = [sys.executable, __file__, "--only", name], os.environ | ONE_THREAD
    done = subprocess.run(call, input="\n".join(lines).encode(), env=environment, check=True, stdout=subprocess.PIPE)
    return tuple(map(float, done.stdout.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=4096)
    parser.add_argument("--text", nargs="+", default=[], help="corpora to draw from; default: generated sentences")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=CONTENDERS, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.only:
        return measure(asked.only, sys.stdin.buffer.read().decode().split("\n"))

    lines = corpus(asked.sentences, asked.text)
    rounds = [[in_own_process(name, lines) for name in CONTENDERS] for _ in range(asked.repeats)]
    (ours, our_memory), (theirs, their_memory) = map(min, zip(*rounds))
    words = sum(len(line.split()) for line in lines) / len(lines)
    heading()
    compare(f"Text to diagram, a sentence of {words:.0f} words", ours, "spaCy's tagger and parser", theirs)
    with TemporaryDirectory() as folder:
        sentence = Path(folder, "sentence.txt")
        sentence.write_text("The old owl hunts mice.\n")
        start = command("compile", sentence, repeats=asked.repeats, **ONE_THREAD)
    rival = process("-c", "import lambeq", repeats=asked.repeats, **ONE_THREAD)
    compare("One sentence to QASM, whole process", start.seconds, "`import lambeq`", rival.seconds)
    print(f"\nPeak memory on {len(lines):,} sentences: {our_memory:.0f} MB, and {their_memory:.0f} MB for spaCy.")


if __name__ == "__main__":
    main()
