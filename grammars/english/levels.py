"""How tightly a dependent binds to its head: the lower level is attached first, the left on a tie."""

from qnlpc.grammars.english.phrases import EMBEDDED, TO_INFINITIVE, Constituent
from qnlpc.grammars.english.restructuring import (
    ADJECTIVE_TAGS,
    ADVERB_TAGS,
    VERB_TAGS,
    WH_TAGS,
    Structure,
    steering_role,
)
from qnlpc.grammars.english.skeleton import N

(
    WORD,
    COMPOUND,
    DETERMINER,
    COMPLEMENT,
    ADVERB,
    PREPOSITION,
    COPULA,
    AUXILIARY,
    INFINITIVE,
    SUBJECT,
    MARKER,
    CLAUSE,
    CONJUNCTION,
) = range(0, 26, 2)

# A conjunct with one of these of its own is joined outside the first conjunct's.
DEFINING = frozenset(
    {"det", "nmod:poss", "case", "cop", "aux", "aux:pass", "inverted", "mark"}
    | {"nsubj", "csubj", "expl", "filler", "wh-subject"}
)

_ON_THE_LEFT = {
    **dict.fromkeys(("amod", "compound", "nummod", "nmod", "flat", "acl"), COMPOUND),
    **dict.fromkeys(("det", "nmod:poss", "det:predet"), DETERMINER),
    **dict.fromkeys(("aux", "aux:pass"), AUXILIARY),
    **dict.fromkeys(("nsubj", "csubj", "expl", "inverted"), SUBJECT),
    **dict.fromkeys(("filler", "wh-subject", "ccomp"), MARKER),
    "case": PREPOSITION,
    "cc:preconj": PREPOSITION,
    "cop": COPULA,
    "cc": CONJUNCTION,
}
_FINITE = frozenset({"VBZ", "VBP", "VBD", "MD"})
_OF_THE_PREDICATE = frozenset({"obl", "obl:unmarked", "advcl", "advmod", "csubj"})


def on_the_left(structure: Structure, head: int, dependent: int) -> int:
    label = structure.labels[dependent]
    if label == "exclaims" or (label in ("det", "nmod:poss") and structure.tags[dependent] in WH_TAGS):
        return COMPLEMENT + 1  # The wh-word of "what kind of tea" takes the rest of the clause, so it goes last.
    if label in _ON_THE_LEFT:
        return _ON_THE_LEFT[label]
    if label == "mark":
        return INFINITIVE if structure.tags[dependent] == "TO" else MARKER
    if structure.tags[head] in VERB_TAGS or label not in ("advmod", "obl:unmarked", "nmod:unmarked"):
        return ADVERB
    return COMPOUND if label == "advmod" and dependent + 1 == head else COMPLEMENT + 1


def on_the_right(structure: Structure, phrase: Constituent, other: Constituent, first_word: int) -> int:
    label, tag = structure.labels[other.head], structure.tags[phrase.head]
    if label == "conj":
        return of_conjunct(structure, tag, other)
    if label == "acl" and is_clausal_argument(phrase, other):
        return WORD
    if label in _OF_THE_PREDICATE and tag not in VERB_TAGS:
        if all(structure.labels[word] != "cop" for word in structure.before[phrase.head]):
            return COMPLEMENT
        is_set_off = structure.labels[first_word - 1] == "punct"
        is_close = label == "obl" or (label == "advcl" and other.category is not EMBEDDED)
        is_nominal = tag not in ADJECTIVE_TAGS and tag not in ADVERB_TAGS
        return COPULA if is_nominal or is_set_off or not is_close else COMPLEMENT
    if label in ("parataxis", "reports", "discourse", "vocative"):
        return CLAUSE
    if label in _OF_THE_PREDICATE and _follows_quotation(structure, phrase.head, other.head):
        return CLAUSE
    return WORD if label in ("fixed", "nummod", "compound") else COMPLEMENT


def _follows_quotation(structure: Structure, verb: int, modifier: int) -> bool:
    """In "'Go,' she said sadly" the adverb modifies the whole, which keeps its category narrow."""
    labels = structure.labels
    if all(labels[word] != "ccomp" for word in structure.before[verb]):
        return False
    return all(labels[word] in _OF_THE_PREDICATE for word in structure.after[verb] if word > modifier)


def of_conjunct(structure: Structure, head_tag: str, conjunct: Constituent) -> int:
    tag = structure.tags[conjunct.head]
    if tag in _FINITE:
        return max(conjunct.level, INFINITIVE)
    if head_tag in VERB_TAGS:
        return max(conjunct.level, ADVERB)
    return max(conjunct.level, COMPOUND)


def is_argument(structure: Structure, phrase: Constituent, oblique: Constituent) -> bool:
    """Whether a prepositional phrase completes its head, rather than modifying it."""
    if phrase.level >= COPULA:
        return False
    before = structure.before[oblique.head]
    preposition = next((word for word in before if structure.labels[word] in ("case", "mark")), None)
    if preposition is None:
        return False
    if supertag := structure.supertags[preposition]:
        return steering_role(supertag) == "argument"
    return structure.words[preposition].lower() in ("of", "to", "from", "about", "into", "than")


def is_clausal_argument(phrase: Constituent, subordinate: Constituent) -> bool:
    """As in "the fact that he left" and "too tired to argue"."""
    if phrase.category is N:
        return subordinate.category is EMBEDDED
    return phrase.is_comparing and phrase.level < COPULA and subordinate.category is TO_INFINITIVE
