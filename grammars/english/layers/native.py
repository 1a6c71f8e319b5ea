"""Lay a layer's weights out for this CPU, and call its kernel."""

import ctypes
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_SOURCES = tuple(Path(__file__).with_name(name) for name in ("cell.py", "kernel.py"))


class Tile(NamedTuple):
    """What the registers hold at once: four vectors of `lanes` sums, for each of `rows` words.

    One instruction multiplies numbers of `width` bytes, and adds up those that share four bytes.
    """

    lanes: int
    rows: int
    width: int

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"i{self.width}")


# By the CPU feature that each needs, the fastest first. The last needs none.
TILES = {
    "avx512vnni": Tile(16, 6, 1),
    "avxvnni": Tile(8, 3, 1),
    "avx512bw": Tile(16, 6, 2),
    "avx2": Tile(8, 3, 2),
    "": Tile(4, 3, 2),
}


@cache
def usable_tiles() -> list[Tile]:
    from llvmlite.binding import get_host_cpu_features

    features = get_host_cpu_features()
    return [tile for feature, tile in TILES.items() if not feature or features.get(feature)]


@cache
def _function(tile: Tile, is_recurrent: bool) -> Callable[..., None]:
    from qnlpc.ir.support.native.linker import linker

    def generate(name: str) -> object:
        return import_module("qnlpc.grammars.english.layers.kernel").layer_module(name, *tile, is_recurrent)

    [address] = linker().addresses([linker().load(repr((tile, is_recurrent)), _SOURCES, generate)])
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 8, *[ctypes.c_int64] * 3)(address)


class NativeLayer:
    """A layer's weights in the order in which the kernel reads them. Their rows come in four equal parts."""

    def __init__(self, weights: NDArray[np.int8], scales: NDArray[Any], biases: NDArray[Any], tile: Tile) -> None:
        self.tile, self.size = tile, len(weights) // 4
        groups = weights.astype(tile.dtype).view(np.int32).reshape(4, self.size // tile.lanes, tile.lanes, -1)
        # The instruction for bytes wants unsigned inputs, so the kernel adds 128 to each, and the sums start lower.
        starts = weights.sum(1, dtype=np.int32) * (-128 if tile.width == 1 else 0)
        self._constants = np.ascontiguousarray(groups.transpose(1, 3, 0, 2)), starts, scales, biases

    def run(
        self,
        inputs: NDArray[Any],
        schedule: NDArray[np.int64],
        floats: NDArray[np.float32],
        states: NDArray[Any] | None = None,
    ) -> None:
        """`schedule` is [tile, word or the word before it, row]. An LSTM fills `states`, and its cells are `floats`."""
        arrays = (*self._constants, inputs.astype(self.tile.dtype, copy=False), schedule, floats, states)
        addresses = [None if array is None else array.ctypes.data for array in arrays]
        _function(self.tile, states is not None)(*addresses, len(schedule), inputs.shape[1], self.size)
