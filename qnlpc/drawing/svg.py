"""Scenes as SVG. Styles are attributes, so that pictures that share a page do not affect it or each other."""

from __future__ import annotations

from html import escape

from qnlpc.drawing.ink import DOT_RADIUS, FILLS, INK, SIZES, Ink, Lettering, Stroke
from qnlpc.drawing.scene import MAX_TITLE, Scene, legible

# Typst carries the last, so a machine with no fonts still gets words in its PDF and PNG.
_FONTS = "Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', sans-serif, 'Libertinus Serif'"


def to_svg(scene: Scene, title: str = "") -> str:
    """The picture has its own white ground, so it can be read on a dark page."""
    ink = Ink(scene)
    size = f'width="{ink.width}" height="{ink.height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {ink.width} {ink.height}" role="img">',
        f"<title>{escape(legible(title, MAX_TITLE))}</title>",
        f'<rect {size} rx="6" fill="#FFFFFF"/>',
        f'<g fill="none" stroke="#{INK}" stroke-width="1.2" stroke-linejoin="round" stroke-linecap="round">',
        *map(_path, ink.strokes),
        "</g>",
        f'<g fill="#{INK}" font-family="{_FONTS}">',
        *[f'<circle cx="{x:g}" cy="{y:g}" r="{DOT_RADIUS}"/>' for x, y in ink.dots],
        *map(_text, ink.letterings),
        "</g>",
        "</svg>\n",
    ]
    return "\n".join(lines)


def _path(stroke: Stroke) -> str:
    steps = "".join(
        [("C" if len(step) == 3 else "L") + " ".join([f"{x:.1f},{y:.1f}" for x, y in step]) for step in stroke.steps]
    )
    closing = f'Z" fill="#{FILLS[stroke.fill]}' if stroke.fill else ""
    return f'<path d="M{steps[1:].replace(".0", "")}{closing}"/>'


def _text(lettering: Lettering) -> str:
    (x, y), text, style, raised = lettering
    size = SIZES[style]
    looks = ' text-anchor="middle"' if lettering.centred else ' font-style="italic"' if style == "type" else ""
    superscript = f'<tspan dy="{-size // 3}" font-size="{size * 3 // 4}">{raised}</tspan>' if raised else ""
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}"{looks}>{escape(text)}{superscript}</text>'
