"""Noise channels. A channel stands wherever a gate's name can, and is its own text, such as `damp(0.01)`."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property, lru_cache, reduce
from inspect import signature
from itertools import product
from math import isqrt

import numpy as np
from numpy.typing import ArrayLike

from qnlpc.ir.errors import VerificationError, suggest
from qnlpc.ir.gates import GATES, Matrix

KRAUS = "kraus"
MAX_WIDTH = 3
_TOLERANCE, _ROUNDING = 1e-9, 1e-15
_PAULIS = [np.eye(2), *(GATES[name].operator for name in "xyz")]


def _depolarising(width: int, chance: float) -> ArrayLike:
    weights = np.full(4**width, chance / 4**width)
    weights[0] += 1 - chance
    return [np.sqrt(w) * reduce(np.kron, each) for w, each in zip(weights, product(_PAULIS, repeat=width))]


def _sometimes(gate: str, chance: float) -> ArrayLike:
    return [np.sqrt(1 - chance) * np.eye(2), np.sqrt(chance) * GATES[gate].operator]


def _misreading(zero: float, one: float) -> ArrayLike:
    return np.diag(np.sqrt([1 - zero, one, zero, 1 - one])).reshape(4, 2, 2)


# The Kraus operators of each named channel, from its probabilities.
_NAMED: dict[str, Callable[..., ArrayLike]] = {
    "depolarise": lambda chance: _depolarising(1, chance),
    "depolarise2": lambda chance: _depolarising(2, chance),
    "flip": lambda chance: _sometimes("x", chance),
    "dephase": lambda chance: _sometimes("z", chance),
    "damp": lambda chance: np.sqrt([[[1, 0], [0, 1 - chance]], [[0, chance], [0, 0]]]),
    "misread": _misreading,
}


class Channel(str):
    """The map ρ → Σ KρK†, on qubits of which the first is the most significant.

    It is a name with its probabilities, or `kraus(...)`: operators between semicolons, each with its entries by row.
    """

    @staticmethod
    def of(name: str, *chances: float) -> Channel:
        return read_channel(f"{name}({', '.join(repr(float(chance)) for chance in chances)})")

    @staticmethod
    def from_superoperator(matrix: Matrix) -> Channel:
        """The channel with the fewest Kraus operators that acts so on a density matrix's entries, taken by row."""
        size = isqrt(len(matrix))
        weights, vectors = np.linalg.eigh(matrix.reshape([size] * 4).transpose(0, 2, 1, 3).reshape(matrix.shape))
        operators = [np.sqrt(weight) * vector for weight, vector in zip(weights, vectors.T) if weight > _ROUNDING]
        rows = (" ".join(repr(entry).strip("()") for entry in each.tolist()) for each in reversed(operators))
        return read_channel(f"{KRAUS}({'; '.join(rows)})")

    @cached_property
    def operators(self) -> Matrix:
        """At least two, so that a network has an index to number them. Raises if the text is no channel."""
        match = re.fullmatch(r"(\w+)\(([^()]*)\)", self)
        if not match:
            raise VerificationError(f"expected a channel such as damp(0.01), but found {self!r:.60}")
        name, arguments = match.groups()
        operators = _listed_operators(arguments) if name == KRAUS else _named_operators(name, arguments)
        return operators if len(operators) > 1 else np.concatenate([operators, 0 * operators])

    @property
    def width(self) -> int:
        return len(self.operators[0]).bit_length() - 1

    @cached_property
    def superoperator(self) -> Matrix:
        return superoperator(self.operators)

    @cached_property
    def tensor(self) -> Matrix:
        """The axes number the operators, and then are the outputs and the inputs."""
        return self.operators.reshape(-1, *[2] * 2 * self.width)

    @cached_property
    def doubled(self) -> DoubledChannel:
        return DoubledChannel(self)


class DoubledChannel(Channel):
    """A channel's tensor, joined to its conjugate and summed over the operators."""

    @cached_property
    def tensor(self) -> Matrix:
        """The axes are the outputs and the inputs, and then those of the conjugate."""
        return np.einsum("kab,kcd->abcd", self.operators, self.operators.conj()).reshape([2] * 4 * self.width)


@lru_cache(maxsize=1 << 10)
def read_channel(text: str) -> Channel:
    """A channel that is known to be one. Those with the same text share their matrices."""
    channel = Channel(text)
    channel.operators  # noqa: B018
    return channel


def superoperator(operators: Matrix) -> Matrix:
    """The matrix by which Kraus operators act on a density matrix's entries, taken by row."""
    return np.einsum("kab,kcd->acbd", operators, operators.conj()).reshape(operators[0].size, -1)


def _named_operators(name: str, arguments: str) -> Matrix:
    if name not in _NAMED:
        known = [*_NAMED, KRAUS]
        raise VerificationError(f"there is no channel {name!r}{suggest(name, known) or '.'} Known: {', '.join(known)}")
    count = len(signature(_NAMED[name]).parameters)
    try:
        chances = [float(each) for each in arguments.split(",")]
    except ValueError:
        chances = []
    if len(chances) != count or not all(0 <= chance <= 1 for chance in chances):
        wanted = "one probability" if count == 1 else "two probabilities"
        raise VerificationError(f"{name} takes {wanted} from 0 to 1, not ({arguments:.60})")
    return np.array(_NAMED[name](*chances), complex)


def _listed_operators(arguments: str) -> Matrix:
    try:
        entries = np.array([[complex(entry) for entry in each.split()] for each in arguments.split(";")])
    except ValueError:
        entries = np.zeros((0, 0))
    if entries.shape[1] not in [4**width for width in range(1, MAX_WIDTH + 1)]:
        raise VerificationError(f"{KRAUS} takes operators between semicolons, all of 4, 16 or 64 numbers such as 1+2j")
    size = isqrt(entries.shape[1])
    operators = entries.reshape(-1, size, size)
    total = np.einsum("kab,kac->bc", operators.conj(), operators)
    if not np.allclose(total, np.eye(size), rtol=0, atol=_TOLERANCE):
        raise VerificationError(f"the operators of {KRAUS} must have Σ K†K = 1, to within {_TOLERANCE:g}")
    return operators
