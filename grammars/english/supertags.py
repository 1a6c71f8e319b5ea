"""The Parallel Meaning Bank's categories, and how well a derivation agrees with those that the network expects."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np

from qnlpc.grammars.english.decisions import probabilities
from qnlpc.grammars.english.network import Encoding, Floats, ParserNetwork
from qnlpc.ir.categories import Category, category
from qnlpc.ir.types import Type

# Our conventions are not all the bank's, so no type is ever out of the question.
_LEAST_CHANCE = 0.02


@cache
def from_pmb(supertag: str) -> Category | None:
    """Respell a category of the Parallel Meaning Bank, unless CCGbank has nothing like it."""
    if re.search(r"\bnp?/pp|\bpr\b|rb|^\W+$", supertag):
        return None
    capitalised = re.sub(r"\b(n|np|pp|s)\b", lambda name: name[0].upper(), supertag)
    return category(re.sub(r":(\w+)", r"[\1]", capitalised))


@cache
def acceptable_types(supertag: str, *, after_noun: bool) -> frozenset[Type] | None:
    """The types that agree with a category once the bank's own conventions are undone; None for any.

    Its nouns may take a prepositional phrase, which here modifies them; `after_noun` allows for that.
    """
    if supertag in ("pr", "conj") or not re.match(r"\(*(n|np|s|pp)\b", supertag):
        return None
    plain = re.sub(r"\b(np?)/pp", r"\1", re.sub(r":\w+|/pr\b", "", supertag))
    spellings = [plain, r"(np\np)/np"] if plain == "pp/np" and after_noun else [plain]
    return frozenset(category(spelling).type for spelling in spellings)


@cache
def _agreements(network: ParserNetwork) -> tuple[dict[Type, int], Floats]:
    """Each type's row, and a [type, supertag] table of which agree. The last row is for any other type."""
    accepted = [acceptable_types(supertag, after_noun=True) for supertag in network.supertags]
    types = sorted({type_ for each in accepted for type_ in each or ()})
    rows = {type_: row for row, type_ in enumerate([(), *types])}
    table = np.zeros((len(rows) + 1, len(accepted)), np.float32)
    table[0] = 1  # a conjunction has no type yet
    for column, each in enumerate(accepted):
        table[slice(None) if each is None else [rows[type_] for type_ in each], column] = 1
    return rows, table


def agreement(
    network: ParserNetwork, encoding: Encoding, rows: Sequence[list[int]], categories: Sequence[list[Category]]
) -> list[float]:
    """For each list of rows, the log probability that their words have the types of those categories."""
    if not rows:
        return []
    row_of, table = _agreements(network)
    chances = probabilities(encoding.supertag_scores[np.fromiter(chain.from_iterable(rows), np.intp)])
    agreeing = table[[row_of.get(each.type, -1) for own in categories for each in own]]
    scores = np.log(np.einsum("ij,ij->i", chances, agreeing).clip(_LEAST_CHANCE, 1))
    lengths = np.array([len(own) for own in rows])
    sums: list[float] = np.add.reduceat(scores, lengths.cumsum() - lengths).tolist()
    return sums
