"""A pregroup parse: typed words and the cups between their wires."""

from __future__ import annotations

from dataclasses import dataclass

from qnlpc.ir.diagram import Diagram, DiagramBuilder, Kind, Node
from qnlpc.ir.errors import LimitError, VerificationError
from qnlpc.ir.support.printable import abridged
from qnlpc.ir.types import Type

MAX_SWAPS = 1_000_000


@dataclass(frozen=True, slots=True)
class Pregroup:
    """A pregroup parse. `cups` index the flattened `types`, left end first. Wires in no cup are the outputs.

    `spans` holds the first and last word of each constituent, where the parse came from a derivation.
    """

    words: tuple[str, ...]
    types: tuple[Type, ...]
    cups: tuple[tuple[int, int], ...]
    spans: tuple[tuple[int, int], ...] | None = None

    def verify(self) -> None:
        if len(self.words) != len(self.types):
            raise VerificationError(f"there are {len(self.words)} words but {len(self.types)} types")
        wires = [simple for type_ in self.types for simple in type_]
        cupped: set[int] = set()
        for left, right in self.cups:
            if not 0 <= left < right < len(wires):
                raise VerificationError(f"cup [{left}, {right}] must join two of the wires 0 to {len(wires) - 1}")
            if left in cupped or right in cupped:
                raise VerificationError(f"wire {left if left in cupped else right} is in two cups")
            if not wires[left].cancels(wires[right]):
                raise VerificationError(
                    f"cup [{left}, {right}] joins {wires[left]} to {wires[right]}; "
                    f"{wires[left]} needs {wires[left].turned(1)} on its right"
                )
            cupped.update((left, right))

    def __repr__(self) -> str:
        return f"<Pregroup parse of {abridged(' '.join(self.words))} with {len(self.cups)} cups>"

    def to_diagram(self) -> Diagram:
        """Draw the parse, with a swap wherever a cup crosses another wire."""
        builder = DiagramBuilder()
        wires = builder.words(self.words, self.types)
        # Every parsed sentence passes through here, so cups skip the builder's call.
        nodes, new, cup = builder.nodes, tuple.__new__, Kind.CUP
        left_end = {right: left for left, right in self.cups}
        waiting: list[int] = []
        swaps = 0
        for position in range(len(wires)):
            if position not in left_end:
                waiting.append(position)
                continue
            left = left_end[position]
            place = len(waiting) - 1
            while (other := waiting[place]) != left:
                wires[position], wires[other] = builder.swap(wires[other], wires[position])
                place, swaps = place - 1, swaps + 1
                if swaps > MAX_SWAPS:
                    raise LimitError(f"the cups cross more than {MAX_SWAPS:,} times")
            del waiting[place]
            nodes.append(new(Node, (cup, (wires[left], wires[position]), (), -1)))
        return builder.build([wires[position] for position in waiting])
