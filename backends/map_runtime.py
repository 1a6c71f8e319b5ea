"""The loops that make words' angles from the weights of a linear map, and train those weights.

Like `runtime`, this is both run by NumPy and compiled. Weights are in single precision, and angles in double.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from qnlpc.backends.kernels import Floats, Ints, Singles
from qnlpc.backends.lanes import in_blocks, prefetch, summed
from qnlpc.backends.rows import MappedRow, WordRow
from qnlpc.backends.runtime import ADAM_EPSILON, BETA1, BETA2, Count, Machine, Worker

# A word's vector meets this many columns of its matrix in one pass.
COLUMNS = 4
# A batch's words lie far apart in memory, so each is fetched this many words before its turn, a cache line at a time.
_AHEAD, _LINE = 6, 16


class Map(NamedTuple):
    """A map's weights and their training state. `MappedRow` says how a word's angles follow from them."""

    words: Ints  # a `MappedRow` for each word of the tape
    scales: Floats  # each word's, and its stem's
    vectors: Singles
    width: int  # of a vector
    centres: Floats
    weights: Singles
    gradient: Singles  # zero between steps
    means: Singles
    squares: Singles
    runs: Ints  # the weights from `runs[i]` to `runs[i + 1]` learn at `shares[i]` times the rate
    shares: Floats
    run_count: int
    matrices: Ints  # for each matrix, its place in `weights`, its place in `columns`, and its number of columns
    matrix_count: int
    columns: Singles  # the matrices transposed, each padded with zeros to a multiple of `COLUMNS`
    column_slopes: Singles
    spare: Singles  # a number for each column of one word


def transpose(f: Map) -> None:
    """Bring `columns` up to date with the weights."""
    for matrix in range(f.matrix_count):
        source, target, count = f.matrices[matrix]
        for column in range(count):
            for k in in_blocks(0, f.width):
                f.columns[target + column * f.width + k] = f.weights[source + k * count + column]


def multiply(vector: Singles, columns: Singles, width: int, products: Singles) -> None:
    first = np.float32(0)
    second = np.float32(0)
    third = np.float32(0)
    fourth = np.float32(0)
    for k in in_blocks(0, width):
        first += summed(vector[k] * columns[k])
        second += summed(vector[k] * columns[width + k])
        third += summed(vector[k] * columns[2 * width + k])
        fourth += summed(vector[k] * columns[3 * width + k])
    products[0] = first
    products[1] = second
    products[2] = third
    products[3] = fourth


def add_outer_product(vector: Singles, factors: Singles, width: int, columns: Singles) -> None:
    first, second, third, fourth = factors[0], factors[1], factors[2], factors[3]
    for k in in_blocks(0, width):
        entry = vector[k]
        columns[k] += first * entry
        columns[width + k] += second * entry
        columns[2 * width + k] += third * entry
        columns[3 * width + k] += fourth * entry


def fetch(m: Machine, f: Map, number: int) -> None:
    word, row = WordRow(*m.words[number]), MappedRow(*f.words[number])
    for k in range(0, f.width, _LINE):
        prefetch(f.vectors[row.vector * f.width + k :])
    prefetch(f.weights[row.word :])
    prefetch(f.weights[row.stem :])
    prefetch(f.gradient[row.word :])
    prefetch(f.gradient[row.stem :])
    prefetch(m.table[word.address :])
    prefetch(m.adjoints[word.address :])
    prefetch(m.gradient[word.first_slot :])


def map_words(m: Machine, w: Worker, f: Map, share: Count, shares: Count, count: int) -> None:
    """Write the angles of the batch's words."""
    for place in range(count):
        if m.stop[0]:
            return
        fetch(m, f, m.active[min(place + _AHEAD, count - 1)])
        later = m.active[min(place + 2 * _AHEAD, count - 1)]
        prefetch(f.words[8 * later :])
        prefetch(f.scales[2 * later :])
        number = m.active[place]
        word, row = WordRow(*m.words[number]), MappedRow(*f.words[number])
        angles = m.table[word.address :]
        scale, stem_scale = f.scales[number]
        for column in range(0, row.mapped, COLUMNS):
            columns = f.columns[row.columns + column * f.width :]
            multiply(f.vectors[row.vector * f.width :], columns, f.width, f.spare[column:])
        for i in in_blocks(0, row.mapped):
            turn = scale * (f.weights[row.word + i] + f.spare[i]) + stem_scale * f.weights[row.stem + i]
            angles[i] = f.centres[row.centre + i] + f.weights[row.offset + i] + turn
        for i in range(row.mapped, word.slots):
            angles[i] = f.centres[row.centre + i] + f.weights[row.offset + i] + f.weights[row.own + i - row.mapped]


def pull_back(m: Machine, w: Worker, f: Map, share: Count, shares: Count, count: int) -> None:
    """Add the slopes in the batch's angles to the gradient in the weights."""
    for place in range(count):
        if m.stop[0]:
            return
        number = m.active[place]
        word, row = WordRow(*m.words[number]), MappedRow(*f.words[number])
        slopes = m.gradient[word.first_slot :]
        scale, stem_scale = f.scales[number]
        for i in in_blocks(0, row.mapped):
            f.spare[i] = scale * slopes[i]
            f.gradient[row.word + i] += f.spare[i]
            f.gradient[row.stem + i] += stem_scale * slopes[i]
            f.gradient[row.offset + i] += slopes[i]
        for i in range(row.mapped, word.slots):
            f.gradient[row.own + i - row.mapped] += slopes[i]
            f.gradient[row.offset + i] += slopes[i]
        for column in range(0, row.mapped, COLUMNS):
            columns = f.column_slopes[row.columns + column * f.width :]
            add_outer_product(f.vectors[row.vector * f.width :], f.spare[column:], f.width, columns)
    for matrix in range(f.matrix_count):
        target, source, length = f.matrices[matrix]
        for column in range(length):
            for k in in_blocks(0, f.width):
                f.gradient[target + k * length + column] += f.column_slopes[source + column * f.width + k]
                f.column_slopes[source + column * f.width + k] = 0.0


def adam_on_weights(f: Map, step: int, rate: float, penalty: float) -> None:
    """Update every weight, as the penalty on their squares has a slope in each."""
    rate /= 1.0 - math.exp(step * math.log(BETA1))
    unbias = np.float32(1.0 / (1.0 - math.exp(step * math.log(BETA2))))
    for run in range(f.run_count):
        stride = np.float32(rate * f.shares[run])
        for i in in_blocks(f.runs[run], f.runs[run + 1]):
            slope = f.gradient[i] + np.float32(penalty) * f.weights[i]
            mean = np.float32(BETA1) * f.means[i] + np.float32(1.0 - BETA1) * slope
            square = np.float32(BETA2) * f.squares[i] + np.float32(1.0 - BETA2) * slope * slope
            f.weights[i] -= stride * mean / (np.sqrt(square * unbias) + np.float32(ADAM_EPSILON))
            f.means[i] = mean
            f.squares[i] = square
            f.gradient[i] = 0.0
    transpose(f)
