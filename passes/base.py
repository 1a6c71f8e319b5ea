"""What a pass is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from qnlpc.ir.unit import IR


@dataclass(frozen=True)
class Pass:
    """A function from IR to IR, whose dataclass fields are its options.

    A pass that sets `by_shape` promises to ignore the names of boxes and to keep `boxes` as it is. The
    compiler then runs it once for all sentences of one shape. A pass that sets `needs_angles` runs, like all
    that follow it, on each sentence's circuit once the angles are filled in.

    A pass that sets `exact` promises to keep the meaning, scalar included. Any other is part of the model.
    """

    name: ClassVar[str]
    accepts: ClassVar[type]
    by_shape: ClassVar[bool] = False
    needs_angles: ClassVar[bool] = False
    exact: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        # A parent's promise says nothing of code that replaces the parent's.
        if "__call__" in vars(cls) and "exact" not in vars(cls):
            cls.exact = False

    def __call__(self, ir: Any) -> IR:
        raise NotImplementedError
