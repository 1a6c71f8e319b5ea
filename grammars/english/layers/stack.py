"""Two-way LSTM layers, and a dense layer on top."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnlpc.grammars.english.layers.cell import UNIT, next_state
from qnlpc.grammars.english.layers.native import NativeLayer, Tile, usable_tiles
from qnlpc.ir.support.arrays import Indices
from qnlpc.ir.support.native import has_llvm

Floats = NDArray[np.float32]
Bytes = NDArray[np.int8]

INPUT_SHRINKAGE = 6  # Word vectors are divided by this to fit in bytes, and the first layer's weights make up for it.
OUTPUT_BLOCK = 64  # A layer has a multiple of this many rows.
_STEPS_TO_REPAY = 64  # NumPy takes about as long over this many positions as LLVM takes to load.
_START, _SPARE = -2, -1  # two more rows: zeros, which come before a first word, and one that padding writes to


class Layer:
    """A matrix of bytes, with the size of a step and a bias for each row. Without a tile, NumPy does the work."""

    def __init__(self, weights: Bytes, scales: Floats, biases: Floats) -> None:
        self.weights, self.scales, self.biases = weights, scales / UNIT, biases
        self._laid_out: NativeLayer | None = None

    @cached_property
    def _floats(self) -> Floats:
        return self.weights.astype(np.float32).T

    def _native(self, tile: Tile) -> NativeLayer:
        if not (layer := self._laid_out) or layer.tile != tile:
            layer = self._laid_out = NativeLayer(self.weights, self.scales, self.biases, tile)
        return layer

    def _product(self, inputs: NDArray[Any]) -> Floats:
        outputs: Floats = inputs @ self._floats * self.scales + self.biases
        return outputs

    def dense(self, inputs: Bytes, tile: Tile | None) -> Floats:
        if not tile:
            return self._product(inputs)
        outputs = np.empty((len(inputs), len(self.weights)), np.float32)
        self._native(tile).run(
            inputs, _schedule([np.arange(len(inputs))[None].repeat(2, 0)], len(inputs), tile), outputs
        )
        return outputs

    def recurrent(self, inputs: Bytes, steps: Sequence[Indices], tile: Tile | None) -> NDArray[Any]:
        """One direction of an LSTM, whose weights are [gate and unit, input then state]."""
        shape = len(inputs), len(self.weights) // 4
        states, cells = np.zeros(shape, tile.dtype if tile else np.int8), np.zeros(shape, np.float32)
        if tile:
            self._native(tile).run(inputs, _schedule(steps, len(inputs), tile), cells, states)
            return states
        for words, previous in steps:
            gates = self._product(np.hstack([inputs[words], states[previous]]))
            states[words], cells[words] = next_state(np.hsplit(gates, 4), cells[previous])
        return states


class Stack:
    """Each LSTM layer has one `Layer` for each direction. Above the first, its output is added to its input."""

    def __init__(self, lstm: Sequence[Sequence[Layer]], top: Layer) -> None:
        self.lstm, self.top = lstm, top
        self._steps_so_far = 0

    def tile_for(self, lengths: Indices) -> Tile | None:
        """None, which stands for NumPy, until there has been enough work to repay loading LLVM."""
        self._steps_so_far += lengths.max() + lengths.sum() // 16
        return usable_tiles()[0] if self._steps_so_far > _STEPS_TO_REPAY and has_llvm() else None

    def run(self, vectors: Floats, lengths: Indices, tile: Tile | None) -> tuple[Bytes, Floats]:
        """Each word's state and the top layer's outputs, for sentences that follow one another in `vectors`."""
        inputs = np.zeros((len(vectors) + 2, vectors.shape[1]), np.int8)
        inputs[:_START] = _saturated((vectors * (UNIT / INPUT_SHRINKAGE)).round())
        both_steps, sums = _steps(lengths), np.zeros((), np.int16)
        for ways in self.lstm:
            sums = sums + np.hstack([way.recurrent(inputs, steps, tile) for way, steps in zip(ways, both_steps)])
            inputs = _saturated(sums)
        return inputs[:_START], self.top.dense(inputs, tile)[:_START]


def _saturated(values: NDArray[Any]) -> Bytes:
    return values.clip(-127, 127).astype(np.int8)


def _steps(lengths: Indices) -> list[list[Indices]]:
    """For each direction and position, the rows of the words there, above the rows of the words before them."""
    ends = lengths.cumsum()
    position, sentence = (np.arange(lengths.max())[:, None] < lengths).nonzero()
    cuts = np.bincount(position).cumsum()[:-1]
    both = []
    for firsts, stride in ((ends - lengths, 1), (ends - 1, -1)):
        words = firsts[sentence] + stride * position
        both.append(np.hsplit(np.stack([words, np.where(position, words - stride, _START)]), cuts))
    return both


def _schedule(steps: Sequence[Indices], rows: int, tile: Tile) -> NDArray[np.int64]:
    """The steps as the kernel reads them, with each padded to whole tiles."""
    padding = np.array([[_SPARE] * tile.rows, [_START] * tile.rows])
    padded = np.hstack([part for step in steps for part in (step, padding[:, : -step.shape[1] % tile.rows])])
    return np.ascontiguousarray((padded % rows).reshape(2, -1, tile.rows).transpose(1, 0, 2), np.int64)
