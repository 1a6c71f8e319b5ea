"""A manifest's numbers are places in each host's own order of bits, however many registers there are."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import pytket
import qiskit.qasm2
import qiskit.qasm3
from oracles import circuit_weights, qiskit_weights
from pytket.backends.backendresult import BackendResult
from pytket.extensions.qiskit import AerBackend, tk_to_qiskit
from pytket.qasm import circuit_from_qasm_str
from pytket.utils.outcomearray import OutcomeArray
from qiskit_aer import AerSimulator

from qnlpc import Compiler, QnlpcError
from qnlpc.backends.devices.tket_backend import histogram
from qnlpc.interop.qiskit import from_qiskit
from qnlpc.interop.tket import from_tket, optimisation_pass
from qnlpc.ir import Circuit, Op, Pregroup, parse_type, to_text

# One bit, two registers, and twelve.
sizes = pytest.mark.parametrize("selected", [1, 34, 360])


def certain(selected):
    """A circuit with one outcome: a discarded 1, many post-selected zeros, and the outputs 110 from shuffled qubits."""
    flips = [Op("x", (0,)), Op("discard", (0,)), Op("reset", (0,))]
    zeros = [Op("postselect", (0,)), Op("reset", (0,))] * selected
    return Circuit(3, (*flips, *zeros, Op("x", (2,)), Op("cx", (2, 0))), (2, 0, 1))


def emitted(qnlpc, selected, *options):
    Path("in.ir").write_text(to_text(certain(selected)))
    qnlpc("compile", "in.ir", "-O0", "-o", "out", *options)
    [entry] = json.loads(Path("out/manifest.json").read_text())["sentences"]
    return Path("out", entry["file"]).read_text(), entry


def tket_shot(circuit):
    backend = AerBackend()
    [shot] = backend.run_circuit(backend.get_compiled_circuit(circuit, 0), n_shots=1).get_shots()
    return list(shot)


def check(shot, manifest, selected):
    assert [shot[int(bit)] for bit in manifest["postselect"]] == [0] * selected
    assert [shot[bit] for bit in manifest["outputs"]] == [1, 1, 0]


@sizes
def test_pytket_orders_the_bits_as_they_are_declared(selected):
    compiler = Compiler(level=0)
    program, manifest = compiler.qasm_with_manifest(certain(selected))
    declared = [
        f"{name}[{index}]" for name, size in re.findall(r"creg (\w+)\[(\d+)]", program) for index in range(int(size))
    ]
    for circuit in (compiler.tket(certain(selected)), circuit_from_qasm_str(program)):
        assert list(map(str, circuit.bits)) == declared
        check(tket_shot(circuit), manifest, selected)


@pytest.mark.parametrize(("target", "selected"), [(None, 360), ("H2-1LE", 360), ("Helios-1", 34), ("fake_bogota", 34)])
def test_emitted_tket_in_pytkets_own_results(qnlpc, target, selected):
    text, entry = emitted(qnlpc, selected, "--emit", "tket", *(["--target", target] if target else []))
    check(tket_shot(pytket.Circuit.from_dict(json.loads(text))), entry, selected)


@pytest.mark.parametrize("options", [[], ["--target", "H2-1LE"], ["--emit", "qasm3"]])
def test_emitted_qasm_in_both_hosts(qnlpc, options):
    text, entry = emitted(qnlpc, 360, *options)
    loaded = (qiskit.qasm3 if "qasm3" in options else qiskit.qasm2).loads(text).decompose(["phasedx", "rzz"])
    [key] = AerSimulator().run(loaded, shots=1).result().get_counts()
    check([int(bit) for bit in key.replace(" ", "")[::-1]], entry, 360)
    if "qasm3" not in options:
        check(tket_shot(circuit_from_qasm_str(text)), entry, 360)


@sizes
def test_qir_records_its_registers_in_the_order_of_the_bits(qnlpc, selected):
    text, entry = emitted(qnlpc, selected, "--emit", "qir")
    labels = dict(re.findall(r'(@\d+) = .* c"(\w+)\\00"', text))
    recorded = [labels[label] for label in re.findall(r"call void @__quantum__rt__int_record_output.*?(@\d+)", text)]
    assert recorded == list(dict.fromkeys(bit.partition("[")[0] for bit in entry["bits"]))
    assert [entry["bits"][bit] for bit in entry["outputs"]] == ["out[0]", "out[1]", "out[2]"]


@sizes
def test_a_manifest_leads_back_from_both_hosts(selected):
    compiler = Compiler(level=0)
    program, manifest = compiler.qasm_with_manifest(certain(selected))
    for read, theirs in ((from_tket, compiler.tket(certain(selected))), (from_qiskit, qiskit.qasm2.loads(program))):
        [result] = compiler.run(read(theirs, manifest["postselect"], manifest["outputs"]), "numpy")
        assert [*result.probabilities, result.log_norm] == pytest.approx([*np.eye(8)[0b110], 0])
        with pytest.raises(QnlpcError, match="each output"):
            read(theirs, manifest["postselect"], [0])


def test_outputs_follow_their_bits_and_not_their_measurements():
    in_qiskit, in_tket = qiskit.QuantumCircuit(2, 2), pytket.Circuit(2, 2).X(0).H(1).H(1).Measure(0, 1).Measure(1, 0)
    in_qiskit.x(0)
    in_qiskit.measure([0, 1], [1, 0])
    for circuit in (from_qiskit(in_qiskit), from_tket(in_tket)):
        assert circuit_weights(circuit) == pytest.approx([0, 1, 0, 0])


def test_the_pytket_pass_takes_a_manifests_numbers():
    compiler = Compiler(level=0)
    sentence = Pregroup(("owls", "hunt", "mice"), tuple(map(parse_type, ["n", "n.r s n.l", "n"])), ((0, 1), (3, 4)))
    circuit, (_, manifest) = compiler.tket(sentence), compiler.qasm_with_manifest(sentence)
    optimisation_pass(manifest["postselect"]).apply(circuit)
    assert circuit.n_qubits < compiler.circuit(sentence).width
    weights = qiskit_weights(tk_to_qiskit(circuit), manifest["postselect"], manifest["outputs"])
    assert weights / weights.sum() == pytest.approx(next(compiler.run(sentence, "numpy")).probabilities)


def test_a_job_from_a_version_1_record_keeps_its_order():
    bits = [pytket.Bit(name, 0) for name in ("junk", "out", "post", "post10", "post2")]
    result = BackendResult(c_bits=bits, shots=OutcomeArray.from_readouts([[0, 1, 0, 0, 1]]))
    assert histogram(result) == {"01010": 1}
