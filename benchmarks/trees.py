"""A training step on syntax trees beside lambeq and level-batched JAX; then the memory of a wide bag of words."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import command, compare, heading, once, steady
from steps import BATCH, BATCHES, engine_for, our_seconds, peer_seconds, read, text_files, use_one_core
from tree_peers import by_depth, by_height, jax_step

from qnlpc import Compiler
from qnlpc.ir import Diagram

LAMBEQ_SENTENCES = 2


def lambeq_steps(trees: list[Diagram]) -> dict[str, float]:
    """Seconds per word, once each model is warm. SPSA needs two evaluations for a step."""
    import torch
    from lambeq import AtomicType, NumpyModel, PytorchQuantumModel, Sim14Ansatz
    from lambeq.backend.grammar import Box, Word

    s, circuits = AtomicType.SENTENCE, []
    for tree in trees:
        stack = []
        for box in tree.boxes:
            if box.dom:
                stack[-2:] = [stack[-2] @ stack[-1] >> Box(box.name, s @ s, s)]
            else:
                stack.append(Word(box.name, s).to_diagram())
        circuits.append(Sim14Ansatz({s: 1}, n_layers=1)(stack[0]))
    autograd, jitted = PytorchQuantumModel.from_diagrams(circuits), NumpyModel.from_diagrams(circuits, use_jit=True)
    autograd.initialise_weights()
    jitted.initialise_weights()
    optimiser = torch.optim.Adam(autograd.parameters())

    def step() -> None:
        optimiser.zero_grad()
        (-autograd(circuits)[:, 0].log().mean()).backward()
        optimiser.step()

    step()
    words = sum(map(count_words, trees))
    return {
        "lambeq `PytorchQuantumModel`": once(step) / words,
        "lambeq `NumpyModel`, jitted, SPSA": 2 * steady(lambda: np.asarray(jitted(circuits))) / words,
    }


def count_words(tree: Diagram) -> int:
    return sum(not box.dom for box in tree.boxes)


def training(trees: list[Diagram]) -> None:
    heading()
    for discard in (True, False):
        engine = engine_for(Compiler(reader="tree-unibox", discard=discard), trees)
        ours, job = our_seconds(engine), f"Step on {BATCH} trees" + ", `--discard`" * discard
        methods = by_height, by_depth
        times = {each: peer_seconds(engine, trees, partial(jax_step, each, discard, engine)) for each in methods}
        fastest = min(times, key=times.get)
        compare(job, ours, f"JAX, {fastest.__name__.replace('_', ' ')}", times[fastest])
    timed = sorted(trees[: BATCH * BATCHES], key=count_words)
    for name, seconds in lambeq_steps(timed[len(timed) // 2 :][:LAMBEQ_SENTENCES]).items():
        compare(job, ours, name, seconds * sum(map(count_words, timed)) / BATCHES)


def wide_bag(file: Path) -> None:
    file.write_text(" ".join(f"word{number}" for number in range(200)))
    bag = command("run", file, "--reader", "spiders", "--ansatz", "tensor", "--dimensions", "16")
    print(f"\nA bag of 200 words at dimension 16: {bag.megabytes:.0f} MB for the whole command.")


if __name__ == "__main__":
    use_one_core()
    training(read("tree-unibox", text_files(__doc__)))
    with tempfile.TemporaryDirectory() as scratch:
        wide_bag(Path(scratch, "bag.txt"))
