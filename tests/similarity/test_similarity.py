import json

import numpy as np
import pytest
from oracles import circuit_amplitudes, qasm_weights
from scipy.stats import spearmanr

from qnlpc import Compiler, DeviceSettings, Model, Sampler
from qnlpc.similarity import make_pairs, overlap_circuit, overlaps, sample_overlaps, spearman
from qnlpc.similarity.cooccurrence import count_neighbours
from qnlpc.similarity.overlaps import Overlaps

CASES = [
    ({}, "owls hunt mice", "small foxes sleep"),
    ({"qubits": "s=2", "ansatz": "sim14"}, "owls hunt mice", "foxes sleep"),
    ({"reader": "tree-rule", "discard": True}, "owls hunt mice", "foxes sleep"),
    ({"reader": "discocirc"}, "owls hunt mice. they fear foxes.", "mice see owls near the barn."),
]


@pytest.fixture
def lexicon(checkout):
    return str(checkout / "examples/lexicons/wildlife.lex")


@pytest.fixture(params=CASES, ids=lambda case: str(case[0]))
def case(request, lexicon):
    options, *texts = request.param
    compiler = Compiler(lexicon=lexicon, **options)
    [pair] = make_pairs(compiler, [texts])
    halves = [circuit_amplitudes(compiler.circuit(state)) for state in pair[:2]]
    first, second = (half @ half.conj().T for half in halves)
    norms = (first.trace() * second.trace()).real
    return compiler, pair, (first @ second).trace().real / norms, norms


def test_exact_overlaps(case):
    compiler, pair, expected, _ = case
    assert next(overlaps(compiler, [pair]))[1] == pytest.approx(expected)


def test_both_circuits_give_the_overlap_in_qiskit(case):
    compiler, pair, expected, norms = case
    zero, one = qasm_weights(*compiler.qasm_with_manifest(overlap_circuit(compiler, pair)))
    assert (zero - one) / (zero + one) == pytest.approx(expected)
    undone = overlap_circuit(compiler, pair, "compute-uncompute")
    undone.ir.verify()
    [kept] = qasm_weights(*compiler.qasm_with_manifest(undone))
    assert kept * np.exp(2 * compiler.circuit(undone).log_scale) / norms == pytest.approx(expected)


@pytest.mark.parametrize("method", ["swap-test", "compute-uncompute"])
def test_shots(case, method):
    compiler, pair, expected, _ = case
    [(_, found)] = sample_overlaps(Sampler(compiler, "jit", DeviceSettings(shots=10**8, shot_seed=0)), [pair], method)
    assert found.value == pytest.approx(expected, abs=0.02) and found.low <= found.value <= found.high


def test_the_gradient_matches_differences(case):
    compiler, pair, _, _ = case
    planned, batch = Overlaps(compiler, [pair, pair._replace(second=pair.first)], differentiable=True), np.arange(2)
    angles, slopes = planned.evaluator.bind(compiler.angles.of).angles, np.array([1.0, -0.3])
    step = 1e-6 * np.random.default_rng(0).normal(size=len(angles))

    def values(at):
        planned.engine.angles = at
        return planned.values(batch)

    rise = (values(angles + step) - values(angles - step)) @ slopes / 2
    assert planned.gradient(batch, values(angles), slopes) @ step == pytest.approx(rise, rel=1e-5)


def test_texts_compare_only_on_shared_entities(qnlpc, lexicon):
    def overlap(*texts, status=0):
        return qnlpc("similar", *texts, "--reader", "discocirc", "--lexicon", lexicon, "--json", status=status)

    assert overlap("owls hunt mice. foxes sleep.", "herons wait. owls hunt mice.").rows[0]["overlap"] == pytest.approx(
        1
    )
    assert "share no entity" in overlap("owls sleep.", "mice sleep.", status=1).err


def test_spearman():
    ours, theirs = np.random.default_rng(0).integers(5, size=(2, 40))
    assert spearman(ours, theirs) == pytest.approx(spearmanr(ours, theirs).statistic)


def test_training_on_scored_pairs(qnlpc, lexicon, tmp_path):
    kinds = {"owls": 0, "herons": 0, "foxes": 1, "mice": 1}
    rows = [(f"{a} sleep", f"{b} sleep", 5 if kinds[a] == kinds[b] else 1) for a in kinds for b in kinds if a < b]
    (tmp_path / "p.tsv").write_text("first\tsecond\tscore\n" + "".join("{}\t{}\t{}\n".format(*row) for row in rows))
    qnlpc("similar", "train-pairs", "p.tsv", "--dev", "p.tsv", "--lexicon", lexicon, "-o", "m")
    found = qnlpc("similar", "p.tsv", "--model", "m", "--json")
    assert [row["overlap"] for row in found.rows] == pytest.approx([float(row[2] == 5) for row in rows], abs=0.1)
    assert "Spearman" in found.err
    assert "does not know the word 'owlz'" in qnlpc("similar", "owlz", "mice", "--model", "m", status=1).err
    assert "stand-in" in qnlpc("similar", "fish sleep", "mice sleep", "--model", "m").err
    assert "will not replace" in qnlpc("similar", "train-pairs", "m", "-o", "p.tsv", status=1).err


def test_counts():
    words, pairs, counts = count_neighbours(["A b, c a", "b a"], 10, 2)
    found = {words[i] + words[j]: count for (i, j), count in zip(pairs, counts)}
    assert found == {"ab": 2.5, "ac": 1.5, "bc": 1.0}


def test_word_states_learn_from_counts_and_start_a_model(qnlpc, tmp_path):
    random, topics = np.random.default_rng(0), [["soup", "bread", "salt", "rice"], ["code", "bug", "file", "test"]]
    lines = [" ".join([*random.choice(topics[n % 2], 5), random.choice(topics[1 - n % 2])]) for n in range(200)]
    (tmp_path / "t.txt").write_text("".join(f"{n % 2} {line}\n" for n, line in enumerate(lines)))
    qnlpc("similar", "train-words", "t.txt", "--reader", "spiders", "-o", "words")
    near, far = (qnlpc("similar", "soup", w, "--model", "words", "--json").rows[0]["overlap"] for w in ("rice", "bug"))
    assert near > far + 0.1
    still = ["--epochs", 1, "--restarts", 1, "--learning-rate", 1e-12]
    qnlpc("train", "t.txt", "--reader", "spiders", "--start", "words", "-o", "m", *still)
    before, after = Model.load("words"), Model.load("m")
    box = next(iter(before.vocabulary.slots))
    assert after.angles.of(box, 3) == pytest.approx(before.angles.of(box, 3))


@pytest.mark.parametrize("extra", [[], ["--shots", 100_000], ["--model", "m"]], ids=str)
def test_closest_class(qnlpc, checkout, extra):
    train, test = (checkout / f"examples/corpora/topics-{part}.txt" for part in ("train", "test"))
    if "m" in extra:
        qnlpc("train", train, "--reader", "spiders", "-o", "m", "--restarts", 1)
    rows = qnlpc("similar", "closest-class", test, "--examples", train, "--reader", "spiders", "--json", *extra).rows
    labels = [line.split()[0] for line in test.read_text().splitlines()]
    assert np.mean([row["label"] == label for row, label in zip(rows, labels, strict=True)]) > 0.85


def test_circuits_are_written_with_a_manifest(qnlpc, tmp_path):
    qnlpc("similar", "cat", "dog", "--qubits", 2, "-o", "out")
    [entry] = json.loads((tmp_path / "out/manifest.json").read_text())["sentences"]
    zero, one = qasm_weights((tmp_path / "out" / entry["file"]).read_text(), entry)
    assert zero - one == pytest.approx(qnlpc("similar", "cat", "dog", "--qubits", 2, "--json").rows[0]["overlap"])
    qnlpc("similar", status=2)
    assert "give two texts" in qnlpc("similar", "owls sleep", status=2).err


@pytest.mark.parametrize("options", [["--ansatz", "iqp"], ["--reader", "spiders"], ["--reader", "tree-unibox"]])
@pytest.mark.parametrize("backend", [[], ["--shots", 1000]])
def test_texts_that_differ_only_in_unseen_words_are_not_called_equal(qnlpc, checkout, options, backend):
    qnlpc("train", checkout / "examples/corpora/topics-dev.txt", "--epochs", 1, "-o", "m", *options)
    compare = ["similar", "--model", "m", *backend, "My sister plays the oboe."]
    refused = qnlpc(*compare, "My sister plays the zebra.", status=1)
    assert "'oboe', 'zebra'" in refused.err and not refused.out
    assert "(unseen: oboe)" in qnlpc(*compare, "My sister prunes the oboe.").out


def test_the_default_model_tells_unseen_words_apart_where_it_has_their_vectors(qnlpc, checkout):
    qnlpc("train", checkout / "examples/corpora/topics-train.txt", "-o", "m")
    (row,) = qnlpc("similar", "--model", "m", "--json", "oboe", "shovel").rows
    assert row["unseen"] == ["oboe", "shovel"] and row["overlap"] < 0.9999
    assert "does not know" in qnlpc("similar", "--model", "m", "сова", "лиса", status=1).err
