"""How a head's phrase takes each kind of dependent. The dependent's label decides which of the two is the functor."""

from collections.abc import Callable

from qnlpc.grammars.english import levels
from qnlpc.grammars.english.dependencies import CONTRACTED_CLAUSE, ROOT
from qnlpc.grammars.english.phrases import (
    DECLARATIVE,
    EMBEDDED,
    PREDICATE,
    QUESTION,
    TO_INFINITIVE,
    Constituent,
    clause,
)
from qnlpc.grammars.english.restructuring import ADVERB_TAGS, SUBJECTS, VERB_TAGS, Structure, steering_role
from qnlpc.grammars.english.skeleton import ADJECTIVE, NP, PP, Link, N, S, Skeleton
from qnlpc.ir.categories import FORWARD, atom, functor

_JOINING_MARKS = frozenset({",", ";", ":", "-", "--", "–", "—", "...", "…", "/", ".", "!", "?"})
_WH_QUESTION, _EMBEDDED_QUESTION = atom("S", "wq"), atom("S", "qem")
_ASKS_OBJECT = functor(_WH_QUESTION, FORWARD, functor(QUESTION, FORWARD, NP))


class Attacher:
    """Extends phrases in place. `glued` tells that some join was made by no rule of the grammar."""

    def __init__(self, structure: Structure, skeleton: Skeleton) -> None:
        self.structure, self.labels, self.tags = structure, structure.labels, structure.tags
        self.skeleton, self.join = skeleton, skeleton.join
        self.glued = False

    def attach_left(self, phrase: Constituent, dependent: Constituent, level: int) -> None:
        label = self.labels[dependent.head]
        if label in levels.DEFINING:
            phrase.level = level
        _LEFT.get(label, Attacher._glue_left)(self, phrase, dependent)

    def attach_right(self, phrase: Constituent, dependent: Constituent) -> None:
        _RIGHT.get(self.labels[dependent.head], Attacher._glue_right)(self, phrase, dependent)

    # Dependents before the head

    def _modify_from_left(self, phrase: Constituent, modifier: Constituent) -> None:
        link = Link.MODIFIES_GAPPED if phrase.gap else Link.MODIFIES_RIGHT
        phrase.node = self.join(link, modifier.as_functor(), phrase.node, None if phrase.gap else modifier.as_phrase())

    def _modify_phrase_from_left(self, phrase: Constituent, modifier: Constituent) -> None:
        if self.tags[phrase.head] != "CD":
            phrase.leave_noun_level()
        self._modify_from_left(phrase, modifier)

    def _take_adverb(self, phrase: Constituent, adverb: Constituent) -> None:
        word = adverb.head
        if phrase.category is ADJECTIVE and self.tags[word] == "WRB":
            phrase.be_taken(adverb, ADJECTIVE, is_rigid=False, fills=False)
        elif phrase.category is not ADJECTIVE or phrase.gap or self.labels[phrase.head] in ("advmod", "amod"):
            self._modify_phrase_from_left(phrase, adverb)
        elif steering_role(self.structure.supertags[word]) == "compares" or self.structure.words[word].lower() == "too":
            phrase.be_taken(adverb, ADJECTIVE, is_rigid=phrase.is_rigid, fills=False)
            phrase.is_comparing = True
        else:
            phrase.node = self.join(Link.MODIFIES_ADJECTIVE, adverb.as_functor(), phrase.node)

    def _glue_left(self, phrase: Constituent, piece: Constituent) -> None:
        self.glued = True
        self._modify_from_left(phrase, piece)

    def _take_determiner(self, phrase: Constituent, determiner: Constituent) -> None:
        if phrase.category is not N:
            phrase.coerce(N)
            phrase.category = NP if phrase.level > levels.DETERMINER else N
        phrase.be_taken(determiner, NP, is_rigid=phrase.is_rigid, fills=False)

    def _take_exclamation(self, phrase: Constituent, what: Constituent) -> None:
        phrase.coerce(NP)
        is_whole = self.labels[phrase.head] in ("root", "parataxis")
        phrase.be_taken(what, DECLARATIVE if is_whole else NP, is_rigid=False, fills=False)

    def _take_preposition(self, phrase: Constituent, preposition: Constituent) -> None:
        if not phrase.is_rigid and phrase.category is ADJECTIVE:
            phrase.category = NP
        phrase.leave_noun_level()
        if phrase.head in self.structure.pied_piped:
            phrase.coerce(_ASKS_OBJECT)  # so `whom` has one type in "with whom did you go" and "whom did you see"
        phrase.be_taken(preposition, PP, is_rigid=False, fills=False)

    def _take_auxiliary(self, phrase: Constituent, auxiliary: Constituent) -> None:
        phrase.leave_noun_level()
        result = QUESTION if self.labels[auxiliary.head] == "inverted" else auxiliary.category
        if self.tags[auxiliary.head] not in VERB_TAGS and result is not QUESTION:
            result = DECLARATIVE if self.tags[auxiliary.head] == CONTRACTED_CLAUSE else PREDICATE
        phrase.be_taken(auxiliary, result, is_rigid=True, fills=False)

    def _take_marker(self, phrase: Constituent, marker: Constituent) -> None:
        phrase.leave_noun_level()
        is_clause = phrase.category.type == S.type
        if self.tags[marker.head] == "TO" and not is_clause:
            phrase.be_taken(marker, TO_INFINITIVE, is_rigid=True, fills=False)
        else:
            fills = self.labels[phrase.head] == "acl:relcl"
            phrase.be_taken(marker, EMBEDDED if is_clause else PP, is_rigid=False, fills=fills)

    def _take_filler(self, phrase: Constituent, filler: Constituent) -> None:
        phrase.leave_noun_level()
        is_main = self.labels[phrase.head] in ("root", "parataxis", "conj")
        phrase.be_taken(filler, _WH_QUESTION if is_main else _EMBEDDED_QUESTION, is_rigid=False, fills=True)

    def _take_subject(self, phrase: Constituent, subject: Constituent) -> None:
        if phrase.category.type == S.type:
            return self._glue_left(phrase, subject)
        subject.coerce(NP)
        if phrase.category.type != PREDICATE.type:
            phrase.coerce(ADJECTIVE)
        if phrase.gap:
            raised = self.skeleton.wrap(Link.RAISES, subject.node, NP)
            phrase.node = self.join(Link.SUBJECT_OF_GAPPED, raised, phrase.node)
        else:
            phrase.node = self.join(Link.TAKES_LEFT, subject.node, phrase.node)
        phrase.category, phrase.is_rigid = clause(phrase.category), True

    def _take_left_complement(self, phrase: Constituent, complement: Constituent) -> None:
        """A quotation before its verb, or a predicate before its copula."""
        phrase.close_gap()
        complement.close_gap()
        complement.leave_noun_level()
        if self.labels[complement.head] == "ccomp" and complement.category.type == PREDICATE.type:
            complement.coerce(DECLARATIVE)
        phrase.node = self.join(Link.TAKES_LEFT, complement.node, phrase.node, complement.category)

    def _take_measure(self, phrase: Constituent, measure: Constituent) -> None:
        """In "ten years old" and "two days ago" the noun phrase is an argument."""
        if phrase.category is ADJECTIVE and not phrase.gap:
            measure.coerce(NP)
            self._take_left_complement(phrase, measure)
        else:
            self._modify_from_left(phrase, measure)

    def _take_conjunction(self, phrase: Constituent, conjunction: Constituent) -> None:
        head = phrase.head
        is_outermost = self.structure.before[head][0] == conjunction.head
        if is_outermost and self.labels[head] == "conj" and ROOT < self.structure.heads[head] < head:
            phrase.conjunction = conjunction.as_functor()
        else:
            self._modify_phrase_from_left(phrase, conjunction)

    # Dependents after the head

    def _take_complement(self, phrase: Constituent, complement: Constituent) -> None:
        complement.leave_noun_level()
        if phrase.gap:
            complement.close_gap()
        link = Link.TAKES_GAPPED if complement.gap else Link.TAKES_RIGHT
        phrase.node = self.join(link, phrase.node, complement.node, complement.category)
        phrase.gap, phrase.is_rigid = phrase.gap or complement.gap, True

    def _take_object(self, phrase: Constituent, target: Constituent) -> None:
        target.coerce(NP)
        self._take_complement(phrase, target)

    def _take_rest_of_word(self, phrase: Constituent, rest: Constituent) -> None:
        """The second part of "of course" or "May 5"."""
        rest.close_gap()
        phrase.node = self.join(Link.TAKES_RIGHT, phrase.node, rest.node, N if rest.category is N else NP)

    def _take_oblique(self, phrase: Constituent, oblique: Constituent) -> None:
        if oblique.category is PP and levels.is_argument(self.structure, phrase, oblique):
            self._take_complement(phrase, oblique)
        else:
            self._modify_from_right(phrase, oblique)

    def _take_clause(self, phrase: Constituent, subordinate: Constituent) -> None:
        if levels.is_clausal_argument(phrase, subordinate):
            self._take_complement(phrase, subordinate)
        elif self.labels[subordinate.head] == "advcl":
            self._take_oblique(phrase, subordinate)  # "good at swimming"
        else:
            self._modify_from_right(phrase, subordinate)

    def _take_free_relative(self, phrase: Constituent, relative: Constituent) -> None:
        if relative.gap:
            relative.category, relative.gap = functor(relative.category, FORWARD, relative.gap), None
        self._take_complement(phrase, relative)

    def _take_possessive(self, phrase: Constituent, marker: Constituent) -> None:
        phrase.coerce(NP)
        phrase.node = self.join(Link.TAKES_LEFT, phrase.node, marker.node)
        phrase.is_rigid = False

    def _modify_from_right(self, phrase: Constituent, modifier: Constituent) -> None:
        phrase.leave_noun_level()
        is_adverb = self.tags[phrase.head] in ADVERB_TAGS
        crosses = phrase.gap or not (is_adverb or phrase.category is NP or phrase.category is PP)
        link = Link.MODIFIES_VERB if crosses else Link.MODIFIES_LEFT
        phrase.node = self.join(link, phrase.node, modifier.as_functor(), modifier.as_phrase())
        phrase.is_rigid = True

    def _glue_right(self, phrase: Constituent, piece: Constituent) -> None:
        self.glued = True
        self._modify_from_right(phrase, piece)

    def _joining_mark(self, left: Constituent, right: Constituent) -> int | None:
        between = range(self.skeleton.first[right.node] - 1, self.skeleton.last[left.node], -1)
        return next((mark for mark in between if self.structure.words[mark] in _JOINING_MARKS), None)

    def _juxtapose(self, phrase: Constituent, other: Constituent) -> None:
        """Set two clauses side by side. With no punctuation between them, no rule of grammar does."""
        self.glued |= self.skeleton.last[phrase.node] + 1 == self.skeleton.first[other.node]
        self._appose(phrase, other)

    def _appose(self, phrase: Constituent, other: Constituent) -> None:
        phrase.leave_noun_level()
        if phrase.category.type == other.category.type:
            self.conjoin(phrase, other)
        else:
            self._modify_from_right(phrase, other)

    def conjoin(self, phrase: Constituent, other: Constituent) -> None:
        conjunction = other.conjunction if other.conjunction is not None else self._joining_mark(phrase, other)
        if other.category is not N:
            phrase.leave_noun_level()
        is_rigid = other.is_rigid
        other.coerce(phrase.category)
        if conjunction is None:
            node = self.skeleton.wrap(Link.CHANGES, other.node, other.category)
        else:
            node = self.join(Link.CONJOINS, conjunction, other.node, other.category)
        # A bare verb shares the gap ("films I saw and liked"); one with complements is whole.
        link = Link.MODIFIES_VERB if phrase.gap and is_rigid else Link.MODIFIES_LEFT
        phrase.node = self.join(link, phrase.node, node)
        phrase.is_rigid |= is_rigid


_Attach = Callable[[Attacher, Constituent, Constituent], None]


def _table(*rows: tuple[_Attach, str]) -> dict[str, _Attach]:
    return {label: attach for attach, labels in rows for label in labels.split()}


_LEFT = _table(
    (Attacher._modify_from_left, "amod compound nummod nmod flat acl cc:preconj compound:prt"),
    (Attacher._modify_phrase_from_left, "det:predet obl obl:agent advcl discourse vocative parataxis reports"),
    (Attacher._take_adverb, "advmod"),
    (Attacher._take_measure, "obl:unmarked nmod:unmarked"),
    (Attacher._take_determiner, "det nmod:poss"),
    (Attacher._take_exclamation, "exclaims"),
    (Attacher._take_preposition, "case"),
    (Attacher._take_auxiliary, "aux aux:pass cop inverted"),
    (Attacher._take_marker, "mark"),
    (Attacher._take_filler, "filler wh-subject"),
    (Attacher._take_subject, " ".join(SUBJECTS)),
    (Attacher._take_left_complement, "ccomp xcomp"),
    (Attacher._take_conjunction, "cc"),
)
_RIGHT = _table(
    (Attacher._take_object, "obj iobj nsubj expl"),
    (Attacher._take_complement, "xcomp ccomp csubj stranded"),
    (Attacher._take_oblique, "obl obl:agent"),
    (Attacher._take_clause, "acl advcl"),
    (Attacher._take_rest_of_word, "fixed nummod"),
    (Attacher._take_free_relative, "free-relative"),
    (Attacher._take_possessive, "case"),
    (Attacher._modify_from_right, "nmod nmod:unmarked obl:unmarked acl:relcl advmod amod"),
    (Attacher._modify_from_right, "compound compound:prt flat det discourse vocative reports"),
    (Attacher.conjoin, "conj"),
    (Attacher._appose, "appos"),
    (Attacher._juxtapose, "parataxis"),
)
