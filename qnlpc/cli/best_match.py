"""`qnlpc similar best-match`."""

from qnlpc.cli.arguments import Compilation, CompilationOptions, untrained_note
from qnlpc.cli.comparing import report
from qnlpc.cli.console import counted
from qnlpc.similarity import best_matches, read_pairs


def command(
    file: str,
    /,
    *,
    candidates: int = 10,
    nearest: bool = False,
    backend: str | None = None,
    json: bool = False,
    given: CompilationOptions = Compilation(),
) -> int:
    """Choose each text's match, such as its translation, among candidates, and count how often the choice is right.

    Parameters
    ----------
    file
        A table of two texts that match. The wrong candidates are the second texts of other rows.
    candidates
        How many there are to choose from, the right one included.
    nearest
        Take the wrong candidates from the rows whose first texts share the most words, and not at random.
    backend
        jit (the default) or numpy.
    json
        Print one JSON object per row.
    """
    compiler, reporter = given.compiler()
    pairs, right = read_pairs(compiler, file, given.layout), 0
    rows = len(pairs) + reporter.counts["failed"]
    for match in best_matches(compiler, pairs, candidates, backend, nearest=nearest):
        right += match.is_right
        figures = f"{match.overlap:.4f}  {'right' if match.is_right else 'wrong'}"
        fields = {"overlap": match.overlap, "right": match.is_right}
        report(compiler, match.pair._replace(second=match.chosen), figures, fields, json)
    share = f"{right:,} of {counted(rows, 'row')} ({right / max(1, rows):.1%})"
    return reporter.finish(f"chose the right one of {candidates:,} candidates for {share}{untrained_note(compiler)}")
