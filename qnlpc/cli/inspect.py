"""`qnlpc inspect`."""

from json import dumps
from typing import Any

from qnlpc.cli.arguments import LayoutOptions, ModelOptions
from qnlpc.cli.console import ConsoleReporter, show
from qnlpc.cli.results import matrix_lines
from qnlpc.definition.resolving import supplied_classes
from qnlpc.inspection.importance import TopWords
from qnlpc.inspection.inspector import Inspector, summary
from qnlpc.inspection.words import Meaning
from qnlpc.ir.errors import UsageError
from qnlpc.model import Model
from qnlpc.model.prediction import Predictor
from qnlpc.options import Options


def command(
    model: str,
    /,
    *words: str,
    texts: str | None = None,
    top: int = 10,
    bloch: str | None = None,
    json: bool = False,
    layout: LayoutOptions = None,
    options: ModelOptions = None,
) -> int:
    """Show what a model is, and the words that matter most for each class; or what it makes of some words.

    Parameters
    ----------
    model
        The model file.
    words
        Show these words' states or gates, and the words that are nearest to them.
    texts
        Rank the words by their shares in the answers to these sentences, not by what each gives on its own.
    top
        How many words to list for each class, or near each word.
    bloch
        Draw the words' states on Bloch spheres, into this .png, .svg or .pdf file.
    json
        Print JSON: one object for the model, or one for each type of each word.
    """
    if top < 0:
        raise UsageError(f"--top must be at least 0, not {top}")
    if (bloch and not words) or (texts and words):
        raise UsageError("--texts is for the whole model, and --bloch for the words that follow its name")
    loaded, reporter = Model.load(model, supplied_classes(options or Options(), None)), ConsoleReporter()
    if words:
        inspector = Inspector(loaded, options=options, reporter=reporter)
        _show_words([meaning for word in words for meaning in inspector.word(word, top)], bloch, json=json)
        return 0
    facts, found = summary(loaded), None
    if not json:
        show("\n".join(f"{name.replace('_', ' ')}: {_written(value)}" for name, value in facts.items() if value))
    if texts or (top and isinstance(loaded.kind, Predictor)):
        inspector = Inspector(loaded, options=options, reporter=reporter)
        found = _top_words(inspector, texts, layout, top)
    if json:
        print(dumps(facts | {"top_words": found}))
    elif found:
        show(f"\nwords for each class, by {'their mean shares' if texts else 'its probability from the word alone'}:")
        for label, some in found.items():
            show(f"  {label}: {_listed(some)}")
    return 1 if reporter.counts["failed"] else 0


def _top_words(inspector: Inspector, texts: str | None, layout: LayoutOptions, count: int) -> TopWords | None:
    if texts:
        return inspector.top_words(inspector.compiler.read(texts, layout=layout), count)
    try:
        return inspector.top_words(count=count)
    except UsageError as reason:
        inspector.compiler.reporter.note(reason.message)
        return None


def _show_words(meanings: list[Meaning], bloch: str | None, *, json: bool) -> None:
    if bloch:
        from qnlpc.drawing.bloch import save_bloch_spheres

        save_bloch_spheres({f"{each.word}: {each.type}": each.state.bloch_vectors for each in meanings}, bloch)
    for meaning in meanings:
        if json:
            print(dumps(meaning.record()))
            continue
        show(f"{meaning.word}: {meaning.type}" + ("" if meaning.is_seen else " (unseen in training)"))
        state = meaning.state.entries
        title = "gate" if meaning.gate is not None else "amplitudes" if state.ndim == 1 else "density matrix"
        show("\n    ".join([f"  {title}:", *matrix_lines(state if meaning.gate is None else meaning.gate)]))
        for qubit, (x, y, z) in enumerate(meaning.state.bloch_vectors):
            show(f"  Bloch vector of qubit {qubit}: x {x:+z.3f}, y {y:+z.3f}, z {z:+z.3f}")
        show(f"  nearest: {_listed(meaning.nearest) or 'no other word has this type'}")


def _listed(words: list[tuple[str, float]]) -> str:
    return ", ".join(f"{word} {figure:.3f}" for word, figure in words)


def _written(value: Any) -> str:
    """A part of a definition is written as its option takes it."""
    if isinstance(value, list):
        return ", ".join(map(_written, value))
    if isinstance(value, dict):
        options = ", ".join(f"{name}={each}" for name, each in value["options"].items())
        return (value.get("name") or value["class"]) + (f"({options})" if options else "")
    return "yes" if value is True else f"{value:,}" if isinstance(value, int) else str(value)
