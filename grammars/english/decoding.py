"""Find the best projective dependency trees that the grammar allows, for many sentences at once."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from qnlpc.grammars.english.dependencies import ROOT
from qnlpc.grammars.english.network import Encoding, Floats, Indices, ParserNetwork

_HEAD_FIRST, _HEAD_LAST, _ARC = range(3)
_ATTEMPTS = 3
PENALTY = 100.0
# Starting the decoder on sentences of n words costs as much as filling this many times n cells of its charts.
_CELLS_TO_START = 600
_NEVER_BEFORE = ("conj", "appos", "fixed", "acl:relcl", "dep")
_NEVER_AFTER = ("cc", "cc:preconj", "mark", "det:predet", "nmod:poss", "dep")


def best_trees(
    network: ParserNetwork, encoding: Encoding, places: Indices, lengths: Indices, scores: Floats
) -> tuple[Indices, Floats]:
    """Return heads, and their arcs' label scores, for the words at `places`, a [sentence, word] array.

    Sentences come longest first, and `scores` are -inf for heads past their `lengths`. Arcs are scored one by one, so
    the best tree may give a verb two subjects, say. Such a tree is decoded again without its most doubtful faulty
    arc; if faults remain, the conversion glues them.
    """
    heads = np.zeros(places.shape, np.intp)
    label_scores = np.zeros((*places.shape, len(network.labels)), np.float32)
    todo, words = np.arange(len(places)), np.arange(places.shape[1])
    for attempt in range(_ATTEMPTS):
        rivals = scores[todo]
        found = heads[todo] = _best_heads_in_groups(rivals, lengths[todo])
        sentence, word = (words < lengths[todo, None]).nonzero()
        own, governors = places[todo[sentence], word], places[todo[sentence], found[sentence, word]]
        labels = np.zeros(found.shape, np.intp)
        label_scores[todo[sentence], word] = of_arcs = network.label_scores(encoding, own, governors)
        labels[sentence, word] = of_arcs.argmax(1)
        faulty = _faults(network.labels, places[todo], found, labels)
        keep = faulty.any(1)
        if attempt == _ATTEMPTS - 1 or not keep.any():
            break
        todo, found, faulty, rivals = todo[keep], found[keep], faulty[keep], rivals[keep]
        arcs = np.arange(len(todo))[:, None], words, found
        chosen = rivals[arcs]
        rivals[arcs] = -np.inf
        weakest = np.where(faulty, chosen - rivals.max(2).clip(-PENALTY), np.inf).argmin(1)
        scores[todo, weakest, found[np.arange(len(todo)), weakest]] -= PENALTY
    return heads, label_scores


@cache
def _label_kinds(names: tuple[str, ...]) -> NDArray[np.bool_]:
    kinds = (_NEVER_BEFORE, _NEVER_AFTER, ("nsubj", "csubj", "expl"), ("cop",))
    return np.array([[name in kind for name in names] for kind in kinds])


def _faults(names: tuple[str, ...], places: Indices, heads: Indices, labels: Indices) -> NDArray[np.bool_]:
    """Mark the words on the wrong side of their head, and the subjects of a head that has too many."""
    never_before, never_after, is_subject, is_copula = _label_kinds(names)[:, labels]
    is_before = np.arange(heads.shape[1]) < heads
    slots = heads + np.arange(len(heads))[:, None] * heads.shape[1]
    is_subject &= is_before
    subjects = np.bincount(slots[is_subject], minlength=heads.size)[slots]
    # A copula between two subjects makes a clause the predicate: "the point is that it works".
    last_subject = np.zeros(heads.size, np.intp)
    np.maximum.at(last_subject, slots[is_subject], places[is_subject])
    is_outer = is_copula & is_before & (places < last_subject[slots])
    crowded = is_subject & (subjects > 1 + np.bincount(slots[is_outer], minlength=heads.size)[slots])
    faults: NDArray[np.bool_] = (np.where(is_before, never_before, never_after) | crowded) & (heads != ROOT)
    return faults


def is_projective_tree(heads: Indices, lengths: Indices) -> NDArray[np.bool_]:
    """Whether each row of heads, in which a root heads itself, is one tree whose arcs cross nothing."""
    words = np.arange(heads.shape[1], dtype=np.int16)
    is_word = words < lengths[:, None]
    heads = np.where(is_word, heads, words)
    is_root = (heads == words) & is_word
    tops = heads
    for _ in range(len(words).bit_length()):
        tops = np.take_along_axis(tops, tops, 1)
    is_tree = (is_root.sum(1) == 1) & ((tops == is_root.argmax(1)[:, None]) | ~is_word).all(1)
    # The root's arc comes from before the first word, so that no other arc may pass over it.
    ends = np.where(is_root, -1, heads).astype(np.int16)
    first, last = np.minimum(ends, words)[..., None], np.maximum(ends, words)[..., None]
    crosses = (first < first.mT) & (first.mT < last) & (last < last.mT)
    is_sound: NDArray[np.bool_] = is_tree & ~crosses.any((1, 2))
    return is_sound


def _best_heads_in_groups(scores: Floats, lengths: Indices) -> Indices:
    """Each word's best head mostly makes a tree already. The other sentences are decoded in groups.

    Shorter sentences are decoded with a longer one, until their padding would cost more than a fresh start.
    """
    words, likeliest = np.arange(scores.shape[1]), scores.argmax(2)
    heads = np.where((likeliest == words) | (words >= lengths[:, None]), ROOT, likeliest)
    waiting = (~is_projective_tree(likeliest, lengths)).nonzero()[0]
    while len(waiting):
        size = lengths[waiting[0]]
        padding = (size**2 - lengths[waiting] ** 2).cumsum()
        group, waiting = np.split(waiting, [padding.searchsorted(_CELLS_TO_START * size)])
        heads[group, :size] = best_heads(scores[group, :size, :size], lengths[group])
    return heads


def best_heads(scores: Floats, lengths: Indices) -> Indices:
    """Eisner's algorithm: each sentence's heads in the single-rooted tree with the highest score.

    `scores` is [sentence, dependent, head] with the root's score on the diagonal. Entries past a
    sentence's length are ignored.
    """
    count, size, _ = scores.shape
    scores = np.ascontiguousarray(scores.transpose(1, 2, 0))
    # Charts are [width, word, sentence], and the word is the span's start or its end, whichever
    # makes all the splits of all the spans of one width a plain slice.
    charts = np.zeros((6, size, size, count), np.float32)
    first_by_start, first_by_end, last_by_start, last_by_end, rightward, leftward = charts
    for width in range(1, size):
        starts, ends = slice(size - width), slice(width, size)
        inner = (first_by_start[:width, starts] + last_by_end[width - 1 :: -1, ends]).max(0)
        rightward[width, starts] = inner + scores.diagonal(-width).T
        leftward[width, ends] = inner + scores.diagonal(width).T
        first_by_start[width, starts] = first_by_end[width, ends] = (
            rightward[1 : width + 1, starts] + first_by_end[width - 1 :: -1, ends]
        ).max(0)
        last_by_start[width, starts] = last_by_end[width, ends] = (
            last_by_start[:width, starts] + leftward[width:0:-1, ends]
        ).max(0)

    everyone, last_words = np.arange(count), lengths - 1
    widths = last_words - np.arange(size)[:, None]
    rooted = last_by_start[:, 0] + scores.diagonal().T + first_by_end[widths, last_words, everyone]
    roots = np.where(widths >= 0, rooted, -np.inf).argmax(0)

    # Retrace the best splits for all sentences together, one level of the trees at a time.
    heads = np.full((count, size), ROOT)
    spans = np.hstack([
        [everyone, np.full(count, _HEAD_LAST), np.zeros(count, int), roots],
        [everyone, np.full(count, _HEAD_FIRST), roots, last_words],
    ])  # fmt: skip
    # By kind of span: the chart of its left part, that of its right part, and the parts' kinds.
    left_chart, right_chart = np.array([4, 2, 0]), np.array([1, 5, 3])
    left_kind = np.array([_ARC, _HEAD_LAST, _HEAD_FIRST])
    right_kind = np.array([_HEAD_FIRST, _ARC, _HEAD_LAST])
    while (spans := spans[:, spans[2] < spans[3]]).size:
        sentence, kind, start, end = spans
        shift = np.minimum(np.arange((end - start).max())[:, None], end - start - 1)
        left_end = start + shift + (kind == _HEAD_FIRST)
        right_start = start + shift + (kind != _HEAD_LAST)
        best = (
            charts[left_chart[kind], left_end - start, start, sentence]
            + charts[right_chart[kind], end - right_start, end, sentence]
        ).argmax(0)
        left_end, right_start = start + best + (kind == _HEAD_FIRST), start + best + (kind != _HEAD_LAST)
        for arc_kind, dependent, head in ((_HEAD_FIRST, left_end, start), (_HEAD_LAST, right_start, end)):
            chosen = kind == arc_kind
            heads[sentence[chosen], dependent[chosen]] = head[chosen]
        spans = np.hstack([
            [sentence, left_kind[kind], start, left_end],
            [sentence, right_kind[kind], right_start, end],
        ])  # fmt: skip
    return heads
