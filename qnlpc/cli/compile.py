"""`qnlpc compile`."""

import sys
from dataclasses import replace
from typing import Annotated, Any

from cyclopts import Parameter

from qnlpc.cli.arguments import (
    Compilation,
    CompilationOptions,
    Inspection,
    InspectionOptions,
    require_files,
    untrained_note,
)
from qnlpc.cli.console import counted, say, tracked
from qnlpc.cli.parallel_arguments import WorkerOptions, refuse_workers
from qnlpc.emitters.catalogue import REPEATING, REPEATING_QIR, find_format
from qnlpc.emitters.folder import emit_each, write_folder, write_stream
from qnlpc.ir.errors import UsageError
from qnlpc.parallel import emitted


def command(
    *files: str,
    output: Annotated[str | None, Parameter(name=["-o", "--output"])] = None,
    emit: str | None = None,
    repeat_until_success: bool = False,
    target: str | None = None,
    stats: bool = False,
    report: str | None = None,
    all_readings: bool = False,
    given: CompilationOptions = Compilation(),
    inspection: InspectionOptions = None,
    workers: WorkerOptions = None,
) -> int:
    """Compile sentences to QASM or another format.

    Parameters
    ----------
    files
        Text, pregroup JSON Lines (.jsonl), textual IR (.ir), .auto or .conllu files; - is standard input.
    output
        A folder for one file per sentence and manifest.json. Default: standard output.
    emit
        qasm2 (default), qasm3, qasm3-rus, ccg, conllu, pregroup, ir, ir-derivation, ir-circuit, ir-network, tket, qir,
        qir-rus, braket, llvm.
    repeat_until_success
        Write QASM 3, or QIR, that keeps every shot: a failed post-selection prepares only its own subtree again.
    target
        A device to compile for: its native gates, its connections and its limits. Nothing is run.
    stats
        Print the circuits' costs before and after the passes, and write each sentence's in the manifest.
    report
        An HTML page to write, which shows the first sentences after every pass, with their costs.
    all_readings
        Write the parser's next best readings too, or every one that a lexicon allows. The preferred one comes first.
    """
    require_files(files)
    inspection = inspection or Inspection()
    emit = _format_name(emit, target, repeat_until_success)
    optimisation = given.optimisation
    if emit in ("qasm3", REPEATING) and not target and optimisation and optimisation.level == 3 and not given.angles:
        say("-O3 needs angles, so QASM 3 with inputs is at -O2; give --model, --params or --seed", "dim")
        given = replace(given, optimisation=replace(optimisation, level=2))
    format_ = find_format(emit, target, stats=stats)
    compiler, reporter = given.compiler(manager=inspection.manager())
    inspection.check([*compiler.definition.rewrites, *compiler.passes])

    reading: dict[str, Any] = {"layout": given.layout, "all_readings": all_readings}
    if report is None:
        sentences = emitted(compiler, files, emit, target, workers, stats=stats, **reading)
    else:
        from qnlpc.drawing.report import Report

        refuse_workers(workers, "--report runs in one process, so it goes with no --jobs or --scheduler")
        page = Report(compiler, report)
        sentences = emit_each(compiler, page.watching(compiler.read(*files, **reading)), format_)
    if stats:
        from qnlpc.cli.summary import Summary

        summary = Summary()
        sentences = summary.watching(sentences)
    shown = tracked(sentences, "compiling", files=files, quiet=output is None and sys.stdout.isatty())
    if output is None:
        count = write_stream(compiler, shown, sys.stdout, format_)
    else:
        count = write_folder(compiler, shown, output, format_)

    inspection.report(compiler.manager)
    if report is not None:
        page.save()
    if stats and count:
        say(str(summary))
    into = f" into {output}" if output else ""
    untrained = untrained_note(compiler) if format_.binds or stats or compiler.angles_given else ""
    return reporter.finish(f"compiled {counted(count, 'reading' if all_readings else 'sentence')}{into}{untrained}")


def _format_name(emit: str | None, target: str | None, repeat: bool) -> str:
    if not repeat:
        return emit or "qasm2"
    if emit in ("qir", REPEATING_QIR) or (target and emit is None):
        return REPEATING_QIR
    if target or emit not in (None, "qasm3", REPEATING):
        raise UsageError("--repeat-until-success goes with --emit qasm3 or qir, and for a --target only with qir")
    return REPEATING
