import math
from itertools import pairwise

import numpy as np
import pytest
from engines import angles_of, check_gradient, engine_for, weights
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracles import circuit_amplitudes, circuit_weights
from strategies import circuits, diagrams, pregroups, seeds

from qnlpc import Compiler, QnlpcError
from qnlpc.backends.engine import Engine
from qnlpc.backends.planning.listing import ONE_PASS
from qnlpc.backends.tape import Tape
from qnlpc.ir import Angle, Box, Circuit, Network, Op, Pregroup, parse_type
from qnlpc.ir.network import WEIGHTS, Tensor
from qnlpc.passes.circuit_ansatze import IQP, Sim14, Sim15
from qnlpc.passes.to_network import circuit_to_network

both = pytest.mark.parametrize("backend", ["jit", "numpy"])
fewer = settings(max_examples=settings().max_examples // 3)


@both
@fewer
@given(
    diagrams(max_open=2) | pregroups().map(Pregroup.to_diagram),
    st.sampled_from([IQP("n=2"), IQP("s=0"), Sim15()]),
    seeds,
)
def test_a_diagram_means_its_circuit(backend, diagram, ansatz, seed):
    network = ansatz.network(diagram)
    network.verify()
    engine = engine_for([network], backend, seed)
    np.testing.assert_allclose(weights(engine), circuit_weights(ansatz(diagram), angles_of(engine, diagram)), atol=1e-9)


@both
@fewer
@given(diagrams(discards=True, daggers=False, max_open=2), seeds)
def test_mixed_states_and_their_gradients(backend, diagram, seed):
    ansatz = IQP(ancillas=1, discard=True)
    engine = engine_for([ansatz.network(diagram)], backend, seed, differentiable=True)
    np.testing.assert_allclose(weights(engine), circuit_weights(ansatz(diagram), angles_of(engine, diagram)), atol=1e-9)
    # Near a zero amplitude, a finite difference is no guide.
    assume(weights(engine).sum() > 1e-6)
    check_gradient(engine, seed)


@both
@fewer
@given(circuits(discards=True), seeds)
def test_any_circuit_and_its_gradient(backend, circuit, seed):
    engine = engine_for([circuit_to_network(circuit)], backend, seed, differentiable=True)
    np.testing.assert_allclose(weights(engine), circuit_weights(circuit, engine.angles), atol=1e-9)
    # Near a zero amplitude, a finite difference is no guide.
    assume(weights(engine).sum() > 1e-6)
    check_gradient(engine, seed)


@st.composite
def pairs_of_tensors(draw):
    sizes = draw(
        st.lists(st.sampled_from([2, 3, 4, 5, 8, 17, 32]), min_size=1, max_size=4).filter(lambda s: math.prod(s) < 5000)
    )
    holders = [draw(st.sampled_from(["ab", "ac", "bc", "abc"])) for _ in sizes]
    return sizes, [draw(st.permutations([i for i, h in enumerate(holders) if name in h])) for name in "abc"]


@both
@given(pairs_of_tensors(), seeds)
def test_any_layout_contracts_as_einsum_does(backend, pair, seed):
    sizes, (a, b, c) = pair
    shapes = [tuple(sizes[i] for i in indices) for indices in (a, b)]
    parts = [
        Network(shape, (Tensor(WEIGHTS, tuple(range(len(shape))), 0),), tuple(range(len(shape)))) for shape in shapes
    ]
    boxes = tuple(Box(name, (), ()) for name in "ab")
    tensors = (Tensor("box", tuple(a), 0), Tensor("box", tuple(b), 1))
    network = Network(tuple(sizes), tensors, tuple(c), (), boxes, tuple(map(math.prod, shapes)), tuple(parts))
    network.verify()
    engine = engine_for([network], backend, seed, differentiable=True)
    x, y = (engine.angles[engine.tape.slots_of(box)].reshape(shape) for box, shape in zip(boxes, shapes))
    np.testing.assert_allclose(weights(engine), np.einsum(x, a, y, b, c).ravel() ** 2)
    check_gradient(engine, seed)


@both
def test_gradients_follow_the_parameter_shift_rule(backend, checkout):
    compiler = Compiler(ansatz="sim14", lexicon=str(checkout / "examples/lexicons/wildlife.lex"))
    (sentence,) = compiler.parse("owls fear small mice")
    engine = engine_for([compiler.network(sentence)], backend, differentiable=True)
    circuit, angles = Sim14()(sentence.ir), engine.angles

    def difference(slot, shift):
        step = shift * np.eye(len(angles))[slot]
        return circuit_weights(circuit, angles + step)[1] - circuit_weights(circuit, angles - step)[1]

    # The four-term rule is exact for controlled rotations as well as plain ones.
    near, far = (2**0.5 + 1) / 32**0.5, (2**0.5 - 1) / 32**0.5
    expected = [
        near * difference(slot, np.pi / 2) - far * difference(slot, 3 * np.pi / 2) for slot in range(len(angles))
    ]
    probabilities, log_norms = engine.evaluate()
    norm = np.exp(log_norms)
    np.testing.assert_allclose(engine.pullback([[0, norm[0]]], norm * probabilities[:, 1]), expected, atol=1e-12)


@pytest.fixture(scope="module")
def varied(checkout):
    compiler = Compiler(qubits="n=2")
    return [compiler.network(sentence) for sentence in compiler.read(checkout / "benchmarks/workloads/varied.jsonl")]


def test_threads_change_no_bit(varied):
    outcomes = []
    for threads in (1, 2, 5):
        engine = engine_for(varied, threads=threads, differentiable=True)
        engine.targets[:, 0] = 1
        losses = [engine.adam_step(None, step, 0.05) for step in (1, 2, 3)]
        outcomes.append((losses, engine.angles.tobytes(), engine.evaluate().probabilities.tobytes()))
    assert outcomes[0] == outcomes[1] == outcomes[2]
    assert losses[2] < losses[0]


@both
@pytest.mark.parametrize("loss", ["cross-entropy", "squared-error"])
def test_a_batch_has_the_loss_and_gradient_of_its_sentences(backend, loss, varied):
    batch = [17, 3, 11]
    engine = engine_for(varied[:20], backend, differentiable=True)
    engine.targets[:] = [0.25, 0.75]
    p = engine.evaluate().probabilities[batch]
    value, gradient = engine.loss_and_gradient(batch, loss)
    if loss == "cross-entropy":
        expected, slopes = -np.log(p) @ [0.25, 0.75], -np.divide([0.25, 0.75], p)
    else:
        expected, slopes = (p - [0.25, 0.75]) ** 2, p - [0.25, 0.75]
    assert value == pytest.approx(expected.mean())
    np.testing.assert_allclose(gradient, engine.pullback(slopes / 3, batch=batch), atol=1e-12)

    before = engine.angles
    engine.adam_step(batch, 1, 0.1, loss)
    np.testing.assert_allclose(before - engine.angles, 0.1 * gradient / (abs(gradient) + 1e-8), atol=1e-7)
    check_gradient(engine)


@pytest.mark.parametrize("batch", [[-1], [20], list(range(20)) * 2])
def test_a_batch_out_of_range_never_reaches_native_code(varied, batch):
    with pytest.raises(IndexError):
        engine_for(varied[:20]).evaluate(batch)


@both
def test_a_2000_word_sentence_is_exact(backend):
    names = [f"a{i % 7}" for i in range(1999)]
    types = (parse_type("n n.l"),) * 1999 + (parse_type("n"),)
    diagram = Pregroup((*names, "x"), types, tuple((2 * i + 1, 2 * i + 2) for i in range(1999))).to_diagram()
    engine = engine_for([IQP(layers=2).network(diagram)], backend, differentiable=True)

    def state(box):
        word = Pregroup((box.name,), (box.cod,), ()).to_diagram()
        return circuit_amplitudes(IQP(layers=2)(word), angles_of(engine, word)).reshape([2] * len(box.cod))

    states = {box: state(box) for box in set(diagram.boxes)}
    vector, log_norm = states[diagram.boxes[-1]], 0.0
    for box in reversed(diagram.boxes[:-1]):
        vector = states[box] @ vector
        log_norm += 2 * np.log(np.linalg.norm(vector))
        vector /= np.linalg.norm(vector)
    results = engine.evaluate()
    assert log_norm < -710, "the norm must be too small for a float, or this tests nothing"
    np.testing.assert_allclose(
        [*results.probabilities[0], *results.log_norms], [*abs(vector) ** 2, log_norm], rtol=1e-9
    )
    check_gradient(engine)


@both
def test_a_long_circuit_of_constants_does_not_underflow(backend):
    ops = [
        op for qubit in range(1, 3001) for op in (Op("h", (qubit,)), Op("cz", (0, qubit)), Op("postselect", (qubit,)))
    ]
    engine = engine_for([circuit_to_network(Circuit(3001, (Op("ry", (0,), Angle(1.0)), *ops), (0,)))], backend)
    probabilities, log_norms = engine.evaluate()
    np.testing.assert_allclose([probabilities[0, 1], log_norms[0]], [np.sin(0.5) ** 2, -3000 * np.log(2)])


def test_a_network_too_large_is_refused_and_the_tape_goes_on():
    def word(wires):
        return IQP(12).network(Pregroup(("w",), (parse_type("n " * wires),), ()).to_diagram())

    tape = Tape()
    with pytest.raises(QnlpcError, match=r"needs [\d,.]+ GiB .*2\^48 entries.*lower `qubits`"):
        tape.add(word(4))
    tape.add(word(1))
    assert Engine(tape).evaluate().probabilities.sum() == pytest.approx(1)


def test_a_grid_is_planned_within_memory():
    ops = [Op("h", (q,)) for q in range(60)]
    for layer in range(4):
        ops += [Op("crx", pair, Angle.of(0)) for pair in list(pairwise(range(60)))[layer % 2 :: 2]]
    ops += [Op("discard", (q,)) for q in range(1, 60)]
    circuit = Circuit(60, tuple(ops), (0,), (Box("w", (), ()),), (1,))
    assert engine_for([circuit_to_network(circuit)], "numpy").evaluate().log_norms[0] == pytest.approx(0, abs=1e-9)


def test_one_word_at_two_levels_gives_one_result():
    compiler = Compiler()
    (sentence,) = compiler.parse("owls hunt mice")
    lowered = sentence._replace(ir=compiler.lowered(sentence))
    first, *others = compiler.run([lowered, sentence, lowered])
    assert [each.log_norm for each in others] == pytest.approx([first.log_norm] * 2)


def test_listed_contractions_give_what_compiled_ones_do(checkout, monkeypatch):
    compiler = Compiler(ansatz="sim4", ancillas=1, discard=True)
    networks = list(map(compiler.network, compiler.read(checkout / "examples/corpora/wildlife.txt")))[:3]
    monkeypatch.setattr("qnlpc.backends.engine.MANY_PASSES", ONE_PASS)
    listed, plain = (engine_for(networks, backend, differentiable=True) for backend in ("jit", "numpy"))
    first, middle = listed._machine.listed.T[:2]
    assert len(first) > 10 and (middle - first).max() > 1
    for found, expected in zip(listed.evaluate(), plain.evaluate()):
        np.testing.assert_allclose(found, expected, atol=1e-10)
    np.testing.assert_allclose(listed.pullback([1, -2], 0.5), plain.pullback([1, -2], 0.5), atol=1e-9)
