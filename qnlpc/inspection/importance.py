"""The words that matter most for each class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np

from qnlpc.compiler import Compiler
from qnlpc.corpus import Example
from qnlpc.frontend import Sentence
from qnlpc.inspection.explanation import SENTENCES_AT_ONCE, AnglePath
from qnlpc.ir.categories import atom
from qnlpc.ir.derivation import Derivation, Rule, Step
from qnlpc.ir.errors import Location
from qnlpc.ir.support.arrays import Floats
from qnlpc.model import Model
from qnlpc.model.prediction import predict
from qnlpc.model.task import Task
from qnlpc.model.vocabulary import STAND_IN
from qnlpc.reporting import TolerantReporter

TopWords = dict[str, list[tuple[str, float]]]
# An encoder takes some milliseconds over each word.
_MOST_ENCODED = 2000
# Each word counts as having this many more uses with no share, so that one lucky use does not rank it first.
_IDLE_USES = 3


def alone(compiler: Compiler, word: str) -> Example:
    """A text of one word, which needs no parser."""
    derivation = Derivation((word,), (Step(Rule.WORD, compiler.definition.root or atom("S"), 0),))
    return Example(word, Location("<words>"), None, derivation)


def known_words(model: Model) -> list[str]:
    """Each word of the model once, in lower case unless it only ever had capitals."""
    if model.definition is None:
        return list(model.details.get("words", ()))
    if model.definition.encoder and model.angles.map:
        return [word for word, _ in Counter(model.angles.map.frequencies).most_common(_MOST_ENCODED)]
    names = sorted({box.name for box in model.vocabulary.slots} - {STAND_IN})
    return list({name.lower(): name for name in names}.values())


def by_words_alone(compiler: Compiler, count: int) -> TopWords | None:
    """The words that give each class the highest probability on their own. None if they mean nothing alone."""
    model, reporter = compiler.model, TolerantReporter()
    assert model is not None
    words, compiler = known_words(model), compiler.with_reporter(reporter)
    sentences = compiler.sentences([] if model.task.pairs else [alone(compiler, word) for word in words])
    found = {each.sentence.text: each.probabilities for each in predict(compiler, sentences) if not each.unseen}
    if 2 * len(found) < len(words) or not found:
        return None
    return _top(model.task, list(found), np.array(list(found.values())), count)


def by_shares(compiler: Compiler, sentences: Iterable[Sentence], count: int) -> TopWords:
    """The words with the greatest mean share in each class's probability, over these texts."""
    assert compiler.model is not None
    task, sentences = compiler.model.task, iter(sentences)
    totals: dict[str, Floats] = {}
    uses: Counter[str] = Counter()
    while batch := list(islice(sentences, SENTENCES_AT_ONCE)):
        path = AnglePath(compiler, batch)
        shares = np.array([np.concatenate(path.shares([each] * len(batch))[0]) for each in range(task.outcomes)])
        for word, share in zip((word.lower() for words in path.words for word in words), shares.T):
            totals[word] = totals.get(word, 0) + share
            uses[word] += 1
    means = [total / (uses[word] + _IDLE_USES) for word, total in totals.items()]
    return _top(task, list(totals), np.array(means).reshape(-1, task.outcomes), count)


def _top(task: Task, words: list[str], figures: Floats, count: int) -> TopWords:
    return {
        label: [(words[place], float(column[place])) for place in np.argsort(-column, kind="stable")[:count]]
        for label, column in zip(task.labels or ("low", "high"), figures.T)
    }
