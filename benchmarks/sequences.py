"""A training step of the sequential reader's multiplexed circuits, beside JAX and TensorCircuit-NG."""

from functools import partial, reduce
from importlib.util import find_spec

import jax
import jax.numpy as jnp
import numpy as np
from harness import compare, heading
from steps import (
    BATCH,
    Step,
    adam_in_jax,
    angles_of,
    engine_for,
    our_seconds,
    peer_seconds,
    read,
    text_files,
    use_one_core,
)

from qnlpc import Compiler
from qnlpc.backends.engine import Engine
from qnlpc.ir import Diagram

jax.config.update("jax_enable_x64", True)
# A state's axes are the qubits before the target, the target, the qubits after it, the memory, and the texts.
TARGET, MEMORY = 1, 3
WIDE = 3
ON_TARGET, ON_MEMORY = np.array([-1.0, 1.0]).reshape(2, 1, 1, 1), np.array([-1.0, 1.0]).reshape(2, 1)


def padded(engine: Engine, texts: list[Diagram]) -> tuple[np.ndarray, np.ndarray]:
    """The angles of the batch's own words, and the word at each step of each text. The last word does nothing."""
    words = list(dict.fromkeys(box for text in texts for box in text.boxes))
    numbers = np.full((max(len(text.boxes) for text in texts), len(texts)), len(words))
    for column, text in enumerate(texts):
        numbers[: len(text.boxes), column] = list(map(words.index, text.boxes))
    return angles_of(engine, words), numbers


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


def jax_step(qubits: int, engine: Engine, texts: list[Diagram]) -> Step:
    first, numbers = padded(engine, texts)
    return adam_in_jax(
        lambda angles: -jnp.log((final_states(qubits, half_angles(angles, qubits), numbers)[:2] ** 2).sum(0)).mean(),
        first,
    )


def tensorcircuit_step(compiler: Compiler, qubits: int, engine: Engine, texts: list[Diagram]) -> Step:
    """The word's own gates, jitted, mapped over the texts and scanned over their words."""
    import tensorcircuit

    tensorcircuit.set_backend("jax")
    tensorcircuit.set_dtype("complex128")
    first, numbers = padded(engine, texts)

    def apply(state, angles):
        circuit, remaining = tensorcircuit.Circuit(qubits + 1, inputs=state), iter(angles)
        for name, on, angle in compiler.ansatz.word_of(texts[0].boxes[1]).gates:
            getattr(circuit, name)(*on, **({"theta": next(remaining)} if angle else {}))
        return circuit.state(), None

    def loss(angles):
        steps = jnp.pad(angles, ((0, 1), (0, 0)))[numbers.T]
        states = jax.vmap(lambda text: jax.lax.scan(apply, uniform(qubits)[:, 0] + 0j, text)[0])(steps)
        return -jnp.log((abs(states[:, :2]) ** 2).sum(1)).mean()

    return adam_in_jax(loss, first)


def main() -> None:
    use_one_core()
    texts = read("sequential", text_files(__doc__))
    heading()
    for qubits in (1, 3, 7):
        compiler = Compiler(reader="sequential", qubits=f"s={qubits}")
        engine = engine_for(compiler, texts)
        ours, job = our_seconds(engine), f"Step on {BATCH} texts, `s={qubits}`"
        compare(job, ours, "adjoint JAX", peer_seconds(engine, texts, partial(jax_step, qubits, engine)))
        if qubits <= 3 and find_spec("tensorcircuit"):
            theirs = peer_seconds(engine, texts, partial(tensorcircuit_step, compiler, qubits, engine))
            compare(job, ours, "TensorCircuit-NG", theirs)


if __name__ == "__main__":
    main()
