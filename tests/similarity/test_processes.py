import json

import numpy as np
import pytest
from oracles import circuit_amplitudes, gate_matrix, qasm_weights

from qnlpc import Compiler, Model
from qnlpc.ir import Angle, Box, Circuit, Op, parse_type
from qnlpc.ir.gates import GATES
from qnlpc.similarity import make_pairs, overlap_circuit, overlaps
from qnlpc.similarity.controlling import controlled, flip_where
from qnlpc.similarity.traces import exact_traces, trace_circuits

TEXTS = "owls hunt mice. mice sleep.", "foxes see owls. mice wait."
# Each gate of those texts, with its wires among foxes, mice and owls.
STEPS = [("hunt", [2, 1]), ("sleep", [1])], [("see", [0, 2]), ("wait", [1])]


@pytest.fixture
def lexicon(checkout):
    return str(checkout / "examples/lexicons/wildlife.lex")


def matrix(ops, width, angles=()):
    qubits = tuple(range(width))
    return circuit_amplitudes(Circuit(width, tuple(ops), qubits, inputs=qubits), angles).reshape(2**width, -1).T


def gate(compiler, word, wires, width):
    type_ = parse_type("n") * len(wires)
    own = compiler.ansatz.word_of(box := Box(word, type_, type_))
    ops = [op._replace(qubits=tuple(wires[qubit] for qubit in op.qubits)) for op in own.gates]
    return matrix(ops, width, compiler.angles.of(box, own.slots))


def dense_trace(compiler):
    u, v = (np.linalg.multi_dot([gate(compiler, *step, 3) for step in steps[::-1]]) for steps in STEPS)
    return np.trace(u.conj().T @ v) / 8


@pytest.mark.parametrize("name", GATES)
def test_every_gate_can_be_controlled(name):
    width, angle = GATES[name].width, 0.7 if GATES[name].frequency else None
    found = matrix(controlled([Op(name, tuple(range(1, width + 1)), angle and Angle(angle))], 0), width + 1)
    expected = np.kron(np.diag([1, 0]), np.eye(2**width)) + np.kron(np.diag([0, 1]), gate_matrix(name, angle))
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(("controls", "borrowed"), [(0, 0), (2, 0), (3, 1), (4, 1), (4, 2), (5, 1), (5, 3), (8, 1)])
def test_many_controls_leave_the_borrowed_qubits_alone(controls, borrowed):
    width, pattern = controls + 1 + borrowed, {qubit: qubit % 3 > 0 for qubit in range(controls)}
    bits = np.indices([2] * width).reshape(width, -1).astype(bool)
    expected = bits.copy()
    expected[controls] ^= (list(pattern.values()) == bits[:controls].T).all(1)
    for _, (*sources, target), _ in flip_where(pattern, controls, range(controls + 1, width)):
        bits[target] ^= bits[sources].all(0)
    assert (bits == expected).all()


@pytest.mark.parametrize("ansatz", ["sim14", "iqp", "strongly-entangling"])
def test_the_trace_agrees_with_dense_matrices(lexicon, ansatz):
    compiler = Compiler(reader="discocirc", lexicon=lexicon, ansatz=ansatz, layers=1)
    [pair], expected = make_pairs(compiler, [TEXTS], processes=True), dense_trace(compiler)
    assert min(abs(expected.real), abs(expected.imag)) > 1e-3
    assert next(exact_traces(compiler, [pair]))[1] == pytest.approx(expected)
    for circuit, part in zip(trace_circuits(compiler, pair), (expected.real, expected.imag)):
        circuit.ir.verify()
        assert qasm_weights(*compiler.qasm_with_manifest(circuit)) == pytest.approx([(1 + part) / 2, (1 - part) / 2])
    assert next(overlaps(compiler, [pair]))[1] == pytest.approx(abs(expected) ** 2)
    zero, one = qasm_weights(*compiler.qasm_with_manifest(overlap_circuit(compiler, pair)))
    assert (zero - one) / (zero + one) == pytest.approx(abs(expected) ** 2)


def test_the_traces_qasm_agrees_on_aer(qnlpc, lexicon, tmp_path, on_aer):
    expected = dense_trace(Compiler(reader="discocirc", lexicon=lexicon, layers=1, seed=3))
    command = ["similar", "estimate-trace", *TEXTS, "--lexicon", lexicon, "--layers", 1, "--seed", 3]
    qnlpc(*command, "-o", "out", "--no-reuse")
    entries = json.loads((tmp_path / "out/manifest.json").read_text())["sentences"]
    found = [on_aer((tmp_path / "out" / each["file"]).read_text(), each["outputs"], 200_000) for each in entries]
    assert [zero - one for zero, one in found] == pytest.approx([expected.real, expected.imag], abs=0.01)
    [exact], [sampled] = qnlpc(*command, "--json").rows, qnlpc(*command, "--json", "--backend", "aer").rows
    assert complex(exact["real"], exact["imaginary"]) == pytest.approx(expected)
    assert complex(sampled["real"], sampled["imaginary"]) == pytest.approx(expected, abs=0.05)
    assert sampled["real_interval"][0] < sampled["real"] < sampled["real_interval"][1]


@pytest.mark.parametrize("method", ["swap-test", "compute-uncompute"])
@pytest.mark.parametrize("options", [[], ["--ancillas", 1], ["--reader", "sequential"]], ids=str)
def test_shots_give_the_overlap_of_processes(qnlpc, lexicon, options, method):
    command = ["similar", "owls hunt mice", "owls see mice", "--processes", "--lexicon", lexicon, "--json", *options]
    [exact], [sampled] = qnlpc(*command).rows, qnlpc(*command, "--shots", 10**9, "--method", method).rows
    assert sampled["overlap"] == pytest.approx(exact["overlap"], abs=0.002)


def test_texts_act_alike_if_only_independent_sentences_change_places(qnlpc, lexicon):
    def modulus(*texts):
        return qnlpc("similar", "estimate-trace", *texts, "--lexicon", lexicon, "--json").rows[0]["modulus"]

    assert modulus("owls hunt mice. foxes sleep.", "foxes sleep. owls hunt mice.") == pytest.approx(1)
    assert modulus("owls hunt mice. mice sleep.", "mice sleep. owls hunt mice.") < 0.99


def test_what_has_no_trace_is_refused(qnlpc, lexicon):
    command = ["similar", "estimate-trace", "--lexicon", lexicon]
    assert "not unitary" in qnlpc(*command, *TEXTS, "--ancillas", 1, status=1).err
    assert "makes no text a process" in qnlpc(*command, *TEXTS, "--reader", "spiders", status=2).err
    assert "circuit ansatz" in qnlpc(*command, *TEXTS, "--ansatz", "tensor", status=2).err
    assert "trained model" in qnlpc(*command, "quietly", "often", status=1).err


def test_higher_order_words_compare_with_their_holes_open(qnlpc, lexicon, tmp_path):
    (tmp_path / "t.txt").write_text(
        "0 owls sleep quietly\n1 owls sleep often\n0 mice wait quietly\n1 mice wait often\n"
    )
    qnlpc("train", "t.txt", "--reader", "discocirc", "--lexicon", lexicon, "--restarts", 1, "--spread", 1, "-o", "m")
    compiler, expected = Compiler(model=Model.load("m")), 1
    for piece in ("open", "close"):
        u, v = (gate(compiler, f"{word}:{piece}", [0], 1) for word in ("quietly", "often"))
        expected *= np.trace(u.conj().T @ v) / 2
    [row] = qnlpc("similar", "estimate-trace", "quietly", "often", "--model", "m", "--json").rows
    assert complex(row["real"], row["imaginary"]) == pytest.approx(expected)
    compare = ["similar", "--processes", "--model", "m", "--json", "quietly"]
    assert qnlpc(*compare, "often").rows[0]["overlap"] == pytest.approx(abs(expected) ** 2)
    assert "same wires in the same way" in qnlpc(*compare, "sleep", status=1).err
    assert "as a gate or a frame" in qnlpc(*compare, "owls", status=1).err


@pytest.mark.parametrize("options", [{}, {"qubits": 2, "layers": 1}, {"ancillas": 1, "discard": False}], ids=str)
def test_two_nouns_after_a_text(qnlpc, lexicon, tmp_path, options):
    text = "owls hunt mice. foxes see owls."
    joint = Compiler(reader="discocirc(about='owls mice')", lexicon=lexicon, **options).circuit(text)
    size = 2 ** (len(joint.outputs) // 2)
    state = circuit_amplitudes(joint).reshape(size, size, -1)
    expected = (np.vdot(state, state.swapaxes(0, 1)) / np.vdot(state, state)).real
    (tmp_path / "t.txt").write_text(f"{text}\nowls sleep.\n")
    command = ["similar", "two-nouns", "owls", "mice", "t.txt", "--lexicon", lexicon]
    command += [f"--{name}={value}" for name, value in options.items()]
    found = qnlpc(*command, "--json", status=1)
    assert found.rows[0]["overlap"] == pytest.approx(expected) and "t.txt:2" in found.err and "no entity" in found.err
    [sampled] = qnlpc(*command, "--json", "--shots", 10**9, status=1).rows
    assert sampled["overlap"] == pytest.approx(expected, abs=0.01)
    qnlpc(*command, "-o", "out", status=1)
    [entry] = json.loads((tmp_path / "out/manifest.json").read_text())["sentences"]
    zero, one = qasm_weights((tmp_path / "out" / entry["file"]).read_text(), entry)
    assert (zero - one) / (zero + one) == pytest.approx(expected)
