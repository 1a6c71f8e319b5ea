"""Two texts in one diagram. Each word says whether the other text has it too, so the order of a pair matters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from qnlpc.frontend.context import SIDES, on_side, sources, spellings
from qnlpc.grammars.recurrent import chain_of, is_chain
from qnlpc.ir.diagram import Box, Diagram, Kind, Node

JOIN = "PAIR"


def joined(first: Diagram, second: Diagram, words: Sequence[str]) -> Diagram:
    """The diagram of a pair. `words` are those of both texts; any other box is the reader's own."""
    if is_chain(first) and is_chain(second):
        return chain_of(_as_edits(first.boxes[1:], second.boxes[1:]), first.boxes[0])
    known = {spelling for word in words for spelling in spellings(word)}
    return _side_by_side(*_with_sides(first, second, known))


def _alignment(first: Sequence[Box], second: Sequence[Box]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, [box.name.lower() for box in first], [box.name.lower() for box in second])


def _as_edits(first: Sequence[Box], second: Sequence[Box]) -> list[Box]:
    """The gates in the order of an edit from one text to the other: what is kept, taken out or put in."""
    gates: list[Box] = []
    for change, start, end, other_start, other_end in _alignment(first, second).get_opcodes():
        if change == "equal":
            gates += first[start:end]
        else:
            gates += [on_side(box, SIDES[0]) for box in first[start:end]]
            gates += [on_side(box, SIDES[1]) for box in second[other_start:other_end]]
    return gates


def _with_sides(first: Diagram, second: Diagram, known: set[str]) -> list[Diagram]:
    diagrams = first, second
    places = [[at for at, box in enumerate(each.boxes) if not known.isdisjoint(sources(box))] for each in diagrams]
    blocks = _alignment(
        *([each.boxes[at] for at in some] for each, some in zip(diagrams, places))
    ).get_matching_blocks()
    marked = []
    for side, (diagram, some) in enumerate(zip(diagrams, places)):
        shared = {at for block in blocks for at in some[block[side] : block[side] + block.size]}
        alone = set(some) - shared
        boxes = [on_side(box, SIDES[side]) if at in alone else box for at, box in enumerate(diagram.boxes)]
        marked.append(replace(diagram, boxes=tuple(boxes)))
    return marked


def _side_by_side(first: Diagram, second: Diagram) -> Diagram:
    """One more box takes the outputs of both, and gives those of a single text."""

    def shifted(wires: Sequence[int]) -> tuple[int, ...]:
        return tuple([wire + len(first.wires) for wire in wires])

    moved = [
        Node(kind, shifted(inputs), shifted(outputs), box if box < 0 else box + len(first.boxes))
        for kind, inputs, outputs, box in second.nodes
    ]
    wires, boxes = first.wires + second.wires, first.boxes + second.boxes
    outputs = tuple(range(len(wires), len(wires) + len(first.outputs)))
    join = Node(Kind.BOX, first.outputs + shifted(second.outputs), outputs, len(boxes))
    box = Box(JOIN, first.cod + second.cod, first.cod)
    return Diagram(wires + first.cod, (*first.nodes, *moved, join), (*boxes, box), outputs)
