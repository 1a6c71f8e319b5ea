"""Give single words the categories that a user's lexicon demands.

The smallest phrase around such a word is parsed again with a chart. Its other words may keep their
categories or take one that the network finds likely, and sound phrases are reused whole.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from qnlpc.grammars.english.network import ParserNetwork
from qnlpc.grammars.english.skeleton import CONJ, NP, S
from qnlpc.grammars.english.supertags import from_pmb
from qnlpc.ir.categories import BACKWARD, FORWARD, Category, Functor, functor, is_punctuation
from qnlpc.ir.derivation import Derivation, Rule, Step, peel, wrap

_WIDEST_CHART = 48
_BEAM = 10
_ALTERNATIVES = 8
_COST_OF_CHANGE = 2.0


class _Item(NamedTuple):
    cost: float
    step: int


@lru_cache(maxsize=4096)
def _outline(of: Category) -> object:
    """Equal for categories that differ only in features, or as N does from NP."""
    if isinstance(of, Functor):
        return _outline(of.result), of.slash, _outline(of.argument)
    return of.type


@lru_cache(maxsize=1 << 16)
def _combine(left: Category, right: Category) -> tuple[Rule, Category] | None:
    if is_punctuation(left) or is_punctuation(right):
        return (Rule.RP, left) if is_punctuation(right) else (Rule.LP, right)
    if left is CONJ:
        return Rule.CONJ, functor(right, BACKWARD, right)
    if isinstance(left, Functor) and left.slash == FORWARD and _outline(left.argument) == _outline(right):
        return Rule.FA, left.result
    if isinstance(right, Functor) and right.slash == BACKWARD:
        if _outline(right.argument) == _outline(left):
            return Rule.BA, right.result
        core, layers = peel(left, 1)
        is_verbal = isinstance(core, Functor) and layers[0].slash == FORWARD
        if is_verbal and _outline(right.argument) == _outline(core):
            return Rule.BX, wrap(right.result, layers)
    return None


def override(
    derivation: Derivation, entries: Mapping[str, Sequence[Category]], network: ParserNetwork, root: Category | None
) -> Derivation:
    """Return a derivation in which each word with an entry, as spelt or in lower case, obeys it."""
    allowed = [entries.get(word) or entries.get(word.lower(), ()) for word in derivation.words]
    leaves = (step for step in derivation.steps if step.rule is Rule.WORD)
    if all(step.category in allowed[step.left] or not allowed[step.left] for step in leaves):
        return derivation
    return _Repair(derivation, allowed, network).run(root)


class _Repair:
    def __init__(self, derivation: Derivation, allowed: list[Sequence[Category]], network: ParserNetwork) -> None:
        self.original, self.allowed = derivation, allowed
        self.steps = list(derivation.steps)  # grows, and is put back in order at the end
        self.glued = derivation.glued
        self.cells: dict[tuple[int, int], dict[Category, _Item]] = {}
        self.filled: set[tuple[int, int]] = set()
        self.is_free = [False] * len(allowed)
        scores = network.encode([derivation.words]).supertag_scores
        for _, own, word, _ in (step for step in derivation.steps if step.rule is Rule.WORD):
            options = dict.fromkeys(allowed[word], 0.0)
            if not options and not is_punctuation(own):
                self.is_free[word] = True
                for rank in scores[word].argsort()[-_ALTERNATIVES:]:
                    if alternative := from_pmb(network.supertags[rank]):
                        options[alternative] = _COST_OF_CHANGE + float(scores[word].max() - scores[word, rank])
            self.cells[word, word] = {
                option: _Item(cost, self._add(Rule.WORD, option, word)) for option, cost in options.items()
            }

    def _add(self, rule: Rule, result: Category, left: int, right: int = -1) -> int:
        self.steps.append(Step(rule, result, left, right))
        return len(self.steps) - 1

    def run(self, root: Category | None) -> Derivation:
        steps, spans = self.original.steps, self.original.spans()
        room = [_WIDEST_CHART + 1] * len(steps)  # the width of each step's parent
        for (first, last), step in zip(spans, steps):
            if step.rule is not Rule.WORD:
                for child in (step.left, step.right) if step.right >= 0 else (step.left,):
                    room[child] = last - first + 1
        broken: set[int] = set()
        for index, ((rule, wanted, left, right), span) in enumerate(zip(steps, spans)):
            is_top = index == len(steps) - 1
            if rule is Rule.WORD:
                is_broken = bool(self.allowed[left]) and wanted not in self.allowed[left]
            else:
                is_broken = left in broken or right in broken
            if is_broken:
                found = self._reparse(span, [root]) if is_top and root else None
                if found is None:
                    found = self._reparse(span, [wanted, S, NP] if is_top else [wanted])
                if found is None and room[index] > _WIDEST_CHART:
                    found = self._glue(span, root or wanted if is_top else wanted, is_last_resort=is_top)
                if found is None:
                    broken.add(index)
                    continue
                self.steps[index] = self.steps[found]
            if rule is not Rule.FTR and (
                rule is not Rule.UNARY or wanted is NP or not any(self.allowed[span[0] : span[1] + 1])
            ):
                self.cells.setdefault(span, {})[self.steps[index].category] = _Item(0.0, index)
        return self._in_order(len(steps) - 1)

    def _reparse(self, span: tuple[int, int], targets: list[Category]) -> int | None:
        first, last = span
        if last - first >= _WIDEST_CHART:
            return None
        for width in range(1, last - first + 1):
            for start in range(first, last - width + 1):
                if (start, start + width) not in self.filled:
                    self._fill(start, start + width)
        outlines = [_outline(target) for target in targets]
        fitting = [item for found, item in self.cells[span].items() if _outline(found) in outlines]
        return min(fitting).step if fitting else None

    def _fill(self, first: int, last: int) -> None:
        cell = self.cells.setdefault((first, last), {})
        options = [
            (left.cost + right.cost, left.step, right.step, *made)
            for split in range(first, last)
            for left_category, left in self.cells[first, split].items()
            for right_category, right in self.cells[split + 1, last].items()
            if (made := _combine(left_category, right_category))
        ]
        for cost, left_step, right_step, rule, result in sorted(options):
            if result not in cell and len(cell) < _BEAM:
                cell[result] = _Item(cost, self._add(rule, result, left_step, right_step))
        self.filled.add((first, last))

    def _cover(self, first: int, last: int) -> Iterator[int]:
        """Cover the words with the longest phrases known, from the left."""
        while first <= last:
            end = next(end for end in range(last, first - 1, -1) if self.cells.get((first, end)))
            yield min(self.cells[first, end].values()).step
            first = end + 1

    def _glue(self, span: tuple[int, int], wanted: Category, *, is_last_resort: bool) -> int | None:
        """Let one word without an entry take the rest of the span as its arguments."""
        first, last = span
        words = range(first, last + 1)
        free = [word for word in words if self.is_free[word]]
        if not free and not is_last_resort:
            return None
        fixed = next(word for word in words if self.allowed[word])
        head = min(free, key=lambda word: abs(word - fixed), default=fixed)
        pieces = [(piece, BACKWARD) for piece in self._cover(first, head - 1)]
        pieces += reversed([(piece, FORWARD) for piece in self._cover(head + 1, last)])
        results = [wanted]
        for piece, slash in pieces:
            taken = self.steps[piece].category
            results.append(results[-1] if is_punctuation(taken) else functor(results[-1], slash, taken))
        if free:
            node = self._add(Rule.WORD, results[-1], head)
        else:
            node = self._add(Rule.UNARY, results[-1], next(self._cover(head, head)))
        for (piece, slash), result in zip(reversed(pieces), reversed(results[:-1])):
            is_mark = is_punctuation(self.steps[piece].category)
            if slash == FORWARD:
                node = self._add(Rule.RP if is_mark else Rule.FA, result, node, piece)
            else:
                node = self._add(Rule.LP if is_mark else Rule.BA, result, piece, node)
        self.glued = True
        return node

    def _in_order(self, top: int) -> Derivation:
        """Keep the steps under `top`, children first."""
        order = [top]
        for index in order:
            rule, _, left, right = self.steps[index]
            if rule is not Rule.WORD:
                order += (left, right) if right >= 0 else (left,)
        order.reverse()
        place = {old: new for new, old in enumerate(order)} | {-1: -1}
        steps = [self.steps[old] for old in order]
        steps = [s if s.rule is Rule.WORD else s._replace(left=place[s.left], right=place[s.right]) for s in steps]
        return Derivation(self.original.words, tuple(steps), self.glued)
