"""Another library's optimiser as one of our passes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from qnlpc.ir.circuit import Circuit
from qnlpc.passes.base import Pass
from qnlpc.passes.cost import cheapest


@dataclass(frozen=True)
class BorrowedPass(Pass):
    """Waits for the angles, since those optimisers are exact only on numbers, and keeps only a cheaper circuit."""

    accepts = Circuit
    exact = True
    by_shape = True
    needs_angles = True

    def candidates(self, circuit: Circuit) -> Iterator[Circuit]:
        raise NotImplementedError

    def __call__(self, circuit: Circuit) -> Circuit:
        return circuit if circuit.is_symbolic else cheapest(circuit, self.candidates(circuit))
