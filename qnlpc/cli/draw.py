"""`qnlpc draw`."""

import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice, takewhile
from typing import Annotated

from cyclopts import Parameter

from qnlpc.cli.arguments import Compilation, CompilationOptions
from qnlpc.cli.console import counted, say, tracked
from qnlpc.cli.outputs import LINE
from qnlpc.compiler import Compiler
from qnlpc.corpus import Example, read_corpus
from qnlpc.drawing import Picture, Stage, draw
from qnlpc.drawing.picture import DEFAULT_SCALE, SizedPicture, checked_suffix
from qnlpc.drawing.scene import MAX_TITLE, legible
from qnlpc.drawing.sizes import Size
from qnlpc.drawing.terminal import as_ascii
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import InputError, Location, QnlpcError, UsageError


def command(
    file: str,
    /,
    *,
    output: Annotated[str | None, Parameter(name=["-o", "--output"])] = None,
    stage: Stage = "diagram",
    line: int | None = None,
    width: int | None = None,
    ascii: bool = False,
    scale: float = DEFAULT_SCALE,
    fig_width: str | None = None,
    fig_height: str | None = None,
    font_size: str | None = None,
    given: CompilationOptions = Compilation(),
) -> int:
    """Draw derivations, diagrams and circuits.

    Parameters
    ----------
    file
        Any input that `compile` reads; - is standard input.
    output
        A .svg, .pdf, .png, .gif, .tex or .tikz file for the first sentence. With {line} in its name, a file for
        each sentence. Default: every sentence in the terminal.
    stage
        What to draw. `optimised` is the diagram after the passes, as is `diagram` with -O or --passes;
        `steps` is the diagram after each pass that changes it.
    line
        Draw only this line.
    width
        Fold the terminal's pictures to this many columns. Default: the terminal's width, or no folding in a pipe.
    ascii
        Draw in the terminal with ASCII characters.
    scale
        Pixels of a PNG or GIF for each pixel of the SVG.
    fig_width
        The picture's width on paper, in cm, mm, in, pt or px. The height and the lettering follow.
    fig_height
        In place of --fig-width, its height.
    font_size
        In place of --fig-width, the size of its words in points.
    """
    size = Size.parse(fig_width, fig_height, font_size) if fig_width or fig_height or font_size else None
    if size and output is None:
        raise UsageError("a size on paper needs a file to write with -o; in the terminal, --width folds the picture")
    show = _Terminal(width, ascii) if output is None else _Files(output, size, scale)
    if given.optimisation and stage == "diagram":
        stage = "optimised"
    compiler, reporter = given.compiler()
    examples = iter(read_corpus(file, compiler.layout(given.layout), reporter))
    only_one = output is not None and LINE not in output
    sentences: Iterable[Sentence]
    if line is not None or only_one:
        sentences = _chosen(compiler, examples, file, line, only_one)
    else:
        sentences = tracked(compiler.sentences(examples), "drawing", files=[file], quiet=output is None)

    count = 0
    for sentence in sentences:
        try:
            show(sentence, draw(sentence, stage, compiler=compiler))
            count += 1
        except QnlpcError as error:
            reporter.fail(error, sentence.place)
    return reporter.finish(f"drew {counted(count, 'sentence')}" + (f" into {output}" if output and count else ""))


class _Terminal:
    def __init__(self, width: int | None, ascii: bool) -> None:
        self.width = width or (shutil.get_terminal_size().columns if sys.stdout.isatty() else None)
        self.ascii, self.gap = ascii, ""

    def __call__(self, sentence: Sentence, picture: Picture) -> None:
        text = picture.text(self.width) + (picture.key and f"{picture.key}\n")
        print(f"{self.gap}line {sentence.line}: {legible(sentence.text, MAX_TITLE)}")
        print(as_ascii(text) if self.ascii else text, end="")
        self.gap = "\n"


class _Files:
    """The second sentence of line 7 takes `7-2` for its name, so that it does not replace the first."""

    def __init__(self, name: str, size: Size | None, scale: float) -> None:
        checked_suffix(name)
        self.name, self.size, self.scale = name, size, scale
        self.drawn: Counter[int] = Counter()

    def __call__(self, sentence: Sentence, picture: Picture) -> None:
        self.drawn[sentence.line] += 1
        number = f"{sentence.line}-{self.drawn[sentence.line]}".removesuffix("-1")
        sized = SizedPicture(picture, self.size) if self.size else picture
        sized.save(path := self.name.replace(LINE, number), self.scale)
        if picture.key:
            say(f"{path}: {picture.key}")


def _chosen(
    compiler: Compiler, examples: Iterator[Example], file: str, line: int | None, only_one: bool
) -> Iterator[Sentence]:
    """The sentences on `line`, or the file's first."""
    if line is None:
        wanted = list(islice(examples, 2))
    else:
        from_line = dropwhile(lambda each: each.place.line != line, examples)
        wanted = list(takewhile(lambda each: each.place.line == line, from_line))
    if not wanted:
        raise InputError(f"there is no sentence {'here' if line is None else f'on line {line}'}", Location(file))
    if only_one and len(wanted) > 1:
        other = "choose another with --line, or " if line is None else ""
        compiler.reporter.note(
            f"drawing only the first sentence, on line {wanted[0].place.line}; "
            f"{other}put {LINE} in the output's name to draw them all"
        )
    return compiler.sentences(wanted[:1] if only_one else wanted)
