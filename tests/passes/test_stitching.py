"""A tree of boxes is simplified a box at a time, with the meaning and the costs of simplifying it whole."""

import numpy as np
import pytest
from oracles import circuit_meaning

from qnlpc import AngleTable, Compiler
from qnlpc.passes.cost import Cost
from qnlpc.passes.manager import PassManager
from qnlpc.passes.stitching import StitchBoxes
from qnlpc.passes.zx import RescaleEdges

SHORT, LONG = "a b c d", "a b c d e f g a b c h i j"
READERS = ["tree-balanced", "stairs", "sequential"]
ANSATZE = ["sim14", "sim15", "sim4", "sim9", "iqp", "multiplexed"]
VARIANTS = [{}, {"discard": True}, {"layers": 2}, {"qubits": 2}, {"ancillas": 1}]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("ansatz", ANSATZE)
@pytest.mark.parametrize("discard", [False, True])
@pytest.mark.parametrize("reuse", [False, True])
def test_stitching_is_exact(reader, ansatz, discard, reuse):
    compiler = Compiler(reader=reader, ansatz=ansatz, discard=discard)
    diagram = compiler.sentence(SHORT).ir
    plain, stitched = compiler.ansatz(diagram), StitchBoxes(compiler.ansatz, reuse)(diagram)
    stitched.verify()
    angles = compiler.angles_of(plain)
    np.testing.assert_allclose(circuit_meaning(stitched, angles), circuit_meaning(plain, angles), atol=1e-12)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("options", [{}, {"layers": 2}, {"discard": True}], ids=str)
def test_level_three_is_exact(reader, options):
    text = "a b c d e f"
    plain, best = (Compiler(reader=reader, level=level, **options).circuit(text) for level in (0, 3))
    np.testing.assert_allclose(circuit_meaning(best), circuit_meaning(plain), atol=1e-12)


@pytest.mark.parametrize("reader", ["tree-balanced", "sequential"])
@pytest.mark.parametrize("ansatz", ANSATZE)
@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_no_circuit_is_dearer_than_when_simplified_whole(reader, ansatz, options):
    compiler = Compiler(reader=reader, ansatz=ansatz, **options)
    sentence = compiler.sentence(LONG)
    whole = PassManager().run(compiler.passes, sentence.ir)
    rescaled = RescaleEdges()(whole.bind(compiler.angles_of(whole)))
    best = Compiler(reader=reader, ansatz=ansatz, level=3, **options).circuit(sentence)
    for ours, theirs, counted in ((compiler.lowered(sentence), whole, 5), (best, rescaled, 4)):
        assert np.all(np.subtract(Cost.of(ours), Cost.of(theirs))[:counted] < 1e-9)


@pytest.mark.parametrize("reader", READERS)
def test_the_default_ansatze_are_stitched_and_watching_changes_nothing(reader):
    seen = []
    compiler = Compiler(reader=reader, level=3)
    watched = Compiler(reader=reader, level=3, manager=PassManager(lambda pass_, _: seen.append(pass_.name), True))
    assert not any(StitchBoxes(compiler.ansatz).seams(compiler.sentence(LONG).ir)[:2])
    assert compiler.qasm(LONG) == watched.qasm(LONG)
    assert seen == [pass_.name for pass_ in compiler.passes]


def test_angles_of_zero_are_still_simplified_away():
    compiler = Compiler(reader="stairs")
    sentence = compiler.sentence(LONG)
    zeros = AngleTable({box: [0.0] * compiler.ansatz.slots_of(box) for box in sentence.ir.boxes})
    assert Cost.of(Compiler(reader="stairs", level=3, params=zeros).circuit(sentence)).cx == 0


@pytest.mark.parametrize("options", [{"reader": "discocirc"}, {"reader": "stairs", "qubits": 0}], ids=str)
@pytest.mark.parametrize(
    "text", ["The old grey owl quickly hunts small brown mice.", "Old owls sleep. Small mice hide."]
)
def test_diagrams_at_the_edge_of_being_trees_are_no_dearer(options, text):
    compiler = Compiler(**options)
    whole = PassManager().run(compiler.passes, compiler.sentence(text).ir)
    assert np.all(np.subtract(Cost.of(compiler.lowered(text)), Cost.of(whole))[:5] < 1e-9)
