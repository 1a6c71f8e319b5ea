"""What each reader costs for a text that is parsed already: to compile it, to evaluate it once, and to train on it."""

from functools import partial

from harness import corpus, cpu_seconds, duration
from steps import text_files

from qnlpc import Compiler, Options, Settings, Trainer

TEXTS, EPOCHS = 50, 5
READERS = ["syntactic", "discocat", "spiders", "cups", "tree-unibox", "tree-type", "discocirc"]
READERS += ["convolutional", "tree-convolutional", "sliding-convolutional"]


def compiling(options: Options, sentences: list) -> None:
    list(map(Compiler(options).qasm, sentences))


def evaluating(options: Options, sentences: list) -> None:
    list(Compiler(options).run(sentences, threads=1))


def training(options: Options, sentences: list) -> None:
    Trainer(options, Settings(epochs=EPOCHS, restarts=1, holdout=0), threads=1).fit(sentences)


def main() -> None:
    rows = [(text, number % 2) for number, text in enumerate(corpus(TEXTS, text_files(__doc__)))]
    print(f"| Reader | To QASM | Exact result | The same with `--qubits 2` | Training for {EPOCHS} epochs |")
    print("|---|---|---|---|---|")
    for reader in READERS:
        plain, wide = Options(reader=reader), Options(reader=reader, qubits="2")
        sentences = Trainer(plain).labelled(rows)
        jobs = (compiling, plain), (evaluating, plain), (evaluating, wide), (training, plain)
        # The first run compiles any kernels that the cache lacks.
        times = [min(cpu_seconds(partial(job, options, sentences)) for _ in range(2)) for job, options in jobs]
        print(f"| `{reader}` | {' | '.join(duration(each / TEXTS) for each in times)} |", flush=True)


if __name__ == "__main__":
    main()
