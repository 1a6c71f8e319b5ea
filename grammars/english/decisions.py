"""Choose the heads, labels and tags of many sentences at once, and say how likely each choice is."""

from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnlpc.grammars.english.decoding import PENALTY, best_trees
from qnlpc.grammars.english.dependencies import ROOT
from qnlpc.grammars.english.network import Encoding, Floats, Indices, ParserNetwork
from qnlpc.grammars.english.restructuring import ADJECTIVE_TAGS, ADVERB_TAGS, STEERING_TAGS, VERB_TAGS, steering_role

_OBJECTS = ("obj", "iobj")
_NOMINAL_LABELS = ("nsubj", "obj", "iobj", "nmod", "compound")
_FINITE_TAGS = ("VBZ", "VBP", "VBD", "VB", "MD")


class Kind(IntEnum):
    """What is decided of each word. `MAIN_VERB` has no values, only the chance that the word could become one."""

    HEAD = 0
    LABEL = 1
    TAG = 2
    SUPERTAG = 3
    MAIN_VERB = 4


DECIDED = 4


class Demands(NamedTuple):
    """One for each sentence: that a word is the main verb, or that one of its decisions is not `values`."""

    kinds: Indices
    words: Indices
    values: Indices


class Decisions(NamedTuple):
    """[kind, sentence, word] arrays. A root's head is `ROOT`, and a supertag that steers nothing is -1."""

    values: Indices
    log_probabilities: Floats


def _tag_class(tag: str) -> str:
    """Tags of one class give a word the same type."""
    classes = {
        "verb": VERB_TAGS,
        "adjective": ADJECTIVE_TAGS | ADVERB_TAGS - {"WRB"},
        "noun": ("NN", "NNS", "NNP", "NNPS"),
    }
    return next((name for name, tags in classes.items() if tag in tags), tag)


class _Tables(NamedTuple):
    like_tags: Floats  # [tag, tag], 1 where the two are of one class
    like_supertags: Floats
    is_verb: NDArray[np.bool_]
    is_finite: NDArray[np.bool_]
    is_steering: NDArray[np.bool_]
    label_roles: NDArray[np.bool_]  # [is an object, is nominal, is a copula; label]


def _alike(classes: Iterable[str]) -> Floats:
    names = np.array(list(classes))
    table: Floats = (names[:, None] == names).astype(np.float32)
    return table


@cache
def _tables(network: ParserNetwork) -> _Tables:
    return _Tables(
        _alike(map(_tag_class, network.tags)),
        _alike(map(steering_role, network.supertags)),
        np.array([tag in VERB_TAGS for tag in network.tags]),
        np.array([tag in _FINITE_TAGS for tag in network.tags]),
        np.array([tag in STEERING_TAGS for tag in network.tags]),
        np.array([[label in kind for label in network.labels] for kind in (_OBJECTS, _NOMINAL_LABELS, ("cop",))]),
    )


def probabilities(scores: Floats) -> Floats:
    """The softmax of each row."""
    weights: Floats = scores - scores[np.arange(len(scores)), scores.argmax(1), None]  # faster than `max` on short rows
    np.exp(weights.clip(-40, out=weights), out=weights)
    weights /= np.einsum("ij->i", weights)[:, None]
    return weights


def decide(
    network: ParserNetwork, encoding: Encoding, places: Indices, lengths: Indices, demands: Demands | None = None
) -> Decisions:
    """Decide the words at `places`, a [sentence, word] array padded past `lengths`. Sentences come longest first."""
    tables, is_word = _tables(network), np.arange(places.shape[1]) < lengths[:, None]
    sentence_of, word_of = is_word.nonzero()
    rows, each, starts = places[is_word], np.arange(len(word_of)), lengths.cumsum() - lengths

    def demanded(kind: Kind) -> tuple[Indices, Indices]:
        """The words, counted through all the sentences, that demands of a kind are about, and the values."""
        if demands is None:
            return each[:0], each[:0]
        chosen = demands.kinds == kind
        return (starts + demands.words)[chosen], demands.values[chosen]

    arcs = network.head_scores(encoding, places)
    arcs += np.where(is_word, 0, -np.inf).astype(np.float32)[:, None]
    head_chances = probabilities(arcs[is_word])
    (banned, old_heads), (main_verbs, _) = demanded(Kind.HEAD), demanded(Kind.MAIN_VERB)
    arcs[sentence_of[banned], word_of[banned], np.where(old_heads == ROOT, word_of[banned], old_heads)] -= PENALTY
    arcs[sentence_of[main_verbs], word_of[main_verbs], word_of[main_verbs]] += PENALTY
    heads, label_scores = best_trees(network, encoding, places, lengths, arcs)
    heads = heads[is_word]
    is_root = heads == ROOT
    targets = np.where(is_root, word_of, heads)
    governors = starts[sentence_of] + targets

    label_chances = probabilities(label_scores[is_word])
    label_chances[demanded(Kind.LABEL)] = 0
    labels = label_chances.argmax(1)

    # Tags must suit the tree: what has an object is a verb, and a subject or an object is not a finite one.
    is_object, is_nominal, is_copula = tables.label_roles[:, labels] & ~is_root
    tag_chances = probabilities(encoding.tag_scores[rows])
    main_verb_chance = head_chances[each, word_of] * (tag_chances @ tables.is_finite.astype(np.float32))
    banned, old_tags = demanded(Kind.TAG)
    tag_chances[banned] *= 1 - tables.like_tags[old_tags]
    is_verb = np.zeros(len(rows), bool)
    is_verb[governors[is_object & (word_of > targets)]] = is_verb[main_verbs] = True
    is_verb[governors[is_copula]] = False
    tag_chances[is_verb] *= tables.is_verb
    tag_chances[is_nominal & ~is_verb] *= ~tables.is_finite
    tags = tag_chances.argmax(1)
    main_verb_chance[is_root & tables.is_verb[tags]] = 0

    steering = tables.is_steering[tags].nonzero()[0]
    supertag_chances = probabilities(encoding.supertag_scores[rows[steering]])
    banned, old_supertags = demanded(Kind.SUPERTAG)
    is_kept = tables.is_steering[tags[banned]]
    supertag_chances[steering.searchsorted(banned[is_kept])] *= 1 - tables.like_supertags[old_supertags[is_kept]]
    supertags, supertag_chance = np.full(len(rows), -1), np.ones(len(rows), np.float32)
    supertags[steering] = best = supertag_chances.argmax(1)
    supertag_chance[steering] = np.einsum("ij,ij->i", supertag_chances, tables.like_supertags[best])

    chances = [
        head_chances[each, targets],
        np.where(is_root, 1, label_chances[each, labels]),
        np.einsum("ij,ij->i", tag_chances, tables.like_tags[tags]),
        supertag_chance,
        main_verb_chance,
    ]
    found = Decisions(np.zeros((DECIDED, *places.shape), np.intp), np.zeros((len(Kind), *places.shape), np.float32))
    found.values[:, is_word] = heads, labels, tags, supertags
    found.log_probabilities[:, is_word] = np.log(np.clip(chances, 1e-20, 1))
    return found
