import numpy as np
import pytest

from qnlpc import Compiler
from qnlpc.similarity import Fitting, make_pairs
from qnlpc.similarity.matching import _Contrastive, choices
from qnlpc.similarity.overlaps import Overlaps

ROWS = [("a b", "x y"), ("a b", "y x"), ("b a", "z x"), ("a c", "z y"), ("d e", "w w")]


def test_a_rival_is_never_a_listed_translation_and_the_nearest_come_first():
    first, *_ = choices(make_pairs(Compiler(reader="stairs"), ROWS), 2, 5)
    assert [pair.second.text for pair in first] == ["z x", "z y", "w w", "x y"]


def test_the_gradient_matches_differences():
    compiler, random = Compiler(reader="stairs"), np.random.default_rng(0)
    groups = choices(make_pairs(compiler, ROWS), 2, 2)
    planned = Overlaps(compiler, [pair for group in groups for pair in group], differentiable=True)
    learner, batch = _Contrastive(planned, np.array(list(map(len, groups)), float), 5, Fitting()), np.array([4, 0, 2])
    learner.begin(random)
    start, gradient = learner.state["weights"], np.zeros(learner.vocabulary.size)
    step = 1e-6 * random.normal(size=len(start))

    def loss(weights):
        learner.state["weights"] = weights
        return learner.descend(batch, learner._overlaps(batch), gradient)

    rise = (loss(start + step) - loss(start - step)) / 2
    loss(start)
    assert gradient @ step == pytest.approx(rise, rel=1e-5)


def test_the_commands(qnlpc, tmp_path):
    (tmp_path / "p.tsv").write_text("first\tsecond\n" + "".join(f"{a}\t{b}\n" for a, b in ROWS[1:]))
    qnlpc("similar", "train-matches", "p.tsv", "--dev", "p.tsv", "--reader", "stairs", "--qubits", 2, "-o", "m")
    found = qnlpc("similar", "best-match", "p.tsv", "--model", "m", "--candidates", 4, "--json")
    assert [(row["first"], row["second"]) for row in found.rows] == ROWS[1:] and "4 of 4 rows" in found.err
    assert "4 candidate(s), not 10" in qnlpc("similar", "best-match", "p.tsv", "--model", "m", status=1).err


def test_a_tie_is_wrong(qnlpc, tmp_path):
    (tmp_path / "p.tsv").write_text("a b\tx y\nb a\ty x\n")
    assert "0 of 2 rows" in qnlpc("similar", "best-match", "p.tsv", "--reader", "spiders", "--candidates", 2).err


def test_texts_that_compare_on_their_own_entities_are_refused(qnlpc, tmp_path):
    (tmp_path / "p.tsv").write_text("Ann ran.\tAnn left.\nBob ran.\tBob left.\n")
    assert "own entities" in qnlpc("similar", "best-match", "p.tsv", "--reader", "discocirc", status=2).err
