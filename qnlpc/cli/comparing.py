"""What the commands of `qnlpc similar` share: reading their pairs, and printing their results."""

from collections.abc import Mapping, Sequence
from json import dumps
from pathlib import Path

from qnlpc.cli.arguments import Compilation
from qnlpc.cli.console import ConsoleReporter, show
from qnlpc.compiler import Compiler
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import UsageError
from qnlpc.similarity import Pair, make_pairs, read_pairs


def compiler_for_texts(given: Compilation) -> tuple[Compiler, ConsoleReporter]:
    """The compiler that was asked for, with DisCoCirc as its reader unless the options or a model name one."""
    is_chosen = (given.options and given.options.reader) or (given.angles and given.angles.model)
    return given.compiler() if is_chosen else given.compiler(reader="discocirc")


def given_pairs(
    texts: Sequence[str], given: Compilation, processes: bool
) -> tuple[Compiler, ConsoleReporter, list[Pair]]:
    """The pairs that two texts, or one file, stand for."""
    is_phrase = len(texts) == 1 and texts[0].replace(" ", "").isalpha() and not Path(texts[0]).exists()
    if len(texts) not in (1, 2) or is_phrase:
        raise UsageError("give two texts, each in quotes, or one file of pairs")
    compiler, reporter = compiler_for_texts(given) if processes else given.compiler()
    if texts[1:]:
        return compiler, reporter, make_pairs(compiler, [texts], processes=processes)
    return compiler, reporter, read_pairs(compiler, texts[0], given.layout, processes=processes)


def with_interval(value: float, *interval: float) -> str:
    return f"{value:.4f}" + (" [{:.4f}, {:.4f}]".format(*interval) if interval else "")


def overlap_fields(value: float, *interval: float) -> dict[str, object]:
    return {"overlap": value, "interval": interval} if interval else {"overlap": value}


def report(
    compiler: Compiler, subject: Pair | Sentence, figures: str, fields: Mapping[str, object], json: bool
) -> None:
    """Print one result: its `figures` and its texts, or as JSON its `fields`."""
    sides = {"first": subject.first, "second": subject.second} if isinstance(subject, Pair) else {"text": subject}
    texts = {key: side.text for key, side in sides.items()}
    unseen = list(dict.fromkeys(word for side in sides.values() for word in compiler.unseen(side)))
    if json:
        print(dumps({"line": subject.place.line, **texts, **fields, "unseen": unseen}))
    else:
        note = f"  (unseen: {', '.join(unseen)})" if unseen else ""
        show(f"{figures}  {' | '.join(texts.values())}{note}")
