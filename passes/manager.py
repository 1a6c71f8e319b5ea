"""The pass manager: runs passes with timing, printing and verification."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from time import perf_counter
from typing import cast

from qnlpc.ir.errors import UsageError, VerificationError
from qnlpc.ir.support.collector import collector_paused
from qnlpc.ir.unit import IR, level_name, require_noiseless
from qnlpc.passes.base import Pass
from qnlpc.passes.catalogue import parse_pipeline


@dataclass
class PassManager:
    """Runs passes in order. `after` sees each pass and its result; `seconds` sums the time of each pass."""

    after: Callable[[Pass, IR], None] | None = None
    verify_each: bool = False
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    @collector_paused()
    def run(self, passes: str | Iterable[Pass | str], ir: IR) -> IR:
        ready = isinstance(passes, list | tuple) and not any(isinstance(each, str) for each in passes)
        for place, pass_ in enumerate(cast(Iterable[Pass], passes) if ready else parse_pipeline(passes)):
            if not place and pass_.name != "to-network":
                require_noiseless(ir)
            if not isinstance(ir, pass_.accepts):
                raise UsageError(f"{pass_.name} takes a {level_name(pass_.accepts)}, but got a {level_name(type(ir))}")
            start = perf_counter()
            ir = pass_(ir)
            self.seconds[pass_.name] += perf_counter() - start
            if self.verify_each:
                try:
                    ir.verify()
                except VerificationError as error:
                    raise VerificationError(f"after {pass_.name}: {error.message}") from None
            if self.after:
                self.after(pass_, ir)
        return ir
