"""SVG as PDF and as pixels, by Typst."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from qnlpc.drawing.sizes import UNITS, svg_points
from qnlpc.ir.errors import LimitError, UsageError, require

MAX_PIXELS, MAX_SIDE = 80_000_000, 65_000
_FRAME_MILLISECONDS = 1500
# The picture comes in as data, so nothing in it is read as Typst's markup.
_PAGE = b"""
#set document(date: none)
#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(sys.inputs.svg))
"""


def to_pdf(svg: str) -> bytes:
    return _typeset(svg, format="pdf", pdf_tags=False)


def to_png(svg: str, scale: float) -> bytes:
    if not 0 < scale < math.inf:
        raise UsageError(f"the scale must be above zero, not {scale}")
    width, height = (side / UNITS["px"] for side in svg_points(svg))
    fitting = min(math.sqrt(MAX_PIXELS / (width * height)), MAX_SIDE / max(width, height))
    if fitting < min(1, scale):
        raise LimitError(f"the picture is {width:,.0f} by {height:,.0f} pixels, too large for PNG; write it as SVG")
    return _typeset(svg, format="png", ppi=min(scale, fitting) * UNITS["in"] / UNITS["px"])


def to_gif(pngs: Sequence[bytes]) -> bytes:
    pillow = require("PIL.Image", "draw")
    images = [pillow.open(io.BytesIO(png)) for png in pngs]
    size = max(image.width for image in images), max(image.height for image in images)
    canvases = [pillow.new("RGB", size, "white") for _ in images]
    for canvas, image in zip(canvases, images):
        canvas.paste(image, ((size[0] - image.width) // 2, 0))
    file = io.BytesIO()
    canvases[0].save(file, "GIF", save_all=True, append_images=canvases[1:], duration=_FRAME_MILLISECONDS, loop=0)
    return file.getvalue()


def _typeset(svg: str, **options: Any) -> bytes:
    return require("typst", "draw").compile(_PAGE, font_paths=_fonts(), sys_inputs={"svg": svg}, **options)


@cache
def _fonts() -> Any:
    """Finding the machine's fonts takes longer than drawing."""
    return require("typst", "draw").Fonts()
