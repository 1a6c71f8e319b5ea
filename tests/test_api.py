"""What a Python user may hand to the compiler, and what they are told otherwise."""

from io import StringIO

import numpy as np
import pytest

from qnlpc import Compiler, QnlpcError, TolerantReporter, write_folder, write_stream
from qnlpc.passes import PassManager
from qnlpc.passes.bending import BendCups
from qnlpc.passes.circuit_ansatze import Sim14

TEXTS = ["Owls sleep.", "Foxes hunt mice.", "Old owls wait."]


def test_strings_sentences_and_ir_may_be_mixed():
    compiler = Compiler()
    sentences = compiler.parse(TEXTS)
    expected = [result.log_norm for result in compiler.run(sentences)]
    mixed = list(compiler.run([sentences[0].ir, sentences[1], np.str_(TEXTS[2])]))
    assert [result.log_norm for result in mixed] == expected
    assert (mixed[2].sentence.line, mixed[2].sentence.text) == (3, TEXTS[2])
    assert [result.log_norm for result in compiler.run(sentences[1])] == pytest.approx(expected[1:2])
    assert compiler.circuit(sentences[1].ir) == compiler.circuit(TEXTS[1])


def test_strings_are_written(tmp_path):
    stream = StringIO()
    assert write_stream(Compiler(), TEXTS[0], stream) == 1
    assert write_folder(Compiler(), TEXTS, tmp_path) == 3
    assert (tmp_path / "0001.qasm").read_text() == stream.getvalue() == Compiler().qasm(TEXTS[0])


def test_numpy_integers_and_paths_are_plain_options(checkout):
    lexicon = checkout / "examples/lexicons/wildlife.lex"
    given = Compiler(seed=np.int64(3), layers=np.int32(2), lexicon=lexicon)
    assert (type(given.ansatz.layers), given.definition.lexicon.name) == (int, str(lexicon))
    assert given.qasm("owls sleep") == Compiler(seed=3, layers=2, lexicon=str(lexicon)).qasm("owls sleep")


def test_a_list_of_passes_may_hold_names():
    assert Compiler(passes=[BendCups(), "zx,peephole"]).passes == Compiler(passes="bend-cups,zx,peephole").passes


def test_a_shape_that_recurs_outlasts_those_that_do_not():
    class Counting(PassManager):
        runs = 0

        def run(self, passes, ir):
            self.runs += bool(passes)
            return super().run(passes, ir)

    compiler = Compiler(reader="spiders", level=1, manager=Counting())
    common, *rare = compiler.parse([" ".join(["owls"] * length) for length in range(1, 122)])
    compiler.manager.runs = 0
    for start in range(0, 120, 40):
        for sentence in [common, *rare[start : start + 40]]:
            compiler.lowered(sentence)
    assert compiler.manager.runs == len(rare) + 2


def test_one_text_that_fails_raises_whatever_the_reporter(checkout):
    compiler = Compiler(lexicon=str(checkout / "examples/lexicons/wildlife.lex"), reporter=TolerantReporter())
    with pytest.raises(QnlpcError, match="'owls slep' gives no sentence"):
        compiler.qasm("owls slep")
    with pytest.raises(QnlpcError, match="version is 2 or 3"):
        compiler.qasm("owls sleep", 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Compiler().parse(["Owls sleep.", float("nan")]), "<text>:2:1: expected a string.* found nan"),
        (lambda: list(Compiler().run([None])), "<text>:1:1: expected a string.* found None"),
        (lambda: Compiler().qasm(TEXTS), "expected a string"),
        (lambda: Compiler("sim14"), "by keyword"),
        (lambda: Compiler(qbits=2), "did you mean 'qubits'"),
        (lambda: Compiler(ansatz=BendCups()), "subclass of Ansatz"),
        (lambda: Compiler(reader=Sim14()), "subclass of Reader"),
        (lambda: Compiler(rewrite=Sim14()), "from diagram to diagram"),
        (lambda: Compiler(reader=3), "dataclass that sets `name`"),
        (lambda: Compiler(parser="bobcat"), "no parser .bobcat.*english-large"),
        (lambda: Compiler(seed=1.5), "whole number"),
        (lambda: Compiler(level="3"), "not '3'"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(QnlpcError, match=message):
        call()


def test_reprs_are_short_and_say_what_matters():
    import qnlpc

    model = qnlpc.train([("Owls hunt mice.", "wild"), ("Chefs cook soup.", "tame")], epochs=2)
    compiler, text = qnlpc.Compiler(), "Owls hunt mice, and foxes chase hares. " * 5
    sentence = compiler.sentence(text)
    parse, (result,) = sentence.parse, compiler.run([sentence])
    for shown in (sentence, sentence.ir, parse, parse.derivation, parse.pregroup, result, *model.predict(text)):
        assert "Owls hunt mice" in repr(shown) and len(repr(shown)) < 200
    for shown in (compiler.circuit(sentence), compiler.network(sentence), qnlpc.Trainer(), qnlpc.draw(sentence)):
        assert " at 0x" not in repr(shown) and len(repr(shown)) < 100
    assert repr(model) == "<Model: diagram, syntactic with multiplexed, labels 'tame, wild'>"
    assert repr(compiler) == "<Compiler: discocat with iqp, level 2, untrained angles>"
    assert repr([qnlpc.Options(layers=2), qnlpc.Settings(), qnlpc.Layout(pairs=True)]) == (
        "[Options(layers=2), Settings(), Layout(pairs=True)]"
    )


def test_the_library_names_arguments_where_the_command_names_flags(qnlpc):
    from qnlpc import Compiler, QnlpcError, Reporter, train

    with pytest.raises(QnlpcError, match=r"^give only one of `model`, `params` and `seed`$"):
        Compiler(params="p.json", seed=1)
    assert "--model, --params and --seed" in qnlpc("run", "-", "--params", "p.json", "--seed", 1, status=2).err
    reporter = Reporter()
    train([("Owls hunt.", "a"), ("Chefs cook.", "b"), ("Mice hide.", "c")], epochs=1, reporter=reporter)
    assert reporter.notes == ["using reader='syntactic' for English", "using qubits='s=2' for 3 classes"]
