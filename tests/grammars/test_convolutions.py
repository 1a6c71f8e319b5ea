import numpy as np
import pytest
from oracles import circuit_amplitudes, circuit_weights, qasm_weights

import qnlpc
from qnlpc import Compiler
from qnlpc.backends.planning.inlining import inlined
from qnlpc.backends.tape import Tape
from qnlpc.ir import Box, DiagramBuilder, parse_type
from qnlpc.ir.errors import UsageError
from qnlpc.ir.printer import to_text

READERS = ["tree-convolutional", "convolutional", "sliding-convolutional"]
TEXT = "the owls hunt small grey mice"


@pytest.fixture
def compiler(checkout):
    return lambda reader, **options: Compiler(
        reader=reader, lexicon=str(checkout / "examples/lexicons/wildlife.lex"), **options
    )


def steps(diagram):
    """Each box that is no word, with the phrases that it takes."""
    phrases, found = {}, []
    for _, inputs, outputs, box in diagram.nodes:
        name, taken = diagram.boxes[box].name, [phrases[wire] for wire in inputs]
        phrases |= zip(outputs, taken if len(outputs) == len(inputs) else ["+".join(taken) or name])
        found += [" ".join([name, *taken])] if inputs else []
    return found


def test_filters_come_before_each_merge_by_height_and_then_from_the_left(compiler):
    assert steps(compiler("tree-convolutional").sentence("grey owls hunt small mice").ir) == [
        "FILTER_FA owls hunt", "MERGE_FA grey owls",
        "FILTER_FA hunt small", "MERGE_FA small mice",
        "FILTER_FA grey+owls hunt", "MERGE_FA hunt small+mice",
        "MERGE_BA grey+owls hunt+small+mice",
    ]  # fmt: skip


def test_the_plain_network_pads_both_ends_and_does_not_wrap_round():
    assert steps(Compiler(reader="convolutional(share=height, head=true)").sentence("a b c d e").ir) == [
        "FILTER_1 a b", "FILTER_1 c d", "FILTER_1 e <pad>",
        "MERGE_1 <pad> a", "MERGE_1 b c", "MERGE_1 d e", "MERGE_1 <pad> <pad>",
        "FILTER_2 b+c d+e", "MERGE_2 <pad>+a b+c", "MERGE_2 d+e <pad>+<pad>",
        "MERGE_3 <pad>+a+b+c d+e+<pad>+<pad>", "HEAD <pad>+a+b+c+d+e+<pad>+<pad>",
    ]  # fmt: skip


@pytest.mark.parametrize("level", [2, 3])
@pytest.mark.parametrize("discard", [False, True])
@pytest.mark.parametrize("reader", READERS)
def test_the_jit_agrees_with_qiskit_on_the_qasm(compiler, reader, discard, level):
    compiler = compiler(reader, discard=discard, level=level)
    sentence = compiler.sentence(TEXT)
    sentence.ir.verify()
    weights = qasm_weights(*compiler.qasm_with_manifest(sentence))
    assert next(compiler.run([sentence])).probabilities == pytest.approx(weights / weights.sum())
    assert (weights.sum() == pytest.approx(1)) == discard


@pytest.mark.parametrize(
    "options", [{}, {"discard": True}, {"qubits": 2}, {"ansatz": "tensor", "dimensions": 3}], ids=str
)
def test_sliding_gives_the_mean_of_the_windows_probabilities(options):
    words = ["a", "b", "c", "d", "e", "f", "a"]
    windows = [" ".join(words[start : start + 4]) for start in range(4)]
    each = [result.probabilities for result in Compiler(reader="convolutional", **options).run(windows)]
    [result] = Compiler(reader="sliding-convolutional", **options).run(" ".join(words))
    assert result.probabilities == pytest.approx(np.mean(each, 0))


def test_a_short_text_is_padded_on_the_right():
    boxes = Compiler(reader="sliding-convolutional").sentence("a b").ir.boxes
    assert [box.name for box in boxes if not box.dom] == ["a", "b", "<pad>", "<pad>"]


@pytest.mark.parametrize("discard", [False, True])
def test_sliding_takes_linear_work_and_few_qubits(discard):
    compiler = Compiler(reader="sliding-convolutional", discard=discard)
    texts = [" ".join(f"w{number}" for number in range(length)) for length in (30, 300)]
    short, long = Tape(map(compiler.network, texts)).sentence_costs
    assert long < 1.1 * short * (300 - 3) / (30 - 3)
    assert compiler.circuit(texts[1]).width <= 6


def test_a_mixture_is_the_mean_of_density_matrices_in_every_form(qnlpc, tmp_path):
    def diagram(*names):
        builder = DiagramBuilder()
        return builder.build([builder.mix([builder.box(Box(name, (), parse_type("n.r")))[0] for name in names])])

    def density(ir):
        amplitudes = circuit_amplitudes(compiler.circuit(ir))
        return amplitudes @ amplitudes.conj().T

    compiler, mixture = Compiler(qubits=2, ansatz="sim14"), diagram(*"abc")
    assert density(mixture) == pytest.approx(np.mean([density(diagram(name)) for name in "abc"], 0))
    network = compiler.network(mixture)
    for result in compiler.run([network, inlined(network, {0})]):
        assert result.probabilities == pytest.approx(circuit_weights(compiler.circuit(mixture)))
    for ir in (network, mixture):
        (tmp_path / "t.ir").write_text(to_text(ir))
        [row] = qnlpc("run", "t.ir", "--json", "--qubits", 2, "--ansatz", "sim14").rows
        assert row["probabilities"] == pytest.approx(result.probabilities)
    assert "mix" in qnlpc("draw", "t.ir").out


@pytest.mark.parametrize("reader", READERS)
def test_one_word(reader):
    [result] = Compiler(reader=reader).run("owls")
    assert result.probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize("reader", ["convolutional(share=rule)", "sliding-convolutional(window=3)"])
def test_bad_options(reader):
    with pytest.raises(UsageError, match=r"share is all or height|power of two"):
        Compiler(reader=reader)


@pytest.mark.parametrize("reader", READERS)
def test_training(checkout, reader):
    train, test = (checkout / f"examples/corpora/topics-{part}.txt" for part in ("train", "test"))
    labels, texts = zip(*(line.split(None, 1) for line in test.read_text().splitlines()))
    found = qnlpc.train(train, reader=reader).predict(texts)
    assert np.mean([each.label == label for each, label in zip(found, labels)]) > 0.85
