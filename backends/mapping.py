"""Train the weights of a linear map from which an engine's angles come."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from qnlpc.backends import map_runtime
from qnlpc.backends.engine import Engine
from qnlpc.backends.kernels import Floats, Singles
from qnlpc.backends.lanes import aligned_zeros
from qnlpc.backends.map_runtime import COLUMNS, Map
from qnlpc.backends.rows import MappedRow

_PRODUCT_NANOSECONDS = 0.05


def column_starts(columns: Iterable[int], width: int) -> list[int]:
    """For matrices with this many columns, the value of `MappedRow.columns` for each; then the room that all need."""
    return np.cumsum([0, *(-(-count // COLUMNS) * COLUMNS * width for count in columns)]).tolist()


class MappedEngine:
    """An engine whose angles are linear in some weights. A step's work follows its batch, but for Adam's own pass.

    `words` has an array for each field, with an entry for each word of the tape, as have `scales` and `stem_scales`.
    `matrices` has each one's place among the weights and its number of columns, and `rates` each weight's share of the
    learning rate.
    """

    def __init__(
        self,
        engine: Engine,
        words: MappedRow,
        scales: Floats,
        stem_scales: Floats,
        vectors: Singles,
        matrices: Sequence[tuple[int, int]],
        centres: int,
        rates: Singles,
    ) -> None:
        width, widest = vectors.shape[1], max((count for _, count in matrices), default=0)
        *starts, room = column_starts([count for _, count in matrices], width)
        runs = np.flatnonzero(np.diff(rates, prepend=np.nan))
        weights, gradient, means, squares = (aligned_zeros(len(rates), np.float32) for _ in range(4))
        self.engine = engine
        self._map = Map(
            words=np.column_stack(words).astype(np.int32),
            scales=np.column_stack([scales, stem_scales]),
            vectors=vectors.reshape(-1),
            width=width,
            centres=np.zeros(centres),
            weights=weights,
            gradient=gradient,
            means=means,
            squares=squares,
            runs=np.append(runs, len(rates)).astype(np.int32),
            shares=rates[runs].astype(float),
            run_count=len(runs),
            matrices=np.array([(place, start, count) for (place, count), start in zip(matrices, starts)], np.int32),
            matrix_count=len(matrices),
            columns=aligned_zeros(room, np.float32),
            column_slopes=aligned_zeros(room, np.float32),
            spare=np.zeros(widest + COLUMNS, np.float32),
        )
        price = _PRODUCT_NANOSECONDS * width * widest
        self._map_words = engine.over_words(map_runtime.map_words, self._map, price)
        self._pull_back = engine.over_words(map_runtime.pull_back, self._map, 2 * price)
        self._transpose = engine.executor.bind(map_runtime.transpose, self._map)
        self._adam = engine.executor.bind(map_runtime.adam_on_weights, self._map)

    @property
    def weights(self) -> Singles:
        return self._map.weights.copy()

    @property
    def moments(self) -> Singles:
        return np.array([self._map.means, self._map.squares])

    def load(self, centres: Floats, weights: Singles, moments: Singles | None = None) -> None:
        """Start from these, whatever an interrupted step has left behind."""
        own = self._map
        own.centres[:], own.weights[:], own.gradient[:], own.column_slopes[:] = centres, weights, 0, 0
        if moments is not None:
            own.means[:], own.squares[:] = moments
        self._transpose()

    def select(self, batch: ArrayLike | None) -> None:
        """Choose the engine's batch, and give its words their angles."""
        self.engine.select(batch)
        self._map_words()

    def gradient(self) -> Singles:
        """After `Engine.differentiate`, the gradient in all weights."""
        self._pull_back()
        gradient, self._map.gradient[:] = self._map.gradient.copy(), 0
        return gradient

    def adam_step(self, step: int, rate: float, penalty: float) -> None:
        """After `Engine.differentiate`, one update, for the loss plus `penalty` times half the squared weights."""
        self._pull_back()
        self._adam(step, rate, penalty)
