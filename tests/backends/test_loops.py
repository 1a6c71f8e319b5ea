"""Networks with loops: searched orders, slices, and notice of a long wait."""

import math
import os
import subprocess
import sys

import numpy as np
import opt_einsum
import pytest
from engines import check_gradient, engine_for

from qnlpc import Compiler, Options, QnlpcError, Settings, Trainer, evaluation
from qnlpc.backends import tape
from qnlpc.backends.planning.ordering import contraction_order
from qnlpc.ir import Box, Network, parse_type
from qnlpc.ir.errors import LimitError
from qnlpc.ir.network import BOX, WEIGHTS, Tensor


def grid(side, size, traced=False):
    """A box at each point, joined to its neighbours. The first has the output, and the last may be traced."""
    points = [(row, column) for row in range(side) for column in range(side)]
    edges = [(a, b) for a in points for b in points if a < b and math.dist(a, b) == 1]
    groups = [[index for index, edge in enumerate(edges) if point in edge] for point in points]
    groups[0].append(len(edges))
    groups[-1] += [len(edges) + 1] * traced
    slots = tuple(size ** len(group) for group in groups)
    return Network(
        (size,) * (len(edges) + 1 + traced),
        tuple(Tensor(BOX, tuple(group), box) for box, group in enumerate(groups)),
        (len(edges),),
        (len(edges) + 1,) * traced,
        tuple(Box(str(point), (), parse_type("n " * len(group))) for point, group in zip(points, groups)),
        slots,
        tuple(Network((count,), (Tensor(WEIGHTS, (0,), 0),), (0,)) for count in slots),
    )


def dense_weights(network, angles):
    operands = []
    for (_, indices, ref, *_), box in zip(network.tensors, network.boxes):
        operands += [np.reshape(angles.of(box, network.slots[ref]), [network.sizes[i] for i in indices]), indices]
    amplitudes = opt_einsum.contract(*operands, network.outputs + network.discarded)
    return (amplitudes.reshape(len(amplitudes), -1) ** 2).sum(1)


def limit_scratch(monkeypatch, most):
    def check(floats, largest, subject):
        if largest > most:
            raise LimitError("too large")

    monkeypatch.setattr(tape, "check_memory", check)


@pytest.mark.parametrize(("backend", "traced"), [("jit", False), ("jit", True), ("numpy", False)])
def test_a_sentence_that_does_not_fit_is_sliced(monkeypatch, backend, traced):
    network, compiler = grid(6, 2, traced), Compiler(seed=3)
    limit_scratch(monkeypatch, 32)
    assert tape.Tape([network]).sentences[0].slices > 1
    first, result, last = compiler.run(["owls sleep", network, "mice wait"], backend)
    expected = dense_weights(network, compiler.angles)
    np.testing.assert_allclose(result.probabilities, expected / expected.sum(), rtol=1e-9)
    assert result.log_norm == pytest.approx(math.log(expected.sum()))
    assert (first.sentence.text, last.sentence.text) == ("owls sleep", "mice wait")


@pytest.mark.parametrize("discard", [False, True])
def test_slices_of_a_circuit_add_up_with_their_phases(monkeypatch, discard):
    compiler = Compiler(ansatz="sim14", layers=2 if discard else 3, level=0, discard=discard, ancillas=int(discard))
    circuit = compiler.lowered("owls hunt mice" if discard else "owls that hunt mice see bats")
    whole = next(compiler.run([circuit], "numpy"))
    limit_scratch(monkeypatch, tape.Tape([compiler.network(circuit)]).largest // 2)
    sliced = next(compiler.run([circuit], "numpy"))
    np.testing.assert_allclose([*sliced.probabilities, sliced.log_norm], [*whole.probabilities, whole.log_norm])


@pytest.mark.parametrize(("backend", "traced"), [("jit", True), ("numpy", False)])
def test_slices_have_the_gradient_of_their_sum(monkeypatch, backend, traced):
    network = grid(5, 2, traced)
    limit_scratch(monkeypatch, tape.Tape([network]).largest // 2)
    engine = engine_for([network], backend, differentiable=True)
    assert engine.tape.sentences[0].slices > 1
    check_gradient(engine)


def test_training_in_slices_gives_the_same_model(monkeypatch):
    def trained():
        trainer = Trainer(Options(), Settings(epochs=3, restarts=1, spread=0.5), backend="numpy")
        corpus = trainer.prepare(trainer.labelled([(grid(6, 2), label) for label in "aab"]))
        return trainer.learn(corpus).arrays["angles"], corpus.problem.evaluator.tape.sentences[0].slices

    whole, none = trained()
    limit_scratch(monkeypatch, 32)
    sliced, some = trained()
    assert none == 0 < some
    np.testing.assert_allclose(sliced, whole, atol=1e-6)


def test_a_word_that_does_not_fit_is_still_refused(monkeypatch):
    limit_scratch(monkeypatch, 8)
    with pytest.raises(QnlpcError, match="too large"):
        list(Compiler().run([grid(3, 2)]))


def test_a_long_wait_is_announced_with_its_cause(monkeypatch):
    compiler = Compiler()
    list(compiler.run(["owls sleep", grid(4, 2)], "numpy"))
    assert not compiler.reporter.notes
    monkeypatch.setattr(evaluation, "_LONG_SECONDS", 0)
    list(compiler.run(["owls sleep", grid(4, 2)], "numpy"))
    (note,) = compiler.reporter.notes
    assert "will take about" in note
    assert "<ir>:2" in note


def test_a_searched_order_is_good_and_the_same_in_every_process():
    network = grid(7, 4)
    arguments = [tensor.indices for tensor in network.tensors], network.outputs, network.sizes
    merges, indices, products = contraction_order(*arguments), list(arguments[0]), 0
    for left, right, result in merges:
        products += 4 ** len({*indices[left], *indices[right]})
        indices.append(result)
    # Sweeping the grid a point at a time holds a row of wires, with two more at each step.
    assert products <= 2 * 49 * 4**9
    script = f"from qnlpc.backends.planning.ordering import *; print(contraction_order(*{arguments}))"
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert printed.decode().strip() == str(merges)
