"""The DisCoCirc reader.

python benchmarks/discocirc.py                  text to QASM, on generated stories of growing length
python benchmarks/discocirc.py --text FILE      exact results of 200 texts at two qubits a wire, and their orders
"""

import argparse
import random
from itertools import islice
from statistics import geometric_mean
from time import process_time

from harness import duration

from qnlpc import Compiler
from qnlpc.backends.planning.ordering import contraction_order


def story(words: int) -> str:
    rng, lines = random.Random(words), []
    names, verbs = ["Alice", "Bob", "Claire", "David", "Emma"], ["likes", "finds", "sees", "paints", "sells"]
    while sum(line.count(" ") + 1 for line in lines) < words:
        name, verb, thing = rng.choice(names), rng.choice(verbs), f"the old box{rng.randrange(words // 20)}"
        lines.append(f"{name} {verb} {thing}. {rng.choice(names)} knows that they quickly {verb[:-1]} it.")
    return " ".join(lines)


def compiling() -> None:
    print("| DisCoCirc text | Text to QASM, CPU time | Per word |\n|---|---|---|")
    Compiler(reader="discocirc").qasm(story(40))
    for words in (500, 1250, 5000):
        text, start = story(words), process_time()
        Compiler(reader="discocirc").qasm(text)
        seconds = process_time() - start
        print(f"| {words:,} words | {duration(seconds)} | {duration(seconds / words)} |", flush=True)


def products(network) -> tuple[float, float]:
    """Our order's products and those of cotengra's hyper-optimiser, both counted by cotengra."""
    import cotengra

    tensors = [tensor.indices for tensor in network.tensors]
    *inputs, output = ([cotengra.get_symbol(index) for index in indices] for indices in (*tensors, network.outputs))
    sizes = {cotengra.get_symbol(index): size for index, size in enumerate(network.sizes)}
    path = [merge[:2] for merge in contraction_order(tensors, network.outputs, network.sizes)]
    ours = cotengra.ContractionTree.from_path(inputs, output, sizes, ssa_path=path)
    search = cotengra.HyperOptimizer(["greedy", "kahypar"], "flops", max_repeats=16, parallel=False, optlib="random")
    return ours.contraction_cost(), search.search(inputs, output, sizes).contraction_cost()


def evaluating(path: str) -> None:
    compiler, start = Compiler(reader="discocirc", qubits=2), process_time()
    texts = list(islice(compiler.read(path), 200))
    count = len(list(compiler.run(texts, threads=1)))
    print(f"{count} texts, from the file to their results: {duration(process_time() - start)} of CPU time.\n")
    networks = [network.doubled() if network.discarded else network for network in map(compiler.network, texts)]
    counts = [products(network) for network in networks if len(network.tensors) > 2]
    print("| Texts | Number | Our products | cotengra's | Ratio of sums | Mean ratio | Worst |")
    print("|---|---|---|---|---|---|---|")
    for name, least in (("All", 0), ("Over a million products", 1e6)):
        rows = [row for row in counts if max(row) > least]
        (ours, theirs), ratios = map(sum, zip(*rows)), [ours / theirs for ours, theirs in rows]
        figures = f"{ours / theirs:.2f}x | {geometric_mean(ratios):.2f}x | {max(ratios):.1f}x"
        print(f"| {name} | {len(rows)} | {ours:.2g} | {theirs:.2g} | {figures} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--text")
    text = parser.parse_args().text
    evaluating(text) if text else compiling()
