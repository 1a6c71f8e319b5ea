"""The loss and gradient of a recurrent `sim14` circuit at each width, beside adjoint JAX."""

import jax
import jax.numpy as jnp
import numpy as np
from harness import compare, heading
from steps import BATCH, angles_of, engine_for, in_turn, use_one_core

from qnlpc import Compiler
from qnlpc.ir import Box, Diagram, Op, parse_type
from qnlpc.ir.diagram import DiagramBuilder

jax.config.update("jax_enable_x64", True)
WORDS = 20


def text(number: int) -> Diagram:
    """No word comes twice, so nothing is gained by building one."""
    builder, wire_type = DiagramBuilder(), parse_type("s")
    (wire,) = builder.words([f"start{number}"], [wire_type])
    for place in range(1, WORDS):
        (wire,) = builder.box(Box(f"word{number}_{place}", wire_type, wire_type), wire)
    return builder.build([wire])


def generators(gates: list[Op], qubits: int) -> list[np.ndarray]:
    """For each Ry or controlled Rx and each amplitude: its partner, whether the gate acts, and the partner's factor."""
    rows = []
    for name, on, _ in gates:
        bits = [np.arange(1 << qubits) >> qubits - 1 - qubit & 1 for qubit in on]
        acts, factors = (bits[0], -1j * bits[0]) if name == "crx" else (bits[0] * 0 + 1, 2 * bits[0] - 1 + 0j)
        rows.append((np.arange(1 << qubits) ^ 1 << qubits - 1 - on[-1], 1.0 * acts[:, None], factors[:, None]))
    return list(map(np.array, zip(*rows)))


def adjoint_program(gates: list[Op], qubits: int):
    """The texts are the last axis of the state, and the way back undoes each gate."""
    tables = generators(gates, qubits)

    def turned(state, cos, sin, sources, acts, factors):
        return (1 + acts * (cos - 1)) * state + sin * factors * state[sources]

    def do(state, gate):
        return turned(state, *gate), None

    def undo(both, gate):
        (state, adjoint), (cos, sin, sources, _, factors) = both, gate
        slope = (adjoint.conj() * factors * state[sources]).real.sum(0)
        return [turned(each, cos, -sin, *gate[2:]) for each in both], slope

    def over_gates(rule, carried, turns, reverse):
        def over_word(carried, word):
            return jax.lax.scan(rule, carried, (*word, *tables), reverse=reverse)

        return jax.lax.scan(over_word, carried, turns, reverse=reverse)

    @jax.jit
    def loss_and_gradient(angles):
        turns = jnp.cos(angles / 2), jnp.sin(angles / 2)
        state, _ = over_gates(do, jnp.zeros((1 << qubits, BATCH), complex).at[0].set(1), turns, False)
        weights = abs(state[0]) ** 2
        adjoint = jnp.zeros_like(state).at[0].set(-state[0] / weights / BATCH)
        return -jnp.log(weights).mean(), over_gates(undo, [state, adjoint], turns, True)[1]

    return loss_and_gradient


def measure(qubits: int, texts: list[Diagram]) -> None:
    compiler = Compiler(ansatz="sim14", qubits=qubits)
    engine = engine_for(compiler, texts)
    peer, flat = adjoint_program(compiler.ansatz.word_of(texts[0].boxes[0]).gates, qubits), engine.angles
    angles = jnp.array(np.stack([angles_of(engine, each.boxes) for each in texts], -1))
    (loss, gradient), (their_loss, their_gradient) = engine.loss_and_gradient(), peer(angles)
    np.testing.assert_allclose(their_loss, loss)
    np.testing.assert_allclose(their_gradient.transpose(2, 0, 1).ravel(), gradient, atol=1e-9)

    def ours() -> None:
        engine.angles = flat
        engine.loss_and_gradient()

    own, theirs = in_turn([ours], [lambda: jax.block_until_ready(peer(angles))])
    compare(f"{qubits} qubits", own, "adjoint JAX", theirs)


if __name__ == "__main__":
    use_one_core()
    heading()
    for width in range(2, 11):
        measure(width, list(map(text, range(BATCH))))
