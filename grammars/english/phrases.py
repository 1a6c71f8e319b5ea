"""The phrase that a head has gathered so far: the category that it starts from, and how that changes."""

from qnlpc.grammars.english.dependencies import CONTRACTED_CLAUSE
from qnlpc.grammars.english.restructuring import ADJECTIVE_TAGS, ADVERB_TAGS, SUBJECTS, VERB_TAGS, Structure
from qnlpc.grammars.english.skeleton import ADJECTIVE, NP, PP, Link, N, S, Skeleton
from qnlpc.ir.categories import FORWARD, Category, Functor, category, functor

DECLARATIVE, EMBEDDED, PREDICATE, TO_INFINITIVE = map(category, ("S[dcl]", "S[em]", r"S[dcl]\NP", r"S[to]\NP"))
_PERFECT, QUESTION = category(r"S[pt]\NP"), category("S[q]")
_BY_TAG: dict[str, Category] = {
    **dict.fromkeys(VERB_TAGS, PREDICATE),
    **dict.fromkeys(ADJECTIVE_TAGS | ADVERB_TAGS, ADJECTIVE),
    **dict.fromkeys(("PRP", "PRP$", "DT", "PDT", "EX", "WP", "WP$", "WDT"), NP),
    "VB": category(r"S[b]\NP"),
    "VBG": category(r"S[ng]\NP"),
    "VBN": category(r"S[pss]\NP"),
    "UH": S,
    CONTRACTED_CLAUSE: DECLARATIVE,
}


class Constituent:
    """A node of the skeleton, and what the conversion needs to know in order to extend it."""

    __slots__ = ("category", "conjunction", "gap", "head", "is_comparing", "is_rigid", "level", "node", "skeleton")

    def __init__(self, skeleton: Skeleton, head: int, natural: Category, gap: Category | None) -> None:
        self.skeleton = skeleton
        self.head = self.node = head
        self.category = natural  # as an argument, and leaving the gap aside
        self.gap = gap
        # A rigid phrase needs a unary rule to become a modifier; in any other, the head word just
        # takes the category that is wanted, as a preposition does.
        self.is_rigid = False
        self.is_comparing = False  # by a word such as `too`, which expects a complement
        self.level = 0  # of the outermost function word or subject so far
        self.conjunction: int | None = None  # the node of a conjunct's `and`, joined last

    def change(self, target: Category) -> None:
        source = functor(self.category, FORWARD, self.gap) if self.gap else self.category
        self.node = self.skeleton.wrap(Link.CHANGES, self.node, source)
        self.category, self.gap, self.is_rigid = target, None, False

    def leave_noun_level(self) -> None:
        if self.category is N:
            is_rigid = self.is_rigid
            self.change(NP)
            self.is_rigid = is_rigid

    def close_gap(self) -> None:
        if self.gap:
            self.change(self.category)

    def coerce(self, target: Category) -> None:
        """Serve as `target`: by a unary rule if the phrase is rigid, or else through its head."""
        if self.gap or (self.category is N and target is NP):
            self.change(target)
        elif self.category.type != target.type:
            if self.is_rigid:
                self.change(target)
            self.category = target

    def as_functor(self) -> int:
        if self.is_rigid or self.gap:
            self.change(self.category)
        return self.node

    def as_phrase(self) -> Category | None:
        """Its category, unless it is a single word."""
        return None if self.node == self.head else self.category

    def be_taken(self, taker: "Constituent", result: Category, *, is_rigid: bool, fills: bool) -> None:
        """Become the argument of the function word in front, which `fills` the gap or not."""
        link, argument = Link.TAKES_RIGHT, self.category
        if self.gap and fills:
            argument, self.gap = functor(argument, FORWARD, self.gap), None
        elif self.gap:
            link = Link.TAKES_GAPPED
        self.node = self.skeleton.join(link, taker.node, self.node, argument)
        self.category, self.is_rigid = result, is_rigid


def clause(predicate: Category) -> Category:
    """The category of a predicate once it has its subject."""
    return predicate.result if isinstance(predicate, Functor) else DECLARATIVE


def initial_category(structure: Structure, head: int) -> Category:
    """The category of a word together with its complements."""
    tag, labels = structure.tags[head], structure.labels
    if tag not in VERB_TAGS:
        return PP if labels[head] == "stranded" else _BY_TAG.get(tag, N)
    if tag == "VB" and "".join(structure.words[head : head + 2]).lower() in ("let's", "let’s"):
        return DECLARATIVE  # It holds its subject, unlike other imperatives.
    before = [labels[word] for word in structure.before[head]]
    for word in structure.after[head]:
        if labels[word] == "nsubj" and SUBJECTS.isdisjoint(before) and {"wh-subject", "inverted"}.isdisjoint(before):
            return QUESTION if "filler" in before or not before else DECLARATIVE
    if tag == "VBN" and "aux:pass" not in before and ("aux" in before or "inverted" in before):
        return _PERFECT
    return _BY_TAG[tag]
