from dataclasses import replace

import numpy as np
import pytest
from engines import angles_of, engine_for, weights
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import circuit_weights
from strategies import diagrams, pregroups, seeds

from qnlpc import Compiler
from qnlpc.backends.planning.inlining import inlined
from qnlpc.backends.tape import Tape
from qnlpc.ir import Pregroup, parse_type
from qnlpc.passes.circuit_ansatze import IQP, Sim14, Sim15
from qnlpc.passes.tensor_ansatze import MatrixProduct, Spider

fewer = settings(max_examples=settings().max_examples // 2)


def wide(arguments):
    """A verb that takes this many nouns."""
    words = ("verb", *(f"noun{number % 3}" for number in range(arguments)))
    types = (parse_type("s" + " n.l" * arguments), *[parse_type("n")] * arguments)
    return Pregroup(words, types, tuple((arguments - i, arguments + 1 + i) for i in range(arguments))).to_diagram()


@fewer
@given(
    st.tuples(diagrams(max_open=2) | pregroups().map(Pregroup.to_diagram), st.sampled_from([IQP("n=2"), Sim15("s=2")]))
    | st.tuples(diagrams(discards=True, daggers=False, max_open=2), st.just(IQP("n=2", ancillas=1, discard=True))),
    st.sets(st.integers(0, 5)),
    seeds,
)
def test_any_words_may_be_inlined(case, numbers, seed):
    diagram, ansatz = case
    boxes = {number for number, box in enumerate(diagram.boxes) if diagram.boxes.index(box) in numbers}
    network = inlined(ansatz.network(diagram), boxes)
    network.verify()
    engine = engine_for([network], "numpy", seed)
    np.testing.assert_allclose(weights(engine), circuit_weights(ansatz(diagram), angles_of(engine, diagram)), atol=1e-9)


@pytest.mark.parametrize("backend", ["jit", "numpy"])
@pytest.mark.parametrize("ansatz", [Sim14("2"), MatrixProduct("n=4,s=3"), Spider("n=3,s=4")], ids=repr)
def test_inlining_keeps_weights_and_gradients(ansatz, backend):
    network = ansatz.network(wide(4))
    pieces, whole = (
        engine_for([each], backend, 1, differentiable=True) for each in (inlined(network, {0, 2}), network)
    )
    first = np.eye(whole.outcomes)[0]
    np.testing.assert_array_equal(angles_of(pieces, network), angles_of(whole, network))
    np.testing.assert_allclose(weights(pieces), weights(whole), rtol=1e-8, atol=1e-11)
    np.testing.assert_allclose(pieces.pullback(first), whole.pullback(first), rtol=1e-8, atol=1e-11)


def test_a_word_of_42_qubits_is_exact():
    diagram, ansatz = wide(13), IQP("3")
    engine = engine_for([ansatz.network(diagram)])
    np.testing.assert_allclose(weights(engine), circuit_weights(ansatz(diagram), angles_of(engine, diagram)), rtol=1e-8)


@pytest.mark.parametrize("ansatz", [MatrixProduct("16"), Spider("16")], ids=repr)
def test_a_split_word_is_never_multiplied_out(ansatz):
    assert Tape([ansatz.network(wide(13))]).largest < 1 << 14


def test_a_deep_word_stays_whole():
    assert Tape([Sim14("2", layers=12).network(wide(7))]).words[0].length > 1 << 16


def test_a_wide_word_serves_pure_and_mixed_sentences_on_one_tape():
    pure = IQP("2").network(wide(11))
    mixed = replace(pure, outputs=(), discarded=pure.outputs)
    log_norms = engine_for([pure, mixed, pure]).evaluate().log_norms
    np.testing.assert_allclose(log_norms, log_norms[0])


def test_real_coordination_runs_at_six_qubits_a_wire():
    compiler = Compiler(qubits="6")
    (result,) = compiler.run("The film moves slowly and quietly towards its end.")
    assert max(len(box.cod) for box in result.sentence.ir.boxes) >= 6
    assert result.probabilities.sum() == pytest.approx(1)
