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
    """What an epoch has beside one pass over the UD treebanks. The floats are shares of that pass."""

    embellished: float
    fragments: int
    generated: int
    pmb: int
    text: int = 0
    grafted: float = 0.0


class Curriculum:
    """`known` lists untagged words, and `text` has sentences that the large parser labelled."""

    def __init__(
        self, mixture: Mixture, ud: list[Sentence], pmb: list[Sentence], text: list[Sentence], known: Collection[str]
    ) -> None:
        self.mixture, self.ud, self.pmb, self.text = mixture, ud, pmb, text
        self.fragments = [part for sentence in ud for part in fragments(sentence)]
        self.reviews, self.grafts = Reviews(ud, self.fragments, sorted(known)), Grafts(ud)
        self.vocabulary = Vocabulary(ud + text, known)

    def draw(self, random: Random) -> list[Sentence]:
        mixture, reviews, constructions = self.mixture, self.reviews, Constructions(self.vocabulary, random)
        drawn = [self.grafts.graft(each, random) if random.random() < mixture.grafted else each for each in self.ud]
        drawn = [reviews.embellish(each, random) if random.random() < mixture.embellished else each for each in drawn]
        drawn += [reviews.embellish(each, random) for each in random.sample(self.fragments, mixture.fragments)]
        drawn += [reviews.verdict(each, random) for each in random.sample(self.ud, mixture.fragments // 5)]
        drawn += [constructions.draw() for _ in range(mixture.generated)]
        text, half = random.sample(self.text, mixture.text), mixture.text // 2
        drawn += random.sample(self.pmb, mixture.pmb) + text[:half]
        drawn = [restyled(each, random) for each in drawn] + text[half:]
        return [each for each in drawn if len(each) <= LONGEST_SENTENCE]
