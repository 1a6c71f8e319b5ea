"""Multiply a noisy circuit's channels and constant gates together, so that few are left between its free rotations."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import numpy as np

from qnlpc.ir.channels import Channel, superoperator
from qnlpc.ir.circuit import Circuit, Op
from qnlpc.ir.gates import GATES

# A channel on more qubits would cost more to apply than its parts.
_WIDEST = 2


def fused(circuit: Circuit) -> Circuit:
    """The same probabilities, from one channel for each run of constant operations on one or two qubits."""
    ops: list[Op] = []
    runs: dict[frozenset[int], list[Op]] = {}

    def close(qubits: frozenset[int]) -> None:
        run = runs.pop(qubits)
        ops.append(_as_one(run) if len(run) > 1 else run[0])

    for op in circuit.ops:
        own = frozenset(op.qubits)
        is_constant = isinstance(op.name, Channel) or (op.name in GATES and not (op.angle and op.angle.terms))
        joins = is_constant and 0 < len(own) <= _WIDEST
        met = [qubits for qubits in runs if qubits & own]
        for qubits in met:
            if not joins or len(qubits | own) > _WIDEST:
                close(qubits)
        if joins:
            joined = [qubits for qubits in met if qubits in runs]
            run = [earlier for qubits in joined for earlier in runs.pop(qubits)]
            runs[own.union(*joined)] = [*run, op]
        else:
            ops.append(op)
    for qubits in list(runs):
        close(qubits)
    return replace(circuit, ops=tuple(ops))


def _as_one(run: list[Op]) -> Op:
    qubits = tuple(sorted({qubit for op in run for qubit in op.qubits}))
    local = tuple([op._replace(qubits=tuple(map(qubits.index, op.qubits))) for op in run])
    return Op(_product(local, len(qubits)), qubits)


@lru_cache(maxsize=1 << 10)
def _product(run: tuple[Op, ...], width: int) -> Channel:
    total = np.eye(4**width, dtype=complex).reshape(*[2] * 2 * width, -1)
    for name, qubits, angle in run:
        if isinstance(name, Channel):
            step = name.superoperator
        else:
            step = superoperator(GATES[name].matrix(angle.constant if angle else 0.0)[None])
        axes = [*qubits, *(qubit + width for qubit in qubits)]
        front = np.moveaxis(total, axes, range(len(axes)))
        total = np.moveaxis((step @ front.reshape(len(step), -1)).reshape(front.shape), range(len(axes)), axes)
    return Channel.from_superoperator(total.reshape(4**width, -1))
