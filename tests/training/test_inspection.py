"""States, explanations and `qnlpc inspect`."""

from pathlib import Path

import numpy as np
import pytest
from oracles import circuit_amplitudes, circuit_meaning
from qiskit import QuantumCircuit
from qiskit.quantum_info import DensityMatrix, Operator, Pauli

import qnlpc as library
from qnlpc.ir.errors import InputError, UsageError

GOOD, BAD = ["superb", "lovely", "clever"], ["dull", "awful", "weak"]
NOUNS = ["film", "plot", "cast", "music", "ending"]
ROWS = [(f"the {noun} is {word}", "good" if word in GOOD else "bad") for noun in NOUNS for word in GOOD + BAD]


@pytest.fixture(scope="module")
def model():
    return library.train(ROWS)


@pytest.mark.parametrize(
    "options",
    [{}, {"qubits": "s=2"}, {"reader": "sequential", "qubits": "s=2"}, {"reader": "tree-unibox", "discard": True}],
)
def test_a_state_is_that_of_the_circuit(options):
    compiler, text = library.Compiler(seed=2, level=0, **options), "Old owls hunt mice"
    ((_, state),) = compiler.states(text)
    amplitudes = circuit_amplitudes(compiler.circuit(text))
    weight = np.linalg.norm(amplitudes) ** 2
    density = amplitudes @ amplitudes.conj().T / weight
    assert state.density_matrix == pytest.approx(density) and state.log_norm == pytest.approx(np.log(weight), abs=1e-9)
    if amplitudes.shape[1] == 1:
        assert state.amplitudes == pytest.approx(circuit_meaning(compiler.circuit(text)) / np.sqrt(weight))
    else:
        assert state.amplitudes is None
    width = len(density).bit_length() - 1
    paulis = [["I" * qubit + axis + "I" * (width - 1 - qubit) for axis in "XYZ"] for qubit in range(width)]
    expected = [[DensityMatrix(density).expectation_value(Pauli(each)).real for each in row] for row in paulis]
    assert state.bloch_vectors == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    "options", [{}, {"reader": "discocat", "ansatz": "iqp"}, {"reader": "tree-unibox"}, {"ansatz": "tensor"}]
)
def test_shares_sum_to_the_answer_and_go_to_the_word_that_decides(options):
    trained = library.train(ROWS, **options)
    for each in library.explain(trained, ["the plot is dull", "the cast is superb"]):
        assert each.words == each.prediction.sentence.text.split()
        assert each.blank + each.shares.sum() == pytest.approx(each.prediction.probabilities.max(), abs=1e-4)
        assert options.get("ansatz") or each.shares.argmax() == 3


def test_the_share_of_a_lone_word_is_all_that_it_changes():
    trained = library.train(ROWS, reader="sequential", angle_map=False, epochs=20)
    (each,), (unknown,) = library.explain(trained, "xyzzy dull plugh"), trained.predict("xyzzy quux plugh")
    outcome = trained.labels.index(each.prediction.label)
    change = each.prediction.probabilities[outcome] - unknown.probabilities[outcome]
    assert each.shares == pytest.approx([0, change, 0], abs=1e-4)


def test_shares_of_real_values_of_pairs_and_of_long_texts(model):
    scores = library.train([(text, 9.5 if label == "good" else 2.5) for text, label in ROWS])
    (each,) = library.explain(scores, "the film is lovely")
    assert each.blank + each.shares.sum() == pytest.approx(each.prediction.label, abs=1e-3)
    pairs = library.train([(text, "the film is good", label) for text, label in ROWS])
    (each,) = library.explain(pairs, [("the film is awful", "the film is good")])
    assert each.words[each.shares.argmax()] == "awful:only first"
    (each,) = library.explain(model, "the film is dull and " * 6 + "weak")
    assert each.blank + each.shares.sum() == pytest.approx(each.prediction.probabilities.max(), abs=1e-4)


@pytest.mark.parametrize("texts", [None, [text for text, _ in ROWS]])
def test_the_words_that_matter_are_those_that_made_the_labels(model, texts):
    found = library.Inspector(model).top_words(texts, 3)
    assert {label: {word for word, _ in some} for label, some in found.items()} == {"good": {*GOOD}, "bad": {*BAD}}


def test_a_word_shows_its_gate_and_its_neighbours(model):
    (meaning,) = library.Inspector(model).word("Dull", 2)
    circuit, (a, b, c, d) = QuantumCircuit(2), meaning.angles
    for memory, sentence in [(a, b), (c, d)]:
        circuit.ry(memory, 1), circuit.ry(sentence, 0), circuit.cx(1, 0)
    assert meaning.gate == pytest.approx(Operator(circuit).reverse_qargs().data)
    assert meaning.state.amplitudes == pytest.approx(meaning.gate @ np.full(4, 0.5))
    assert {word for word, _ in meaning.nearest} == {"awful", "weak"}
    assert not library.Inspector(model).word("tedious")[0].is_seen


def test_words_of_other_models():
    inspector = library.Inspector(library.train(ROWS, reader="tree-unibox", ansatz="iqp", discard=True, epochs=2))
    (merge,), (word,) = inspector.word("UNIBOX"), inspector.word("film")
    assert merge.gate is None and merge.state.density_matrix.trace() == pytest.approx(1)
    assert word.state.amplitudes == pytest.approx(next(inspector.compiler.states("film"))[1].amplitudes)
    with pytest.raises(InputError, match="no word 'flim'; did you mean 'film'"):
        inspector.word("flim")
    with pytest.raises(UsageError, match="mean nothing on their own"):
        library.Inspector(library.train(ROWS, ansatz="iqp", epochs=2)).top_words()


def test_the_commands(qnlpc, model):
    model.save("m")
    Path("new.txt").write_text("the plot is weak\n")
    (facts,) = qnlpc("inspect", "m", "--json", "--top", 1).rows
    assert (facts["labels"], facts["words"], facts["reader"]["name"]) == (["bad", "good"], 13, "syntactic")
    assert facts["top_words"]["bad"][0][0] in BAD
    assert "bad: weak" in qnlpc("inspect", "m", "--texts", "new.txt").out
    assert "nearest: " in qnlpc("inspect", "m", "dull", r"$\x$", "--bloch", "b.svg").out and Path("b.svg").exists()
    (state,), (plain,) = (qnlpc("run", "new.txt", "--model", "m", "--json", *more).rows for more in (["--state"], []))
    assert [state["density_matrix"][at][at][0] for at in (0, 1)] == pytest.approx(plain["probabilities"])
    assert "neither a device nor shots" in qnlpc("run", "new.txt", "--state", "--shots", 9, status=2).err
    (row,) = qnlpc("predict", "new.txt", "--model", "m", "--explain", "--json").rows
    assert row["blank"] + sum(share for _, share in row["shares"]) == pytest.approx(row["probabilities"][0], abs=1e-4)


def test_kinds_without_diagrams(qnlpc):
    library.train(ROWS, kind="quantum-bow").save("m")
    assert {word for word, _ in qnlpc("inspect", "m", "--json", "--top", 3).rows[0]["top_words"]["bad"]} == {*BAD}
    assert "only a model of compiled diagrams" in qnlpc("inspect", "m", "dull", status=2).err
    Path("new.txt").write_text("the plot is weak\n")
    assert "only a model of the kind" in qnlpc("predict", "new.txt", "--model", "m", "--explain", status=2).err
