"""A binary tree that says which child governs which, and the CCG derivation that follows from it.

The tree is built from the words up, with only the arguments' categories fixed. All other categories
are then worked out from the root down, so every tree has a valid derivation with any root.
"""

from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import repeat

from qnlpc.ir.categories import BACKWARD, FORWARD, Atom, Category, Functor, atom, category, functor
from qnlpc.ir.derivation import Derivation, Rule, Step, combination_rule, peel, wrap

N, NP, PP, S, CONJ = map(category, ("N", "NP", "PP", "S", "conj"))
ADJECTIVE = category(r"S[adj]\NP")

# A modifier has twice the wires of what it modifies, so a chain of them would grow exponentially. Past these
# widths the head takes it as an argument instead. A phrase is held to less, since its own dependents widen it further.
_WIDEST_MODIFIED, _WIDEST_MODIFIED_BY_PHRASE = 4, 2
_MARKS = {",": ",", ";": ";", ":": ":", "-": ":", "–": ":", "—": ":", "--": ":", "...": ":"}
_MARKS |= dict.fromkeys("([{", "LRB") | dict.fromkeys(")]}", "RRB") | dict.fromkeys(".!?", ".")


class Link(Enum):
    """How a node's children are related. A link may name one child's category, which is otherwise NP."""

    __hash__ = object.__hash__  # Enum's own is slow, and links are cache keys

    TAKES_RIGHT = auto()
    TAKES_LEFT = auto()
    TAKES_GAPPED = auto()  # the right child lacks an argument, and so does the result
    SUBJECT_OF_GAPPED = auto()
    MODIFIES_RIGHT = auto()
    MODIFIES_GAPPED = auto()
    MODIFIES_ADJECTIVE = auto()  # from the left, before it takes its complements
    MODIFIES_LEFT = auto()
    MODIFIES_VERB = auto()  # from the right, across arguments that the verb has yet to take
    CONJOINS = auto()
    MARK_BEFORE = auto()
    MARK_AFTER = auto()
    RAISES = auto()
    CHANGES = auto()


def mark_category(mark: str) -> Category:
    return atom(_MARKS.get(mark, "punc"))


def _featureless(of: Category) -> Category:
    if isinstance(of, Functor):
        return functor(_featureless(of.result), of.slash, _featureless(of.argument))
    return of if of.feature == "adj" else atom(of.name)


def _modifier(of: Category, slash: str) -> Category:
    plain = _featureless(of)
    return functor(plain, slash, plain)


def _without_complements(of: Category) -> tuple[Category, list[Functor]]:
    layers = []
    while isinstance(of, Functor) and of.slash == FORWARD:
        layers.append(of)
        of = of.result
    return of, layers


def _adjective_modifier(result: Category, phrase: Category | None) -> tuple[Rule, Category, Category]:
    core, layers = _without_complements(result)
    if core is not ADJECTIVE:
        return _divide(Link.MODIFIES_RIGHT, result, phrase)
    return combination_rule(FORWARD, layers), _modifier(core, FORWARD), result


def _verb_modifier(result: Category, phrase: Category | None) -> tuple[Rule, Category, Category]:
    core, layers = _without_complements(result)
    if core.type not in (S.type, ADJECTIVE.type):
        return _divide(Link.MODIFIES_LEFT, result, phrase)
    return combination_rule(BACKWARD, layers), result, _modifier(core, BACKWARD)


def _divide_gapped(link: Link, result: Category, named: Category) -> tuple[Rule, Category, Category]:
    core, gap = peel(result, 1)
    if not gap or gap[0].slash != FORWARD:
        return _divide(Link.TAKES_RIGHT, result, named)
    if link is Link.MODIFIES_GAPPED:
        return Rule.FC, _modifier(core, FORWARD), result
    argument = functor(core, BACKWARD, NP) if link is Link.SUBJECT_OF_GAPPED else named
    return Rule.FC, functor(core, FORWARD, argument), wrap(argument, gap)


@lru_cache(maxsize=16384)
def _divide(link: Link, result: Category, given: Category | None) -> tuple[Rule, Category, Category]:
    """Return the rule and the children's categories. An only child's category is given twice.

    A modifier's category is `given` only if the modifier is a phrase.
    """
    named = given or NP
    too_wide = len(result.type) > (_WIDEST_MODIFIED_BY_PHRASE if given else _WIDEST_MODIFIED)
    match link:
        case Link.TAKES_RIGHT:
            return Rule.FA, functor(result, FORWARD, named), named
        case Link.TAKES_LEFT:
            return Rule.BA, named, functor(result, BACKWARD, named)
        case Link.MODIFIES_RIGHT if too_wide:
            return _divide(Link.TAKES_LEFT, result, named)
        case Link.MODIFIES_RIGHT:
            return Rule.FA, _modifier(result, FORWARD), result
        case Link.MODIFIES_LEFT if too_wide:
            return _divide(Link.TAKES_RIGHT, result, named)
        case Link.MODIFIES_LEFT:
            return Rule.BA, result, _modifier(result, BACKWARD)
        case Link.MODIFIES_ADJECTIVE:
            return _adjective_modifier(result, given)
        case Link.MODIFIES_VERB:
            return _verb_modifier(result, given)
        case Link.CONJOINS if isinstance(result, Atom):
            return _divide(Link.TAKES_RIGHT, result, result)
        case Link.CONJOINS if isinstance(result, Functor):
            return Rule.CONJ, CONJ, named if named.type == result.argument.type else result.argument
        case Link.MARK_BEFORE:
            return Rule.LP, named, result
        case Link.MARK_AFTER:
            return Rule.RP, result, named
        case Link.RAISES:
            is_raised = isinstance(result, Functor) and result.argument is functor(result.result, BACKWARD, NP)
            return Rule.FTR if is_raised else Rule.UNARY, NP, NP
        case Link.CHANGES:
            return Rule.UNARY, named, named
    return _divide_gapped(link, result, named)


class Skeleton:
    """Nodes are numbered as they are made; node i, for i below the number of words, is word i."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.first = list(range(len(words)))
        self.last = self.first.copy()
        self._links: list[tuple[Link, Category | None, int, int]] = []

    def wrap(self, link: Link, child: int, named: Category) -> int:
        self._links.append((link, named, child, -1))
        self.first.append(self.first[child])
        self.last.append(self.last[child])
        return len(self.last) - 1

    def join(self, link: Link, left: int, right: int, named: Category | None = None) -> int:
        """Join two nodes. Words between them are punctuation, which the left one absorbs."""
        first, last = self.first, self.last
        if last[left] + 1 != first[right]:
            left = self.extend(left, first[left], first[right] - 1)
        self._links.append((link, named, left, right))
        first.append(first[left])
        last.append(last[right])
        return len(last) - 1

    def extend(self, node: int, first: int, last: int) -> int:
        """Absorb the punctuation around a node until it spans the words `first` to `last`."""
        for mark in range(self.first[node] - 1, first - 1, -1):
            node = self.join(Link.MARK_BEFORE, mark, node, mark_category(self.words[mark]))
        for mark in range(self.last[node] + 1, last + 1):
            node = self.join(Link.MARK_AFTER, node, mark, mark_category(self.words[mark]))
        return node

    def derive(self, top: int, root: Category, *, glued: bool) -> Derivation:
        """Give `top`, the newest node, the category `root`, and every node below it its own."""
        self.extend(top, 0, len(self.words) - 1)
        categories = [root] * len(self.last)
        steps = []
        node = len(categories)
        for link, named, left, right in reversed(self._links):
            node -= 1
            result = categories[node]
            rule, categories[left], other = _divide(link, result, named)
            if right >= 0:
                categories[right] = other
            steps.append(tuple.__new__(Step, (rule, result, left, right)))  # skips a slow __new__
        leaves = map(tuple.__new__, repeat(Step), zip(repeat(Rule.WORD), categories, range(node), repeat(-1)))
        return Derivation(tuple(self.words), (*leaves, *reversed(steps)), glued)
