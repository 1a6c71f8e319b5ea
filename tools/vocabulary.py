"""Words for generated sentences: those that the treebanks tag, and those that a word list shows to inflect."""

from collections import Counter, defaultdict
from collections.abc import Collection
from random import Random

from augmentation import COMMON_NOUNS
from editing import dependents
from treebanks import Sentence, Word

_VOWELS = "aeiou"
_NOT_MAIN_VERBS = ("be", "do", "get", "let", "have", "go", "thank")
_AGENT_ENDINGS = ("er", "or", "ist", "ian", "ant", "ent")


def with_s(stem: str) -> str:
    """A regular plural, or third person."""
    if stem.endswith(("s", "x", "z", "ch", "sh")):
        return stem + "es"
    return stem[:-1] + "ies" if stem.endswith("y") and stem[-2:-1] not in _VOWELS else stem + "s"


def flattened(counts: Counter[str]) -> list[str]:
    """List each word as often as the square root of its count, so that rare words get their turn."""
    return [word for word, count in counts.items() for _ in range(round(count**0.5))]


def _regular_forms(verb: str, known: Collection[str]) -> dict[str, str]:
    forms = {"VB": verb, "VBP": verb, "VBZ": with_s(verb)}
    stems = [verb[:-1]] if verb.endswith("e") else [verb + verb[-1], verb]
    for stem in reversed(stems):
        if stem + "ing" in known:
            forms["VBG"] = stem + "ing"
        past = stem[:-1] + "ied" if stem.endswith("y") and stem[-2:-1] not in _VOWELS else stem + "ed"
        if past in known:
            forms["VBD"] = forms["VBN"] = past
    return forms


class Vocabulary:
    """Nouns, verbs and their usual partners. `known` is a list of untagged lower-case words."""

    def __init__(self, sentences: list[Sentence], known: Collection[str]) -> None:
        self.forms: dict[str, dict[str, str]] = defaultdict(dict)  # by lemma, then by tag
        self._lemmas: dict[tuple[str, str | None], str] = {}
        self._learn_forms(sentences)
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)  # of lemmas, by the part that they play
        self.partners: dict[tuple[str, str], list[str]] = defaultdict(list)  # nouns, by verb and label
        self.obliques: dict[str, list[tuple[str, str]]] = defaultdict(list)  # prepositions and nouns, by verb
        for sentence in sentences:
            for index in range(len(sentence)):
                self._count(sentence, index)
        self._choices = {part: flattened(counts) for part, counts in self.counts.items()}
        uses, bare = self.counts["verb"], self.counts["intransitive"]
        self._choices["intransitive"] = flattened(Counter({v: n for v, n in bare.items() if 3 * n >= uses[v]}))
        self._add_untagged(known)
        for verb in {*self._choices["verb"], *self._choices["rare verb"]}:
            self.forms[verb] = _regular_forms(verb, known) | self.forms[verb]
        nouns = {*self._choices["noun"], *self._choices["rare noun"]}
        self._choices["agent"] = sorted(noun for noun in nouns if noun.endswith(_AGENT_ENDINGS))
        self._choices["ambiguous"] = sorted(nouns & {*self._choices["verb"], *self._choices["rare verb"]})

    def draw(self, part: str, random: Random) -> str:
        return random.choice(self._choices[part])

    def _learn_forms(self, sentences: list[Sentence]) -> None:
        seen = Counter((w.lemma, w.tag, w.form.lower()) for s in sentences for w in s if w.lemma and w.form.isalpha())
        for (lemma, tag, form), _ in reversed(seen.most_common()):
            if tag and form[0] == lemma[0] and (tag in ("VBD", "VBN", "VBG", "NNS", "VBZ")) and form != lemma + "e":
                self._lemmas[form, tag] = lemma
                if tag != "VBZ" and (form != lemma or (tag in ("VBD", "VBN") and form.endswith("t"))):
                    self.forms[lemma][tag] = form

    def _lemma(self, word: Word) -> str | None:
        if not (word.form.isalpha() and word.form.islower() and len(word.form) > 2):
            return None
        if word.tag in ("NN", "VB", "VBP", "JJ", "RB"):
            return word.form
        return self._lemmas.get((word.form, word.tag))

    def _count(self, sentence: Sentence, index: int) -> None:
        word = sentence[index]
        if word.tag == "NNP" and word.label in ("nsubj", "iobj") and word.form.isalpha() and word.form.istitle():
            self.counts["name"][word.form] = 1
        if word.head is None or not (lemma := self._lemma(word)):
            return
        if word.tag == "JJ":
            self.counts["adjective"][lemma] += 1
        elif word.tag == "RB" and lemma.endswith("ly") and word.head < index:
            self.counts["adverb"][lemma] += 1
        elif word.tag in COMMON_NOUNS:
            self.counts["noun"][lemma] += 1
            if word.label in ("nsubj", "obj", "obl") and (verb := self._lemma(sentence[word.head])):
                self.partners[verb, word.label].append(lemma)
                if word.label == "obl" and (cases := dependents(sentence, index, "case")) and word.head < index:
                    self.obliques[verb].append((sentence[cases[0]].form.lower(), lemma))
        elif (word.tag or "").startswith("VB") and lemma not in _NOT_MAIN_VERBS:
            labels = {other.label for other in sentence if other.head == index}
            self.counts["verb"][lemma] += 1
            if "obj" in labels or "aux:pass" in labels:
                self.counts["transitive"][lemma] += 1
            elif "nsubj" in labels and labels.isdisjoint({"xcomp", "ccomp", "iobj"}) and word.label != "acl:relcl":
                self.counts["intransitive"][lemma] += 1

    def _add_untagged(self, known: Collection[str]) -> None:
        """A word with forms in -ed and -ing is a verb. Any other with a form in -s is a noun."""
        words = sorted(word for word in known if word.isalpha() and len(word) > 3)
        forms = {word: _regular_forms(word, known) for word in words}
        verbs = [word for word in words if {"VBD", "VBG"} <= forms[word].keys() and word + "e" not in known]
        others = {*self.counts["verb"], *self.counts["adjective"], *_NOT_MAIN_VERBS}
        self._choices["rare verb"] = [verb for verb in verbs if verb not in _NOT_MAIN_VERBS]
        self._choices["rare noun"] = [
            word
            for word in words
            if with_s(word) in known and word not in others and not word.endswith(("s", "ing", "ed"))
        ]
