"""What one sentence does to its nouns, read from the cups of its pregroup parse.

A word whose arguments are all noun phrases is a gate. A higher-order word, such as an adverb or `knows`, is a
frame around other words. It expands into a gate before, between and after its contents, which all stay.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

from qnlpc.grammars.discocirc.english import CONJUNCTIONS, POSSESSIVES
from qnlpc.grammars.readers import Parse
from qnlpc.ir.derivation import Derivation, Rule
from qnlpc.ir.pregroup import Pregroup
from qnlpc.ir.types import Simple

_NOUN = (Simple("n"),)
# If every frame took all the wires inside it, nested frames would make a lattice that no simulator contracts.
_FRAME_WIRES = 3


class Mention(NamedTuple):
    """A word with a wire. One that is neither a noun nor a possessive has it for want of a noun to act on."""

    place: int
    word: str
    is_noun: bool
    is_possessive: bool


class Action(NamedTuple):
    """A gate on some of the sentence's mentions, each given by its place. `word` is the word that it comes from."""

    name: str
    word: str
    mentions: tuple[int, ...]


class Clause(NamedTuple):
    """What one sentence says. `groups` are the coordinated mentions, which a later `they` may mean."""

    mentions: tuple[Mention, ...]
    actions: tuple[Action, ...]
    groups: tuple[tuple[int, ...], ...]
    is_question: bool


@dataclass(slots=True)
class _ClauseWord:
    """A word and what it takes: `arguments` are noun phrases, and `contents` other phrases.

    With `has_gap`, the parent supplies the subject.
    """

    text: str
    place: int
    is_noun: bool
    is_argument: bool = False
    has_gap: bool = False
    has_wire: bool = False
    arguments: list[_ClauseWord] = field(default_factory=list)
    contents: list[_ClauseWord] = field(default_factory=list)
    heads: list[int] = field(default_factory=list)
    subject: list[int] = field(default_factory=list)
    acts_on: list[int] = field(default_factory=list)

    @property
    def is_possessive(self) -> bool:
        return not self.is_noun and self.text.lower() in POSSESSIVES


@lru_cache(maxsize=4096)
def read_clause(parse: Parse) -> Clause:
    roots, order = _tree(parse.pregroup, _words(parse))
    groups = _find_heads(order)
    _hand_down_subjects(order)
    _find_wires(order)
    mentions = [Mention(w.place, w.text, w.is_noun, w.is_possessive) for w in order if w.has_wire]
    is_question = any("?" in word or "？" in word for word in parse.words[-2:])
    return Clause(tuple(sorted(mentions)), tuple(_actions(roots)), groups, is_question)


def _find_heads(order: list[_ClauseWord]) -> tuple[tuple[int, ...], ...]:
    """Note which nouns each phrase stands for, and return the coordinated groups."""
    groups = []
    for word in reversed(order):
        stands_alone = word.is_argument and not word.arguments
        word.has_wire = word.is_noun or stands_alone
        if word.has_wire:
            word.heads = [word.place]
        elif len(word.arguments) > 1 and word.text.lower() in CONJUNCTIONS:
            word.heads = _distinct(head for argument in word.arguments for head in argument.heads)
            groups.append(tuple(word.heads))
        elif word.arguments:
            word.heads = word.arguments[-1 if word.text.lower() in ("'s", "’s", "'") else 0].heads
    return tuple(groups[::-1])


def _hand_down_subjects(order: list[_ClauseWord]) -> None:
    for word in order:
        for content in word.contents:
            if content.has_gap:
                content.subject = word.subject or word.heads


def _find_wires(order: list[_ClauseWord]) -> None:
    """Note the wires that each word acts on. One that would have none gets its own."""
    for word in reversed(order):
        own = [word.place] if word.has_wire or word.is_possessive else []
        wires = word.subject + own
        for argument in word.arguments:
            wires += argument.heads
        wires = _distinct(wires)
        if word.contents and len(wires) < _FRAME_WIRES:
            inside = chain.from_iterable(zip_longest(*[content.acts_on for content in word.contents]))
            wires = _distinct(wires + [place for place in inside if place is not None])[:_FRAME_WIRES]
        word.has_wire = bool(own) or not wires
        word.acts_on = wires or [word.place]


def _distinct(places: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(places))


def _words(parse: Parse) -> list[_ClauseWord]:
    """The pregroup parse's words, each with its place among the tokens, which include punctuation."""
    steps = parse.known.steps if isinstance(parse.known, Derivation) else ()
    lexical = {step.left: step.category.type for step in steps if step.rule is Rule.WORD}
    words, place = [], -1
    for text, type_ in zip(parse.pregroup.words, parse.pregroup.types):
        place = parse.words.index(text, place + 1)
        words.append(_ClauseWord(text, place, lexical.get(place, type_) == _NOUN))
    return words


def _tree(pregroup: Pregroup, words: list[_ClauseWord]) -> tuple[list[_ClauseWord], list[_ClauseWord]]:
    """Hang the words from those with open wires. Returns the roots, and every word with parents first."""
    wires = [(index, simple) for index, type_ in enumerate(pregroup.types) for simple in type_]
    links: list[dict[int, list[Simple]]] = [{} for _ in words]
    for left, right in pregroup.cups:
        (left_word, left_wire), (right_word, right_wire) = wires[left], wires[right]
        links[left_word].setdefault(right_word, []).append(right_wire)
        links[right_word].setdefault(left_word, []).append(left_wire)
    cupped = {end for cup in pregroup.cups for end in cup}
    roots, order, seen = [], [], set()
    for root in [*(index for wire, (index, _) in enumerate(wires) if wire not in cupped), *range(len(words))]:
        if root in seen:
            continue
        roots.append(words[root])
        seen.add(root)
        queue = [root]
        for parent in queue:
            for index in sorted(links[parent].keys() - seen):
                child, link = words[index], links[parent][index]
                child.is_argument = len(link) == 1 and link[0].atom != "s"
                child.has_gap = any(wire.atom == "n" and wire.winding % 2 for wire in link)
                (words[parent].arguments if child.is_argument else words[parent].contents).append(child)
                seen.add(index)
                queue.append(index)
        order += [words[index] for index in queue]
    return roots, order


def _actions(roots: list[_ClauseWord]) -> Iterable[Action]:
    waiting: list[_ClauseWord | Action] = [*roots[::-1]]
    while waiting:
        word = waiting.pop()
        if isinstance(word, Action):
            yield word
            continue
        steps: list[_ClauseWord | Action] = [*word.arguments]
        wires = tuple(word.acts_on)
        for number, content in enumerate(word.contents):
            steps += (Action(f"{word.text}:{f'mid{number}' if number else 'open'}", word.text, wires), content)
        if word.contents:
            steps.append(Action(f"{word.text}:close", word.text, wires))
        elif wires != (word.place,):
            steps.append(Action(word.text, word.text, wires))
        waiting += steps[::-1]
