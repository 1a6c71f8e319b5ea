"""Parse a contraction that arrives as one token ("don't", "it's") in parts, then put it together."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from qnlpc.grammars.english.dependencies import CONTRACTED_CLAUSE, ROOT, DependencyTree, is_mark
from qnlpc.grammars.english.restructuring import VERB_TAGS
from qnlpc.grammars.tokeniser import split_clitics

_NO_APOSTROPHE = re.compile(r"(can)(not)|(do|does|did|is|are|was|were|ca|has|have|[cw]ould|should)(nt)", re.IGNORECASE)
_CUT_NEGATIONS = frozenset({"'t", "’t", "'T", "’T"})


@lru_cache(maxsize=1 << 16)
def parts_of(token: str) -> tuple[str, ...]:
    if found := _NO_APOSTROPHE.fullmatch(token):
        return tuple(filter(None, found.groups()))
    if token.isalnum():
        return (token,)
    parts = tuple(split_clitics(token))
    return (token,) if any(map(is_mark, parts)) else parts


def parts_of_line(tokens: Sequence[str]) -> list[str]:
    """Each token's parts in turn. A negation that was cut at its apostrophe, as in `don 't`, is respelt `do n't`."""
    parts = list(chain.from_iterable(map(parts_of, tokens)))
    if not _CUT_NEGATIONS.isdisjoint(parts):
        for place in range(1, len(parts)):
            if parts[place] in _CUT_NEGATIONS and parts[place - 1][1:].endswith(("n", "N")):
                parts[place - 1 : place + 1] = parts[place - 1][:-1], "n't"
    return parts


def rejoin(tokens: Sequence[str], tree: DependencyTree, supertags: list[str]) -> tuple[DependencyTree, list[str]]:
    """Turn a tree over the tokens' parts into one over the tokens.

    Two neighbours become one word. Where neither is below the other, the one that is lost hands its
    dependents to the other, and no arcs come to cross.
    """
    owners = [index for index, token in enumerate(tokens) for _ in parts_of(token)]
    tags, heads, labels = tree.tags.copy(), tree.heads.copy(), tree.labels.copy()
    dependents: dict[int, set[int]] = defaultdict(set)
    for part, head in enumerate(heads):
        dependents[head].add(part)

    def move(part: int, head: int) -> None:
        dependents[heads[part]].remove(part)
        dependents[head].add(part)
        heads[part] = head

    kept: list[int] = []
    for part, owner in enumerate(owners):
        if owner == len(kept):
            kept.append(part)
            continue
        stem, lost = kept[-1], part
        if tags[part] in VERB_TAGS and labels[stem] in ("nsubj", "expl") and not dependents[stem]:
            stem, lost = part, stem
            kept[-1], tags[part] = part, CONTRACTED_CLAUSE
        ancestor = stem
        while ancestor not in (lost, ROOT):
            ancestor = heads[ancestor]
        if ancestor == lost:
            move(stem, heads[lost])
            labels[stem] = labels[lost]
        for dependent in list(dependents[lost]):
            move(dependent, stem)
    joined_heads = [ROOT if heads[part] == ROOT else owners[heads[part]] for part in kept]
    joined = DependencyTree(tokens, [tags[part] for part in kept], joined_heads, [labels[part] for part in kept])
    return joined, [supertags[part] for part in kept]
