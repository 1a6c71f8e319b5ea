from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import circuit_amplitudes
from strategies import circuits, diagrams, pregroups, seeds

from qnlpc.ir import Angle, Circuit, Op, Pregroup, Simple, parse_type
from qnlpc.ir.gates import GATES
from qnlpc.passes import PassManager
from qnlpc.passes.circuit_ansatze import IQP, LorenzIQP, Sim4, Sim9Cx, Sim14
from qnlpc.passes.cost import Cost
from qnlpc.passes.scheduling import narrowest_order
from qnlpc.passes.zx import balanced_plan, extract, read_circuit, simplify
from qnlpc.passes.zx.planning import flow_plan, tree_plan

EXACT = ["zx", "peephole", "reuse-qubits", "rescale-edges"]
half = settings(max_examples=settings.default.max_examples // 2)
ansatze = st.sampled_from(
    [IQP(), IQP(), LorenzIQP(), IQP("n=2,s=0", layers=2), Sim4(), Sim9Cx(), Sim14(), IQP(ancillas=1, discard=True)]
)
sentences = st.builds(
    lambda ansatz, diagram, bend: ansatz(optimise("remove-swaps,remove-snakes,bend-cups" * bend, diagram)),
    ansatze,
    diagrams(daggers=False, discards=True, max_open=2) | pregroups(max_cups=4).map(Pregroup.to_diagram),
    st.booleans(),
)


@st.composite
def clifford_heavy(draw):
    """Circuits with inputs, where gates often cancel and phases often vanish."""
    ops = []
    for name in draw(
        st.lists(st.sampled_from(["h", "h", "cx", "cx", "cz", "s", "z", "x", "rzz", "swap"]), max_size=14)
    ):
        qubits = tuple(draw(st.permutations(range(4)))[: GATES[name].width])
        ops.append(Op(name, qubits, Angle(draw(st.sampled_from([np.pi, -np.pi, 0.4]))) if name == "rzz" else None))
    kept = draw(st.integers(0, 4))
    ops += [Op("postselect", (qubit,)) for qubit in range(kept, 4)]
    return Circuit(4, tuple(ops), tuple(range(kept)), inputs=(2, 0, 3, 1)[: draw(st.integers(0, 4))])


@st.composite
def bushy(draw):
    """Sentences as large as real ones: a branching tree of words, with a few more cups that close cycles."""
    random = draw(st.randoms(use_true_random=False, note_method_calls=False))
    count = random.randint(4, 14)
    links = [(random.randint(max(0, word - 4), word - 1), word) for word in range(1, count)]
    links += [sorted(random.sample(range(count), 2)) for _ in range(random.randint(0, 2))]
    legs = [[(link, end) for link, ends in enumerate(links) for end in (0, 1) if ends[end] == w] for w in range(count)]
    legs[0].append((-1, 0))
    for word in legs:
        random.shuffle(word)
    flat = [leg for word in legs for leg in word]
    types = tuple(tuple(Simple("n", end) for _, end in word) for word in legs)
    cups = tuple((flat.index((link, 0)), flat.index((link, 1))) for link in range(len(links)))
    ansatz = random.choice(["iqp", "iqp", "iqp-lorenz", "sim4"])
    return optimise(f"remove-swaps,bend-cups,{ansatz}", Pregroup(("w",) * count, types, cups).to_diagram())


@st.composite
def sparse(draw):
    """Many qubits that each meet few others, some as inputs or never, with all endings left to the last."""
    random = draw(st.randoms(use_true_random=False, note_method_calls=False))
    qubits = random.sample(range(10), 10)
    ops = [Op("ry", (qubit,), Angle(0.4 + qubit)) for qubit in qubits[1:]]
    for name in random.choices(["cx", "crx", "ry", "ccx", "swap", "gphase"], [4, 4, 4, 1, 1, 1], k=14):
        start = random.randint(0, 7)
        targets = tuple(random.sample(range(start, start + 3), GATES[name].width))
        ops.append(Op(name, targets, Angle(random.uniform(-3, 3)) if GATES[name].frequency else None))
    kept = random.randint(0, 2)
    ops += [Op(random.choice(["postselect"] * 3 + ["discard"]), (qubit,)) for qubit in qubits[kept:]]
    return Circuit(10, tuple(ops), tuple(qubits[:kept]), inputs=tuple(random.sample(qubits, random.randint(0, 2))))


any_circuit = circuits(discards=True) | sentences | clifford_heavy() | bushy()


def optimise(pipeline, ir):
    return PassManager(verify_each=True).run(pipeline, ir)


def assert_same(found, expected, angles=()):
    found, expected = circuit_amplitudes(found, angles), circuit_amplitudes(expected, angles)
    if max(found.shape[1], expected.shape[1]) > 1:
        found, expected = found @ found.conj().T, expected @ expected.conj().T
    np.testing.assert_allclose(found, expected, atol=1e-12 + 1e-9 * abs(expected).max())


def draw_angles(circuit, seed):
    return np.random.default_rng(seed).uniform(-13, 13, sum(circuit.slots))


@pytest.mark.parametrize("name", EXACT)
@half
@given(any_circuit, seeds, st.booleans())
def test_each_pass_keeps_the_tensor_and_never_costs_more(name, circuit, seed, bound):
    circuit = circuit.bind(draw_angles(circuit, seed)) if bound else circuit
    result = optimise(name, circuit)
    assert_same(result, circuit, draw_angles(circuit, seed))
    assert all(after <= before + 1e-9 for after, before in zip(Cost.of(result)[:4], Cost.of(circuit)))


@given(any_circuit, st.lists(st.sampled_from([*EXACT, "balance-loops", "bind"]), min_size=2, max_size=6), seeds)
def test_any_sequence_keeps_the_tensor(circuit, names, seed):
    angles, result = draw_angles(circuit, seed), circuit
    for name in names:
        result = result.bind(angles) if name == "bind" else optimise(name, result)
    assert_same(result, circuit, angles)


@pytest.mark.parametrize("planner", [tree_plan, flow_plan, balanced_plan])
@half
@given(any_circuit, seeds, st.booleans())
def test_every_extraction_is_exact_even_where_it_would_not_be_kept(planner, circuit, seed, rescale):
    circuit = circuit.bind(draw_angles(circuit, seed)) if rescale else circuit
    result = extract(planner(simplify(read_circuit(circuit)), rescale))
    result = replace(result, boxes=circuit.boxes, slots=circuit.slots)
    result.verify()
    assert_same(result, circuit, draw_angles(circuit, seed))


@given(sparse())
def test_the_scheduler_keeps_the_tensor_and_counts_its_live_qubits(circuit):
    width, ops = narrowest_order(circuit)
    assert_same(replace(circuit, ops=tuple(ops)), circuit)
    assert_same(optimise("reuse-qubits", circuit), circuit)
    alive, most = set(circuit.inputs), len(circuit.inputs)
    for name, qubits, _ in ops:
        alive |= set(qubits)
        most = max(most, len(alive))
        alive -= set(qubits) if name in ("postselect", "discard") else set()
    assert max(most, len(circuit.outputs)) <= width


def adjectives(count):
    types = (parse_type("n n.l"),) * count + (parse_type("n"),)
    return Pregroup(("w",) * len(types), types, tuple((2 * i + 1, 2 * i + 2) for i in range(count))).to_diagram()


@pytest.mark.parametrize("bend", ["", "bend-cups,"])
def test_a_long_chain_takes_two_qubits_and_one_cx_a_word(bend):
    cost = Cost.of(optimise(f"{bend}iqp,zx,reuse-qubits", adjectives(1500)))
    assert (cost.width, cost.cx, cost.postselections) == (2, 1500, 1500)


def test_reuse_finds_a_narrow_order_for_any_ansatz():
    assert optimise("bend-cups,sim14,reuse-qubits", adjectives(400)).width == 3


def test_parallel_edges_merge():
    types = tuple(map(parse_type, ["n", "n.r s", "s.r n.r.r n.r s"]))
    diagram = Pregroup(("owls", "hunt", "well"), types, ((0, 5), (1, 4), (2, 3))).to_diagram()
    assert Cost.of(optimise("iqp,zx", diagram)).cx == 3


def test_rescaling_gains_the_singular_value_of_each_edge_and_keeps_every_gate():
    circuit = optimise("iqp,zx", adjectives(3)).bind([0.9, 2.0, 5.0, 0.1, 0.2, 0.3])
    rescaled = optimise("rescale-edges", circuit)
    norms = [np.linalg.norm(np.exp(0.25j * t * np.array([[1, -1], [-1, 1]])), 2) / 2 for t in (0.9, 2.0, 5.0)]
    assert np.exp(rescaled.log_scale - circuit.log_scale) == pytest.approx(np.prod(norms))
    assert Cost.of(rescaled).cx == 3


def test_a_swap_becomes_a_renaming_of_the_outputs():
    result = optimise("peephole", Circuit(2, (Op("x", (0,)), Op("swap", (0, 1)), Op("x", (1,))), (0, 1)))
    assert (result.ops, result.outputs) == ((), (1, 0))


def test_a_controlled_rotation_by_one_turn_stays():
    circuit = Circuit(2, (Op("crz", (0, 1), Angle(np.pi)),) * 2, (0, 1), inputs=(0, 1))
    assert optimise("peephole", circuit).ops == (Op("crz", (0, 1), Angle(2 * np.pi)),)
