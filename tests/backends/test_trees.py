"""Trees of boxes are planned by stitching, which must mean what the whole sum means."""

import random
from dataclasses import replace

import llvmlite.binding as llvm
import numpy as np
import pytest
from engines import angles_of, check_gradient, engine_for, weights
from oracles import circuit_weights

from qnlpc import Compiler
from qnlpc.backends.jit.codegen import to_llvm
from qnlpc.backends.planning.binary_trees import binary_tree
from qnlpc.backends.planning.trees import plan_tree
from qnlpc.ir import Box, Network, parse_type
from qnlpc.ir.diagram import DiagramBuilder
from qnlpc.ir.network import BOX, Tensor
from qnlpc.passes.circuit_ansatze import IQP, Sim14


def random_tree(seed, words):
    rng, builder, phrases = random.Random(seed), DiagramBuilder(), []
    for word in range(words):
        phrases += builder.box(Box(f"w{word % 3}", (), parse_type(rng.choice("ns"))))
        while len(phrases) > 1 and (word == words - 1 or rng.random() < 0.5):
            taken = [phrases.pop(rng.randrange(len(phrases))) for _ in range(rng.randint(1, min(3, len(phrases))))]
            dom = tuple(builder.wires[wire] for wire in taken)
            phrases += builder.box(Box("merge", dom, parse_type(rng.choice("ns"))), *taken)
    return builder.build(phrases)


@pytest.mark.parametrize("ansatz", [Sim14(), IQP("n=2"), Sim14("n=2", discard=True)], ids=["pure", "wide", "mixed"])
@pytest.mark.parametrize("seed", range(8))
def test_a_stitched_tree_means_its_circuit(ansatz, seed):
    diagram = random_tree(seed, 2 + seed % 4)
    network = ansatz.network(diagram)
    network.verify()
    assert plan_tree(network) is not None
    engine = engine_for([network], "numpy", seed)
    np.testing.assert_allclose(weights(engine), circuit_weights(ansatz(diagram), angles_of(engine, diagram)), atol=1e-9)


@pytest.mark.parametrize("discard", [False, True])
def test_a_tall_tree_is_rescaled(discard):
    compiler = Compiler(reader="stairs", discard=discard)
    sentence = compiler.sentence(" ".join(f"w{number % 7}" for number in range(3000)))
    assert plan_tree(compiler.network(sentence)) is not None
    result = next(compiler.run([sentence], "numpy"))
    assert result.probabilities.sum() == pytest.approx(1)
    assert result.log_norm == pytest.approx(0, abs=1e-9) if discard else -1e5 < result.log_norm < -710


@pytest.mark.parametrize(
    "groups",
    [
        [(0, 1, 2), (1, 2), (3,), (3,)],  # a loop at the root, and a piece apart
        [(0, 1), (1,), (2, 3), (2, 3)],  # a loop apart
        [(0, 1), (1, 2), (1,), (1, 2)],  # a spider, and an index that nothing uses
    ],
)
def test_other_networks_with_a_tree_s_counts_are_left_alone(groups):
    tensors = tuple(Tensor(BOX, indices, box) for box, indices in enumerate(groups))
    assert plan_tree(Network((2,) * 4, tensors, (0,))) is None


@pytest.mark.parametrize("backend", ["jit", "numpy"])
@pytest.mark.parametrize(
    "options",
    [{}, {"qubits": "2"}, {"discard": True}, {"ansatz": "ghz", "discard": True}, {"ansatz": "ghz", "qubits": "2"}],
    ids=str,
)
def test_a_binary_tree_means_its_circuit_and_has_its_gradient(options, backend):
    compiler = Compiler(reader="tree-balanced", **options)
    diagrams = [sentence.ir for sentence in compiler.parse(["a b a c d", "b b", "d c a"])]
    networks = list(map(compiler.ansatz.network, diagrams))
    assert all(map(binary_tree, networks))
    engine = engine_for(networks, backend, differentiable=True)
    expected = circuit_weights(compiler.ansatz(diagrams[0]), angles_of(engine, diagrams[0]))
    np.testing.assert_allclose(weights(engine), expected, atol=1e-9)
    check_gradient(engine)
    llvm.parse_assembly(to_llvm(engine.tape)).verify()


@pytest.mark.parametrize("backend", ["jit", "numpy"])
def test_the_gradient_of_a_binary_tree_follows_its_rescaling(backend):
    compiler = Compiler(reader="stairs", ansatz="tensor", dimensions="3")
    network = compiler.network(" ".join(f"w{number % 7}" for number in range(60)))
    engine = engine_for([network], backend, differentiable=True)
    assert binary_tree(network) and engine.evaluate().log_norms[0] > 200
    check_gradient(engine)


@pytest.mark.parametrize(
    "change",
    [
        {3: Tensor(BOX, (3,), 0)},  # one box for two words
        {3: Tensor(BOX, (3,), 3, conjugate=True)},
        {4: Tensor(BOX, (2, 2, 4), 4)},
        {4: Tensor(BOX, (4, 3, 2), 4)},  # a merge that faces another way
    ],
)
def test_a_tree_that_is_numbered_otherwise_is_not_taken_for_a_binary_one(change):
    network = Compiler(reader="stairs").network("a b c")
    assert binary_tree(network)
    assert not binary_tree(replace(network, tensors=tuple((dict(enumerate(network.tensors)) | change).values())))
