"""Prefer the reading whose words have the types that a model was trained on."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

from qnlpc.definition import Definition
from qnlpc.grammars.parsers import weights_digest
from qnlpc.grammars.readers import Parse
from qnlpc.ir.diagram import Box

_COST_OF_MISFIT = 3.0  # in nats of the parser's confidence
_LEAST_CONFIDENCE = 0.01


def has_other_parser(details: Mapping[str, object], definition: Definition) -> bool:
    """Whether a model's details say that its parser has changed since it was trained."""
    return "parser_weights" in details and details["parser_weights"] != weights_digest(definition.parser)


def by_preference(parses: Sequence[Parse], misfits: Sequence[float]) -> list[Parse]:
    """Reorder a parser's readings, so that an unlikely one comes first only if it fits the model much better."""
    costs = [
        _COST_OF_MISFIT * count - math.log(max(parse.confidence or 0, _LEAST_CONFIDENCE))
        for parse, count in zip(parses, misfits)
    ]
    return [parses[number] for number in sorted(range(len(parses)), key=costs.__getitem__)]


class KnownTypes:
    """The boxes that a model has angles for. They matter once the parser is no longer the one that made them."""

    def __init__(self, boxes: Iterable[Box]) -> None:
        self._boxes = {(box.name.lower(), box.dom, box.cod) for box in boxes}
        self._words = {word for word, _, _ in self._boxes}
        self._types = {(dom, cod) for _, dom, cod in self._boxes}

    def misfits(self, boxes: Sequence[Box]) -> int:
        """Count each word that is known, but only with other types, and each type that is not known at all."""
        keys = [(box.name.lower(), box.dom, box.cod) for box in boxes]
        return sum([(key[0] in self._words) + (key[1:] not in self._types) for key in keys if key not in self._boxes])
