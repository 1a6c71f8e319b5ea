"""One HTML page that shows sentences after every pass, with their costs. It has no scripts, and loads nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

from qnlpc import __version__
from qnlpc.compiler import Compiler
from qnlpc.drawing import draw
from qnlpc.drawing.costs import Costs, Rows, costs_by_level
from qnlpc.drawing.history import Snapshot, history
from qnlpc.drawing.picture import write_file
from qnlpc.drawing.scene import MAX_TITLE, legible
from qnlpc.frontend import Sentence
from qnlpc.ir import Circuit, Derivation
from qnlpc.ir.errors import QnlpcError, UsageError, require
from qnlpc.ir.unit import level_name
from qnlpc.textfiles import FilePath

MAX_SENTENCES = 25
MAX_DRAWN_OPERATIONS = 400
_STYLE = """
:root { color-scheme: light dark; --line: #8885; --faint: light-dark(#59636e, #9198a1) }
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 75rem; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { font-size: 1.2rem; margin: 2.5rem 0 0; overflow-wrap: anywhere }
p { color: var(--faint); margin: .3rem 0 .8rem; overflow-wrap: anywhere }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: .5rem 0 }
th, td { border-bottom: 1px solid var(--line); padding: .2rem .7rem; text-align: right; white-space: nowrap }
th:first-child { text-align: left; white-space: normal; overflow-wrap: anywhere; min-width: 12rem }
thead th { white-space: normal; vertical-align: bottom }
tbody th { font-weight: normal } td.changed { font-weight: bold }
details { border-left: 3px solid var(--line); margin: .5rem 0; padding-left: .8rem }
summary { cursor: pointer; font-weight: 600 }
.wide { overflow-x: auto } .wide svg { display: block; margin: .4rem 0 }
pre { font: 13px/1.15 "DejaVu Sans Mono", Menlo, Consolas, monospace; margin: .4rem 0 }
"""


class Report:
    """Pass the sentences through `watching` on their way to being compiled, then `save`."""

    def __init__(self, compiler: Compiler, path: FilePath) -> None:
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise UsageError(f"the report is a web page, so end its name in .html, unlike {path}")
        require("qiskit", "draw")
        self.compiler, self.path = compiler, path
        self.shown: list[Sentence] = []
        self.count = 0

    def watching(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        for sentence in sentences:
            self.count += 1
            if self.count <= MAX_SENTENCES:
                self.shown.append(sentence)
            yield sentence

    def save(self) -> None:
        """With no sentence to show, an earlier page stays."""
        if self.shown:
            write_file(self.path, self.html().encode())
            self.compiler.reporter.note(f"wrote {self.path}, which shows {self._extent()}")

    def html(self) -> str:
        compiler = self.compiler
        sections, totals = [], []
        for number, sentence in enumerate(self.shown, 1):
            section, costs = self._section(sentence)
            text = _text(sentence.text)
            place = ", ".join([_text(sentence.place.source), f"line {sentence.line}", *sentence.parse.warnings])
            sections.append(f'<section id="s{number}"><h2 dir="auto">{text}</h2><p>{place}</p>\n{section}</section>')
            totals.append((f'<a href="#s{number}" dir="auto">{escape(legible(sentence.text)) or number}</a>', costs))
        definition = compiler.definition
        pipeline = ", ".join([pass_.name for pass_ in (*definition.rewrites, *compiler.passes)])
        settings = f"; reader {definition.reader}; ansatz {definition.ansatz}"
        angles = "the given angles" if compiler.angles_given else "untrained angles"
        return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="generator" content="qnlpc {__version__}"><link rel="icon" href="data:,">
<title>qnlpc report</title><style>{_STYLE}</style></head><body>
<h1>Compilation report</h1>
<p>This page shows {self._extent()}. Passes: {_text(pipeline + settings)}.
Success is the chance of keeping a shot, with {angles}.</p>
{_table("sentence, after the last pass", totals)}
{"".join(sections)}
</body></html>
"""

    def _extent(self) -> str:
        if self.count > len(self.shown):
            return f"the first {len(self.shown)} of {self.count:,} sentences"
        return f"{self.count} sentence{'s' * (self.count != 1)}"

    def _section(self, sentence: Sentence) -> tuple[str, Costs]:
        """A sentence's tables and pictures, and its final costs."""
        try:
            steps = history(self.compiler, sentence)
        except QnlpcError as error:
            return f"<p>This sentence failed: {_text(error.message)}</p>", {}
        tables = costs_by_level(self.compiler, sentence, steps)
        parts = [
            _table(f"{level_name(kind)} after", [(escape(name), costs) for name, costs in rows], compare=True)
            for kind, rows in tables.items()
        ]
        if isinstance(sentence.parse.known, Derivation):
            parts.append(_figure(Snapshot("CCG derivation", sentence.parse.known)))
        for before, step in zip([None, *steps], steps):
            changed = before is None or before.ir != step.ir
            parts.append(_figure(step) if changed else f"<p><b>{escape(step.name)}</b> changed nothing.</p>")
        return "\n".join(parts), tables[type(steps[-1].ir)][-1][1]


def _number(value: float | None) -> str:
    if value is None:
        return "∞"
    return f"{value:,.0f}" if 100 <= value < 1e7 else f"{value:.3g}"


def _text(text: str) -> str:
    return escape(legible(text, MAX_TITLE))


def _table(corner: str, rows: Rows, *, compare: bool = False) -> str:
    """Each row's heading is HTML. With `compare`, a figure that differs from the one above it is bold."""
    columns = list(dict.fromkeys(column for _, costs in rows for column in costs))
    figures = [[_number(costs[column]) if column in costs else "" for column in columns] for _, costs in rows]
    lines = []
    for (heading, _), row, row_above in zip(rows, figures, [figures[0], *figures]):
        cells = [
            f'<td class="changed">{figure}</td>' if compare and figure != above else f"<td>{figure}</td>"
            for figure, above in zip(row, row_above)
        ]
        lines.append(f"<tr><th>{heading}</th>{''.join(cells)}</tr>\n")
    head = "".join([f"<th>{name}</th>" for name in [corner, *columns]])
    return f'<div class="wide"><table><thead><tr>{head}</tr></thead><tbody>\n{"".join(lines)}</tbody></table></div>'


def _figure(step: Snapshot) -> str:
    """Circuits are Qiskit's text, which takes a small part of the time and space of its SVG."""
    name, ir = step
    try:
        if not isinstance(ir, Circuit):
            body = f'<div class="wide">{draw(ir).svg()}</div>'
        elif len(ir.ops) > MAX_DRAWN_OPERATIONS:
            body = f"<p>Not drawn, since it has more than {MAX_DRAWN_OPERATIONS} operations.</p>"
        else:
            picture = draw(ir)
            body = f'<pre class="wide">{escape(picture.text())}</pre><p>{escape(picture.key)}</p>'
    except QnlpcError as error:
        body = f"<p>Not drawn: {escape(error.message)}.</p>"
    return f"<details open><summary>{escape(name)}</summary>{body}</details>"
