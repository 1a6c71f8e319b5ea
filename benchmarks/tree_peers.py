"""JAX programs for a training step of `tree-unibox`. Each is compiled for one batch, and holds only that batch's words.

A merge is a tensor of three indices: on amplitudes, or with discarding on the four real Pauli components of each state.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from steps import Step, adam_in_jax, angles_of

from qnlpc.backends.engine import Engine
from qnlpc.ir import Box, Diagram

jax.config.update("jax_enable_x64", True)
PAULIS = EYE, X, Y, _ = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
ONE = np.diag([0, 1])
GENERATORS = np.array([np.kron(Y, EYE), np.kron(EYE, Y), np.kron(ONE, X), np.kron(X, ONE)] * 2)


class Node(NamedTuple):
    """A word's number, or two children."""

    word: int
    children: Sequence["Node"] = ()
    height: int = 0


def root_of(tree: Diagram, words: list[Box]) -> Node:
    on_wire = {}
    for _, inputs, (output,), box in tree.nodes:
        if children := [on_wire[wire] for wire in inputs]:
            on_wire[output] = Node(-1, children, 1 + max(child.height for child in children))
        else:
            on_wire[output] = Node(words.index(tree.boxes[box]))
    return on_wire[tree.outputs[0]]


def layers(roots: list[Node]) -> list[list[Node]]:
    """The nodes at each depth, each beside its sibling."""
    found = [roots]
    while children := [child for node in found[-1] for child in node.children]:
        found.append(children)
    return found


def merged(box, left, right):
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), len(box) ** 2) @ box.reshape(len(box), -1).T


def by_height(roots: list[Node], box, states):
    """All merges of one height at once."""
    nodes, rows = [node for layer in layers(roots) for node in layer], {}
    for height in range(1, 1 + max(root.height for root in roots)):
        level = [node for node in nodes if node.height == height]
        pairs = np.array([[rows.get(id(child), child.word) for child in node.children] for node in level])
        rows |= {id(node): len(states) + place for place, node in enumerate(level)}
        states = jnp.concatenate([states, merged(box, states[pairs[:, 0]], states[pairs[:, 1]])])
    return states[np.array([rows.get(id(root), root.word) for root in roots])]


def permuted(rows, order: np.ndarray):
    """Its gradient is a gather too, which is quicker than a scatter."""
    run = jax.custom_vjp(lambda rows: rows[order])
    run.defvjp(lambda rows: (rows[order], None), lambda _, adjoint: (adjoint[np.argsort(order)],))
    return run(rows)


def by_depth(roots: list[Node], box, states):
    """All merges of one depth at once, so that a layer is only the one below it and some words, reordered."""
    upwards = layers(roots)[::-1]
    leaves = states[np.array([node.word for layer in upwards for node in layer if not node.children])]
    counts = np.cumsum([sum(not node.children for node in layer) for layer in upwards])
    below = states[:0]
    for layer, words in zip(upwards, jnp.split(leaves, counts)):
        order = np.argsort(np.argsort([not node.children for node in layer], kind="stable"))
        pairs = below.reshape(-1, 2, len(box))
        below = permuted(jnp.concatenate([merged(box, pairs[:, 0], pairs[:, 1]), words]), order)
    return below


def jax_step(method, discard: bool, engine: Engine, trees: list[Diagram]) -> Step:
    words = list(dict.fromkeys(box for tree in trees for box in tree.boxes if not box.dom))
    roots = [root_of(tree, words) for tree in trees]

    def loss(parameters):
        half = parameters[1][:, None, None] / 2
        gates = np.eye(4) + (jnp.cos(half) - 1) * (GENERATORS @ GENERATORS) - 1j * jnp.sin(half) * GENERATORS
        unitary = jnp.linalg.multi_dot(list(gates[::-1])).reshape(2, 2, 2, 2)
        if discard:
            c, s = jnp.cos(parameters[0]), jnp.sin(parameters[0])
            x, y, z = s[1] * s[0], -c[1] * s[0], c[0]
            states = jnp.stack([jnp.ones_like(x), x, c[2] * y - s[2] * z, s[2] * y + c[2] * z], 1)
            box = jnp.einsum("iqp,ptab,jac,kbd,qtcd->ijk", PAULIS, unitary, PAULIS, PAULIS, unitary.conj()).real / 4
            return -jnp.log((1 + method(roots, box, states)[:, 3]) / 2).mean()
        c, s = jnp.cos(parameters[0] / 2), jnp.sin(parameters[0] / 2)
        a, b = c[0] * (c[1] - 1j * s[1]), -1j * s[0] * (c[1] + 1j * s[1])
        found = method(roots, unitary[:, 0], jnp.stack([c[2] * a - 1j * s[2] * b, c[2] * b - 1j * s[2] * a], 1))
        weights = found.real**2 + found.imag**2
        return -jnp.log(weights[:, 0] / weights.sum(1)).mean()

    merge = next(box for box in engine.tape.boxes if box.dom)
    return adam_in_jax(loss, (angles_of(engine, words).T, angles_of(engine, [merge])[0]))
