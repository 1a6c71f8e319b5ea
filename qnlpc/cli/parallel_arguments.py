"""The options that say where a large job runs."""

from typing import Annotated, TypeAlias

from cyclopts import Parameter

from qnlpc.ir.errors import UsageError
from qnlpc.parallel import Workers

WorkerOptions: TypeAlias = Annotated[Workers | None, Parameter(name="*", group="Workers")]


def refuse_workers(workers: Workers | None, reason: str) -> None:
    if workers and workers.chosen and not workers.alone:
        raise UsageError(reason)
