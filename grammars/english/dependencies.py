"""Dependency trees in the dialect of Universal Dependencies that the conversion to CCG expects."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

ROOT = -1
CONTRACTED_CLAUSE = "PRP+VB"  # the tag of a subject and verb written as one word: "it's"

_KEPT_SUBTYPES = {
    "acl:relcl", "aux:pass", "cc:preconj", "compound:prt", "det:predet",
    "nmod:poss", "nmod:unmarked", "obl:agent", "obl:unmarked",
}  # fmt: skip
_RENAMED = {
    "advcl:relcl": "acl:relcl", "nmod:desc": "compound", "goeswith": "flat",
    "nmod:tmod": "nmod:unmarked", "nmod:npmod": "nmod:unmarked",
    "obl:tmod": "obl:unmarked", "obl:npmod": "obl:unmarked",
    "list": "parataxis", "orphan": "dep", "reparandum": "dep", "dislocated": "dep",
    # UD version 1
    "dobj": "obj", "nsubjpass": "nsubj", "auxpass": "aux:pass", "neg": "advmod", "name": "flat", "mwe": "fixed",
}  # fmt: skip


class DependencyTree(NamedTuple):
    """A sentence's dependency tree. Each field has one entry per word, and `heads` count from 0."""

    words: Sequence[str]
    tags: list[str]
    heads: list[int]
    labels: list[str]


def is_mark(token: str) -> bool:
    """Whether a token is punctuation. Emoji, and signs that are read aloud such as `%`, are words."""
    return not token[:1].isalnum() and all(
        sign in "`|" or (unicodedata.category(sign)[0] == "P" and sign not in "%&#@§‰_") for sign in token
    )


def simplified(tree: DependencyTree) -> DependencyTree:
    """Merge the labels that CCG does not tell apart, and remove crossing arcs."""
    heads = list(tree.heads)
    labels = [
        label if label in _KEPT_SUBTYPES else _RENAMED.get(label, label.partition(":")[0]) for label in tree.labels
    ]
    for word, head in enumerate(tree.heads):
        # UD ties a stranded preposition to its far-away object; CCG leaves it with the verb.
        stranded = labels[word] == "case" and tree.tags[word] in ("IN", "RP", "TO") and head < word
        if stranded and head != ROOT:
            governor = tree.heads[head]
            is_predicate = any(h == head and a == "cop" for h, a in zip(heads, labels, strict=True))
            if not is_predicate and head < governor < word:
                heads[word], labels[word], labels[head] = governor, "obl", "obj"
    _lift_crossing_arcs(heads)
    return DependencyTree(tree.words, tree.tags, heads, labels)


def _lift_crossing_arcs(heads: list[int]) -> None:
    """Reattach words to their grandparents, shortest arc first, until every subtree is a span."""
    while True:
        first, last = _visit_times(heads)
        crossing = [
            (abs(word - head), word)
            for word, head in enumerate(heads)
            if head != ROOT
            and any(
                not first[head] <= first[inner] <= last[head] for inner in range(min(word, head) + 1, max(word, head))
            )
        ]
        if not crossing:
            return
        _, word = min(crossing)
        heads[word] = heads[heads[word]]


def _visit_times(heads: list[int]) -> tuple[list[int], list[int]]:
    """Number the words depth first; a word's descendants have the numbers `first` to `last`."""
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads):
        children[head].append(word)
    order, waiting = [], children[ROOT]
    while waiting:
        order.append(waiting.pop())
        waiting += children[order[-1]]
    first = [0] * len(heads)
    for time, word in enumerate(order):
        first[word] = time
    last = first.copy()
    for word in reversed(order):
        if heads[word] != ROOT:
            last[heads[word]] = max(last[heads[word]], last[word])
    return first, last
