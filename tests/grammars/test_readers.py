import numpy as np
import pytest
from oracles import circuit_weights, qasm_weights

import qnlpc
from qnlpc import Compiler
from qnlpc.ir.errors import UsageError

READERS = ["spiders", "cups", "stairs", "tree-balanced", "tree-unibox", "tree-rule", "tree-type", "tree-height"]


@pytest.fixture
def compiler(checkout):
    return lambda reader, **options: Compiler(
        reader=reader, lexicon=str(checkout / "examples/lexicons/wildlife.lex"), **options
    )


def brackets(diagram):
    phrases = {}
    for _, inputs, (output,), box in diagram.nodes:
        name = diagram.boxes[box].name
        phrases[output] = f"{name}[{' '.join(phrases[wire] for wire in inputs)}]" if inputs else name
    return phrases[diagram.outputs[0]]


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        ("stairs", "STAIR[STAIR[STAIR[owls hunt] small] mice]"),
        ("tree-balanced", "UNIBOX[UNIBOX[owls hunt] UNIBOX[small mice]]"),
        ("tree-unibox", "UNIBOX[owls UNIBOX[hunt UNIBOX[small mice]]]"),
        ("tree-rule(head=true)", "HEAD[BA[owls FA[hunt FA[small mice]]]]"),
        ("tree-height", "layer_3[owls layer_2[hunt layer_1[small mice]]]"),
        ("tree-type", r"BA(NP, S[dcl]\NP)[owls FA((S[dcl]\NP)/NP, NP)[hunt FA(N/N, N)[small mice]]]"),
    ],
)
def test_trees_have_the_right_shape(compiler, reader, expected):
    assert brackets(compiler(reader).parse("owls hunt small mice")[0].ir) == expected


@pytest.mark.parametrize("discard", [False, True])
@pytest.mark.parametrize("reader", READERS)
def test_the_jit_agrees_with_qiskit_on_the_qasm(compiler, reader, discard):
    compiler = compiler(reader, discard=discard)
    [sentence] = compiler.parse("owls hunt small mice")
    sentence.ir.verify()
    weights = qasm_weights(*compiler.qasm_with_manifest(sentence))
    assert next(compiler.run([sentence])).probabilities == pytest.approx(weights / weights.sum())


def test_discarding_merges_keep_every_shot(compiler):
    circuit = compiler("tree-unibox", discard=True).circuit("the owls hunt small mice")
    assert circuit_weights(circuit).sum() == pytest.approx(1)
    assert "postselect" not in [op.name for op in circuit.ops]


@pytest.mark.parametrize("reader", ["spiders", "cups", "stairs", "tree-balanced"])
@pytest.mark.parametrize("length", [1, 3000])
def test_any_length_needs_no_parser_and_no_recursion(reader, length):
    [result] = Compiler(reader=reader).run(" ".join(f"w{number % 9}" for number in range(length)))
    assert result.probabilities.sum() == pytest.approx(1)


def test_the_users_options_outrank_the_readers():
    assert Compiler(reader="stairs").ansatz.name == "sim14"
    assert Compiler(reader="stairs", ansatz="iqp").ansatz.name == "iqp"
    chosen = Compiler(reader="discocirc", ansatz="sim4(layers=5)").ansatz
    assert (chosen.layers, chosen.discard) == (5, True)
    assert not Compiler(reader="discocirc", discard=False).ansatz.discard
    assert Compiler(reader="discocirc", ansatz="tensor").ansatz.name == "tensor"
    with pytest.raises(UsageError, match="tree-unibox"):
        Compiler(reader="tree-unibx")


@pytest.mark.parametrize("options", [{}, {"ansatz": "tensor"}], ids=str)
@pytest.mark.parametrize("reader", ["stairs", "tree-balanced", "spiders", "cups"])
def test_default_training_hears_a_word_at_any_depth(reader, options):
    random = np.random.default_rng(0)

    def example(label):
        words = [f"w{number}" for number in random.integers(20, size=20)]
        words[random.integers(20)] = ("dull", "fine")[label]
        return " ".join(words), str(label)

    model = qnlpc.train([example(number % 2) for number in range(600)], reader=reader, **options)
    test = [example(number % 2) for number in range(40)]
    assert [found.label for found in model.predict([text for text, _ in test])] == [label for _, label in test]
