"""Reshape a dependency tree where CCG groups words differently from Universal Dependencies.

Besides UD's labels the result has `inverted` (an auxiliary that holds the subject following it),
`filler` (a wh-phrase or a topic, which takes the rest of its clause), `wh-subject`, `stranded`
(a preposition whose object is the gap), `free-relative`, `exclaims` (the first word of "what a day") and
`reports` (a clause such as "she said", after or inside its quotation). Punctuation is left out.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from qnlpc.grammars.english.dependencies import ROOT, DependencyTree
from qnlpc.grammars.english.skeleton import ADJECTIVE, NP, PP
from qnlpc.ir.categories import Category

SUBJECTS = frozenset({"nsubj", "csubj", "expl"})
AUXILIARIES = frozenset({"aux", "aux:pass", "cop"})
VERB_TAGS = frozenset({"VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "MD"})
ADJECTIVE_TAGS = frozenset({"JJ", "JJR", "JJS", "AFX"})
ADVERB_TAGS = frozenset({"RB", "RBR", "RBS", "WRB", "IN", "RP", "TO"})
# Only these words' supertags are consulted.
STEERING_TAGS = ADVERB_TAGS | {"WP", "WDT", "JJR"}

_RESHAPED = (
    "parataxis", "fixed", "cop", "aux", "aux:pass", "obj", "obl:unmarked", "acl:relcl", "compound", "amod", "cc",
    "det:predet",
)  # fmt: skip
WH_TAGS = frozenset({"WDT", "WP", "WP$", "WRB"})
_FRONTABLE = frozenset({"obj", "iobj", "obl", "obl:unmarked", "obl:agent", "nmod", "advmod", "xcomp", "mark"})
_OF_THE_CLAUSE = frozenset({"mark", "cc", "discourse", "advcl", "parataxis", "vocative", "obl"})
_ATTRIBUTIVE = frozenset({"compound", "amod", "nummod", "obl:unmarked", "nmod:unmarked"})
_REPORTING_VERBS = frozenset(
    {"say", "says", "said", "asks", "asked", "replies", "replied", "adds", "added", "writes", "wrote", "explains"}
    | {"explained", "answered", "shouted", "whispered", "cried", "think", "thinks", "thought", "guess", "suppose"}
)
_NEGATIONS = frozenset({"not", "n't", "n’t", "nt"})
# A relative clause on these nouns is usually whole: "the way she walks".
_ADVERBIAL_NOUNS = frozenset({"way", "time", "day", "year", "moment", "reason", "place"})


_STEERING_ROLES = {
    "argument": re.compile(r"pp/"),
    "after-verb": re.compile(r"\(s\\np\)\\\(s\\np\)"),
    "compares": re.compile(r"\(\(s:adj\\np\)/.+\)/\(s:adj\\np\)$"),  # "as tall as", "too tall to"
    "wh-subject": re.compile(r"s:wq/\(s:dcl\\np\)"),
    "asks-argument": re.compile(r"\(?s:(wq|qem)/\(s:\w+/pp\)"),  # "where does he live"
}


@lru_cache(maxsize=1024)
def steering_role(supertag: str) -> str:
    """All that the conversion asks of a supertag. It is empty only where there is no supertag."""
    return next((role for role, pattern in _STEERING_ROLES.items() if pattern.match(supertag)), supertag and "other")


class Structure:
    """Each word's dependents on either side, in the order of the sentence."""

    def __init__(self, tree: DependencyTree, supertags: Sequence[str]) -> None:
        self.words, self.tags, self.supertags = tree.words, tree.tags.copy(), supertags
        self.heads, self.labels = tree.heads.copy(), tree.labels.copy()
        self.before: list[list[int]] = [[] for _ in tree.words]
        self.after: list[list[int]] = [[] for _ in tree.words]
        self.roots: list[int] = []
        self.gaps: dict[int, Category] = {}  # by the word that lacks an argument
        self.pied_piped: set[int] = set()  # wh-phrases whose preposition, if any, came to the front with them
        special: dict[str, list[int]] = {label: [] for label in _RESHAPED}
        for word, (head, label) in enumerate(zip(self.heads, self.labels)):
            if label != "punct":
                (self.roots if head == ROOT else self.before[head] if word < head else self.after[head]).append(word)
                if label in special and head != ROOT:
                    special[label].append(word)
        for word in special["aux"] + special["cc"] + special["det:predet"]:
            # A negation has one type, unless it joins two phrases: "owls, not bats".
            if self.words[word].lower() in _NEGATIONS and (self.labels[word], self.labels[self.heads[word]]) != (
                "cc",
                "conj",
            ):
                self.labels[word] = "advmod"
        for word in special["fixed"]:
            self._unpack_fixed(word)
        for word in special["parataxis"]:
            if self.words[word].lower() in _REPORTING_VERBS:
                self._mark_report(word)
        for word in special["acl:relcl"]:
            self._complete_relative(word)
        for word in special["cop"]:
            self._promote_copula(word)
        if not WH_TAGS.isdisjoint(self.tags):
            for word, tag in enumerate(self.tags):
                if tag in WH_TAGS and self.labels[word] != "punct":
                    self._front(word)
        for word in special["obj"]:
            if word < self.heads[word] and self.labels[word] == "obj":
                self._fill(word, NP)
        for word in special["cop"] + special["aux"] + special["aux:pass"]:
            if word < self.heads[word] and self.labels[word] in AUXILIARIES:
                self._gather_auxiliary(word)
        for word in special["obl:unmarked"]:
            # "last week": the first word makes the adverbial, which keeps both categories narrow.
            if self.before[word] and self.labels[self.before[word][0]] in ("amod", "nummod"):
                self.labels[self.before[word][0]] = "det"
        for word in sorted(special["compound"] + special["amod"]):
            if self.before[word] and word < self.heads[word]:
                self._flatten(word)
        for word in special["acl:relcl"]:
            self._open_bare_relative(word)

    def _siblings(self, word: int) -> list[int]:
        head = self.heads[word]
        return self.roots if head == ROOT else self.before[head] if word < head else self.after[head]

    def _move(self, word: int, head: int, label: str | None = None) -> None:
        self._siblings(word).remove(word)
        self.heads[word], self.labels[word] = head, label or self.labels[word]
        self._siblings(word).append(word)
        self._siblings(word).sort()

    def _unpack_fixed(self, word: int) -> None:
        """In "because of rain", `of` takes the noun and `because` takes the result."""
        head = self.heads[word]
        is_last = self.after[head][-1:] == [word] and word < self.heads[head]
        if word - 1 in self.after[head] and self.tags[word - 1] == "CC":  # "whether or not" is a coordination
            self._move(word - 1, word, "cc")
            self.labels[word] = "conj"
        elif is_last and self.labels[head] in ("case", "mark"):
            self._move(word, self.heads[head], self.labels[head])

    def _mark_report(self, verb: int) -> None:
        labels = {self.labels[word] for word in self.before[verb] + self.after[verb]}
        if "nsubj" in labels and labels.isdisjoint({"obj", "ccomp", "xcomp"}):
            self.labels[verb] = "reports"

    def _flatten(self, modifier: int) -> None:
        """CCGbank leaves the words before a noun flat, each an N/N; only an adverb modifies a modifier."""
        for word in self.before[modifier].copy():
            if self.labels[word] not in _ATTRIBUTIVE and self.words[word + 1] != "-":
                break
            self._move(word, self.heads[modifier], "compound")

    def _complete_relative(self, clause: int) -> None:
        """A relative clause has a verb and a subject, though "owls that hunt" may be tagged with neither."""
        self._free_relative_pronoun(clause)
        labels = [self.labels[word] for word in self.before[clause]]
        if self.tags[clause].startswith("NN") and all(
            self.labels[w] != "cop" for w in self.before[clause] + self.after[clause]
        ):
            self.tags[clause] = "VBP"
        if labels == ["obj"]:
            self.labels[self.before[clause][0]] = "nsubj"

    def _free_relative_pronoun(self, clause: int) -> None:
        """The `that` straight after a noun opens its clause, though "mice that owl hunts" may be read as "that owl"."""
        noun, word = self.heads[clause], self.heads[clause] + 1
        if word >= clause or self.words[word].lower() != "that":
            return
        if self.tags[noun] == "VBG" and self.after[noun] == [clause]:
            self.tags[noun] = "NN"
        is_in_subject = self.before[clause] == [self.heads[word]] and self.labels[self.heads[word]] == "nsubj"
        if is_in_subject and not self.after[clause] and not self.before[word] + self.after[word]:
            self.tags[word] = "WDT"
            self._move(word, clause, "obj")

    def _promote_copula(self, copula: int) -> None:
        """Where the predicate comes first ("how tall is he"), the copula heads the clause."""
        predicate = self.heads[copula]
        if predicate == ROOT or copula < predicate or self.labels[copula] != "cop":
            return
        rest = self.after[predicate]
        start = next(i for i, word in enumerate(rest) if self.labels[word] in SUBJECTS | AUXILIARIES)
        moved = [word for word in rest[start:] if word != copula]
        for word in self.before[predicate]:
            if self.labels[word] not in _OF_THE_CLAUSE:
                break
            moved.append(word)
        self._move(copula, self.heads[predicate], self.labels[predicate])
        self._move(predicate, copula, "xcomp")
        for word in moved:
            self._move(word, copula)

    def _front(self, wh_word: int) -> None:
        """Find the phrase that a wh-word begins, and make it take the clause that follows."""
        phrase, heads, labels = wh_word, self.heads, self.labels
        is_before_article = wh_word + 1 < len(heads) and self.words[wh_word + 1].lower() in ("a", "an")
        if is_before_article and wh_word < heads[wh_word] == heads[wh_word + 1] and labels[wh_word].startswith("det"):
            labels[wh_word] = "exclaims"
        while phrase < heads[phrase] and (
            labels[phrase] in ("det", "nmod:poss", "amod", "nummod", "det:predet", "exclaims")
            or (
                labels[phrase] == "advmod"
                and heads[phrase] == phrase + 1
                and self.tags[phrase + 1] not in VERB_TAGS
                and self.words[wh_word].lower() in ("how", "however")
            )
        ):
            phrase = heads[phrase]
        label = labels[phrase]
        if heads[phrase] < phrase:
            return
        siblings = self.before[heads[phrase]]
        if wh_word - 1 in siblings and self.tags[wh_word - 1] in ("IN", "TO") and self.tags[wh_word] == "WDT":
            self._move(wh_word - 1, phrase, "case")
            label = "obl"
        if self.before[wh_word + 1] == [wh_word] and labels[wh_word] == "advmod" and heads[wh_word + 1] == phrase:
            self._move(wh_word, phrase, "det")  # how [many people]
        has_preposition = any(labels[word] == "case" for word in self.before[phrase])
        opening = min(wh_word, *self.before[phrase], phrase)
        if label == "nsubj" or (label == "xcomp" and steering_role(self.supertags[wh_word]) == "wh-subject"):
            labels[phrase] = "wh-subject"
        elif label == "xcomp":
            tag = self.tags[phrase]
            self._fill(phrase, PP if tag == "WRB" or has_preposition else ADJECTIVE if tag in ADJECTIVE_TAGS else NP)
        elif label in _FRONTABLE and steering_role(self.supertags[opening]) == "asks-argument":
            self._fill(phrase, PP)
        elif label in ("obj", "iobj") or (
            label in _FRONTABLE
            and not has_preposition
            and ((label == "obl" and self.tags[phrase] == "WP") or self._stranded(heads[phrase]) is not None)
        ):
            self._fill(phrase, NP)
        elif label in _FRONTABLE:
            labels[phrase] = "filler"

    def _fill(self, filler: int, missing: Category) -> None:
        self.labels[filler] = "filler"
        if missing is PP:
            self.pied_piped.add(filler)
        self._place_gap(self.heads[filler], missing, certain=True)

    def _stranded(self, head: int) -> int | None:
        for word in self.after[head]:
            is_bare = not self.before[word] and not self.after[word]
            if is_bare and self.tags[word] in ("IN", "TO", "RP") and self.labels[word] in ("obl", "case", "nmod"):
                return word
        return None

    def _place_gap(self, clause: int, missing: Category, *, certain: bool) -> None:
        """Follow the clause's complements down to the word that lacks its argument."""
        while (preposition := self._stranded(clause)) is None:
            labels = {self.labels[word]: word for word in self.after[clause]}
            inner = labels.get("xcomp", labels.get("ccomp"))
            if inner is None or self.tags[inner] not in VERB_TAGS:
                if certain or ("obj" not in labels and self.tags[clause] in VERB_TAGS):
                    self.gaps[clause] = missing
                return
            clause = inner
        self.labels[preposition], self.gaps[preposition] = "stranded", NP

    def _gather_auxiliary(self, auxiliary: int) -> None:
        """Give an auxiliary the adverbs after it and, in a question, the subject."""
        head, labels = self.heads[auxiliary], self.labels
        siblings = self.before[head]
        place = siblings.index(auxiliary)
        for word in siblings[place + 1 :]:
            if labels[word] == "advmod" and self._follows_auxiliary(word, head):
                self._move(word, auxiliary)
                continue
            if labels[word] in SUBJECTS and all(labels[other] not in SUBJECTS for other in siblings[:place]):
                self._move(word, auxiliary, "obj")
                labels[auxiliary] = "inverted"
            break

    def _follows_auxiliary(self, adverb: int, head: int) -> bool:
        if self.words[adverb].lower() in _NEGATIONS:
            return True
        if self.supertags[adverb]:
            return steering_role(self.supertags[adverb]) == "after-verb"
        return adverb + 1 != head or self.tags[head] in VERB_TAGS

    def _open_bare_relative(self, clause: int) -> None:
        """Find the gap of a relative clause that has no pronoun of its own: "films I like"."""
        noun = self.heads[clause]
        labels = {self.labels[word] for word in self.before[clause]}
        if self.labels[clause] != "acl:relcl" or clause < noun or "filler" in labels or "wh-subject" in labels:
            return
        if self.tags[noun] in WH_TAGS:
            self.labels[clause] = "free-relative"
        if "nsubj" in labels and self.tags[noun] != "WRB" and self.words[noun].lower() not in _ADVERBIAL_NOUNS:
            self._place_gap(clause, NP, certain=False)
