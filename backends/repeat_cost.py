"""What a repeat-until-success program costs, found by simulating each of its loops once."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from qnlpc.backends.repeating import REPEAT, nest_loops
from qnlpc.ir.circuit import DISCARD, POSTSELECT, RESET, Circuit
from qnlpc.ir.errors import LimitError
from qnlpc.ir.gates import GATES

MAX_SIMULATED_QUBITS = 20


def log_expected_cx(circuit: Circuit) -> float:
    """The logarithm of the mean number of CX gates that one shot of the looped circuit runs. Needs the angles."""
    return log_expected(nest_loops(circuit), {name: gate.cx_count for name, gate in GATES.items()})


def log_expected(looped: Circuit, prices: Mapping[str, float]) -> float:
    """The logarithm of the mean price of one shot, given that of each operation by its name."""
    # The state has an axis for each live qubit, and a last one for all that has been discarded.
    state, live = np.ones(1, dtype=complex), list[int]()
    costs = [-math.inf]
    for name, qubits, angle in looped.ops:
        if price := prices.get(name):
            costs[-1] = np.logaddexp(costs[-1], math.log(price))
        if name == REPEAT.name:
            costs.append(-math.inf)
        elif name == RESET:
            if 2 * state.size > 1 << MAX_SIMULATED_QUBITS:
                raise LimitError(f"the cost of repeating is found by simulation, up to {MAX_SIMULATED_QUBITS} qubits")
            state, live = np.stack([state, 0 * state]), [*qubits, *live]
        elif name == POSTSELECT:
            state = state.take(0, live.index(qubits[0]))
            live.remove(qubits[0])
            chance = np.vdot(state, state).real
            if not chance:
                return math.inf
            state /= math.sqrt(chance)
            attempt = costs.pop()
            costs[-1] = np.logaddexp(costs[-1], attempt - math.log(chance))
        elif name == DISCARD:
            mixed = np.moveaxis(state, live.index(qubits[0]), -1)
            live.remove(qubits[0])
            state = np.linalg.qr(mixed.reshape(1 << len(live), -1).T).R.T.reshape(*[2] * len(live), -1)
        else:
            state = GATES[name].applied(state, list(map(live.index, qubits)), angle.value(()) if angle else 0.0)
    return float(costs[0])
