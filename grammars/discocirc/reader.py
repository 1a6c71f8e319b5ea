"""The DisCoCirc reader: gather a text's gates, prune them to a light cone, and draw the diagram."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from qnlpc.grammars.discocirc.clauses import read_clause
from qnlpc.grammars.discocirc.coreference import Entity, Resolver
from qnlpc.grammars.readers import Parse, Reader
from qnlpc.ir.diagram import Box, Diagram, DiagramBuilder
from qnlpc.ir.errors import InputError, UsageError, suggest
from qnlpc.ir.types import Simple

N, S = Simple("n"), Simple("s")


class TextGate(NamedTuple):
    """A word, or a piece of a frame, that acts on the wires of some entities."""

    name: str
    entities: tuple[Entity, ...]


class TextCircuit(NamedTuple):
    """A text's gates and entities. `named` finds one by its name in lower case; `asked` are a closing question's."""

    gates: list[TextGate]
    entities: list[Entity]
    named: dict[str, Entity]
    asked: list[Entity]


@dataclass(frozen=True)
class DisCoCirc(Reader):
    """Reads a whole text as gates on the wires of its entities.

    The outputs are the wires of the entities listed in `about`, or else one wire of type `s`. That wire is the
    answer, if the text ends in a question, or else a summary of every entity. `prune` draws only the outputs' light
    cone where the ansatz makes that exact, or with "always" even where it changes the meaning.
    """

    about: str = ""
    entities: str = "nouns"
    pronouns: bool = True
    anonymous: bool = False
    ignore: str = "a an the"
    max_width: int = 3
    prune: bool | Literal["always"] = True

    name = "discocirc"
    reads_texts = True
    has_root = False
    ansatz = "sim14"
    ansatz_options = {"layers": 2, "discard": True}  # noqa: RUF012
    starts_neutral = True

    def __post_init__(self) -> None:
        if self.entities not in ("nouns", "names"):
            raise UsageError(f"discocirc: entities is nouns or names, not {self.entities!r}")
        if self.max_width < 2:
            raise UsageError("discocirc: max_width must be at least 2")
        if self.prune not in (True, False, "always"):
            raise UsageError(f"discocirc: prune is true, false or always, not {self.prune!r}")

    def for_ansatz(self, *, traces_out: bool) -> DisCoCirc:
        # A post-selection outside the light cone still steers whatever is entangled with it.
        return self if traces_out or self.prune == "always" else replace(self, prune=False)

    @property
    def asked_about(self) -> list[str]:
        return self.about.replace(",", " ").split()

    def __call__(self, parse: Parse) -> Diagram:
        text = self.read(parse)
        if self.about:
            return self.state(text, self.asked_about)
        if text.asked:
            return self._draw(text.gates, text.asked, answered=True)
        return self._draw(text.gates, text.entities, summarised=True)

    def read(self, parse: Parse) -> TextCircuit:
        resolver = Resolver(pronouns=self.pronouns, names_only=self.entities == "names")
        ignored = self.ignore.lower().split()
        gates: list[TextGate] = []
        entities: dict[Entity, None] = {}
        asked: list[Entity] = []
        for sentence in parse.sentences or [parse]:
            clause = read_clause(sentence)
            meant = resolver.resolve(clause, dict(sentence.marks))
            mentioned = dict.fromkeys(entity for referent in meant.values() for entity in referent)
            entities |= mentioned
            asked = list(mentioned) if clause.is_question else []
            for name, word, places in clause.actions:
                if word.lower() not in ignored:
                    gates += self._gates(name, tuple(dict.fromkeys(e for place in places for e in meant[place])))
        return TextCircuit(gates, list(entities), resolver.entities, asked)

    def state(self, text: TextCircuit, names: Sequence[str]) -> Diagram:
        """The joint state of the named entities, with all others discarded."""
        for name in names:
            if name.lower() not in text.named:
                raise InputError(f"this text has no entity {name!r}{suggest(name.lower(), text.named)}")
        return self._draw(text.gates, list(dict.fromkeys(text.named[name.lower()] for name in names)))

    def process(self, text: TextCircuit, names: Sequence[str]) -> Diagram:
        """The text's gates, with the named entities' wires open at both ends. One that it lacks passes through."""
        keys = dict.fromkeys(map(str.lower, names))
        return self._draw(text.gates, [text.named.get(key) or Entity(key) for key in keys], opened=True)

    def _gates(self, name: str, entities: tuple[Entity, ...]) -> Iterator[TextGate]:
        """A gate on too many wires becomes a ladder of gates, each sharing a wire with the next."""
        for start in range(0, max(1, len(entities) - 1), self.max_width - 1):
            yield TextGate(name, entities[start : start + self.max_width])

    def _draw(
        self,
        gates: list[TextGate],
        kept: list[Entity],
        *,
        answered: bool = False,
        summarised: bool = False,
        opened: bool = False,
    ) -> Diagram:
        """A wire starts just before its first gate and ends just after its last, so its qubits can be reused."""
        gates = light_cone(gates, kept) if self.prune else gates
        last_use = {entity: index for index, gate in enumerate(gates) for entity in gate.entities}
        summarised = summarised or (answered and len(kept) > self.max_width)
        builder, wanted = DiagramBuilder((N,) * len(kept) if opened else ()), set(kept)
        wires = dict(zip(kept, builder.inputs))
        summary: tuple[int, ...] = ()

        def take(entity: Entity) -> int:
            if entity in wires:
                return wires.pop(entity)
            return builder.box(Box("SOMEONE" if self.anonymous and entity.is_name else entity.word, (), (N,)))[0]

        def finish(entity: Entity) -> None:
            nonlocal summary
            if entity not in wanted:
                builder.discard(take(entity))
            elif summarised:
                summary = summary or builder.box(Box("TOPIC", (), (S,)))
                summary = builder.box(Box("GATHER", (S, N), (S,)), *summary, take(entity))

        for entity in kept:
            if entity not in last_use:
                finish(entity)
        for index, (name, entities) in enumerate(gates):
            type_ = (N,) * len(entities)
            wires.update(zip(entities, builder.box(Box(name, type_, type_), *map(take, entities))))
            for entity in entities:
                if last_use[entity] == index:
                    finish(entity)
        if summarised:
            return builder.build(summary)
        outputs = list(map(take, kept))
        return builder.build(builder.box(Box("ANSWER", (N,) * len(kept), (S,)), *outputs) if answered else outputs)


def light_cone(gates: Sequence[TextGate], entities: Sequence[Entity]) -> list[TextGate]:
    """The gates that can affect how these entities end."""
    reached, cone = set(entities), []
    for gate in reversed(gates):
        if not reached.isdisjoint(gate.entities):
            reached.update(gate.entities)
            cone.append(gate)
    return cone[::-1]
