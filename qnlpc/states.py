"""Exact quantum states: the amplitudes of a pure one, and the density matrix of any."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from qnlpc.angles import Angles
from qnlpc.evaluation import Evaluator
from qnlpc.frontend import Sentence
from qnlpc.ir.errors import InputError, LimitError, QnlpcError
from qnlpc.ir.gates import Matrix
from qnlpc.ir.network import Network
from qnlpc.ir.support.arrays import Floats
from qnlpc.reporting import Reporter

MAX_OUTCOMES = 1 << 10
_SENTENCES_AT_ONCE = 64
_PAULIS = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])


@dataclass(frozen=True, eq=False)
class State:
    """A normalised state, with its first qubit most significant. `log_norm` is ln of the weight that it had.

    `entries` are its amplitudes if nothing was discarded, and otherwise its density matrix.
    """

    entries: Matrix
    log_norm: float

    @property
    def amplitudes(self) -> Matrix | None:
        return self.entries if self.entries.ndim == 1 else None

    @property
    def density_matrix(self) -> Matrix:
        return np.outer(self.entries, self.entries.conj()) if self.entries.ndim == 1 else self.entries

    @property
    def bloch_vectors(self) -> Floats:
        """A row of ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ for each qubit. There are none unless the state is one of qubits."""
        size, density = len(self.entries), self.density_matrix
        qubits = range(0 if size & size - 1 else size.bit_length() - 1)
        blocks = [density.reshape([1 << qubit, 2, size >> qubit + 1] * 2) for qubit in qubits]
        return np.array([np.einsum("aibajb,pji->p", block, _PAULIS).real for block in blocks]).reshape(-1, 3)

    def record(self) -> dict[str, Any]:
        """As JSON, where a complex number is its real part and its imaginary part."""
        pure = {} if self.amplitudes is None else {"amplitudes": as_pairs(self.amplitudes)}
        return pure | {"density_matrix": as_pairs(self.density_matrix)}


def as_pairs(values: Matrix) -> list[Any]:
    return np.stack([values.real, values.imag], -1).tolist()


class StateEvaluator(Evaluator):
    """Finds the states on networks' open indices."""

    def __init__(self, backend: str | None = None) -> None:
        super().__init__(backend, 1, single_use=True)
        self._networks: list[Network] = []

    def add(self, network: Network) -> int:
        if (size := network.size_of(network.outputs)) > MAX_OUTCOMES:
            raise LimitError(f"this state has {size:,} dimensions, and at most {MAX_OUTCOMES:,} are written out")
        row = super().add(_beside_its_conjugate(network) if network.discarded else network)
        self._networks.append(network)
        return row

    def states(self, angles: Angles) -> Sequence[State | InputError]:
        """One for each network that was added, unless it is zero."""
        engine = self.bind(angles.of) if self._networks else None
        return [_state(network, *engine.amplitudes(row)) for row, network in enumerate(self._networks) if engine]


def states_of(
    sentences: Iterator[Sentence],
    network_of: Callable[[Sentence], Network],
    angles: Angles,
    reporter: Reporter,
    backend: str | None,
) -> Iterator[tuple[Sentence, State]]:
    """A sentence that has no state goes to the reporter."""
    while batch := list(islice(sentences, _SENTENCES_AT_ONCE)):
        evaluator, planned = StateEvaluator(backend), []
        for sentence in batch:
            try:
                evaluator.add(network_of(sentence))
                planned.append(sentence)
            except QnlpcError as error:
                reporter.fail(error, sentence.place)
        for sentence, state in zip(planned, evaluator.states(angles)):
            if isinstance(state, State):
                yield sentence, state
            else:
                reporter.fail(state, sentence.place)


def _beside_its_conjugate(network: Network) -> Network:
    """A pure network whose entries are those of the density matrix."""
    doubled = replace(network, outputs=()).doubled()
    return replace(doubled, outputs=(*network.outputs, *(index + len(network.sizes) for index in network.outputs)))


def _state(network: Network, entries: Matrix, log_length: float) -> State | InputError:
    if not np.isfinite(log_length):
        return InputError("every amplitude is zero with these angles, so there is no state")
    if not network.discarded:
        return State(entries, 2 * log_length)
    matrix = entries.reshape(network.size_of(network.outputs), -1)
    return State(matrix / matrix.trace().real, log_length + float(np.log(matrix.trace().real)))
