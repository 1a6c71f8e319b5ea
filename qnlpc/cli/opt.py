"""`qnlpc opt`."""

import sys
from itertools import count
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qnlpc.cli.arguments import AngleOptions, Inspection, InspectionOptions
from qnlpc.grammars.readers import Parse
from qnlpc.ir import Derivation, Pregroup, Unit
from qnlpc.ir.errors import Location, QnlpcError
from qnlpc.ir.parser import read_units
from qnlpc.ir.printer import HEADER, format_unit
from qnlpc.ir.support.storage import write_atomically
from qnlpc.passes.catalogue import parse_pipeline
from qnlpc.textfiles import read_text, source_name


def command(
    file: str,
    /,
    *,
    passes: str = "",
    output: Annotated[str | None, Parameter(name=["-o", "--output"])] = None,
    angles: AngleOptions = None,
    inspection: InspectionOptions = None,
) -> None:
    """Run passes over textual IR.

    Parameters
    ----------
    file
        Textual IR, as `qnlpc compile --emit ir` writes it; - is standard input.
    passes
        A pipeline, such as 'remove-snakes,bend-cups,iqp(layers=2)'. With none, the IR is only verified.
        Given angles, it runs as in `compile`, and writes circuits with their angles filled in.
    output
        The file to write. Default: standard output.
    """
    inspection = inspection or Inspection()
    pipeline, manager = parse_pipeline(passes), inspection.manager()
    inspection.check(pipeline)
    source, compiler = source_name(file), None
    if angles:
        from qnlpc.compiler import Compiler

        compiler = Compiler(passes=pipeline, manager=manager, **vars(angles))

    def transformed(number: int, unit: Unit) -> Unit:
        ir = unit.ir
        try:
            if pipeline and isinstance(ir, Derivation | Pregroup) and not isinstance(ir, pipeline[0].accepts):
                ir = Parse(ir.words, ir).pregroup.to_diagram()
            return unit._replace(ir=compiler.circuit(ir) if compiler else manager.run(pipeline, ir))
        except QnlpcError as error:
            text = f" ({unit.text[:40]!r})" if unit.text else ""
            raise type(error)(f"unit {number}{text}: {error.message}", Location(source)) from None

    units = map(transformed, count(1), read_units(read_text(file), source))
    text = HEADER + "".join(map(format_unit, units))
    if output is None:
        sys.stdout.write(text)
    else:
        write_atomically(Path(output), text.encode())
    inspection.report(manager)
