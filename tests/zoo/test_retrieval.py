import math
import random
import sys
from collections import Counter

import numpy as np
import pytest
import pytrec_eval
from scipy.linalg import logm
from scipy.optimize import minimize
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from qnlpc.zoo import collection, density
from qnlpc.zoo.ranking import retriever, score_pairs


def scores(kind, query, documents):
    return score_pairs(retriever(kind), [(query, document) for document in documents])


def test_qlm_with_single_terms_is_the_dirichlet_unigram_model():
    rng = random.Random(0)
    documents = sorted({" ".join(rng.choices("abcdefg", k=rng.randint(1, 30))) for _ in range(25)})
    query, everything = ["a", "c", "c", "f"], Counter(" ".join(documents).split())
    wanted = [
        np.mean([math.log((d.count(w) + 7 * everything[w] / everything.total()) / (len(d) + 7)) for w in query])
        for d in map(str.split, documents)
    ]
    assert scores("qlm(subsets=1,mu=7,language=none)", " ".join(query), documents) == pytest.approx(wanted)


def test_qlm_follows_its_equations():
    """A plain RρR, on observations that are listed by hand."""
    a, b, other = np.eye(3)
    both = (a + b) / math.sqrt(2)

    def estimate(singles, together):
        rho = sum(np.outer(v, v) for v in singles) / len(singles)
        for _ in range(500):
            r = sum(np.outer(v, v) / (v @ rho @ v) for v in singles + together) + 5 * np.eye(3)
            rho = r @ rho @ r / np.trace(r @ rho @ r)
        return rho

    seen = [([a, b, *[other] * 4], [both]), ([a, b, *[other] * 4], []), ([b, other], [])]
    whole = estimate(*([v for each in seen for v in each[part]] for part in (0, 1)))
    query = estimate([a, b], [both])
    shares = [5 / (5 + len(singles) + len(together)) for singles, together in seen]
    wanted = [np.trace(query @ logm((1 - s) * estimate(*each) + s * whole)) for s, each in zip(shares, seen)]
    found = scores("qlm(mu=5,rounds=500,language=none)", "a b", ["x a b x x x", "a x x x x b", "b y"])
    assert found[0] > found[1]
    assert found == pytest.approx(np.real(wanted), abs=1e-4)


def test_the_estimate_is_the_most_likely_matrix():
    rng = np.random.default_rng(1)
    states = rng.normal(size=(9, 3))
    states /= np.linalg.norm(states, axis=1, keepdims=True)
    counts = rng.integers(1, 9, 9).astype(float)

    def loss(rho):
        return -sum(n * math.log(v @ rho @ v / np.trace(rho)) for n, v in zip(counts, states))

    best = minimize(lambda x: loss(x.reshape(3, 3) @ x.reshape(3, 3).T), np.eye(3).ravel()).fun
    path = [density.most_likely(states[None], counts[None], np.eye(3)[None] / 3, n)[0] for n in (0, 1, 2, 5, 2000)]
    losses = list(map(loss, path))
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] == pytest.approx(best, abs=1e-4)
    divergence = density.log_likelihood(path[1], path[1]) - density.log_likelihood(path[1], path[2])
    assert divergence == pytest.approx(np.trace(path[1] @ (logm(path[1]) - logm(path[2]))))


def test_bm25_by_hand():
    idf = math.log(1 + 2.5 / 1.5)
    wanted = [idf * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2)), 0, 0]
    assert scores("bm25", "the owl", ["Owls hunt the owl", "mice hide", "cats"]) == pytest.approx(wanted)


def test_expansion_finds_a_document_without_the_querys_words():
    documents = ["owl talon night", "owl talon feather", "talon feather", "bread soup", "rice cake", "reef tide"]
    plain, expanded = (scores(kind, "owl", documents) for kind in ("qlm(mu=1)", "qlm-qe(mu=1,documents=2)"))
    assert plain[2] == pytest.approx(plain[3])
    assert expanded[2] > expanded[3] + 0.1


@pytest.mark.parametrize("kind", ["bm25", "qlm", "qlm-qe", "qlm(weights=idf)"])
@pytest.mark.parametrize("query", ["the", "unheard", "owl", "owl mice"])
def test_queries_and_documents_without_terms_get_finite_scores(kind, query):
    assert np.isfinite(scores(kind, query, ["the", "owl mice", "owl"])).all()
    assert np.isfinite(scores(kind, query, ["the", "of"])).all()


def test_file_order_gains_nothing(qnlpc, write):
    rows = [(f"unheard query {q}x", f"answer {q} of {a}", int(a == 0)) for q in range(60) for a in range(4)]
    reports = [
        qnlpc("rank", write("rows.tsv", some), "--kind", "bm25").err.split("MAP")[1] for some in (rows, rows[::-1])
    ]
    assert reports[0] == reports[1]
    assert float(reports[0].split(",")[0]) == pytest.approx((1 + 1 / 2 + 1 / 3 + 1 / 4) / 4, abs=0.12)


def test_the_files_give_trec_eval_the_reported_figures(qnlpc, write, questions, tmp_path):
    rows = [*questions(12), ("all right here", "soup stew", 1), ("none right here", "soup reef", 0)]
    done = qnlpc("rank", write("rows.tsv", rows), "--kind", "qlm", "-o", "run", "--write-qrels", "qrels")
    judged = pytrec_eval.parse_qrel((tmp_path / "qrels").read_text().splitlines())
    found = pytrec_eval.RelevanceEvaluator(judged, {"map"}).evaluate(
        pytrec_eval.parse_run((tmp_path / "run").read_text().splitlines())
    )
    maps = [found[str(number)]["map"] for number in range(1, 14)]
    assert f"(13 queries with a right answer): MAP {np.mean(maps):.4f}" in done.err
    assert f"(12 queries with right and wrong answers): MAP {np.mean(maps[:12]):.4f}" in done.err


def test_searching_a_collection(qnlpc, write):
    write("documents.tsv", [("d1", "Owls hunt mice"), ("d2", "Cats chase mice"), ("d3", "Whales sing songs")])
    write("queries.tsv", [("q1", "hunting owl"), ("q2", "a whale sings")])
    write("qrels", [("q1", 0, "d1", 1), ("q2", 0, "d3", 2), ("q2", 0, "d2", 1)])
    done = qnlpc(
        "rank",
        "queries.tsv",
        "--documents",
        "documents.tsv",
        "--qrels",
        "qrels",
        "--kind",
        "qlm",
        "--depth",
        1,
        "--json",
    )
    assert [(row["query_id"], row["id"]) for row in done.rows] == [("q1", "d1"), ("q2", "d3")]
    assert "MAP 0.7500, MRR 1.0000" in done.err


def test_rank_refuses_what_would_lose_data_or_mislead(qnlpc, write, questions):
    write("rows.tsv", questions(4))
    notes = write("notes.txt", [["my notes"]])
    assert "already an input" in qnlpc("rank", "rows.tsv", "--kind", "qlm", "-o", "rows.tsv", status=2).err
    assert "will not replace" in qnlpc("rank", "rows.tsv", "--kind", "qlm", "-o", notes, status=1).err
    assert notes.read_text() == "my notes\n"
    assert "trained first" in qnlpc("rank", "rows.tsv", "--kind", "cnm", status=2).err
    assert "subsets must be" in qnlpc("rank", "rows.tsv", "--kind", "qlm(subsets=0)", status=2).err
    assert "either --model" in qnlpc("rank", "rows.tsv", status=2).err
    write("twice.tsv", [("d1", "Owls hunt mice"), ("d1", "Cats chase mice")])
    assert "twice.tsv:2" in qnlpc("rank", "twice.tsv", "--documents", "twice.tsv", "--kind", "bm25", status=1).err


def test_stop_words_need_scikit_learn_only_once(tmp_path, monkeypatch):
    monkeypatch.setenv("QNLPC_CACHE_DIR", str(tmp_path))
    assert set(collection._english_stop_words()) == ENGLISH_STOP_WORDS
    monkeypatch.setitem(sys.modules, "sklearn.feature_extraction.text", None)
    assert set(collection._english_stop_words()) == ENGLISH_STOP_WORDS
