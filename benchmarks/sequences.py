"""A whole training step of the default model, its map included, beside JAX and TensorCircuit-NG."""

from collections.abc import Callable
from functools import partial, reduce
from importlib.util import find_spec

import jax
import jax.numpy as jnp
import numpy as np
from harness import compare, heading
from steps import BATCH, BATCHES, RATE, Step, adam_in_jax, batches, in_turn, text_files, texts_of, use_one_core

from qnlpc import Options
from qnlpc.model.angle_map import STEM_SHARE
from qnlpc.training import Settings, Trainer
from qnlpc.training.mapped import MapLearner

jax.config.update("jax_enable_x64", True)
# A state's axes are the qubits before the target, the target, the qubits after it, the memory, and the texts.
TARGET, MEMORY = 1, 3
WIDE = 3
ON_TARGET, ON_MEMORY = np.array([-1.0, 1.0]).reshape(2, 1, 1, 1), np.array([-1.0, 1.0]).reshape(2, 1)


def passes(qubits: int) -> list[tuple[int, tuple[int, ...], np.ndarray]]:
    """A word with its CX gates multiplied out: each pass's target, the axes that it flips, and its signs."""
    first = (
        [(MEMORY,), (TARGET,), (TARGET, MEMORY), (TARGET,)],
        [ON_MEMORY, ON_TARGET, ON_MEMORY, -ON_TARGET * ON_MEMORY],
    )
    return [(0, *each) for each in zip(*first)] + [(target, (TARGET,), ON_TARGET) for target in range(1, qubits)]


def half_angles(angles, qubits: int):
    """Each branch's own angle, for each multiplexor."""
    blocks = [angles[:, :4]]
    for target in range(1, qubits):
        steps = np.arange(2 << target)
        branches = np.arange(1 << target).reshape([2] * target).T.reshape(-1, 1) * 2 + np.arange(2)
        signs = (-1.0) ** np.bitwise_count((steps ^ steps >> 1)[:, None] & branches.ravel())
        blocks.append(angles[:, 2 << target : 4 << target] @ signs)
    return jnp.pad(jnp.concatenate(blocks, 1) / 2, ((0, 1), (0, 0)))


def split(turns, qubits: int) -> list:
    wide = [turns[2 << target : 4 << target].reshape(1 << target, 1, 1, 2, -1) for target in range(1, qubits)]
    return [*turns[:4], *wide]


def shaped(state, target: int):
    return state.reshape(1 << target, 2, -1, 2, state.shape[-1])


def turned(state, target: int, axes, signs, cos, sin):
    return (cos * shaped(state, target) + sin * signs * jnp.flip(shaped(state, target), axes)).reshape(state.shape)


def over_passes(qubits: int, rule, carried, cosines, sines, order: int = 1):
    """On wide states, XLA repeats work when it fuses a word's passes. A loop over branches keeps them apart."""
    turns = zip(passes(qubits), split(cosines, qubits), split(sines, qubits))
    steps = [partial(rule, number, (*each, cos, sin)) for number, (each, cos, sin) in enumerate(turns)][::order]
    if qubits < WIDE:
        return reduce(lambda carried, step: step(carried), steps, carried)
    return jax.lax.fori_loop(0, len(steps), lambda number, carried: jax.lax.switch(number, steps, carried), carried)


def word(qubits: int, state, cosines, sines):
    return over_passes(qubits, lambda _, turn, state: turned(state, *turn), state, cosines, sines)


def uniform(qubits: int):
    return jnp.full((2 << qubits, BATCH), (2 << qubits) ** -0.5)


def final_states(qubits: int, angles, numbers):
    """The way back undoes each pass, which is quicker than JAX's own gradient or than building each word's matrix."""

    def forward(angles):
        turns = [each(angles)[numbers].transpose(0, 2, 1) for each in (jnp.cos, jnp.sin)]
        state = jax.lax.scan(lambda state, step: (word(qubits, state, *step), None), uniform(qubits), turns)[0]
        return state, (state, turns)

    def undo_pass(number, turn, carried):
        (target, axes, signs, cos, sin), (state, adjoint, slopes) = turn, carried
        products = shaped(adjoint, target) * signs * jnp.flip(shaped(state, target), axes)
        slope = products.sum((1, 2) if target else (0, 1, 2, 3)).reshape(-1, BATCH)
        before = [turned(each, target, axes, signs, cos, -sin) for each in (state, adjoint)]
        return [*before, [slope if place == number else each for place, each in enumerate(slopes)]]

    def undo(both, step):
        empty = [jnp.zeros_like(each).reshape(-1, BATCH) for each in split(step[0], qubits)]
        *both, slopes = over_passes(qubits, undo_pass, [*both, empty], *step, -1)
        return both, jnp.concatenate(slopes)

    def backward(kept, adjoint):
        slopes = jax.lax.scan(undo, [kept[0], adjoint], kept[1], reverse=True)[1]
        return (jnp.zeros(angles.shape).at[numbers].add(slopes.transpose(0, 2, 1)),)

    run = jax.custom_vjp(lambda angles: forward(angles)[0])
    run.defvjp(forward, backward)
    return run(angles)


def in_jax(learner: MapLearner, qubits: int, angles, numbers):
    return final_states(qubits, half_angles(angles, qubits), numbers) ** 2


def in_tensorcircuit(learner: MapLearner, qubits: int, angles, numbers):
    """The word's own gates, jitted, mapped over the texts and scanned over their words."""
    import tensorcircuit

    tensorcircuit.set_backend("jax")
    tensorcircuit.set_dtype("complex128")

    def apply(state, angles):
        circuit, remaining = tensorcircuit.Circuit(qubits + 1, inputs=state), iter(angles)
        for name, on, angle in learner.ansatz.word_of(learner.words[1][0]).gates:
            getattr(circuit, name)(*on, **({"theta": next(remaining)} if angle else {}))
        return circuit.state(), None

    steps = jnp.pad(angles, ((0, 1), (0, 0)))[numbers.T]
    return abs(jax.vmap(lambda text: jax.lax.scan(apply, uniform(qubits)[:, 0] + 0j, text)[0])(steps).T) ** 2


def peer_step(circuits: Callable, learner: MapLearner, batch: np.ndarray) -> Step:
    """The features of the batch's words, and the word at each step of each text, are constants of the program."""
    texts, targets = [learner.corpus.sentences[number].ir for number in batch], learner.objective.targets[batch].T
    boxes = list(dict.fromkeys(box for text in texts for box in text.boxes))
    # A text that has ended takes a last word, which does nothing.
    numbers = np.full((max(len(text.boxes) for text in texts), len(texts)), len(boxes))
    for column, text in enumerate(texts):
        numbers[: len(text.boxes), column] = list(map(boxes.index, text.boxes))
    of_map, offsets, start = np.split(learner.state["weights"], learner.ends[:2])
    ((family, block),) = learner.map.blocks(of_map).items()
    scales, word_rows, stem_rows, vectors = learner.map.features(boxes[1:], family)
    centres, width = learner.state["centres"].reshape(2, -1), vectors.shape[1]

    def loss(weights):
        table, matrix, offsets, start = weights
        turns = scales * (table[word_rows] + STEM_SHARE * table[stem_rows] + vectors @ matrix)
        angles = jnp.concatenate([(centres[0] + offsets[0] + start)[None], centres[1] + offsets[1] + turns])
        squares = circuits(learner, family.slots.bit_length() - 2, angles, numbers)
        found = squares.reshape(-1, 2, BATCH).sum(1)[: len(targets)]
        raised = found**2 / (found**2).sum(0)
        return -(jnp.log((targets * raised).sum(0)) / 2 + jnp.log(found.sum(0))).mean()

    weights = block[:-width], block[-width:], offsets.reshape(2, -1), start
    return adam_in_jax(loss, weights, learner.recipe.penalty / learner.corpus.size)


def our_loss(learner: MapLearner, batch: np.ndarray) -> float:
    learner.engine.select(batch)
    probabilities, log_norms = learner.objective.engine.evaluate(batch)
    return (learner.objective.loss.rows(probabilities, learner.objective.targets[batch]) - log_norms).mean()


def main() -> None:
    use_one_core()
    texts = texts_of(text_files(__doc__))
    epoch = batches(len(texts))
    heading()
    for classes in (2, 6, 100):
        trainer = Trainer(Options(reader="sequential"), Settings(), threads=1)
        rows = [(text, f"class{number % classes}") for number, text in enumerate(texts)]
        learner = MapLearner(trainer.prepare(trainer.labelled(rows)), trainer.settings, None)
        learner.begin(np.random.default_rng(0))
        ours = [partial(learner.step, batch, 1, RATE) for batch in epoch]
        peers = {"adjoint JAX": in_jax}
        if classes < 100 and find_spec("tensorcircuit"):
            peers["TensorCircuit-NG"] = in_tensorcircuit
        learner.engine.load(**learner.state)
        steps = [[peer_step(circuits, learner, batch) for batch in epoch[:BATCHES]] for circuits in peers.values()]
        for some in steps:
            expected = [our_loss(learner, batch) for batch in epoch[:BATCHES]]
            np.testing.assert_allclose([step.loss for step in some], expected, rtol=1e-5)
        own, *theirs = in_turn(ours, *([step.run for step in some] for some in steps))
        for name, seconds in zip(peers, theirs):
            compare(f"Step on {BATCH} texts, {classes} classes", own, name, seconds)


if __name__ == "__main__":
    main()
