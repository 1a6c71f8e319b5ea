"""Trees of boxes are planned by stitching, which must mean what the whole sum means."""

import random

import numpy as np
import pytest
from engines import angles_of, engine_for, weights
from oracles import circuit_weights

from qnlpc import Compiler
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
