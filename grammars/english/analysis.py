"""Predict the dependency trees of many lines at once."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from qnlpc.grammars.english.contractions import parts_of, rejoin
from qnlpc.grammars.english.decoding import best_trees
from qnlpc.grammars.english.dependencies import ROOT, DependencyTree, is_mark
from qnlpc.grammars.english.network import Encoding, ParserNetwork
from qnlpc.grammars.english.restructuring import STEERING_TAGS

LONGEST_SENTENCE = 120  # decoding is cubic, so a longer one is cut
_BATCH_WORDS = 8192
_ENDINGS = frozenset(".!?")
_CLOSERS = frozenset({'"', "”", "’", "''", ")", "]"})
_TITLES = frozenset({"mr", "mrs", "ms", "dr", "prof", "st", "jr", "sr", "vs", "etc", "inc", "ltd"})

_is_mark = lru_cache(maxsize=1 << 16)(is_mark)


class Analysis(NamedTuple):
    """A line's trees, one per sentence and side by side. `was_cut` tells that one was too long."""

    tree: DependencyTree
    supertags: list[str]
    was_cut: bool


class _Sentence(NamedTuple):
    line: int
    start: int
    words: Sequence[str]


class _Decodable(NamedTuple):
    """`places` are the encoding's rows of a sentence's words, less punctuation. Adding `shift` finds them in `tree`."""

    places: list[int]
    tree: DependencyTree
    shift: int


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


def analyse(network: ParserNetwork, lines: Sequence[Sequence[str]]) -> list[Analysis]:
    """Tag and parse lines of tokens. Punctuation gets the label `punct` and no head."""
    analyses, sentences = [], []
    for line, tokens in enumerate(lines):
        words = list(chain.from_iterable(map(parts_of, tokens)))
        start, was_cut = 0, False
        for end in _sentence_ends(words):
            while start < end:
                stop = end if end - start <= LONGEST_SENTENCE else _cut_point(words, start)
                sentences.append(_Sentence(line, start, words[start:stop]))
                start, was_cut = stop, was_cut or stop < end
        count = len(words)
        analyses.append(
            Analysis(DependencyTree(words, [""] * count, [ROOT] * count, ["punct"] * count), [""] * count, was_cut)
        )

    sentences.sort(key=lambda sentence: -len(sentence.words))
    start = 0
    while start < len(sentences):
        batch = sentences[start : start + _BATCH_WORDS // len(sentences[start].words)]
        _analyse_batch(network, batch, analyses)
        start += len(batch)

    for line, (tokens, (tree, supertags, was_cut)) in enumerate(zip(lines, analyses)):
        if "root" not in tree.labels:  # nothing but punctuation: let the first mark stand as a word
            tree.tags[0], tree.labels[0] = "UH", "root"
        if len(tree.words) != len(tokens):
            analyses[line] = Analysis(*rejoin(tokens, tree, supertags), was_cut)
    return analyses


def _analyse_batch(network: ParserNetwork, batch: list[_Sentence], analyses: list[Analysis]) -> None:
    encoding = network.encode([sentence.words for sentence in batch])
    tags, supertags = _best_tags(network, encoding)
    offset, decodable = 0, []
    for sentence in batch:
        (tree, line_supertags, _), size = analyses[sentence.line], len(sentence.words)
        tree.tags[sentence.start : sentence.start + size] = tags[offset : offset + size]
        line_supertags[sentence.start : sentence.start + size] = supertags[offset : offset + size]
        if places := [place for place, word in enumerate(sentence.words, offset) if not _is_mark(word)]:
            decodable.append(_Decodable(places, tree, sentence.start - offset))
        offset += size
    if decodable:
        _attach(network, encoding, sorted(decodable, key=lambda sentence: -len(sentence.places)))


def _best_tags(network: ParserNetwork, encoding: Encoding) -> tuple[list[str], list[str]]:
    """Each word's part of speech, and the supertags of the words that steer the conversion."""
    best_tags = network.tag_scores(encoding).argmax(1)
    tags, supertags = [network.tags[best] for best in best_tags.tolist()], [""] * len(best_tags)
    steering = np.array([tag in STEERING_TAGS for tag in network.tags])[best_tags].nonzero()[0]
    for place, best in zip(steering.tolist(), network.supertag_scores(encoding, steering).argmax(1).tolist()):
        supertags[place] = network.supertags[best]
    return tags, supertags


def _attach(network: ParserNetwork, encoding: Encoding, sentences: list[_Decodable]) -> None:
    """Fill in the heads and labels of sentences given longest first."""
    size = len(sentences[0].places)
    padded = np.array([places + places[:1] * (size - len(places)) for places, _, _ in sentences])
    found = best_trees(network, encoding, padded, np.array([len(places) for places, _, _ in sentences]))
    names = network.labels
    for (places, tree, shift), heads, labels in zip(sentences, *(array.tolist() for array in found)):
        for place, head, label in zip(places, heads, labels):
            if head == ROOT:
                tree.labels[place + shift] = "root"
            else:
                tree.heads[place + shift], tree.labels[place + shift] = places[head] + shift, names[label]
