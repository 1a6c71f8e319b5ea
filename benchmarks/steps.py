"""What the benchmarks of a training step share. All sides run on one core, and are timed by their best CPU time."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from time import process_time
from typing import Any, NamedTuple

import numpy as np
from harness import corpus, zipf_words

from qnlpc import Compiler, read_corpus
from qnlpc.backends.engine import Engine
from qnlpc.backends.tape import Tape
from qnlpc.ir import Box, Diagram

CORPUS, BATCH, BATCHES, RATE = 2048, 32, 4, 0.005


class Step(NamedTuple):
    """A peer's update for one batch, and the loss that it found."""

    run: Callable[[], object]
    loss: float


def use_one_core() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def text_files(description: str | None) -> list[str]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--text", nargs="+", default=[], help="corpora; default: generated, with 10,000 words by Zipf")
    return parser.parse_args().text


def texts_of(files: Sequence[str]) -> list[str]:
    """All the texts of these files, or else generated ones."""
    words = zipf_words()
    given = [example.text for file in files for example in read_corpus(file)]
    return given or [" ".join(next(words) for _ in text.split()) for text in corpus(CORPUS)]


def read(reader: str, files: Sequence[str]) -> list[Diagram]:
    diagrams = [sentence.ir for sentence in Compiler(reader=reader).parse(corpus(CORPUS, files))]
    if files:
        return diagrams
    shared = set.intersection(*(set(diagram.boxes) for diagram in diagrams))
    words = zipf_words()

    def drawn(box: Box) -> Box:
        return box if box in shared else box._replace(name=next(words))

    return [replace(diagram, boxes=tuple(map(drawn, diagram.boxes))) for diagram in diagrams]


def engine_for(compiler: Compiler, diagrams: Sequence[Diagram]) -> Engine:
    """At random angles, with the first outcome as every sentence's label."""
    engine = Engine(Tape(map(compiler.network, compiler.parse(diagrams))), differentiable=True, threads=1)
    engine.targets[:, 0] = 1
    engine.angles = np.random.default_rng(0).uniform(0, 6, engine.tape.slot_count)
    return engine


def angles_of(engine: Engine, boxes: Sequence[Box]) -> np.ndarray:
    angles = engine.angles
    return np.array([angles[engine.tape.slots_of(box)] for box in boxes])


def in_turn(*sides: Sequence[Callable[[], object]]) -> list[float]:
    """For each side, the mean time of its jobs in the quickest of several spells. The sides take turns."""

    def spell(jobs: Sequence[Callable[[], object]], rounds: int) -> float:
        start = process_time()
        for job in list(jobs) * rounds:
            job()
        return (process_time() - start) / rounds / len(jobs)

    rounds = [1 + int(0.01 / len(jobs) / min(spell(jobs, 1), spell(jobs, 1))) for jobs in sides]
    return list(map(min, zip(*[list(map(spell, sides, rounds)) for _ in range(15)])))


def batches(size: int) -> list[np.ndarray]:
    """An epoch of a corpus. A peer is compiled for each of the first `BATCHES`, and we run `CORPUS` sentences.

    So the CPU cannot learn our branches, nor keep all our words in its nearest caches.
    """
    return list(np.random.default_rng(0).permutation(size)[: min(CORPUS, size - size % BATCH)].reshape(-1, BATCH))


def adam_in_jax(loss: Callable[[Any], Any], parameters: Any, penalty: float = 0.0) -> Step:
    """One compiled program for the loss, its gradient and the update, which it makes in place."""
    import jax
    import jax.numpy as jnp

    @partial(jax.jit, donate_argnums=(0, 1, 2))
    def update(parameters, means, squares):
        value, slopes = jax.value_and_grad(loss)(parameters)
        if penalty:
            slopes = jax.tree.map(lambda g, p: g + penalty * p, slopes, parameters)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, slopes)
        squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, slopes)
        moved = jax.tree.map(lambda p, m, v: p - RATE * m / (jnp.sqrt(v) + 1e-8), parameters, means, squares)
        return value, moved, means, squares

    state = [jax.tree.map(make, parameters) for make in (jnp.array, jnp.zeros_like, jnp.zeros_like)]

    def run() -> Any:
        value, *state[:] = jax.block_until_ready(update(*state))
        return value

    return Step(run, float(run()))
