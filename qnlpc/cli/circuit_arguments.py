"""The options of commands that build circuits of their own, which they either run or write."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, TypeAlias

from cyclopts import Parameter

from qnlpc.cli.console import counted
from qnlpc.compiler import Compiler
from qnlpc.emitters.folder import write_folder, write_stream
from qnlpc.frontend import Sentence


@dataclass(frozen=True)
class Writing:
    emit: str | None = None
    """Write the circuits in this format, such as qasm2, instead of running them."""
    output: Annotated[str | None, Parameter(name=["-o", "--output"])] = None
    """Write the circuits to this folder, with a manifest."""

    @property
    def is_wanted(self) -> bool:
        return bool(self.emit or self.output)

    def write(self, compiler: Compiler, circuits: Iterable[Sentence]) -> str:
        """Write the circuits, and return the start of the summary."""
        if self.output:
            count = write_folder(compiler, circuits, self.output, self.emit or "qasm2")
        else:
            count = write_stream(compiler, circuits, sys.stdout, self.emit or "qasm2")
        return f"compiled {counted(count, 'circuit')}"


WritingOptions: TypeAlias = Annotated[Writing, Parameter(name="*")]
NOT_WRITING = Writing()
