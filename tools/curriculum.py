"""The mixture of real, restyled, recombined and generated sentences that each epoch draws afresh."""

from collections.abc import Collection
from random import Random
from typing import NamedTuple

from augmentation import fragments, restyled
from constructions import Constructions
from synthesis import Grafts, Reviews
from treebanks import Sentence
from vocabulary import Vocabulary

LONGEST_SENTENCE = 70


class Mixture(NamedTuple):
    """An epoch's sentences by kind. `ud` is a share of the UD treebanks, and the other floats are shares of that."""

    embellished: float
    fragments: int
    generated: int
    pmb: int
    text: int = 0
    grafted: float = 0.0
    ud: float = 1.0


def _changed(sentence: Sentence) -> Sentence:
    """What the teacher made of the words no longer holds once they have new neighbours."""
    return [word._replace(row=None) for word in sentence]


class Curriculum:
    """`known` lists untagged words, and `text` has sentences that the large parser labelled."""

    def __init__(
        self, mixture: Mixture, ud: list[Sentence], pmb: list[Sentence], text: list[Sentence], known: Collection[str]
    ) -> None:
        self.mixture, self.ud, self.pmb, self.text = mixture, ud, pmb, text
        self.fragments = [part for sentence in ud for part in fragments(sentence)]
        self.reviews, self.grafts = Reviews(ud, self.fragments, sorted(known)), Grafts(ud)
        self._chances = [min(len(each) // 4 + 1, 6) for each in text]  # Longer sentences have more to teach.
        self.vocabulary = Vocabulary(ud + text, known)

    def _varied(self, sentence: Sentence, random: Random) -> Sentence:
        if random.random() < self.mixture.grafted:
            sentence = _changed(self.grafts.graft(sentence, random))
        if random.random() < self.mixture.embellished:
            sentence = _changed(self.reviews.embellish(sentence, random))
        return sentence

    def draw(self, random: Random) -> list[Sentence]:
        mixture, reviews, constructions = self.mixture, self.reviews, Constructions(self.vocabulary, random)
        drawn = [self._varied(each, random) for each in self.ud if mixture.ud == 1 or random.random() < mixture.ud]
        drawn += [
            _changed(reviews.embellish(each, random)) for each in random.sample(self.fragments, mixture.fragments)
        ]
        drawn += [_changed(reviews.verdict(each, random)) for each in random.sample(self.ud, mixture.fragments // 5)]
        drawn += [constructions.draw() for _ in range(mixture.generated)]
        text = random.sample(self.text, mixture.text, counts=self._chances) if mixture.text else []
        half = mixture.text // 2
        drawn += random.sample(self.pmb, mixture.pmb, counts=[2] * len(self.pmb)) + text[:half]
        drawn = [restyled(each, random) for each in drawn] + text[half:]
        return [each for each in drawn if len(each) <= LONGEST_SENTENCE]
