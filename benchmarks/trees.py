"""A training step on syntax trees beside lambeq and level-batched JAX; then the memory of a wide bag of words."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import command, compare, heading, once, steady
from steps import BATCH, BATCHES, RATE, batches, engine_for, in_turn, read, text_files, use_one_core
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
    epoch = batches(len(trees))
    heading()
    for discard in (True, False):
        engine = engine_for(Compiler(reader="tree-unibox", discard=discard), trees)
        methods, job = (by_height, by_depth), f"Step on {BATCH} trees" + ", `--discard`" * discard
        peers = [
            [jax_step(each, discard, engine, [trees[n] for n in batch]) for batch in epoch[:BATCHES]]
            for each in methods
        ]
        for steps in peers:
            expected = [engine.loss_and_gradient(batch)[0] for batch in epoch[:BATCHES]]
            np.testing.assert_allclose([step.loss for step in steps], expected, rtol=1e-9)
        own = [partial(engine.adam_step, batch, 1, RATE) for batch in epoch]
        ours, *times = in_turn(own, *([step.run for step in steps] for steps in peers))
        compare(job, ours, f"JAX, {methods[np.argmin(times)].__name__.replace('_', ' ')}", min(times))
    timed = sorted([trees[number] for batch in epoch[:BATCHES] for number in batch], key=count_words)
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
