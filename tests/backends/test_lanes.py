"""Words and chains that are applied gate by gate, in the lanes of a vector."""

import pickle
from itertools import permutations

import numpy as np
import pytest
from engines import angles_of, check_gradient, engine_for
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import circuit_weights
from strategies import seeds

from qnlpc import Compiler
from qnlpc.backends.engine import Engine
from qnlpc.backends.jit.codegen import to_llvm
from qnlpc.backends.planning import grouping
from qnlpc.backends.planning.rotations import register_rotations
from qnlpc.backends.tape import Tape
from qnlpc.ir import Angle, Box, Op, parse_type
from qnlpc.ir.diagram import DiagramBuilder
from qnlpc.ir.gates import GATES
from qnlpc.passes.ansatz import CircuitAnsatz
from qnlpc.passes.circuit_ansatze import IQP, Sim4, Sim14, Sim15
from qnlpc.passes.multiplexed import MAX_WIDTH, Multiplexed
from qnlpc.passes.to_network import circuit_to_network

both = pytest.mark.parametrize("backend", ["jit", "numpy"])
S = parse_type("s")
TEXTS = [" ".join(np.random.default_rng(n).choice(list("abcdef"), n)) for n in (3, 1, 6, 2, 2, 5, 1, 4, 3, 7, 2)]


def diagrams_of(texts):
    return [sentence.ir for sentence in Compiler(reader="sequential").parse(texts)]


def chain(words):
    builder = DiagramBuilder()
    (wire,) = builder.words(["START"], [S])
    for word in words:
        (wire,) = builder.box(Box(word, S, S), wire)
    return builder.build([wire])


def check_weights(engine, ansatz, diagrams):
    probabilities, log_norms = engine.evaluate()
    for diagram, found, log_norm in zip(diagrams, probabilities, log_norms, strict=True):
        expected = circuit_weights(ansatz(diagram), angles_of(engine, diagram))
        np.testing.assert_allclose(found[: len(expected)] * np.exp(log_norm), expected, atol=1e-11)


@both
@pytest.mark.parametrize(
    "ansatz", [Multiplexed(), Multiplexed("s=3", layers=2), Sim14("s=2"), Sim15(), IQP("m=2"), Sim4("m=0")], ids=repr
)
def test_chains_of_different_lengths_mean_their_circuits(backend, ansatz):
    diagrams = diagrams_of(TEXTS)
    engine = engine_for(map(ansatz.network, diagrams), backend, differentiable=True)
    assert engine.tape.chains and not engine.tape.steps
    check_weights(engine, ansatz, diagrams)
    check_gradient(engine)


@st.composite
def any_ansatz(draw):
    """Any gates on three qubits. Some angles are fixed, and some share a slot."""
    kinds = draw(st.lists(st.sampled_from(sorted(GATES)), max_size=14))
    orders = [draw(st.sampled_from(list(permutations(range(3))))) for _ in kinds]
    sources = [draw(st.sampled_from(["new", "fixed", "shared"])) for _ in kinds]

    class Drawn(CircuitAnsatz):
        def gates(self, width, angles):
            yield from (Op("ry", (qubit,), next(angles)) for qubit in range(width))
            for name, order, source in zip(kinds, orders, sources):
                angle = None
                if GATES[name].frequency:
                    angle = next(angles) if source == "new" else Angle(0.7, ((1, -1.5),) if source == "shared" else ())
                yield Op(name, order[: GATES[name].width], angle)

    return Drawn(3)


@both
@settings(max_examples=settings().max_examples // 2)
@given(any_ansatz(), seeds)
def test_a_chain_of_any_gates_and_its_gradient(backend, ansatz, seed):
    diagrams = [chain("ab"), chain("b"), chain("aca")]
    engine = engine_for(map(ansatz.network, diagrams), backend, seed, differentiable=True)
    assert engine.tape.chains
    check_weights(engine, ansatz, diagrams)
    check_gradient(engine, seed)


def test_a_multiplexor_takes_one_pass_over_the_state():
    ansatz, (diagram,) = Multiplexed("s=5"), diagrams_of(["a"])
    _, word = register_rotations(*ansatz.network(diagram).parts)
    # Four plain rotations, then one multiplexor for each of the other four qubits; the state is real.
    assert (word.rows, sum(map(len, word.pairs))) == (64, (4 + 4) * 32)


def test_the_widest_multiplexed_register_is_a_chain():
    (diagram,) = diagrams_of(["a"])
    assert Tape([Multiplexed(f"s={MAX_WIDTH - 1}").network(diagram)]).chains


@pytest.mark.parametrize("scale", [1e-300, 1, 1e3, 1e6, 1e7, 1e300])
def test_sines_are_exact_at_any_size(scale):
    diagrams = [chain([f"w{number}"]) for number in range(200)]
    engine = Engine(Tape(map(Multiplexed(1).network, diagrams)), "jit")
    angles = scale * np.random.default_rng(0).uniform(-4, 4, 200)
    engine.angles = [-np.pi / 2, *angles]
    expected = np.column_stack([np.cos(angles / 2), np.sin(angles / 2)]) ** 2
    np.testing.assert_allclose(engine.evaluate().probabilities, expected, rtol=0, atol=2e-15)


@both
def test_steps_whose_sines_are_not_kept_have_the_same_gradient(backend, monkeypatch):
    networks = list(map(Sim15().network, diagrams_of(TEXTS)))
    expected = engine_for(networks, backend, differentiable=True).pullback([1, -2])
    monkeypatch.setattr(grouping, "_KEPT_ROWS", 20)
    np.testing.assert_array_equal(engine_for(networks, backend, differentiable=True).pullback([1, -2]), expected)


@both
def test_a_chain_shares_its_words_with_other_sentences_in_any_order(backend):
    ansatz = Sim14(2)
    diagrams = [chain("ab"), chain("bc"), chain(""), chain("cab")]
    networks = list(map(ansatz.network, diagrams))
    networks[1] = circuit_to_network(ansatz(diagrams[1]))
    builder = DiagramBuilder()
    wires = [builder.box(Box(name, S, S), *builder.words(["START"], [S]))[0] for name in "ab"]
    diagrams.append(builder.build(wires))
    networks.append(ansatz.network(diagrams[-1]))
    for order in ([0, 3, 1, 2, 4], [4, 3, 2, 1, 0]):
        tape = Tape(networks[number] for number in order[:2])
        tape = pickle.loads(pickle.dumps(tape))
        for number in order[2:]:
            tape.add(networks[number])
        engine = Engine(tape, backend, differentiable=True)
        engine.angles = np.random.default_rng(0).uniform(0, 6, tape.slot_count)
        check_weights(engine, ansatz, [diagrams[number] for number in order])
        check_gradient(engine)


def test_neither_threads_nor_neighbours_change_a_bit_of_a_chain():
    networks = list(map(Multiplexed("s=4").network, diagrams_of(TEXTS * 40)))
    one, several = (engine_for(networks, threads=threads, differentiable=True) for threads in (1, 3))
    slopes = np.arange(16.0)
    np.testing.assert_array_equal(one.pullback(slopes), several.pullback(slopes))
    np.testing.assert_array_equal(one.evaluate([5, 0]).probabilities, several.evaluate().probabilities[[5, 0]])


@both
def test_a_gradient_has_nothing_of_an_earlier_batch(backend):
    networks = list(map(Multiplexed().network, diagrams_of(["a b", "c", "b d"])))
    used, fresh = (engine_for(networks, backend, differentiable=True) for _ in range(2))
    assert used.pullback([1, -2]).any()
    gradient = used.pullback([1, -2], batch=[1])
    np.testing.assert_array_equal(gradient, fresh.pullback([1, -2], batch=[1]))
    assert np.count_nonzero(gradient) <= 8


def test_the_llvm_of_a_chain_has_its_gates():
    import llvmlite.binding as llvm

    module = llvm.parse_assembly(to_llvm(Tape([Sim14(2).network(chain("ab"))])))
    module.verify()
    assert module.get_function("compute_chains") and module.get_global_variable("firsts")


@pytest.mark.parametrize(
    "options",
    [
        {"reader": "tree-unibox"},
        {"reader": "tree-unibox", "discard": True, "ancillas": 1},
        {"reader": "cups", "ansatz": "iqp", "qubits": 2},
        {"reader": "cups", "ansatz": "sim15"},
        {"reader": "sequential", "ansatz": "sim4", "ancillas": 1},
    ],
    ids=str,
)
def test_words_in_lanes_mean_their_circuits(options, monkeypatch):
    monkeypatch.setattr(grouping, "_FEWEST_WORDS", 1)
    compiler = Compiler(**options)
    sentences = compiler.parse(["a b c", "d e f g", "h i a", "j k"])
    engine = engine_for(map(compiler.network, sentences), differentiable=True)
    assert engine._stepped_words <= engine._words - 11
    check_weights(engine, compiler.ansatz, [sentence.ir for sentence in sentences])
    check_gradient(engine)
