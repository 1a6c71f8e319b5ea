import pytest
from oracles import qasm_weights

from qnlpc import Compiler
from qnlpc.grammars.readers import Parse
from qnlpc.grammars.recurrent import Sequential


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Owls hunt small mice", "Owls hunt small mice"),
        ("The owl sleeps soundly", "The owl soundly sleeps"),
        ("The film is not good", "The film not is good"),
        ("The man with a hat sleeps", "with a hat The man sleeps"),
        ("The plot is dull but the music is good", "The plot is dull but the music is good"),
        ("The plot is dull , but the music is good", "The plot is dull , but the music is good"),
    ],
)
def test_a_modifier_acts_before_its_phrase_and_the_rest_keep_their_order(text, expected):
    def names(reader):
        return " ".join(box.name for box in Compiler(reader=reader).sentence(text).ir.boxes)

    assert names("syntactic") == f"START {expected}"
    assert names("sequential") == f"START {text}"


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("qubits", [1, 3])
@pytest.mark.parametrize("reader", ["sequential", "syntactic"])
def test_the_qasm_keeps_every_shot_and_agrees_with_the_jit(reader, qubits, level):
    compiler = Compiler(reader=reader, qubits=f"s={qubits}", level=level, seed=1)
    sentence = compiler.sentence("The owl hunts mice at night")
    sentence.ir.verify()
    program, manifest = compiler.qasm_with_manifest(sentence)
    assert not manifest["postselect"]
    assert program.count("\ncx ") <= 7 * (2 ** (qubits + 1) - 2)
    assert next(compiler.run([sentence])).probabilities == pytest.approx(qasm_weights(program, manifest))


def test_a_word_spelt_start_is_not_the_start():
    start, word = Sequential()(Parse(("START",))).boxes
    assert start != word


@pytest.mark.parametrize("reader", ["sequential", "syntactic"])
def test_a_long_text_needs_no_recursion_and_loses_nothing(reader):
    compiler = Compiler(reader=reader)
    sentence = compiler.sentence("Dogs chase cats. " * 400)
    assert sorted(box.name for box in sentence.ir.boxes[1:]) == sorted(sentence.parse.words)
    assert compiler.circuit(sentence).width == 2


@pytest.mark.parametrize(
    ("text", "marks"),
    [("mice that owls hunt", ["that:object"]), ("owls that hunt mice", []), ("What did the cat eat?", ["What:object"])],
)
def test_a_word_for_a_missing_object_has_a_second_gate(text, marks):
    assert [box.name for box in Compiler(reader="syntactic").sentence(text).ir.boxes if ":" in box.name] == marks
