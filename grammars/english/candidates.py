"""Choose among a line's analyses by the derivations that they give."""

from collections.abc import Mapping
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from qnlpc.grammars.english.analysis import Analyser, Analysis, Search
from qnlpc.grammars.english.confidence import Evidence, Rivals, unrivalled_odds
from qnlpc.grammars.english.conversion import convert
from qnlpc.grammars.english.skeleton import S
from qnlpc.grammars.english.supertags import agreement
from qnlpc.ir.categories import Category, category
from qnlpc.ir.derivation import Derivation

SHORT = 12  # words; rivals cost time, so a longer line gets them only for a monster or a wanted root
_WIDEST_TYPE = 6
_INTENSIFIER = category(r"((S\NP)\(S\NP))/((S\NP)\(S\NP))")  # "runs very fast"
_IMPERATIVE = category(r"S[b]\NP")
_CATEGORY = itemgetter(1)

# In nats, beside the network's log probabilities.
_AGREEMENT_WEIGHT = 0.4
_COST_OF_GLUE = 3.0
_COST_OF_MONSTER = 4.0
_COST_OF_OTHER_ROOT = 2.0
_COST_OF_OTHER_PHRASE = 5.0  # where S is wanted many lines are fragments, but a corpus of phrases has few strays

_SURE = -0.2  # A line that is likelier than this, and whose derivation loses little, needs no rivals.
_NEARBY = Search(changes=3, main_verbs=0, margin=3.0)
_FOR_A_SENTENCE = Search(changes=0, main_verbs=2, margin=_COST_OF_OTHER_ROOT)
_FOR_A_PHRASE = Search(changes=8, main_verbs=0, margin=_COST_OF_OTHER_PHRASE)
_FOR_ALL_READINGS = Search(changes=16, main_verbs=3, margin=9.0)


class Candidate(NamedTuple):
    """An analysis and its derivation. A short line also has its `agreement` with the supertags, and its `odds`."""

    analysis: Analysis
    derivation: Derivation
    agreement: float | None = None
    odds: float | None = None

    def merit(self, root: Category | None) -> float:
        return (
            sum(self.analysis.scores)
            + _AGREEMENT_WEIGHT * (self.agreement or 0)
            - _COST_OF_GLUE * self.derivation.glued
            - _COST_OF_MONSTER * _has_monster(self.derivation)
            - _root_search(root).margin * _has_other_root(self.derivation, root)
        )

    def evidence(self) -> Evidence:
        return Evidence(sum(self.analysis.scores), len(self.derivation.words), self.odds)


def _root_search(root: Category | None) -> Search:
    """How to look for a root. Its margin is also what a derivation loses for lacking the root."""
    return _FOR_A_SENTENCE if root and root.type == S.type else _FOR_A_PHRASE


def _has_other_root(derivation: Derivation, root: Category | None) -> bool:
    """An imperative lacks only its subject, and is no failed sentence."""
    if root is None or derivation.root.type == root.type:
        return False
    return not (root.type == S.type and derivation.root is _IMPERATIVE)


def _candidate(analysis: Analysis) -> Candidate:
    return Candidate(analysis, convert(analysis.tree, analysis.supertags, glued=analysis.was_cut))


@lru_cache(maxsize=16384)
def _is_monster(of: Category) -> bool:
    """The rules make wide categories almost only from wrong trees."""
    return len(of.type) > _WIDEST_TYPE and of.type != _INTENSIFIER.type


def _has_monster(derivation: Derivation) -> bool:
    return any(map(_is_monster, map(_CATEGORY, derivation.steps)))


def _needs_rivals(first: Candidate) -> bool:
    """A rival can win only by what the first derivation loses, but a short line's rivals also measure its doubt."""
    if first.agreement is None:
        return _has_monster(first.derivation)
    likelihood = sum(first.analysis.scores)
    return likelihood < _SURE or first.merit(None) < likelihood - 1


def ranked(analyser: Analyser, root: Category | None, *, all_readings: bool = False) -> list[list[Candidate]]:
    """Each line's candidates, the best first. Only with `all_readings` are the others sure to be there.

    A `root` changes only those lines that would not have it, and `all_readings` never changes the best.
    """
    lines = range(len(analyser.lines))
    short = {line: rows for line in lines if (rows := analyser.rows(line)) and len(rows) <= SHORT}
    found = [[_candidate(analyser.best(line))] for line in lines]

    def extend(searches: Mapping[int, Search], wanted: Category | None, settled: int = 0) -> None:
        for line, rivals in analyser.rivals(searches).items():
            found[line] += map(_candidate, rivals)
        _score_agreement(analyser, found, short)
        for line in searches:
            found[line][settled:] = sorted(found[line][settled:], key=lambda each: -each.merit(wanted))

    _score_agreement(analyser, found, short)
    extend({line: _NEARBY for line in lines if _needs_rivals(found[line][0])}, None)
    near = {line: found[line].copy() for line in short}
    extend({line: _root_search(root) for line in lines if _has_other_root(found[line][0].derivation, root)}, root)
    if all_readings:
        extend(dict.fromkeys(lines, _FOR_ALL_READINGS), root, settled=1)
    for line, rivals in near.items():
        found[line] = _with_odds(found[line] if all_readings else found[line][:1], rivals)
    return found


def _with_odds(candidates: list[Candidate], near: list[Candidate]) -> list[Candidate]:
    if len(near) == 1 and candidates == near:
        return [candidates[0]._replace(odds=unrivalled_odds(_NEARBY.margin))]
    rivals = Rivals([(each.derivation, each.merit(None)) for each in near], _NEARBY.margin)
    return [each._replace(odds=rivals.odds(each.derivation, each.merit(None))) for each in candidates]


def _score_agreement(analyser: Analyser, found: list[list[Candidate]], short: Mapping[int, list[int]]) -> None:
    """`short` has the encoding's rows for each short line."""
    unscored = [(line, place) for line in short for place, each in enumerate(found[line]) if each.agreement is None]
    categories = [_word_categories(found[line][place]) for line, place in unscored]
    scores = agreement(analyser.network, analyser.encoding, [short[line] for line, _ in unscored], categories)
    for (line, place), score in zip(unscored, scores):
        found[line][place] = found[line][place]._replace(agreement=score)


def _word_categories(candidate: Candidate) -> list[Category]:
    labels = candidate.analysis.tree.labels
    return [step.category for step, label in zip(candidate.derivation.steps, labels) if label != "punct"]
