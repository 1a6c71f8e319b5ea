"""`qnlpc similar train-pairs`, `train-matches` and `train-words`."""

from pathlib import Path
from typing import Annotated, TypeAlias

from cyclopts import Parameter

from qnlpc import similarity
from qnlpc.cli.arguments import LayoutOptions, ModelOptions, make_compiler, require_files
from qnlpc.cli.console import ConsoleReporter, counted, tracked
from qnlpc.cli.outputs import check_model_output
from qnlpc.compiler import Compiler
from qnlpc.corpus import Layout, read_corpus
from qnlpc.model import Model
from qnlpc.options import Options
from qnlpc.reporting import TolerantReporter
from qnlpc.similarity.pairs import agreement, rerooted
from qnlpc.training.checkpoint import checkpoint_of
from qnlpc.training.loop import EpochLoop

FittingOptions: TypeAlias = Annotated[similarity.Fitting | None, Parameter(name="*", group="Training")]
Output: TypeAlias = Annotated[str, Parameter(name=["-o", "--output"])]


def train_pairs(
    *files: str,
    output: Output,
    dev: str | None = None,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    fitting: FittingOptions = None,
) -> int:
    """Train words so that the overlaps of pairs follow their scores.

    Parameters
    ----------
    files
        Tables of two texts and a score.
    output
        The model file to write.
    dev
        Scored pairs that choose the best epoch.
    """
    compiler, reporter, sets = _read_sets(files, dev, output, layout, options)
    if reporter.counts["failed"]:
        return reporter.finish("nothing was trained: mend these lines")
    model = similarity.train_pairs(compiler, sets["train"], sets.get("dev", ()), fitting, loop=_loop(output, reporter))
    trained = Compiler(model=model, reporter=TolerantReporter())
    for name, pairs in sets.items():
        results = list(similarity.overlaps(trained, rerooted(trained, pairs)))
        print(f"{name}: {counted(len(results), 'pair')}{agreement(results)}")
    return _save(model, output, reporter)


def train_matches(
    *files: str,
    output: Output,
    dev: str | None = None,
    rivals: int = 8,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    fitting: FittingOptions = None,
) -> int:
    """Train words so that texts that match, such as translations, overlap more than others do.

    Parameters
    ----------
    files
        Tables of two texts that match.
    output
        The model file to write.
    dev
        Matching pairs that choose the best epoch.
    rivals
        How many wrong partners each text is trained against.
    """
    compiler, reporter, sets = _read_sets(files, dev, output, layout, options)
    if reporter.counts["failed"]:
        return reporter.finish("nothing was trained: mend these lines")
    loop = _loop(output, reporter)
    model = similarity.train_matches(compiler, sets["train"], sets.get("dev", ()), fitting, rivals=rivals, loop=loop)
    return _save(model, output, reporter)


def train_words(
    *files: str,
    output: Output,
    most_words: int = 10_000,
    most_pairs: int = 300_000,
    window: int = 5,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
    fitting: FittingOptions = None,
) -> int:
    """Train word states on how often words occur together. `qnlpc train --start` takes the result.

    Parameters
    ----------
    files
        Any text.
    output
        The model file to write.
    most_words
        How many of the commonest words to train.
    most_pairs
        How many of the commonest pairs of words to train on.
    window
        How many words apart two words may be, and still count.
    """
    require_files(files)
    check_model_output(output)
    compiler, reporter = make_compiler(options)
    texts = (example.text for file in files for example in read_corpus(file, layout, reporter))
    limits = {"most_words": most_words, "most_pairs": most_pairs, "window": window}
    return _save(
        similarity.train_words(compiler, texts, fitting, loop=_loop(output, reporter), **limits), output, reporter
    )


def _read_sets(
    files: tuple[str, ...], dev: str | None, output: str, layout: Layout | None, options: Options | None
) -> tuple[Compiler, ConsoleReporter, dict[str, list[similarity.Pair]]]:
    require_files(files)
    check_model_output(output)
    compiler, reporter = make_compiler(options)
    sets = {"train": [pair for file in files for pair in similarity.read_pairs(compiler, file, layout)]}
    sets |= {"dev": similarity.read_pairs(compiler, dev, layout)} if dev else {}
    return compiler, reporter, sets


def _loop(output: str, reporter: ConsoleReporter) -> EpochLoop:
    return EpochLoop(reporter, checkpoint_of(output), lambda epochs, most: tracked(epochs, "training", most))


def _save(model: Model, output: str, reporter: ConsoleReporter) -> int:
    model.save(output)
    Path(checkpoint_of(output)).unlink(missing_ok=True)
    return reporter.finish(f"wrote {output}: {counted(len(model.arrays['angles']), 'angle')}")
