"""Readers: the ways in which a sentence becomes a diagram."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from qnlpc.grammars.lowering import to_pregroup
from qnlpc.grammars.tokeniser import split_words
from qnlpc.ir.derivation import Derivation
from qnlpc.ir.diagram import Diagram
from qnlpc.ir.errors import InputError
from qnlpc.ir.pregroup import Pregroup
from qnlpc.ir.support.printable import abridged
from qnlpc.ir.support.registry import Registry

READERS = Registry(
    "reader",
    "qnlpc.readers",
    {
        "discocat": "qnlpc.grammars.readers:DisCoCat",
        "spiders": "qnlpc.grammars.sequences:Spiders",
        "cups": "qnlpc.grammars.sequences:Cups",
        "stairs": "qnlpc.grammars.trees:Stairs",
        "tree-balanced": "qnlpc.grammars.trees:Balanced",
        "tree-unibox": "qnlpc.grammars.trees:Unibox",
        "tree-rule": "qnlpc.grammars.trees:ByRule",
        "tree-type": "qnlpc.grammars.trees:ByType",
        "tree-height": "qnlpc.grammars.trees:ByHeight",
        "tree-convolutional": "qnlpc.grammars.convolutions:TreeConvolutional",
        "convolutional": "qnlpc.grammars.convolutions:Convolutional",
        "sliding-convolutional": "qnlpc.grammars.convolutions:Sliding",
        "discocirc": "qnlpc.grammars.discocirc:DisCoCirc",
        "sequential": "qnlpc.grammars.recurrent:Sequential",
        "syntactic": "qnlpc.grammars.recurrent:Syntactic",
    },
)
# Where every word of a long sentence affects the result, large steps drown them in noise.
GENTLE_TRAINING = {"learning_rate": 0.001, "spread": 0.01}


@dataclass(frozen=True)
class Parse:
    """What is known of a sentence's grammar: at least its words, and maybe a derivation or a pregroup parse.

    For a reader of whole texts, `sentences` has a parse of each. `marks` has (word's number, note) for each
    note that the writer put after a word in braces.
    """

    words: tuple[str, ...]
    known: Derivation | Pregroup | None = None
    sentences: tuple[Parse, ...] = ()
    marks: tuple[tuple[int, str], ...] = ()

    def __repr__(self) -> str:
        return f"<Parse of {abridged(' '.join(self.words))}>"

    @property
    def glued(self) -> bool:
        return self.known.glued if isinstance(self.known, Derivation) else any(s.glued for s in self.sentences)

    @property
    def confidence(self) -> float | None:
        """The parser's estimate of the chance that the diagram is right; for a text, its least sure sentence's."""
        if isinstance(self.known, Derivation):
            return self.known.confidence
        return min([each.confidence for each in self.sentences if each.confidence is not None], default=None)

    @property
    def doubtful(self) -> bool:
        return self.known.doubtful if isinstance(self.known, Derivation) else any(s.doubtful for s in self.sentences)

    @property
    def remarks(self) -> dict[str, object]:
        """What outputs say of the parse's quality, as JSON. What does not apply is left out."""
        remarks = {"glued": self.glued or None, "doubtful": self.doubtful or None, "confidence": self.confidence}
        return {name: value for name, value in remarks.items() if value is not None}

    @property
    def warnings(self) -> list[str]:
        """Why a reader should not trust the parse, in words."""
        return ["glued from pieces"] * self.glued + [f"doubtful, confidence {self.confidence}"] * self.doubtful

    @property
    def derivation(self) -> Derivation:
        if not isinstance(self.known, Derivation):
            raise InputError("this needs a CCG derivation, which this input or reader does not give")
        return self.known

    @cached_property
    def pregroup(self) -> Pregroup:
        return self.known if isinstance(self.known, Pregroup) else to_pregroup(self.derivation)


@dataclass(frozen=True)
class Reader:
    """Draws a parse as a diagram. A subclass's fields are its options.

    One that clears `parses` gets only the words, and skips the parser. One that sets `reads_texts` gets a parse of
    each sentence of its line. `ansatz` and `ansatz_options` are the defaults that go with the reader. `training` holds
    default settings for Adam. With `starts_neutral`, training starts from boxes that favour no outcome and lose no
    input.
    """

    name: ClassVar[str]
    parses: ClassVar[bool] = True
    reads_texts: ClassVar[bool] = False
    has_root: ClassVar[bool] = True  # whether training must give all sentences one root
    word_type: ClassVar[str] = "n"  # of a noun on its own; empty if words are not states
    ansatz: ClassVar[str] = "iqp"
    ansatz_options: ClassVar[Mapping[str, Any]] = {}
    training: ClassVar[Mapping[str, Any]] = {}
    starts_neutral: ClassVar[bool] = False

    def order(self, parse: Parse) -> Sequence[int]:
        """The words' numbers, in the order in which their boxes come."""
        return range(len(parse.words))

    def split(self, text: str, *, pretokenised: bool) -> tuple[str, ...]:
        """The words of a line that no lexicon parses."""
        return split_words(text, pretokenised=pretokenised)

    def __call__(self, parse: Parse) -> Diagram:
        raise NotImplementedError

    def for_ansatz(self, *, traces_out: bool) -> Reader:
        """The reader to use with a given ansatz, for one that takes a short cut which is not exact under all.

        `traces_out` says that each box with as many outputs as inputs preserves the trace: it is unitary, or
        discards its ancillas, and post-selects nothing.
        """
        return self


@dataclass(frozen=True)
class DisCoCat(Reader):
    """Words are states, and the grammar's cups join them."""

    name = "discocat"

    def __call__(self, parse: Parse) -> Diagram:
        return parse.pregroup.to_diagram()
