import json
import re
from collections import Counter

import numpy as np
import pytest
import qiskit.qasm2
import qiskit.qasm3
from devices.mock_services import distribution, tket_distribution
from hypothesis import given
from oracles import circuit_weights, gate_matrix, qiskit_weights
from strategies import circuits

from qnlpc.backends.braket import BraketTemplate
from qnlpc.backends.devices.ion_gates import in_ion_gates
from qnlpc.ir.circuit import Angle, Circuit, Op
from qnlpc.ir.gates import GATES

NATIVE = {
    "H2-1": {"phasedx", "rz", "rzz"},
    "Helios-1": {"rx", "rz", "rzz"},
    "fake_bogota": {"rz", "sx", "x", "cx"},
    "fake_osaka": {"rz", "sx", "x", "ecr"},
}


def compiled(qnlpc, corpus, folder, *options):
    qnlpc("compile", *corpus.arguments, "-o", folder, *options)
    entries = json.loads((folder / "manifest.json").read_text())["sentences"]
    return [((folder / e["file"]).read_text(), e, p) for e, p in zip(entries, corpus.expected, strict=True)]


def postselected(chances, entry):
    weights = np.zeros(2 ** len(entry["outputs"]))
    for bits, chance in chances.items():
        if all(bits[int(bit)] == str(value) for bit, value in entry["postselect"].items()):
            weights[int("".join(bits[bit] for bit in entry["outputs"]), 2)] += chance
    return weights / weights.sum()


@pytest.mark.parametrize(("target", "version"), [*((name, 2) for name in NATIVE), ("H2-1", 3), ("fake_bogota", 3)])
def test_qasm_is_native_routed_and_means_the_same(qnlpc, corpus, tmp_path, target, version):
    for text, entry, expected in compiled(qnlpc, corpus, tmp_path, "--target", target, "--emit", f"qasm{version}"):
        circuit = qiskit.qasm2.loads(text, strict=True) if version == 2 else qiskit.qasm3.loads(text)
        assert set(circuit.count_ops()) <= NATIVE[target] | {"measure", "reset"}
        pairs = [[circuit.find_bit(q).index for q in step.qubits] for step in circuit.data if len(step.qubits) == 2]
        assert len(pairs) == entry["two_qubit_gates"]
        if target == "fake_bogota":
            assert all(abs(a - b) == 1 for a, b in pairs) and entry["max_shots"] == 8192
        weights = qiskit_weights(circuit, entry["postselect"], entry["outputs"])
        assert weights / weights.sum() == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("target", ["H2-1", "fake_bogota"])
def test_tket(qnlpc, corpus, tmp_path, target):
    from pytket import Circuit

    for text, entry, expected in compiled(qnlpc, corpus, tmp_path, "--target", target, "--emit", "tket"):
        circuit = Circuit.from_dict(json.loads(text))
        places = [list(map(str, circuit.bits)).index(name) for name in entry["bits"]]
        chances = {"".join(bits[p] for p in places): chance for bits, chance in tket_distribution(circuit).items()}
        assert postselected(chances, entry) == pytest.approx(expected, abs=1e-7)


def test_pytket_finds_in_h2_qasm_the_gates_that_the_manifest_counts(qnlpc, corpus, tmp_path):
    from pytket.extensions.quantinuum import QuantinuumBackend
    from pytket.qasm import circuit_from_qasm_str

    for text, entry, _ in compiled(qnlpc, corpus, tmp_path, "--target", "H2-1"):
        loaded = QuantinuumBackend("H2-1").get_compiled_circuit(circuit_from_qasm_str(text), optimisation_level=0)
        assert loaded.n_2qb_gates() == entry["two_qubit_gates"] > 0


@given(circuits(discards=True))
def test_ion_gates_keep_the_odds_with_one_pulse_between_zz_gates(circuit):
    angles = [0.4, -1.3, 2.2]
    native = in_ion_gates(circuit.bind(angles))
    assert circuit_weights(native) == pytest.approx(circuit_weights(circuit, angles), abs=1e-9)
    assert {op.name for op in native.ops} <= {"rx", "rz", "rzz", "postselect", "discard", "reset"}
    for qubit in range(native.width):
        assert "rx rx" not in " ".join(op.name for op in native.ops if qubit in op.qubits and op.name != "rz")


def braket_chances(text):
    from braket.default_simulator import StateVectorSimulator
    from braket.ir.openqasm import Program

    assert len(re.findall(r"^bit\[", text, re.MULTILINE)) == 1 and "include" not in text
    np.random.seed(0)
    rows = StateVectorSimulator().run_openqasm(Program(source=text), shots=20_000).measurements
    return Counter(map("".join, rows))


def test_braket_runs_its_dialect(qnlpc, corpus, tmp_path):
    for text, entry, expected in compiled(qnlpc, corpus, tmp_path, "--emit", "braket"):
        assert postselected(braket_chances(text), entry) == pytest.approx(expected, abs=0.025)


def test_braket_knows_every_gate():
    ops = [
        op
        for place, (name, gate) in enumerate(GATES.items())
        for op in (
            Op("ry", (place % 3,), Angle(0.3 * place + 0.1)),
            Op(name, tuple((place + n) % 3 for n in range(gate.width)), Angle(1.1) if gate.frequency else None),
        )
    ]
    template = BraketTemplate(circuit := Circuit(3, tuple(ops), (2, 0, 1)), 3)
    chances = braket_chances(template.bound(()))
    assert postselected(chances, template.manifest) == pytest.approx(circuit_weights(circuit), abs=0.012)


def test_qir_passes_the_helios_compiler_and_means_the_same(qnlpc, corpus, tmp_path):
    import pyqir
    import qir_qis

    for text, entry, expected in compiled(qnlpc, corpus, tmp_path, "--emit", "qir", "-O1"):
        qir_qis.validate_qir(bitcode := qir_qis.qir_ll_to_bc(text))
        assert qir_qis.qir_to_qis(bitcode)
        [main] = filter(pyqir.is_entry_point, pyqir.Module.from_ir(pyqir.Context(), text).functions)
        steps = []
        for call in main.basic_blocks[0].instructions:
            if isinstance(call, pyqir.Call) and (gate := re.fullmatch("__quantum__qis__(r.+)__body", call.callee.name)):
                steps.append((gate_matrix(gate[1], call.args[0].value), list(map(pyqir.ptr_id, call.args[1:]))))
        # At this level nothing is reset, so the plain program says which qubit each bit measures.
        [sentence] = [s for s in corpus.compiler().read(corpus.path) if s.line == entry["line"]]
        circuit = corpus.compiler(level=1).circuit(sentence)
        measured = [op.qubits[0] for op in circuit.ops if op.name == "postselect"] + list(circuit.outputs)
        steps += [("measure", [qubit], bit) for bit, qubit in enumerate(measured)]
        assert postselected(distribution(steps, len(measured)), entry) == pytest.approx(expected, abs=1e-7)


def test_h2s_own_check_takes_our_qir_but_refuses_loops(qnlpc, corpus, tmp_path):
    qircheck = pytest.importorskip("quantinuum_qircheck", reason="it has no release for this Python").qircheck
    for text, _, _ in compiled(qnlpc, corpus, tmp_path, "--emit", "qir", "--target", "H2-1"):
        qircheck(text)
    for text, _, _ in compiled(qnlpc, corpus, tmp_path, "--emit", "qir-rus"):
        with pytest.raises(ValueError, match="Found loop"):
            qircheck(text)


def test_text_stays_inside_its_comment(qnlpc, tmp_path):
    (tmp_path / "odd.jsonl").write_text(json.dumps({"words": ["a\nx q[0];\u2028b"], "types": [["s"]], "cups": []}))
    for options in (["--target", "H2-1"], ["--emit", "qir"]):
        assert not re.search("^x q", qnlpc("compile", "odd.jsonl", *options).out, re.MULTILINE)


def test_limits_and_bad_usage(qnlpc, corpus):
    assert "needs 6 qubits" in qnlpc("compile", *corpus.arguments, "--target", "fake_bogota", "-O0", status=1).err
    assert "goes with" in qnlpc("compile", *corpus.arguments, "--target", "H2-1", "--emit", "ccg", status=2).err
    assert "QIR" in qnlpc("compile", *corpus.arguments, "--target", "aer", "--emit", "qir", status=2).err
    assert qnlpc("compile", *corpus.arguments, "--target", "aer").out == qnlpc("compile", *corpus.arguments).out
