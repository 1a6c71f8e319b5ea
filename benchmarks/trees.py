"""A training step on syntax trees beside lambeq and level-batched JAX; then the memory of a wide bag of words."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import command, compare, corpus, heading, once, steady

from qnlpc import Compiler
from qnlpc.backends.engine import Engine
from qnlpc.backends.tape import Tape
from qnlpc.ir import Diagram

BATCH, LAMBEQ_SENTENCES, RATE = 64, 2, 0.005


def jax_step(trees: list[Diagram], tape: Tape, angles: np.ndarray) -> tuple[Callable[[], object], float]:
    """All merges of one height at once, in a program compiled for this very batch. Also gives the first loss."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    words = list(dict.fromkeys(box for tree in trees for box in tree.boxes if not box.dom))
    merge = next(box for box in tape.boxes if box.dom)
    number = {box: index for index, box in enumerate(words)}
    levels: dict[int, list] = {}
    roots = []
    for tree in trees:
        place = {}
        for _, inputs, (output,), box in tree.nodes:
            height = 1 + max(place[wire][0] for wire in inputs) if inputs else 0
            if inputs:
                levels.setdefault(height, []).append([place[wire] for wire in inputs])
            place[output] = height, len(levels[height]) - 1 if inputs else number[tree.boxes[box]]
        roots.append(place[tree.outputs[0]])
    starts = np.cumsum([0, len(words), *(len(levels[height]) for height in sorted(levels))])
    children = [np.array([[starts[h] + i for h, i in pair] for pair in levels[height]]) for height in sorted(levels)]
    rows = np.array([starts[height] + index for height, index in roots])
    x, y, one, eye = np.array([[0, 1], [1, 0]]), np.array([[0, -1j], [1j, 0]]), np.diag([0, 1]), np.eye(2)
    generators = np.array([np.kron(y, eye), np.kron(eye, y), np.kron(one, x), np.kron(x, one)] * 2)

    def loss(parameters):
        (c, s), half = (f(parameters[0].T / 2) for f in (jnp.cos, jnp.sin)), parameters[1][:, None, None] / 2
        a, b = c[0] * (c[1] - 1j * s[1]), -1j * s[0] * (c[1] + 1j * s[1])
        states = jnp.stack([c[2] * a - 1j * s[2] * b, c[2] * b - 1j * s[2] * a], 1)
        gates = np.eye(4) + (jnp.cos(half) - 1) * (generators @ generators) - 1j * jnp.sin(half) * generators
        box = jnp.linalg.multi_dot(list(gates[::-1]))[::2].reshape(2, 2, 2)
        for pairs in children:
            products = states[pairs[:, 0], None, :, None] * states[pairs[:, 1], None, None, :]
            states = jnp.concatenate([states, (box * products).sum((2, 3))])
        weights = states[rows].real ** 2 + states[rows].imag ** 2
        return -jnp.log(weights[:, 0] / weights.sum(1)).mean()

    @jax.jit
    def update(parameters, means, squares):
        value, slopes = jax.value_and_grad(loss)(parameters)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, slopes)
        squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, slopes)
        moved = jax.tree.map(lambda p, m, v: p - RATE * m / (jnp.sqrt(v) + 1e-8), parameters, means, squares)
        return value, moved, means, squares

    first = jnp.array(np.array([angles[tape.slots_of(box)] for box in words])), jnp.array(angles[tape.slots_of(merge)])
    zeros = jax.tree.map(jnp.zeros_like, first)
    return lambda: jax.block_until_ready(update(first, zeros, zeros)), float(update(first, zeros, zeros)[0])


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


def training(texts: list[str]) -> None:
    compiler = Compiler(reader="tree-unibox")
    sentences = compiler.parse(texts)
    trees = [sentence.ir for sentence in sentences]
    engine = Engine(Tape(map(compiler.network, sentences)), differentiable=True)
    engine.targets[:, 0] = 1
    engine.angles = np.random.default_rng(0).uniform(0, 6, engine.tape.slot_count)
    peer, peer_loss = jax_step(trees, engine.tape, engine.angles)
    assert np.isclose(engine.loss_and_gradient()[0], peer_loss)
    batch = np.arange(len(trees))
    ours, job = steady(lambda: engine.adam_step(batch, 1, RATE)), f"Step on {len(trees)} trees"
    heading()
    compare(job, ours, "level-batched JAX", steady(peer))
    typical = sorted(trees, key=count_words)[len(trees) // 2 :][:LAMBEQ_SENTENCES]
    for name, seconds in lambeq_steps(typical).items():
        compare(job, ours, name, seconds * sum(map(count_words, trees)))


def wide_bag(file: Path) -> None:
    file.write_text(" ".join(f"word{number}" for number in range(200)))
    bag = command("run", file, "--reader", "spiders", "--ansatz", "tensor", "--dimensions", "16")
    print(f"\nA bag of 200 words at dimension 16: {bag.megabytes:.0f} MB for the whole command.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", nargs="+", default=[], help="corpora to draw from; default: generated sentences")
    training(corpus(BATCH, parser.parse_args().text))
    with tempfile.TemporaryDirectory() as scratch:
        wide_bag(Path(scratch, "bag.txt"))
