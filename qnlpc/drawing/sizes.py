"""How large a picture is on paper. All lengths are in points."""

from __future__ import annotations

import re
from dataclasses import dataclass

from qnlpc.ir.errors import UsageError

UNITS = {"pt": 1.0, "px": 0.75, "in": 72.0, "cm": 72 / 2.54, "mm": 72 / 25.4}
# PDF readers take no larger page, and TeX little more.
MAX_POINTS = 14_000
_MAX_FONT_POINTS = 200
_LENGTH = re.compile(rf"\s*(\d+\.?\d*|\.\d+)\s*({'|'.join(UNITS)})?\s*")
_SVG_SIZE = re.compile(r'width="([\w.]+)" height="([\w.]+)"')


@dataclass(frozen=True)
class Size:
    """One of a width, a height and a size of lettering. The rest of the picture follows in proportion."""

    width: float | None = None
    height: float | None = None
    font_size: float | None = None

    @staticmethod
    def parse(width: str | float | None, height: str | float | None, font_size: str | float | None) -> Size:
        """Read lengths. As in Matplotlib, a bare number is in inches, but in points for the font."""
        if [width, height, font_size].count(None) != 2:
            raise UsageError("give one of a figure's width, its height and its font size; the others follow from it")
        return Size(
            _checked(width, "in", MAX_POINTS),
            _checked(height, "in", MAX_POINTS),
            _checked(font_size, "pt", _MAX_FONT_POINTS),
        )

    def factor(self, svg: str, font_points: float) -> float:
        """How much to enlarge an SVG whose lettering is now `font_points` high."""
        now = *svg_points(svg), font_points
        return next(wanted / had for wanted, had in zip((self.width, self.height, self.font_size), now) if wanted)

    def of_svg(self, svg: str, font_points: float) -> str:
        width, height = (side * self.factor(svg, font_points) for side in svg_points(svg))
        return _SVG_SIZE.sub(f'width="{width:.3f}pt" height="{height:.3f}pt"', svg, count=1)

    def of_tikz(self, tikz: str, font_points: float) -> str:
        """The picture is boxed first, as a circuit's `&` cannot stand in the argument of a macro."""
        if self.font_size:
            resize = rf"\scalebox{{{self.font_size / font_points:g}}}"
        else:
            width, height = (f"{side:.2f}bp" if side else "!" for side in (self.width, self.height))
            resize = rf"\resizebox*{{{width}}}{{{height}}}"
        return f"{{\\begin{{lrbox}}{{0}}\n{tikz}\\end{{lrbox}}{resize}{{\\usebox0}}}}%\n"


def svg_points(svg: str) -> tuple[float, float]:
    """The width and the height."""
    width, height = next(_SVG_SIZE.finditer(svg)).groups()
    return _points(width, "px"), _points(height, "px")


def _points(length: str | float, bare_unit: str) -> float:
    match = _LENGTH.fullmatch(str(length))
    if not match:
        raise UsageError(f"{length!r} is not a length such as 8.5cm; the units are {', '.join(UNITS)}")
    return float(match[1]) * UNITS[match[2] or bare_unit]


def _checked(length: str | float | None, bare_unit: str, most: float) -> float | None:
    if length is None:
        return None
    points = _points(length, bare_unit)
    if not 1 <= points <= most:
        raise UsageError(f"the size {length} is {points:,.6g}pt, but must be from 1pt to {most:,}pt")
    return points
