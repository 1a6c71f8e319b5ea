import math

import pytest

from qnlpc.grammars.english.confidence import Rivals, unrivalled_odds
from qnlpc.grammars.english.conversion import convert
from qnlpc.grammars.english.dependencies import DependencyTree


def derivation(tense, head, label):
    """Of "we saw owls in Rome", where the last word has the given head and label."""
    tags, labels = ["PRP", tense, "NNS", "IN", "NNP"], ["nsubj", "root", "obj", "case", label]
    return convert(DependencyTree(["we", "saw", "owls", "in", "Rome"], tags, [1, -1, 1, 4, head], labels))


BEST, OTHER_TENSE, OTHER_HEAD = derivation("VBD", 1, "obl"), derivation("VB", 1, "obl"), derivation("VBD", 2, "nmod")


def test_only_a_rival_that_draws_another_diagram_is_a_cause_for_doubt():
    alone = Rivals([(BEST, -1)], margin=4).odds(BEST, -1)
    assert alone == pytest.approx(unrivalled_odds(4))
    assert Rivals([(BEST, -1), (OTHER_TENSE, -1)], margin=4).odds(BEST, -1) == pytest.approx(alone + math.log(2))
    assert Rivals([(BEST, -1), (OTHER_HEAD, -1)], margin=400).odds(BEST, -1) == pytest.approx(0)


def test_a_reading_that_was_found_later_has_low_odds():
    assert Rivals([(BEST, -1)], margin=4).odds(OTHER_HEAD, -7) < -3
