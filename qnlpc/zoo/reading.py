"""How the compiler reads a text for a kind that has no grammar: as a row of words, and then as the kind's circuit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeAlias

from qnlpc.corpus import Example
from qnlpc.grammars.readers import Parse, Reader
from qnlpc.grammars.tokeniser import split_words
from qnlpc.ir.circuit import Circuit
from qnlpc.ir.diagram import Diagram, DiagramBuilder
from qnlpc.ir.errors import InputError
from qnlpc.ir.network import Network
from qnlpc.ir.types import Simple
from qnlpc.passes.ansatz import Ansatz
from qnlpc.passes.to_network import circuit_to_network
from qnlpc.reporting import Reporter

Words: TypeAlias = tuple[str, ...]
_WORD = (Simple("n"),)


@lru_cache(maxsize=1 << 16)
def words_of(text: str, pretokenised: bool | None = None) -> Words:
    return split_words(text.lower().replace("’", "'"), pretokenised=bool(pretokenised))


def tokenised(
    examples: Iterable[Example], pretokenised: bool = False, reporter: Reporter | None = None
) -> Iterator[tuple[Example, Words, Words]]:
    """Each example, with the words of its text and of its second text, if it has one."""
    for example in examples:
        words, second = (words_of(text, pretokenised) for text in (example.text, example.second or ""))
        if words and (second or example.second is None):
            yield example, words, second
        else:
            (reporter or Reporter()).fail(InputError("there is no word here"), example.place)


@dataclass(frozen=True)
class BareWords(Reader):
    """A text's words in lower case, side by side."""

    name = "words"
    parses = False

    pretokenised: bool = False

    def split(self, text: str, *, pretokenised: bool) -> Words:
        return words_of(text, pretokenised)

    def __call__(self, parse: Parse) -> Diagram:
        builder = DiagramBuilder()
        words = words_of(" ".join(parse.words), self.pretokenised) if parse.known else parse.words
        return builder.build(builder.words(words, [_WORD] * len(words)))


@dataclass(frozen=True)
class KindCircuit(Ansatz):
    """Lowers a row of words to the circuit that a trained model makes of them, with its angles filled in."""

    name = "circuit"
    by_shape = False
    makes_circuits = True

    circuit: Callable[[Words], Circuit] = field(repr=False, compare=False)

    def __call__(self, diagram: Diagram) -> Circuit:
        return self.circuit(tuple([box.name for box in diagram.boxes]))

    def network(self, diagram: Diagram) -> Network:
        return circuit_to_network(self(diagram))
