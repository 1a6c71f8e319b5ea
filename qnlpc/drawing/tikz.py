"""Scenes as TikZ, with no styles or libraries to load."""

from __future__ import annotations

import re

from qnlpc.drawing.ink import DOT_RADIUS, FILLS, SIZES, Ink, Lettering, Point, Stroke
from qnlpc.drawing.scene import Scene
from qnlpc.drawing.sizes import MAX_POINTS

WORD_POINTS = 10
_POINTS_PER_PIXEL = WORD_POINTS / SIZES["word"]
_FONTS = {"word": r"\normalsize", "category": r"\small", "type": r"\footnotesize\itshape", "rule": r"\scriptsize"}
_RAISED = {"T": r"\top", "†": r"\dagger"}
_LIGATURE = re.compile(r"([-`',])(?=\1)")
_ESCAPES = str.maketrans(
    {
        **{special: "\\" + special for special in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"{\ttfamily\char34}",
        "×": r"$\times$",
        "≠": r"$\neq$",
        "≈": r"$\approx$",
        "↦": r"$\mapsto$",
        "→": r"$\rightarrow$",
    }
)


def escape(text: str) -> str:
    """LaTeX that prints the text as it stands."""
    return _LIGATURE.sub(r"\1{}", text.translate(_ESCAPES))


def to_tikz(scene: Scene) -> str:
    ink = Ink(scene)
    shrink = min(1.0, MAX_POINTS / _POINTS_PER_PIXEL / max(ink.width, ink.height))
    unit = _POINTS_PER_PIXEL * shrink

    def at(point: Point) -> str:
        return f"({point[0] * unit:.2f},{-point[1] * unit:.2f})"

    def path(stroke: Stroke) -> str:
        steps = [
            f" -- {at(step[0])}" if len(step) == 1 else " .. controls {} and {} .. {}".format(*map(at, step))
            for step in stroke.steps[1:]
        ]
        course = at(stroke.steps[0][0]) + "".join(steps)
        return rf"\draw[fill=qnlpc-{stroke.fill}] {course} -- cycle;" if stroke.fill else rf"\draw {course};"

    def node(lettering: Lettering) -> str:
        point, text, style, raised = lettering
        superscript = f"$^{{{_RAISED.get(raised, raised)}}}$" if raised else ""
        options = f"anchor=base{'' if lettering.centred else ' west'}, font={_FONTS[style]}"
        return rf"\node[{options}] at {at(point)} {{{escape(text)}{superscript}}};"

    lines = [
        rf"\begin{{tikzpicture}}[x=1pt, y=1pt, line width={0.6 * shrink:.2f}pt, line join=round, line cap=round, "
        rf"every node/.style={{inner sep=0pt, scale={shrink:.4g}}}]",
        *[rf"\definecolor{{qnlpc-{name}}}{{HTML}}{{{colour}}}" for name, colour in FILLS.items()],
        *map(path, ink.strokes),
        *[rf"\fill {at(dot)} circle[radius={DOT_RADIUS * unit:.2f}];" for dot in ink.dots],
        *map(node, ink.letterings),
        "\\end{tikzpicture}\n",
    ]
    return "\n".join(lines)
