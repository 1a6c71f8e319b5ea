import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from qnlpc import Model, train
from qnlpc.zoo import runs
from qnlpc.zoo.layers import Batch

TEXTS = [("soup", "and", "the", "old", "reef", "unheard"), ("python",), ("a", "tide")]
RANKERS = [
    "cnm(measurements=24,dimension=12)",
    "cnm(measurements=24,dimension=12,waves=true,probes=true)",
    "nnqlm-1(dimension=12)",
    "nnqlm-2(filters=4,width=9,dimension=12)",
    "qmwf-lm(rank=16,dimension=24)",
]


def shaken(model):
    """The network with every weight moved, and a batch of the texts."""
    network, table = model.kind.restored(model, TEXTS)
    torch.manual_seed(0)
    for weight in network.double().parameters():
        weight += 0.3 * torch.randn_like(weight)
    return network, [torch.tensor(table.rows(text)) for text in TEXTS], Batch.of(list(map(table.rows, TEXTS)))


def trace(network, rows):
    return (len(rows) / 16) ** float(network.growth)


def density_matrix(states, log_weights):
    weights = np.exp(log_weights) / np.exp(log_weights).sum()
    return sum(p * np.outer(state, state.conj()) for p, state in zip(weights, states))


@pytest.mark.parametrize("waves", ["false", "true"])
def test_cnm_measures_what_explicit_density_matrices_give(questions, vectors, waves):
    model = train(questions(4), kind=f"cnm(measurements=5,windows=[1,3,8],waves={waves})", vectors=vectors, epochs=1)
    network, texts, batch = shaken(model)
    real, imaginary = np.split(network.measurements.numpy(), 2, 1)
    basis = [v / np.linalg.norm(v) for v in real + 1j * imaginary]
    for rows, found in zip(texts, network.features(batch)):
        amplitudes, log_weights = (part.numpy() for part in network.words(rows))
        phases = network.phases(rows).numpy()
        if waves == "true":
            phases = phases + np.arange(len(rows))[:, None] * network.frequencies(rows).numpy()
        states = amplitudes * np.exp(1j * phases)
        for size, row in zip((1, 3, 8), found):
            starts = range(max(1, len(rows) - size + 1))
            mixtures = [density_matrix(states[i : i + size], log_weights[i : i + size]) for i in starts]
            assert [np.trace(rho) for rho in mixtures] == pytest.approx([1] * len(starts))
            assert np.allclose(
                row / trace(network, rows), [max((v.conj() @ rho @ v).real for rho in mixtures) for v in basis]
            )


def test_probes_measure_the_candidate_with_the_querys_words(questions, vectors):
    model = train(questions(4), kind="cnm(measurements=5,windows=[2],probes=true)", vectors=vectors, epochs=1)
    network, texts, batch = shaken(model)
    (q, q_weights), (a, a_weights) = (
        (network.words(rows)[0].numpy() * np.exp(1j * network.phases(rows).numpy()), network.words(rows)[1].numpy())
        for rows in (texts[2], texts[0])
    )
    for size, found in zip((1, 2), network.probed(batch, batch, torch.tensor([2, 1, 0]))[0]):
        mixtures = [density_matrix(a[i : i + size], a_weights[i : i + size]) for i in range(len(a) - size + 1)]
        best = [max((v.conj() @ rho @ v).real for rho in mixtures) for v in q]
        assert float(found) == pytest.approx(np.average(best, weights=np.exp(q_weights)))


def test_nnqlm_multiplies_the_two_density_matrices(questions, vectors):
    network, texts, batch = shaken(train(questions(4), kind="nnqlm-1", vectors=vectors, epochs=1))
    rhos = [trace(network, rows) * density_matrix(*(part.numpy() for part in network.words(rows))) for rows in texts]
    left, right = network.factors(batch, batch, torch.tensor([2, 0, 0]))
    assert np.allclose(left.mT @ right, [rhos[2] @ rhos[0], rhos[0] @ rhos[1], rhos[0] @ rhos[2]])


def test_qmwf_is_a_convolution_with_product_pooling(questions, vectors):
    network, texts, batch = shaken(train(questions(4), kind="qmwf-lm(rank=4,windows=[3])", vectors=vectors, epochs=1))
    filters = network.projections.weight.reshape(3, 4, -1).permute(1, 2, 0)
    for rows, found in zip(texts, network.features(batch)):
        states, log_weights = network.words(rows)
        padded = torch.nn.functional.pad((states * log_weights.exp()[:, None]).T, (0, 2))
        factors = 1 + torch.nn.functional.elu(torch.nn.functional.conv1d(padded, filters, network.bias[0]))
        wanted = factors.prod(1).log()
        assert np.allclose(found, wanted / wanted.norm())


def test_texttn_contracts_a_matrix_product_state(topical, vectors):
    network, texts, batch = shaken(
        train(topical(12), kind="texttn(bond=3,sites=2,states=2)", vectors=vectors, epochs=1)
    )
    network.vectors, core = network.vectors.double(), network.core().reshape(3, 2, 3).numpy()
    for rows, found in zip(texts, network(batch)):
        words, whole = network.word_states(rows).numpy(), network.start.numpy()
        assert np.allclose(words.sum(1), 1)
        for _ in rows:
            whole = np.einsum("...a,aib->...ib", whole, core)
        for word in words:
            whole = np.tensordot(word, whole, 1)
        wanted = network.labels.weight.numpy() @ whole
        assert np.allclose(found / found.norm(), wanted / np.linalg.norm(wanted))


@pytest.mark.parametrize("kind", RANKERS)
def test_a_ranker_learns_what_its_vectors_do_not_tell(questions, tmp_path, kind):
    rows, test = questions(60), questions(20, seed=1)
    model = train(rows, kind=kind, epochs=12, learning_rate=0.03)
    model.save(tmp_path / "m")
    pairs = [row[:2] for row in test]
    scores = Model.load(tmp_path / "m").score(pairs)
    assert scores == model.score(pairs)
    assert model.score(pairs[4:5]) == pytest.approx(scores[4:5], abs=1e-3)
    assert runs.measure(*runs.of_pairs(pairs, scores, [row[2] for row in test]))["map"] > 0.93


def test_train_rank_and_explain(qnlpc, write, questions, vectors, tmp_path):
    write("train.tsv", questions(20))
    write("dev.tsv", questions(8, seed=1))
    arguments = ["train.tsv", "--kind", RANKERS[0], "--dev", "dev.tsv", "--vectors", vectors, "--epochs", 3]
    trained = qnlpc("train", *arguments, "-o", "m", "--log", "log")
    best = max(map(json.loads, (tmp_path / "log").read_text().splitlines()), key=lambda r: r["dev_score"])
    assert f"from epoch {best['epoch']}" in trained.err
    assert f"MAP {best['dev_score']:.4f}" in qnlpc("rank", "dev.tsv", "--model", "m").err
    qnlpc("train", *arguments, "-o", "again")
    assert (tmp_path / "m").read_bytes() == (tmp_path / "again").read_bytes()
    explained = qnlpc("rank", "--model", "m", "--explain", "--json").rows
    assert len(explained) == 24
    overlaps = list(explained[0]["words"].values())
    assert overlaps == sorted(overlaps, reverse=True) and 0 < overlaps[0] <= 1
    assert "use `qnlpc rank`" in qnlpc("predict", write("text.txt", [["soup"]]), "--model", "m", status=2).err
    assert "no circuits" in qnlpc("compile", "text.txt", "--model", "m", status=2).err


def test_waves_are_the_mean_of_complex_exponentials(topical, vectors):
    network, texts, batch = shaken(train(topical(12), kind="waves", vectors=vectors, epochs=1))
    for rows, found in zip(texts, network(batch)):
        r, omega = (part.numpy() for part in network.waves(rows))
        mean = np.mean([r[t] * np.exp(1j * omega[t] * t) for t in range(len(rows))], 0)
        assert np.allclose(found, network.labels(torch.tensor(10 * (mean.real + mean.imag))))


def test_waves_tell_word_order():
    rows = [("owls hunt mice", "wild"), ("mice hunt owls", "odd")]
    model = train(rows * 8, kind="waves(dimension=16,cooling=1)", epochs=60, learning_rate=0.05)
    assert [each.label for each in model.predict([text for text, _ in rows])] == ["wild", "odd"]


@pytest.mark.parametrize("kind", ["texttn", "waves"])
def test_a_classifier_learns_several_classes(topical, vectors, kind):
    model, test = train(topical(90), kind=kind, vectors=vectors, learning_rate=0.02), topical(30, seed=1)
    found = model.predict([text for text, _ in test])
    assert np.mean([each.label == topic for each, (_, topic) in zip(found, test)]) > 0.9
    assert np.isfinite(model.predict("soup " * 5000)[0].probabilities).all()


@pytest.mark.parametrize("kind", ["texttn(dimension=12)", RANKERS[0], RANKERS[-1]])
def test_an_interrupted_run_resumes_to_the_same_model(qnlpc, write, questions, topical, monkeypatch, kind):
    for seed, name in enumerate(("train.tsv", "dev.tsv")):
        write(name, [row[::-1] for row in topical(30, seed)] if kind.startswith("texttn") else questions(12, seed))
    options = ["train", "train.tsv", "--kind", kind, "--dev", "dev.tsv", "--epochs", 4, "--batch-size", 4]
    qnlpc(*options, "-o", "whole", "--log", "whole.jsonl")

    def interrupted(records, *_):
        yield from islice(records, 2)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr("qnlpc.cli.train.tracked", interrupted)
        assert "the same command resumes" in qnlpc(*options, "-o", "m", status=130).err
    assert "other data or options" in qnlpc(*options, "-o", "m", "--seed", 1, "--resume", status=1).err
    assert "resuming" in qnlpc(*options, "-o", "m", "--log", "m.jsonl", "--plot", "m.svg").err
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    assert Path("m.jsonl").read_text() == Path("whole.jsonl").read_text()
    assert Path("m.svg").exists() and not Path("m.checkpoint").exists()


def test_a_sweep_of_rankers_compares_their_map(qnlpc, write, questions):
    options = ["--kind", RANKERS[2], "--dev", write("dev.tsv", questions(8, seed=1)), "--seeds", 2, "--jobs", 1]
    table = qnlpc("sweep", write("train.tsv", questions(12)), *options, "--vary", "epochs=1,3", "-o", "m").out
    assert "dev MAP" in table
    best = float(qnlpc("rank", "dev.tsv", "--model", "m").err.split("MAP ")[1][:6])
    assert all(best >= float(line.split()[1]) for line in table.splitlines()[1:])


def test_a_clue_at_the_end_of_a_long_text_is_read():
    filler = np.random.default_rng(0).choice(["the", "old", "a", "and"], (48, 205))
    rows = [(" ".join([*words, *[clue] * 10]), clue) for words, clue in zip(filler, ["soup", "reef"] * 24)]
    model = train(rows[8:], kind="texttn(dimension=8)", epochs=20)
    assert [each.label for each in model.predict([text for text, _ in rows[:8]])] == [clue for _, clue in rows[:8]]


@pytest.mark.parametrize("kind", [*RANKERS, "qinm"])
def test_a_ranker_reads_long_candidates_whole(questions, kind):
    query = questions(1)[0][0]
    first, second = train(questions(6), kind=kind, epochs=1).score(
        (query, "the " * 250 + end) for end in (query, "zzz")
    )
    assert first != second
