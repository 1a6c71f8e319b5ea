import json

import llvmlite.binding as llvm
import numpy as np
import pytest
import pytket
import qiskit.qasm2
import qiskit.qasm3
from hypothesis import given, settings
from oracles import circuit_weights, qasm_weights, qiskit_weights
from pytket.extensions.qiskit import tk_to_qiskit
from pytket.qasm import circuit_from_qasm_str
from strategies import circuits, seeds

from qnlpc import Compiler
from qnlpc.backends.qasm import to_qasm
from qnlpc.backends.tket import tket_json, to_tket
from qnlpc.ir import Angle, Circuit, Op, Pregroup, parse_type

fewer = settings(max_examples=settings().max_examples // 2)


def header(program):
    comments = (line[3:].split(": ", 1) for line in program.splitlines() if line.startswith("// "))
    return {key: json.loads(value) for key, value in comments}


def expected(circuit, seed):
    angles = np.random.default_rng(seed).uniform(0, 13, sum(circuit.slots)).tolist()
    return angles, circuit_weights(circuit, angles) / np.exp(2 * circuit.log_scale)


@given(circuits(discards=True), seeds)
def test_qasm2_loads_strictly_and_stands_alone(circuit, seed):
    angles, weights = expected(circuit, seed)
    program = to_qasm(circuit, angles)
    np.testing.assert_allclose(qasm_weights(program, header(program)), weights, atol=1e-10)


@fewer
@given(circuits(discards=True), seeds)
def test_qasm3_declares_its_angles(circuit, seed):
    angles, weights = expected(circuit, seed)
    program = to_qasm(circuit, version=3)
    loaded = qiskit.qasm3.loads(program)
    bound = loaded.assign_parameters({p: angles[int(p.name.rsplit("_", 1)[1])] for p in loaded.parameters})
    notes = header(program)
    np.testing.assert_allclose(qiskit_weights(bound, notes["postselect"], notes["outputs"]), weights, atol=1e-10)


@fewer
@given(circuits(), seeds)
def test_tket_has_the_bits_of_the_qasm(circuit, seed):
    angles, weights = expected(circuit, seed)
    notes = header(to_qasm(circuit, angles))
    symbolic = to_tket(circuit)
    symbolic.symbol_substitution({s: angles[int(s.name.rsplit("_", 1)[1])] for s in symbolic.free_symbols()})
    for converted in (tk_to_qiskit(to_tket(circuit, angles)), tk_to_qiskit(symbolic)):
        np.testing.assert_allclose(qiskit_weights(converted, notes["postselect"], notes["outputs"]), weights, atol=1e-9)


@fewer
@given(circuits(), seeds)
def test_pytket_reads_the_json_as_the_circuit_that_it_would_build(circuit, seed):
    angles, _ = expected(circuit, seed)
    assert pytket.Circuit.from_dict(json.loads(tket_json(circuit.bind(angles)))) == to_tket(circuit, angles)


@pytest.mark.parametrize("angle", [1e-7, -1e-300, 1e22, 0.0])
def test_tiny_and_huge_angles_are_strict_qasm(angle):
    loaded = qiskit.qasm2.loads(to_qasm(Circuit(1, (Op("rx", (0,), Angle(angle)),), (0,))), strict=True)
    assert loaded.data[0].operation.params == [angle]


def test_pytket_reads_a_circuit_with_many_post_selections(checkout):
    compiler = Compiler(level=0)
    sentence = next(compiler.read(checkout / "benchmarks/workloads/long.jsonl"))
    read = circuit_from_qasm_str(compiler.qasm(sentence))
    assert isinstance(read, pytket.Circuit)
    assert read.n_bits == compiler.circuit(sentence).width > 64


@pytest.mark.parametrize("word", ['x";\nreset q;//', "*/ %s {0}", "t", "猫\u2028h q;", "\x85\r"])
def test_a_word_stays_text(word):
    compiler = Compiler(level=0)
    (sentence,) = compiler.parse([Pregroup((word,), (parse_type("n"),), ())])
    sentence = sentence._replace(text=word)
    for version, load in ((2, qiskit.qasm2.loads), (3, qiskit.qasm3.loads)):
        program = compiler.qasm(sentence, version)
        assert header(program)["text"] == word
        assert dict(load(program).count_ops()) == {"rx": 2, "rz": 1, "measure": 1}


def test_llvm_verifies(qnlpc, checkout):
    out = qnlpc("compile", checkout / "examples/corpora/wildlife.txt", "--emit", "llvm", "-o", "ll").out
    with open("ll/0002.ll", encoding="utf-8") as file:
        module = llvm.parse_assembly(file.read())
    module.verify()
    assert not out
    assert {"forward_0", "backward_0"} <= {function.name for function in module.functions}
