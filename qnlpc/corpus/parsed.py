"""Files that hold parses or IR instead of text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from qnlpc.corpus.examples import Example, Layout
from qnlpc.ir.derivation import Derivation
from qnlpc.ir.errors import Location
from qnlpc.reporting import Reporter


def read_ir(text: str, source: str, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    from qnlpc.ir.parser import read_units

    for number, unit in enumerate(read_units(text, source), 1):
        yield Example(unit.text, Location(source, unit.line or number), unit.label, unit.ir)


def read_auto(text: str, source: str, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    from qnlpc.grammars import auto

    return _examples(auto.read_auto(text, source, reporter.fail), source)


def read_conllu(text: str, source: str, layout: Layout, reporter: Reporter) -> Iterator[Example]:
    from qnlpc.grammars import conllu

    return _examples(conllu.read_conllu(text, source, reporter.fail), source)


def _examples(derivations: Iterable[tuple[int, Derivation]], source: str) -> Iterator[Example]:
    for line, derivation in derivations:
        yield Example(" ".join(derivation.words), Location(source, line), None, derivation)
