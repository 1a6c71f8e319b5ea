import json

import numpy as np
import pytest
from oracles import circuit_amplitudes

from qnlpc import Compiler
from qnlpc.corpus import Layout
from qnlpc.similarity import ClosestVector
from qnlpc.similarity.amplification import Round, round_distribution
from qnlpc.similarity.search import ClassSearch, find_maximum, plain_shots

EXAMPLES = "a owls hunt\na owls sleep\nb mice hide\nb mice sleep\nc fish swim\nc fish hide\n"


def dense_round(round_, chances):
    """The textbook algorithm, with a rotation of one qubit in place of each class's query."""
    size = 2**round_.bits
    fourier = np.exp(-2j * np.pi * np.outer(range(size), range(size)) / size)
    start = []
    for number in np.resize(round_.classes, 2 ** int(np.ceil(np.log2(len(round_.classes))))):
        state = np.sqrt([1 - chances[number], chances[number]])
        grover = (2 * np.outer(state, state) - np.eye(2)) @ np.diag([1, -1])
        start.append(fourier @ [np.linalg.matrix_power(grover, power) @ state for power in range(size)])
    state = start = np.array(start) / np.linalg.norm(start)
    signs = np.array([[-1 if round_.threshold < y < size - round_.threshold else 1] for y in range(size)])
    for _ in range(round_.iterations):
        state = 2 * start * np.vdot(start, signs * state) - signs * state
    return (abs(state) ** 2).sum(2)


@pytest.mark.parametrize(
    "round_",
    [
        Round((1,), 4),
        Round((0, 1, 2), 3, 1, 1),
        Round((0, 1, 2, 3), 5, 9, 3),
        Round((3,), 2, 0, 1),
        Round((0,), 2, 0, 2),
    ],
    ids=str,
)
def test_the_closed_form_agrees_with_dense_matrices(round_):
    chances = np.array([0.0, 0.3, 0.82, 1.0])
    assert round_distribution(round_, chances) == pytest.approx(dense_round(round_, chances))


@pytest.mark.parametrize(
    ("options", "round_"),
    [
        ({"reader": "spiders"}, Round((2,), 4)),
        ({"reader": "spiders"}, Round((0, 1, 2), 3, 1, 1)),
        ({"reader": "sequential"}, Round((0, 1), 2, 0, 2)),
        ({"reader": "sequential", "level": 0}, Round((0, 2), 3, 2, 1)),
    ],
    ids=str,
)
def test_the_qasm_on_aer_agrees_with_dense_matrices(tmp_path, on_aer, options, round_):
    (tmp_path / "e.txt").write_text(EXAMPLES)
    compiler = Compiler(qubits="s=2" if len(round_.classes) == 2 else 1, **options)
    classes = ClosestVector(compiler, list(compiler.read(tmp_path / "e.txt", layout=Layout(labelled=True))))
    compiler = classes.compiler
    sentence = compiler.sentence("owls hide")
    plain = compiler.circuit(sentence)
    amplitudes = circuit_amplitudes(plain) / np.exp(plain.log_scale)
    states = [circuit_amplitudes(compiler.circuit(each))[:, 0] for each in classes.classes]
    expected = dense_round(round_, [np.linalg.norm(state.conj() @ amplitudes) ** 2 for state in states]).ravel()
    circuit = ClassSearch(classes).circuit(sentence, round_)
    circuit.ir.verify()
    program, manifest = compiler.qasm_with_manifest(circuit)
    found = on_aer(program, manifest["outputs"][: round_.index_bits + round_.bits], 50_000)
    assert not manifest["postselect"] and found == pytest.approx(expected, abs=0.01)


def drawing(chances, random):
    def shot(round_):
        distribution = round_distribution(round_, chances).ravel()
        return random.choice(len(distribution), p=distribution)

    return shot


def test_the_search_finds_the_greatest_in_fewer_queries_than_estimating_every_class():
    random, right, queries = np.random.default_rng(0), 0, 0
    for _ in range(20):
        chances = random.uniform(0, 0.5, 128)
        chances[best := random.integers(128)] = 0.9
        found, _, rounds = find_maximum(drawing(chances, random), 128, 7, random)
        right, queries = right + (found == best), queries + sum(each.queries for each in rounds)
    assert right >= 19 and queries / 20 < 128 * 3 * Round((0,), 7).queries


def test_plain_sampling_is_as_precise_as_its_count_claims():
    hits = np.random.default_rng(0).binomial(shots := plain_shots(8), 0.3, 10_000)
    errors = np.arcsin(np.sqrt(hits / shots)) - np.arcsin(0.3**0.5)
    assert np.mean(abs(errors) < np.pi / 2**8) == pytest.approx(0.906, abs=0.015)


def test_the_command(qnlpc, tmp_path):
    (tmp_path / "e.txt").write_text(EXAMPLES)
    (tmp_path / "t.txt").write_text("mice hide\n")
    options = [
        "--examples",
        "e.txt",
        "--reader",
        "sequential",
        "--qubits",
        "s=2",
        "--labels",
        "a",
        "--labels",
        "b",
        "--labels",
        "c",
    ]
    command = ["similar", "closest-class", *options, "--json"]
    exact, searched = qnlpc(*command, "e.txt").rows, qnlpc(*command, "e.txt", "--search", "--bits", 12)
    assert [row["label"] for row in searched.rows] == [row["label"] for row in exact] == list("aabbcc")
    for ours, theirs in zip(searched.rows, exact):
        assert ours["overlap"] == pytest.approx(max(theirs["overlaps"].values()), abs=0.01)
        assert ours["queries"] < ours["sampling_queries"]
    assert "plain sampling would need" in searched.err
    small = [*command, "t.txt", "--search", "--bits", 2]
    assert qnlpc(*small, "--backend", "aer").rows[0]["label"] == "b"
    qnlpc(*small, "-o", "out")
    assert "2-bit estimate" in json.loads((tmp_path / "out/manifest.json").read_text())["sentences"][0]["text"]
    assert "goes with --search" in qnlpc(*command, "t.txt", "--bits", 2, status=2).err
    assert "fewer bits" in qnlpc(*command, "t.txt", "--search", "--bits", 20, "-o", "out", status=1).err
