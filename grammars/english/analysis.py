"""Predict the dependency trees of many lines at once, and the trees that come next in likelihood."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from qnlpc.grammars.english.contractions import parts_of_line, rejoin
from qnlpc.grammars.english.decisions import DECIDED, Decisions, Demands, Kind, decide
from qnlpc.grammars.english.dependencies import ROOT, DependencyTree, is_mark
from qnlpc.grammars.english.features import as_shown
from qnlpc.grammars.english.network import Floats, Indices, ParserNetwork
from qnlpc.grammars.english.restructuring import STEERING_TAGS

LONGEST_SENTENCE = 120  # decoding is cubic, so a longer one is cut
_BATCH_WORDS = 4096
_BATCH_ARCS = 1 << 20
_ENDINGS = frozenset(".!?")
_CLOSERS = frozenset({'"', "”", "’", "''", ")", "]"})
_TITLES = frozenset({"mr", "mrs", "ms", "dr", "prof", "st", "jr", "sr", "vs", "etc", "inc", "ltd"})

_is_mark = lru_cache(maxsize=1 << 16)(is_mark)


class Analysis(NamedTuple):
    """A line's trees, one per sentence and side by side. `was_cut` tells that one was too long.

    `scores` has the log probability of all its heads, of its labels, of its tags and of its supertags.
    """

    tree: DependencyTree
    supertags: list[str]
    was_cut: bool
    scores: list[float]


class Search(NamedTuple):
    """Where to look for a line's other analyses, which may be up to `margin` nats less likely than the best.

    One is the best without each of the `changes` least likely decisions, and one the best with each of the
    `main_verbs` likeliest verbs as its root.
    """

    changes: int
    main_verbs: int
    margin: float


class _Sentence(NamedTuple):
    """`places` are the encoding's rows of its words, less punctuation. Adding `shift` finds them in the line."""

    line: int
    places: list[int]
    shift: int


class _Choice(NamedTuple):
    """What was decided of one sentence: lists of its words' values, a [kind, word] array, and that array's sums."""

    values: list[list[int]]
    log_probabilities: Floats
    scores: list[float]


def _sentence_ends(words: Sequence[str]) -> Iterator[int]:
    for index, word in enumerate(words):
        if word[:1] in _ENDINGS and index and not word.startswith("..") and _is_mark(word):
            previous = words[index - 1]
            is_initial = len(previous) == 1 and previous.isalpha() and previous not in "iI"
            if word != "." or not (is_initial or previous.lower() in _TITLES):
                yield index + 1 + (index + 1 < len(words) and words[index + 1] in _CLOSERS)
    yield len(words)


def _cut_point(words: Sequence[str], start: int) -> int:
    """Cut an overlong sentence after the strongest punctuation in its second half."""
    strength = {";": 2, ":": 2, ",": 1}
    ends = range(start + LONGEST_SENTENCE, start + LONGEST_SENTENCE // 2, -1)
    return max(ends, key=lambda end: strength.get(words[end - 1], 0))


def batches(lines: Sequence[Sequence[str]]) -> Iterator[list[int]]:
    """The lines' numbers, in groups of like length that are small enough to analyse at once."""
    order, start = sorted(range(len(lines)), key=lambda line: -len(lines[line])), 0
    while start < len(order):
        size = max(1, _BATCH_WORDS // len(lines[order[start]]))
        yield order[start : start + size]
        start += size


def likeliest_supertags(network: ParserNetwork, trees: Sequence[DependencyTree]) -> list[list[str]]:
    """The supertags of the words that steer the conversion, for trees that come from elsewhere."""
    found = [[""] * len(tree.words) for tree in trees]
    for batch in batches([tree.words for tree in trees]):
        shown = [as_shown(trees[line].words) for line in batch]
        best = iter(network.encode(shown).supertag_scores.argmax(1).tolist())
        for words, line in zip(shown, batch):
            for word, supertag in zip(range(len(words)), best):
                found[line][word] = network.supertags[supertag] if trees[line].tags[word] in STEERING_TAGS else ""
    return found


class Analyser:
    """Tags and parses one batch of lines. Punctuation gets the label `punct` and no head."""

    def __init__(self, network: ParserNetwork, lines: Sequence[Sequence[str]]) -> None:
        self.network, self.lines = network, lines
        self._words = list(map(parts_of_line, lines))
        self._cut_lines: set[int] = set()
        pieces = sorted(self._pieces(), key=lambda piece: -len(piece[2]))
        self.encoding = network.encode([shown for _, _, shown in pieces])
        self._sentences: list[_Sentence] = []
        self._of_line: list[list[int]] = [[] for _ in lines]
        for (line, start, shown), offset in zip(pieces, accumulate((len(each[2]) for each in pieces), initial=0)):
            if places := [place for place, word in enumerate(shown, offset) if not _is_mark(word)]:
                self._of_line[line].append(len(self._sentences))
                self._sentences.append(_Sentence(line, places, start - offset))
        self._best = self._choose(range(len(self._sentences)))

    def _pieces(self) -> Iterator[tuple[int, int, list[str]]]:
        """Each sentence's line, its start there, and its words as the network reads them."""
        for line, words in enumerate(self._words):
            start = 0
            for end in _sentence_ends(words):
                while start < end:
                    stop = end if end - start <= LONGEST_SENTENCE else _cut_point(words, start)
                    yield line, start, as_shown(words[start:stop])
                    if stop < end:
                        self._cut_lines.add(line)
                    start = stop

    def best(self, line: int) -> Analysis:
        return self._assemble(line, {})

    def rows(self, line: int) -> list[int] | None:
        """The encoding's rows of a line's words, less punctuation. None unless it is one sentence of whole words."""
        if len(self._of_line[line]) != 1 or len(self._words[line]) != len(self.lines[line]):
            return None
        return self._sentences[self._of_line[line][0]].places

    def rivals(self, searches: Mapping[int, Search]) -> dict[int, list[Analysis]]:
        """Other analyses of the lines with these numbers, in no order."""
        asked = [demand for line, search in searches.items() for demand in self._demands(line, search)]
        found: dict[int, list[Analysis]] = {line: [] for line in searches}
        seen = set()
        for (number, *_), choice in zip(asked, self._choose([each[0] for each in asked], np.array(asked, np.intp))):
            key, best, line = (number, *map(tuple, choice.values)), self._best[number], self._sentences[number].line
            is_close = sum(choice.scores) >= sum(best.scores) - searches[line].margin
            if is_close and key not in seen and choice.values != best.values:
                seen.add(key)
                found[line].append(self._assemble(line, {number: choice}))
        return found

    def _demands(self, line: int, search: Search) -> list[tuple[int, int, int, int]]:
        """The sentence's number, the kind, the word and the value of each."""
        ceiling, doubtful = -math.log1p(math.exp(-search.margin)), []
        for number in self._of_line[line] if search.changes else ():
            values, scores, _ = self._best[number]
            kinds, words = (scores[:DECIDED] < ceiling).nonzero()
            doubtful += [
                (score, number, kind, word, values[kind][word])
                for score, kind, word in zip(scores[kinds, words].tolist(), kinds.tolist(), words.tolist())
            ]
        demands = [each[1:] for each in sorted(doubtful)[: search.changes]]
        if search.main_verbs and len(self._of_line[line]) == 1:
            [number] = self._of_line[line]
            chances = self._best[number].log_probabilities[Kind.MAIN_VERB, : len(self._sentences[number].places)]
            verbs = sorted((chances >= -search.margin).nonzero()[0].tolist(), key=lambda word: -chances[word])
            demands += [(number, Kind.MAIN_VERB, word, 0) for word in verbs[: search.main_verbs]]
        return demands

    def _choose(self, numbers: Sequence[int], demands: Indices | None = None) -> list[_Choice]:
        """Decide the sentences with these numbers, each under the last three columns of its row of `demands`."""
        places = [self._sentences[number].places for number in numbers]
        order, start = sorted(range(len(places)), key=lambda index: -len(places[index])), 0
        choices: dict[int, _Choice] = {}
        while start < len(order):
            size = len(places[order[start]])
            group = order[start : start + _BATCH_ARCS // size**2]
            padded = np.array([places[index] + places[index][:1] * (size - len(places[index])) for index in group])
            lengths = np.array([len(places[index]) for index in group])
            asked = None if demands is None else Demands(*demands[group, 1:].T)
            choices.update(zip(group, _separated(decide(self.network, self.encoding, padded, lengths, asked))))
            start += len(group)
        return [choices[index] for index in range(len(places))]

    def _assemble(self, line: int, changed: dict[int, _Choice]) -> Analysis:
        network, words, tokens = self.network, self._words[line], self.lines[line]
        tag_names, label_names, supertag_names = network.tags, network.labels, network.supertags
        count, scores = len(words), [0.0] * DECIDED
        tags, heads, labels, supertags = [""] * count, [ROOT] * count, ["punct"] * count, [""] * count
        for number in self._of_line[line]:
            (_, places, shift), choice = self._sentences[number], changed.get(number) or self._best[number]
            scores = [so_far + own for so_far, own in zip(scores, choice.scores)]
            for place, head, label, tag, supertag in zip(places, *choice.values):
                word = place + shift
                tags[word] = tag_names[tag]
                if head == ROOT:
                    labels[word] = "root"
                else:
                    heads[word], labels[word] = places[head] + shift, label_names[label]
                if supertag >= 0:
                    supertags[word] = supertag_names[supertag]
        if not self._of_line[line]:  # nothing but punctuation: let the first mark stand as a word
            tags[0], labels[0] = "UH", "root"
        if count != len(tokens):
            tree, supertags = rejoin(tokens, DependencyTree(words, tags, heads, labels), supertags)
        else:
            tree = DependencyTree(tokens, tags, heads, labels)
        return Analysis(tree, supertags, line in self._cut_lines, scores)


def _separated(decisions: Decisions) -> Iterator[_Choice]:
    values, log_probabilities = (array.transpose(1, 0, 2) for array in decisions)
    return map(_Choice, values.tolist(), log_probabilities, log_probabilities[:, :DECIDED].sum(2).tolist())
