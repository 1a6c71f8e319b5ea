from pathlib import Path

import numpy as np
import torch

from qnlpc import Model, train
from qnlpc.zoo import runs
from qnlpc.zoo.layers import Batch
from qnlpc.zoo.qinm import reduced


def test_the_matrix_is_the_partial_trace_of_the_joint_state(questions, vectors):
    model = train(questions(4), kind="qinm(dimension=5)", vectors=vectors, epochs=1)
    query, document = ("soup", "reef"), ("reef", "cake", "tide", "cake")
    network, table = model.kind.restored(model, [query, document])

    def state(word, other):
        vector = network.words(torch.tensor(table.rows((word,))))[0][0].numpy()
        marked = np.append(vector, 0) + network.marks[int(word in other)].numpy()
        return marked / np.linalg.norm(marked)

    def weights(words):
        return network.words(torch.tensor(table.rows(words)))[1].exp().numpy()

    terms = ("reef", "cake", "tide")
    tf_idf = weights(terms) * np.array([1, 2, 1]) ** (1 + float(network.saturation))
    joint = sum(
        gate * weight * np.kron(state(q, document), state(d, query))
        for q, gate in zip(query, weights(query) / weights(query).sum())
        for d, weight in zip(terms, tf_idf / np.linalg.norm(tf_idf))
    )
    wanted = np.einsum("aiaj", np.outer(joint, joint).reshape(6, 6, 6, 6))
    # Each text is padded by a longer neighbour.
    batches = (Batch.of([table.rows(text), table.rows(text * 2)]) for text in (query, document))
    assert np.allclose(reduced(*network.systems(*batches, torch.tensor([0, 1])))[0], wanted, atol=1e-6)


def test_qinm_learns_which_words_go_together(questions, vectors):
    model, test = (
        train(questions(60), kind="qinm", vectors=vectors, epochs=12, learning_rate=0.01),
        questions(20, seed=1),
    )
    pairs = [row[:2] for row in test]
    assert runs.measure(*runs.of_pairs(pairs, model.score(pairs), [row[2] for row in test]))["map"] > 0.93


def test_forms_of_one_word_are_one_term(questions):
    model = train(questions(6), kind="qinm", epochs=1)
    texts = ["soup zebra", "the soups, and zebras", "soup yak"]
    plain, inflected, other = model.score(("zebra soup", text) for text in texts)
    assert np.isclose(plain, inflected, atol=1e-5) and not np.isclose(plain, other, atol=1e-5)
    assert np.isfinite(model.score([("the", "?")])).all()


def test_a_search_gives_the_rows_to_train_on_and_then_the_documents_to_rank(qnlpc, write, topical):
    documents, queries = topical(30), topical(9, seed=1)
    write("documents.tsv", [(f"d{number}", text) for number, (text, _) in enumerate(documents)])
    write("queries.tsv", [(f"q{number}", text) for number, (text, _) in enumerate(queries)])
    write("qrels", [(f"q{q}", 0, f"d{d}", 1) for q in range(9) for d in range(30) if q % 3 == d % 3])
    search = ["rank", "queries.tsv", "--documents", "documents.tsv", "--qrels", "qrels", "--kind", "bm25", "--json"]
    found = qnlpc(*search, "--depth", 12)
    assert all(row["relevance"] == (int(row["query_id"][1:]) % 3 == int(row["id"][1:]) % 3) for row in found.rows)
    Path("rows.jsonl").write_text(found.out)
    qnlpc("train", "rows.jsonl", "--kind", "qinm", "--label-column", "relevance", "--epochs", 2, "-o", "m")
    again = qnlpc(*search, "--depth", 12, "--model", "m").rows
    assert {(row["query_id"], row["id"]) for row in again} == {(row["query_id"], row["id"]) for row in found.rows}
    scores = Model.load("m").score((row["query"], row["text"]) for row in again)
    assert np.allclose([row["score"] for row in again], scores, atol=1e-4)
    assert "only with --documents" in qnlpc("rank", "rows.jsonl", "--kind", "bm25", "--model", "m", status=2).err
