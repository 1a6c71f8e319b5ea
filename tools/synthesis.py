"""Recombine the treebank's own words and phrases into new sentences."""

from collections import Counter, defaultdict
from random import Random

from augmentation import COMMON_NOUNS
from editing import after, before, dependents, inserted, mark, only, root_of, single, stopped, subtree, without
from treebanks import Sentence
from vocabulary import flattened

_GRAFTED = ("nsubj", "obj", "obl", "nmod", "advcl", "ccomp", "xcomp", "acl", "acl:relcl", "conj", "appos")
_ADJECTIVE_ENDINGS = ("ous", "ful", "less", "ible", "able", "sive", "ical", "istic")


class Grafts:
    """Sentences in which a phrase gives way to another that plays the same part and starts in the same way."""

    def __init__(self, sentences: list[Sentence]) -> None:
        self.phrases: dict[tuple[object, ...], list[Sentence]] = defaultdict(list)
        for sentence in sentences:
            for index, word in enumerate(sentence):
                if word.label in _GRAFTED:
                    members = subtree(sentence, index)
                    self.phrases[self._part(sentence, index, members)].append(only(sentence, members))

    @staticmethod
    def _part(sentence: Sentence, top: int, members: list[int]) -> tuple[object, ...]:
        word, first = sentence[top], sentence[min(members)]
        is_function_word = first.label in ("case", "mark", "cc", "punct") or (first.tag or "W").startswith("W")
        return word.label, word.tag, top < (word.head or 0), is_function_word and first.form.lower()

    def graft(self, sentence: Sentence, random: Random) -> Sentence:
        if not (tops := [index for index, word in enumerate(sentence) if word.label in _GRAFTED]):
            return sentence
        members = subtree(sentence, top := random.choice(tops))
        phrase = random.choice(self.phrases[self._part(sentence, top, members)])
        longer = inserted(sentence, max(members) + 1, phrase, sentence[top].head or 0, sentence[top].label or "")
        return only(longer, set(range(len(longer))).difference(members))


class Reviews:
    """Sentences with strings of adjectives, and with long subjects in place of pronouns."""

    def __init__(self, sentences: list[Sentence], fragments: list[Sentence], vocabulary: list[str]) -> None:
        forms: dict[tuple[str | None, ...], Counter[str]] = defaultdict(Counter)
        self.hyphenated: list[tuple[Sentence, str]] = []
        for sentence in sentences:
            for index, word in enumerate(sentence):
                if word.form.isalpha() and word.form.islower() and len(word.form) > 2:
                    forms[(word.tag,)][word.form] += 1
                    forms[word.tag, word.label][word.form] += 1
                if word.label in ("amod", "compound") and "HYPH" in [
                    w.tag for w in sentence[max(0, index - 1) : index + 2]
                ]:
                    phrase = only(sentence, subtree(sentence, index))
                    if 3 <= len(phrase) <= 5 and phrase[1].tag == "HYPH" and phrase[-1].tag != "HYPH":
                        self.hyphenated.append((phrase, word.label))
        self.adjectives = flattened(forms[("JJ",)])
        self.adjectives += [w for w in vocabulary if w.isalpha() and len(w) > 6 and w.endswith(_ADJECTIVE_ENDINGS)]
        self.adverbs = [word for word in flattened(forms[("RB",)]) if word.endswith("ly")]
        self.nouns = flattened(forms[("NN",)])
        self.participles = [(word, tag) for tag in ("VBG", "VBN") for word in flattened(forms[tag, "amod"])]
        self.noun_phrases = [
            part[:-1]
            for part in fragments
            if part[root_of(part)].tag == "NN" and part[0].tag in ("DT", "PRP$") and part[-1].form == "."
        ]

    def _adverb(self, random: Random) -> Sentence:
        if random.random() < 0.3:
            return single(random.choice(["very", "too", "so", "quite", "often", "rather", "almost", "sometimes"]), "RB")
        stem = random.choice(self.adjectives)
        derived = stem[:-1] + "y" if stem.endswith("ble") else stem[:-1] + "ily" if stem[-1] == "y" else stem + "ly"
        return single(derived if random.random() < 0.5 else random.choice(self.adverbs), "RB")

    def _adjective(self, random: Random) -> Sentence:
        draw = random.random()
        if draw < 0.08:
            phrase, label = random.choice(self.hyphenated)
            if label == "amod":
                return phrase
        if draw < 0.13:
            participle = before(mark("-"), "punct", single(*random.choice(self.participles)))
            if random.random() < 0.3:
                return before(single("well", "RB"), "advmod", participle)
            return before(single(random.choice(self.nouns), "NN"), "compound", participle)
        word = single(*random.choice(self.participles)) if draw < 0.3 else single(random.choice(self.adjectives), "JJ")
        return before(self._adverb(random), "advmod", word) if random.random() < 0.25 else word

    def _conjuncts(self, random: Random) -> list[Sentence]:
        """What follows a first adjective: ", sad and funny"."""
        joiner = single(random.choices(["and", "but", "yet", "or"], [14, 4, 1, 1])[0], "CC")
        middle = [before(mark(","), "punct", self._adjective(random)) for _ in range(random.random() < 0.3)]
        return [*middle, before(joiner, "cc", self._adjective(random))]

    def _coordinated(self, random: Random) -> Sentence:
        phrase = self._adjective(random)
        for conjunct in self._conjuncts(random):
            phrase = after(phrase, "conj", conjunct)
        return phrase

    def _describe(self, sentence: Sentence, noun: int, random: Random) -> Sentence:
        present = dependents(sentence, noun, "amod", "compound")
        place, draw = min([noun, *(min(subtree(sentence, word)) for word in present)]), random.random()
        if draw < 0.35:
            modifiers = [(self._coordinated(random), "amod")]
        elif draw < 0.6:
            modifiers = [
                (after(self._adjective(random), "punct", mark(",")), "amod"),
                (self._adjective(random), "amod"),
            ]
        else:
            modifiers = [(self._adjective(random), "amod") if draw < 0.9 else random.choice(self.hyphenated)]
        for phrase, label in reversed(modifiers):
            sentence = inserted(sentence, place, phrase, noun, label)
            noun += len(phrase)
        return sentence

    def embellish(self, sentence: Sentence, random: Random) -> Sentence:
        """Now and then lengthen a subject, a noun or a predicate adjective."""
        for index in reversed(range(len(sentence))):
            word, draw = sentence[index], random.random()
            if word.label == "nsubj" and word.form.lower() in ("it", "this", "he", "she") and draw < 0.25:
                longer = inserted(sentence, index + 1, random.choice(self.noun_phrases), word.head or 0, "nsubj")
                sentence = without(longer, [index]) if len(subtree(sentence, index)) == 1 else sentence
            elif word.tag == "JJ" and draw < 0.15 and dependents(sentence, index, "cop"):
                for conjunct in reversed(self._conjuncts(random)):
                    sentence = inserted(sentence, index + 1, conjunct, index, "conj")
        nouns = [
            index
            for index, word in enumerate(sentence)
            if word.tag in COMMON_NOUNS and dependents(sentence, index, "det", "nmod:poss")
        ]
        if nouns and random.random() < 0.6:
            sentence = self._describe(sentence, nouns[0] if random.random() < 0.5 else random.choice(nouns), random)
        return sentence

    def verdict(self, sentence: Sentence, random: Random) -> Sentence:
        """Adjectives alone ("dull and slow."), or leading a sentence ("dull and slow, it fails.")."""
        adjectives = self._coordinated(random)
        if random.random() < 0.6 or sentence[0].tag not in ("DT", "PRP", "NNP"):
            return stopped(adjectives)
        return before(after(adjectives, "punct", mark(",")), "advcl", sentence)
