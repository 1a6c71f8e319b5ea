"""What every picture can do: show itself in a terminal or a notebook, and save itself."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qnlpc.drawing.ink import SIZES
from qnlpc.drawing.rendering import to_gif, to_pdf, to_png
from qnlpc.drawing.scene import Scene
from qnlpc.drawing.sizes import UNITS, Size
from qnlpc.drawing.svg import to_svg
from qnlpc.drawing.terminal import to_terminal
from qnlpc.drawing.tikz import WORD_POINTS, to_tikz
from qnlpc.ir.errors import UsageError
from qnlpc.ir.support.storage import write_atomically
from qnlpc.textfiles import FilePath

SUFFIXES = (".svg", ".pdf", ".png", ".gif", ".tex", ".tikz")
DEFAULT_SCALE = 3.0


def checked_suffix(path: FilePath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise UsageError(f"cannot tell the format of {path}: end its name in one of {', '.join(SUFFIXES)}")
    return suffix


def write_file(path: FilePath, content: bytes) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(Path(path), content, durable=False)


class Picture:
    """A drawing that can be written in several formats.

    `key` says what its symbols stand for, if it has any. `font_points` is the size of its names.
    """

    key = ""
    preamble = ""
    font_points = SIZES["word"] * UNITS["px"]
    tikz_font_points = WORD_POINTS

    def svg(self) -> str:
        raise NotImplementedError

    def tikz(self) -> str:
        """The picture alone, to `\\input` in a paper."""
        raise NotImplementedError

    def text(self, width: int | None = None) -> str:
        """The picture for a terminal, folded to `width` columns."""
        raise NotImplementedError

    def frames(self) -> Sequence[Picture]:
        return [self]

    def sized(
        self, *, width: str | float | None = None, height: str | float | None = None, font_size: float | None = None
    ) -> Picture:
        """The picture at one given `width` or `height`, such as "8.5cm", or with its names `font_size` points high."""
        return SizedPicture(self, Size.parse(width, height, font_size))

    def tex(self) -> str:
        """A document that LaTeX compiles as it is."""
        opening = f"\\documentclass[border=4pt]{{standalone}}\n\\usepackage{{tikz}}\n{self.preamble}"
        return f"{opening}\\begin{{document}}\n{self.tikz()}\\end{{document}}\n"

    def pdf(self) -> bytes:
        return to_pdf(self.svg())

    def png(self, scale: float = DEFAULT_SCALE) -> bytes:
        """The picture as PNG, with `scale` pixels for each of the SVG's. A huge one takes fewer, but at least one."""
        return to_png(self.svg(), scale)

    def gif(self, scale: float = DEFAULT_SCALE) -> bytes:
        """The frames in turn, over and over."""
        return to_gif([frame.png(scale) for frame in self.frames()])

    def save(self, path: FilePath, scale: float = DEFAULT_SCALE) -> None:
        """The suffix picks the format."""
        suffix = checked_suffix(path)
        write = getattr(self, suffix.removeprefix("."))
        content = write(scale) if suffix in (".png", ".gif") else write()
        write_file(path, content.encode() if isinstance(content, str) else content)

    def __repr__(self) -> str:
        return "<Picture: print it, or use svg, tikz or save>"

    def __str__(self) -> str:
        return self.text()

    def _repr_svg_(self) -> str:
        return self.svg()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.text())


class ScenePicture(Picture):
    def __init__(self, scene: Scene, title: str = "") -> None:
        self.scene, self.title = scene, title

    def svg(self) -> str:
        return to_svg(self.scene, self.title)

    def tikz(self) -> str:
        return to_tikz(self.scene)

    def text(self, width: int | None = None) -> str:
        return to_terminal(self.scene, width)


class SizedPicture(Picture):
    def __init__(self, picture: Picture, size: Size) -> None:
        self.picture: Picture = picture.picture if isinstance(picture, SizedPicture) else picture
        self.size, self.key, self.preamble = size, picture.key, picture.preamble

    def svg(self) -> str:
        return self.size.of_svg(self.picture.svg(), self.picture.font_points)

    def tikz(self) -> str:
        return self.size.of_tikz(self.picture.tikz(), self.picture.tikz_font_points)

    def text(self, width: int | None = None) -> str:
        return self.picture.text(width)

    def frames(self) -> Sequence[Picture]:
        """All are enlarged alike, so that the largest takes the size."""
        frames, points = self.picture.frames(), self.picture.font_points
        shared = Size(font_size=points * min(self.size.factor(frame.svg(), points) for frame in frames))
        return [SizedPicture(frame, shared) for frame in frames]
