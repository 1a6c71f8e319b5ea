"""lambeq is the oracle here: for conversions, for ansätze with their options, and for rewrite rules."""

import numpy as np
import pytest
from oracles import circuit_amplitudes

from qnlpc import Compiler, QnlpcError
from qnlpc.interop.lambeq import angles_from_lambeq, from_lambeq, to_lambeq
from qnlpc.ir import Pregroup, parse_type
from qnlpc.passes import PassManager

lambeq = pytest.importorskip("lambeq")
grammar, quantum = lambeq.backend.grammar, lambeq.backend.quantum
N, S = grammar.Ty("n"), grammar.Ty("s")


def sentence(text):
    """Build `word:type, ...` in lambeq, with a cup wherever two neighbouring wires cancel."""
    words = [
        grammar.Word(name.strip(), grammar.Ty().tensor(*[grammar.Ty(atom, z=z) for atom, z in parse_type(type_)]))
        for name, type_ in (entry.split(":") for entry in text.split(","))
    ]
    diagram = grammar.Id().tensor(*words)
    while found := [i for i in range(len(diagram.cod) - 1) if diagram.cod[i].r == diagram.cod[i + 1]]:
        diagram = diagram.then_at(grammar.Cup(*diagram.cod[found[-1] : found[-1] + 2]), found[-1])
    return diagram


PLAIN = sentence("owls:n, hunt:n.r s n.l, small:n n.l, snow_mice:n")
RULES = {
    "determiner": "The:n n.l, owl:n, flies:n.r s",
    "auxiliary": "owls:n, will:n.r s s.l n, fly:n.r s",
    "connector": "but:s s.l, owls:n, fly:n.r s",
    "preadverb": "owls:n, often:n.r s s.l n, fly:n.r s",
    "postadverb": "owls:n, fly:n.r s, well:s.r n.r.r n.r s",
    "prepositional_phrase": "owls:n, fly:n.r s, at:s.r n.r.r n.r s n.l, night:n",
    "subject_rel_pronoun": "owls:n, that:n.r n s.l n, fly:n.r s",
    "object_rel_pronoun": "mice:n, that:n.r n n.l.l s.l, owls:n, hunt:n.r s n.l",
    "coordination": "owls:n, fly:n.r s, and:s.r n.r.r n.r s s.l n, sing:n.r s",
    "curry": "owls:n, fly:n.r s, at:s.r n.r.r n.r s n.l, night:n",
}


def trained(circuit):
    symbols = sorted(circuit.free_symbols)
    return dict(zip(symbols, np.random.default_rng(0).uniform(-1, 1, len(symbols))))


def their_weights(circuit, weights):
    bound = circuit.lambdify(*weights)(*weights.values())
    if bound.is_mixed:
        size = 2 ** len(bound.cod)
        order = [*range(0, 2 * len(bound.cod), 2), *range(1, 2 * len(bound.cod), 2)]
        return bound.eval().transpose(order).reshape(size, size).diagonal().real
    return abs(bound.eval().ravel()) ** 2


def our_weights(ir, weights, **options):
    """From the exact backend, after checking that the optimised circuit agrees with it."""
    compiler = Compiler(params=angles_from_lambeq(weights), level=3, **options)
    (parsed,) = compiler.parse([ir])
    (result,) = compiler.run([parsed], "numpy")
    exact = result.probabilities * np.exp(result.log_norm)
    np.testing.assert_allclose((abs(circuit_amplitudes(compiler.circuit(parsed))) ** 2).sum(1), exact, atol=1e-12)
    return exact


def test_a_sentence_goes_in_and_comes_out_the_same():
    assert to_lambeq(from_lambeq(PLAIN)) == PLAIN
    crossed = Pregroup(tuple("abcd"), tuple(map(parse_type, ["n", "s", "n.r", "s.r s"])), ((0, 2), (1, 3))).to_diagram()
    assert from_lambeq(to_lambeq(crossed)) == crossed


@pytest.mark.parametrize(
    ("name", "theirs", "ours"),
    [
        ("IQP", {}, "iqp"),
        ("IQP", {"n_ancillas": 1}, "iqp(ancillas=1)"),
        ("Sim4", {"n_ancillas": 1, "discard": True}, "sim4(ancillas=1, discard=true)"),
        ("Sim9", {"n_single_qubit_params": 1}, "sim9(rotations=1)"),
        ("Sim9Cx", {}, "sim9cx"),
        ("Sim4", {"n_ancillas": 1, "postselection_basis": quantum.H}, "sim4(ancillas=1, basis=x)"),
        ("Sim14", {}, "sim14"),
        ("Sim15", {}, "sim15"),
        ("StronglyEntangling", {"ranges": [1]}, "strongly-entangling(ranges=[1])"),
    ],
)
def test_trained_weights_give_lambeqs_numbers_from_diagram_and_from_circuit(name, theirs, ours):
    diagram = sentence("owls:n, hunt:n.r s n.l, mice:n")
    circuit = getattr(lambeq, f"{name}Ansatz")({N: 1, S: 1}, n_layers=1, **theirs)(diagram)
    weights = trained(circuit)
    expected = their_weights(circuit, weights)
    np.testing.assert_allclose(our_weights(from_lambeq(diagram), weights, ansatz=ours), expected, atol=1e-12)
    np.testing.assert_allclose(our_weights(from_lambeq(circuit), weights), expected, atol=1e-12)


@pytest.mark.parametrize("text", ["owls:n, hunt:n.r s n.l, small:n n.l, mice:n", RULES["subject_rel_pronoun"]])
def test_diagrams_and_circuits_after_lambeqs_cup_removal(text):
    diagram = lambeq.RemoveCupsRewriter()(sentence(text))
    circuit = lambeq.Sim4Ansatz({N: 2, S: 1}, n_layers=1)(diagram)
    weights = trained(circuit)
    expected = their_weights(circuit, weights)
    np.testing.assert_allclose(our_weights(from_lambeq(diagram), weights, ansatz="sim4", qubits="n=2"), expected)
    np.testing.assert_allclose(our_weights(from_lambeq(circuit), weights), expected)


@pytest.mark.parametrize("before", ["", "bend-cups"])
@pytest.mark.parametrize("rule", RULES)
def test_each_rewrite_means_what_lambeqs_does(rule, before):
    diagram = sentence(RULES[rule])
    rewritten = lambeq.Rewriter([rule])(diagram)
    assert rewritten != diagram
    circuit = lambeq.Sim4Ansatz({N: 1, S: 1}, n_layers=1)(rewritten)
    weights = trained(circuit)
    ours = PassManager(verify_each=True).run(f"{before},{rule.replace('_', '-')}", from_lambeq(diagram))
    np.testing.assert_allclose(our_weights(ours, weights, ansatz="sim4"), their_weights(circuit, weights))


def test_an_optimised_circuit_goes_back_into_a_lambeq_model():
    circuit = lambeq.IQPAnsatz({N: 1, S: 1}, n_layers=1)(PLAIN)
    model = lambeq.NumpyModel.from_diagrams([circuit])
    model.weights = np.array(list(trained(circuit).values()))
    compiler = Compiler(params=angles_from_lambeq(model))
    for source in (circuit, PLAIN):
        optimised = to_lambeq(compiler.lowered(compiler.parse([from_lambeq(source)])[0]))
        assert sum(isinstance(box, quantum.Bra) for box in optimised.boxes) == 3
        np.testing.assert_allclose(*model.get_diagram_output([optimised, circuit]))


def test_a_classical_model_runs_on_our_backend():
    dimensions = {N: lambeq.backend.tensor.Dim(3), S: lambeq.backend.tensor.Dim(2)}
    network = lambeq.TensorAnsatz(dimensions)(PLAIN)
    model = lambeq.PytorchModel.from_diagrams([network])
    model.initialise_weights()
    compiler = Compiler(params=angles_from_lambeq(model), ansatz="tensor", dimensions="n=3,s=2")
    (result,) = compiler.run(compiler.parse([from_lambeq(PLAIN)]), "numpy")
    squares = model([network])[0].detach().numpy() ** 2
    np.testing.assert_allclose(result.probabilities, squares / squares.sum(), atol=1e-5)


def test_every_lambeq_gate_is_read_and_written():
    q = quantum
    circuit = q.Ket(0, 1, 0) >> q.H @ q.Ry(0.1) @ q.H >> q.S @ q.T.dagger() @ q.Y >> q.CCX >> q.CCZ
    circuit >>= q.Controlled(q.Ry(0.3), -2) >> q.CY @ q.S.l >> q.SWAP @ q.Scalar(0.5j) @ q.Bra(1)
    ours = from_lambeq(circuit)
    np.testing.assert_allclose(circuit_amplitudes(ours).ravel(), circuit.eval().ravel(), atol=1e-12)
    np.testing.assert_allclose(to_lambeq(ours).eval(), circuit.eval(), atol=1e-12)


def test_a_sentence_stands_for_its_diagram_and_other_things_are_refused():
    assert to_lambeq(Compiler().parse([from_lambeq(PLAIN)])[0]) == PLAIN
    with pytest.raises(QnlpcError, match="not a str"):
        to_lambeq("owls hunt mice")
    with pytest.raises(QnlpcError, match="not a NoneType"):
        from_lambeq(None)


def test_a_missing_weight_is_an_error():
    with pytest.raises(QnlpcError, match="the lambeq model has no angles for 'owls'"):
        our_weights(from_lambeq(PLAIN), {})
