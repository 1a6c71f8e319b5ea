"""A circuit with free angles that leaves for another library comes back with its words, or is refused."""

import numpy as np
import pytest
import pytket
import qiskit.qasm3
import sympy
from hypothesis import given
from hypothesis import strategies as st
from oracles import circuit_weights

from qnlpc import Compiler, QnlpcError
from qnlpc.backends.qasm import QasmTemplate, to_qasm
from qnlpc.backends.tket import to_tket
from qnlpc.interop.lambeq import from_lambeq, to_lambeq
from qnlpc.interop.pyzx import from_pyzx, to_pyzx
from qnlpc.interop.qiskit import from_qiskit
from qnlpc.interop.tket import from_tket
from qnlpc.ir import Box, Pregroup, from_text, parse_type, to_text
from qnlpc.ir.symbols import read_symbol, symbol_names
from qnlpc.ir.types import Simple

TYPES = tuple(map(parse_type, ["n", "n.r s n.l", "n n.l", "n"]))
SENTENCE = Pregroup(("Zoë_2", "can't see", "p0", "Zoë_2"), TYPES, ((0, 1), (3, 4), (5, 6)))


def bits(circuit):
    manifest = QasmTemplate(circuit, 3).manifest
    return manifest["postselect"], manifest["outputs"]


TRIPS = {
    "tket": lambda c: from_tket(to_tket(c), *bits(c)),
    "tket's JSON": lambda c: from_tket(pytket.Circuit.from_dict(to_tket(c).to_dict()), *bits(c)),
    "Qiskit": lambda c: from_qiskit(qiskit.qasm3.loads(to_qasm(c, version=3)), *bits(c)),
    "PyZX": lambda c: from_pyzx(to_pyzx(c), like=c),
    "lambeq": lambda c: from_lambeq(to_lambeq(c)),
    "textual IR": lambda c: from_text(to_text(c))[0].ir,
}


@pytest.mark.parametrize(("ansatz", "level"), [("iqp", 0), ("iqp", 2), ("sim14", 2)])
@pytest.mark.parametrize("trip", TRIPS)
def test_the_words_come_back(trip, ansatz, level):
    # Drawn angles follow from the word and its type, as a trained model's do.
    compiler = Compiler(ansatz=ansatz, level=level, seed=3)
    circuit = compiler.lowered(SENTENCE)
    back = TRIPS[trip](circuit)
    back.verify()
    assert set(zip(back.boxes, back.slots)) == set(zip(circuit.boxes, circuit.slots))
    found, expected = (circuit_weights(each, compiler.angles_of(each)) for each in (back, circuit))
    np.testing.assert_allclose(found / found.sum(), expected / expected.sum(), atol=1e-9)


def test_numbered_variables_are_refused_without_their_circuit():
    with pytest.raises(QnlpcError, match="give its circuit as `like`"):
        from_pyzx(to_pyzx(Compiler().lowered(SENTENCE)))


def test_a_users_own_symbol_is_a_box_and_may_not_mix_with_a_words():
    word = Box("owls", (), parse_type("n"))
    (ours,), own = sympy.symbols(symbol_names(word, 1)), sympy.Symbol("alpha")
    assert set(from_tket(pytket.Circuit(1).Rx(own, 0).Rz(ours, 0)).boxes) == {Box("alpha", (), ()), word}
    first, second = qiskit.circuit.Parameter(ours.name), qiskit.circuit.Parameter("alpha")
    for in_tket, angle in ((ours**2, first * first), (ours + own, first + second), (ours * own, first * second)):
        theirs = qiskit.QuantumCircuit(1)
        theirs.rx(angle, 0)
        for read, circuit in ((from_tket, pytket.Circuit(1).Rx(in_tket, 0)), (from_qiskit, theirs)):
            with pytest.raises(QnlpcError, match="not a sum of multiples"):
                read(circuit)


def test_symbols_of_two_ansatze_are_refused():
    one, two = (sympy.Symbol(symbol_names(Box("owls", (), ()), slots)[0]) for slots in (1, 2))
    with pytest.raises(QnlpcError, match="two ansätze"):
        from_tket(pytket.Circuit(1).Rx(one, 0).Rz(two, 0))


types = st.lists(st.builds(Simple, st.sampled_from(["n", "To", "nR", "_1", "é", "Z"]), st.integers(-2, 2)), max_size=3)


@given(st.text() | st.text("Z5a_To"), types.map(tuple), types.map(tuple), st.integers(1, 12))
def test_any_box_is_spelt_as_an_identifier_and_read_back(word, dom, cod, slots):
    box = Box(word, dom, cod)
    for number, name in enumerate(symbol_names(box, slots)):
        assert name.isascii() and name.isidentifier()
        assert read_symbol(name) == (box, slots, number)
