"""Conversations. Each turn carries the turns just before it, so that it can be labelled on its own, on any worker."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from qnlpc.corpus.examples import Example, Turn
from qnlpc.ir.errors import InputError, Location
from qnlpc.reporting import Reporter

MAX_EARLIER_TURNS = 16


def dialogue(name: str, turns: Iterable[Sequence[object]]) -> list[Example]:
    """The examples of one conversation, from rows of (speaker, text) or (speaker, text, label) in spoken order."""
    examples = []
    for line, row in enumerate(turns, 1):
        place = Location(f"<dialogue {name}>", line)
        match row:
            case [speaker, str(text), *label] if len(label) < 2:
                turn = Turn(str(name), str(speaker))
                examples.append(Example(text, place._replace(text=text), str(label[0]) if label else None, turn=turn))
            case _:
                raise InputError(f"expected (speaker, text) or (speaker, text, label), not {row!r:.60}", place)
    return list(with_earlier_turns(examples, Reporter()))


def with_earlier_turns(examples: Iterable[Example], reporter: Reporter) -> Iterator[Example]:
    """A dialogue's turns come in spoken order, though other dialogues' may lie between them."""
    said: dict[str, deque[tuple[str, str]]] = defaultdict(lambda: deque(maxlen=MAX_EARLIER_TURNS))
    told = False
    for example in examples:
        if turn := example.turn:
            example = example._replace(turn=turn._replace(earlier=tuple(said[turn.dialogue])))
            said[turn.dialogue].append((turn.speaker, example.text))
        elif not told:
            reporter.note(f"{example.place.source}: no column names the speakers, so each text is read on its own")
            told = True
        yield example
