"""A model's definition: one immutable value, with every default filled in."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from qnlpc.grammars.readers import Reader
from qnlpc.ir.categories import Category
from qnlpc.passes.ansatz import Ansatz
from qnlpc.passes.base import Pass


class LexiconFile(NamedTuple):
    """A lexicon's text, and the name that its errors give."""

    name: str
    text: str


@dataclass(frozen=True)
class Definition:
    """All that decides a text's meaning but the angles. The compiler, the trainer and the model file share it.

    With no `root`, each sentence keeps its own. `rewrites` change the reader's diagram. `passes` change the
    ansatz's circuit; the exact passes that a user put before them are kept too, since they decide what those see.
    """

    reader: Reader
    ansatz: Ansatz
    parser: str = "english"
    lexicon: LexiconFile | None = field(default=None, repr=False)
    pretokenised: bool = False
    lowercase: bool = False
    root: Category | None = None
    encoder: str | None = None
    rewrites: tuple[Pass, ...] = ()
    passes: tuple[Pass, ...] = ()

    @property
    def parts(self) -> tuple[Reader | Pass, ...]:
        return self.reader, *self.rewrites, self.ansatz, *self.passes

    @property
    def depends_on_angles(self) -> bool:
        """Whether the gates themselves do, so that a sentence cannot be planned once for all angles."""
        return any(pass_.needs_angles for pass_ in self.passes)

    @property
    def parses_english(self) -> bool:
        """Whether a parser of any text is used, rather than a lexicon's grammar or none."""
        return self.reader.parses and self.parser != "lexicon"
