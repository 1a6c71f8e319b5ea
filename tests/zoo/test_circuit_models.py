import json
import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from qiskit import qasm2
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector, partial_trace
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from qnlpc import Compiler, Model, train
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.errors import InputError
from qnlpc.zoo.ambiguity import Senses
from qnlpc.zoo.bag_of_words import adder
from qnlpc.zoo.born import BornMachine
from qnlpc.zoo.encodings import AmplitudeMap, ZZMap

PAIRS = [tuple(pair.split("-")) for pair in "a-u b-u c-v d-v b-w c-w e-x b-y f-z g-t".split()]  # noqa: SIM905


def qiskit_probabilities(program, outputs):
    circuit = qasm2.loads(program)
    measured = {
        circuit.find_bit(op.clbits[0]).index: circuit.find_bit(op.qubits[0]).index for op in circuit if op.clbits
    }
    circuit.remove_final_measurements()
    return Statevector(circuit).probabilities([measured[bit] for bit in reversed(outputs)])


def measured(circuit):
    compiler = Compiler(level=0)
    program, manifest = compiler.qasm_with_manifest(compiler.parse([circuit])[0])
    return qiskit_probabilities(program, manifest["outputs"])


def test_the_adder_matches_its_closed_form():
    a, b = 0.3, 0.55
    two = math.cos(a) ** 2 * math.sin(b) ** 2 + math.sin(a) ** 2 * math.cos(b) ** 2
    assert measured(adder([2 * a, 2 * b]))[1] == pytest.approx(two)
    angles = np.random.default_rng(0).uniform(0, 3, 7).tolist()
    assert measured(adder(angles))[1] == pytest.approx((1 - np.cos(angles).prod()) / 2)


def test_the_bag_of_words_is_naive_bayes_on_any_number_of_topics(topical):
    rows, texts = topical(31), [text for text, _ in topical(9, seed=1)] + ["nothing known", "soup reef " * 400]
    counter = CountVectorizer(token_pattern=r"\w+")
    sizes = np.array([count + 1 for _, count in sorted(Counter(topic for _, topic in rows).items())])
    bayes = MultinomialNB(class_prior=sizes / sizes.sum())
    bayes.fit(counter.fit_transform(text for text, _ in rows), [topic for _, topic in rows])
    found = [prediction.probabilities for prediction in train(rows, kind="quantum-bow").predict(texts)]
    assert np.allclose(found, bayes.predict_proba(counter.transform(texts)))


@pytest.mark.parametrize(
    "kind", ["quantum-bow", "quantum-bow(weights=counts,words=18)", "qsvm(dimension=3)", "qsvm(encoding=amplitude)"]
)
def test_circuits_give_what_the_closed_form_gives(qnlpc, write, topical, vectors, kind):
    extra = ["--vectors", vectors] * kind.startswith("qsvm")
    qnlpc("train", write("train.txt", [row[::-1] for row in topical(24)]), "--kind", kind, "-o", "m", *extra)
    write("test.txt", [row[::-1] for row in topical(3, seed=1)])
    closed, exact, shots = (
        qnlpc("predict", "test.txt", "--model", "m", "--json", *options).rows
        for options in ([], ["--backend", "numpy"], ["--backend", "numpy", "--shots", 100_000])
    )
    assert [row["label"] for row in closed] == [row["label"] for row in shots] == ["food", "code", "sea"]
    assert np.allclose([row["probabilities"] for row in closed], [row["probabilities"] for row in exact])


@pytest.mark.parametrize("kind", ["quantum-bow(words=18)", "qsvm(dimension=3)"])
def test_a_circuit_model_compiles_and_runs(qnlpc, write, topical, tmp_path, kind):
    train(topical(24), kind=kind).save(tmp_path / "m")
    write("text.txt", [["Soup and bread"]])
    qnlpc("compile", "text.txt", "--model", "m", "-O0", "-o", "out")
    entry = json.loads((tmp_path / "out/manifest.json").read_text())["sentences"][0]
    wanted = qiskit_probabilities((tmp_path / "out" / entry["file"]).read_text(), entry["outputs"])
    assert wanted[0] < 0.99
    assert np.allclose(qnlpc("run", "text.txt", "--model", "m", "--json").rows[0]["probabilities"], wanted)
    found = qnlpc("run", "text.txt", "--model", "m", "--json", "--backend", "aer", "--shots", 4000).rows[0]
    assert np.allclose(found["probabilities"], wanted, atol=0.04)
    assert Model.load(tmp_path / "m").predict("Soup and bread")[0].unseen == []


def test_the_zz_map_is_qiskits():
    points = np.random.default_rng(0).normal(size=(3, 4))
    circuit = zz_feature_map(4, reps=2, entanglement="linear")
    theirs = np.array([Statevector(circuit.assign_parameters(point)).reverse_qargs().data for point in points])
    assert np.allclose(abs((ZZMap().states(points).conj() * theirs).sum(1)), 1)


@pytest.mark.parametrize("dimension", [1, 2, 5, 16])
def test_amplitude_encoding_keeps_signs(dimension):
    vector = np.random.default_rng(dimension).normal(size=dimension)
    width = AmplitudeMap().width(dimension)
    program = Compiler(level=0).qasm(
        Compiler().parse([Circuit(width, tuple(AmplitudeMap().gates(vector)), tuple(range(width)))])[0]
    )
    state = Statevector(qasm2.loads(program).remove_final_measurements(inplace=False)).reverse_qargs().data
    assert np.allclose(state[:dimension], vector / np.linalg.norm(vector))


def test_the_born_machines_state_holds_unequal_frequencies():
    machine = BornMachine([*PAIRS, *PAIRS[:2] * 3])
    assert machine.width == 6
    assert measured(machine.exact_circuit()).reshape(8, 8)[0, 0] == pytest.approx(4 / 16)
    assert np.allclose(measured(machine.exact_circuit()), machine.probabilities.ravel())
    for ours, traced in zip(machine.partial_traces(), ([0, 1, 2], [3, 4, 5])):
        assert np.allclose(ours, partial_trace(Statevector(machine.state), traced).data[:7, :7])
    drawn = Counter(machine.sample(4000))
    assert drawn.keys() == set(PAIRS)
    assert drawn["a", "u"] == pytest.approx(1000, abs=100)


def test_the_born_machine_fits_ten_pairs():
    machine = BornMachine(PAIRS)
    fit = machine.fit()
    found = measured(fit.circuit)[machine.probabilities.ravel() > 0]
    assert fit.divergence == pytest.approx(np.mean(np.log(0.1 / found)), abs=1e-9)
    assert fit.divergence < 0.05
    assert sum(pair in PAIRS for pair in machine.sample(200, fit.probabilities)) > 180


def test_the_born_machines_fit_does_not_depend_on_a_lucky_seed():
    machine = BornMachine(PAIRS)
    assert max(machine.fit(seed=seed).divergence for seed in range(12)) < 0.05


def test_a_verb_picks_a_sense():
    senses = Senses(
        {"Borneo": ["place"], "Java": ["place", "tech"]}, {"visit": {"place": "event"}, "learn": {"tech": "skill"}}
    )
    phrases = [(verb, noun) for verb in ("visit", "learn") for noun in ("Borneo", "Java")]
    assert [senses.resolve(*phrase) for phrase in phrases] == [{"event": 1}, {"event": 1}, {}, {"skill": 1}]
    assert [measured(senses.circuit(*phrase))[1] for phrase in phrases] == pytest.approx([1, 0.5, 0, 0.5])
    with pytest.raises(InputError, match="did you mean 'Java'"):
        senses.circuit("learn", "Jav")


@pytest.mark.parametrize("repeats", [1, 30, 600])
def test_adders_tell_long_texts_apart(qnlpc, write, topical, repeats):
    train(topical(24), kind="quantum-bow").save("m")
    write("test.txt", [[f"{text} " * repeats] for text, _ in topical(3, seed=1)])
    closed, exact, shots = (
        qnlpc("predict", "test.txt", "--model", "m", "--json", "-O0", *options).rows
        for options in ([], ["--backend", "jit"], ["--shots", 8192])
    )
    assert [row["label"] for row in closed] == [row["label"] for row in shots] == ["food", "code", "sea"]
    assert np.allclose([row["probabilities"] for row in closed], [row["probabilities"] for row in exact])


@pytest.mark.parametrize("kind", ["quantum-bow", "qsvm(dimension=2)"])
def test_a_label_that_the_shots_leave_open_is_not_printed_as_certain(qnlpc, write, topical, kind):
    train(topical(24), kind=kind).save("m")
    rows = topical(12, seed=1)
    write("test.txt", [[f"{first} {second} " * 10] for (first, _), (second, _) in pairwise(rows)])
    closed, shots = (
        qnlpc("predict", "test.txt", "--model", "m", "--json", *more).rows for more in ([], ["--shots", 5])
    )
    wrong = [max(row["probabilities"]) for row, right in zip(shots, closed) if row["label"] != right["label"]]
    assert wrong and max(wrong) < 0.95
