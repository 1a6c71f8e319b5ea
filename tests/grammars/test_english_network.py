"""The network and the decoder, each against a plain version of itself."""

import subprocess
import sys
from itertools import chain, product

import numpy as np
import pytest
from safetensors.numpy import load_file

from qnlpc.grammars.english.decoding import best_heads
from qnlpc.grammars.english.decoding import is_projective_tree as are_trees
from qnlpc.grammars.english.features import word_pieces
from qnlpc.grammars.english.layers.native import usable_tiles
from qnlpc.grammars.english.layers.stack import INPUT_SHRINKAGE, Layer, Stack
from qnlpc.grammars.english.network import LARGE_WEIGHTS, WEIGHTS, ParserNetwork, PieceNetwork


def is_projective_tree(heads):
    def ancestors(word):
        found = []
        while word != -1 and word not in found:
            found.append(word)
            word = heads[word]
        return found if word == -1 else []

    spans = [[word for word in range(len(heads)) if top in ancestors(word)] for top in range(len(heads))]
    return heads.count(-1) == 1 and all(span and span[-1] - span[0] + 1 == len(span) for span in spans)


def test_decoder_finds_the_best_of_all_projective_trees():
    trees = {n: [t for t in product(range(-1, n), repeat=n) if is_projective_tree(t)] for n in range(1, 6)}
    lengths = np.arange(60) % 5 + 1
    scores = np.random.default_rng(0).normal(size=(60, 5, 5)).astype(np.float32)
    for table, length, found in zip(scores, lengths, best_heads(scores, lengths)):
        totals = [sum(table[w, w if h == -1 else h] for w, h in enumerate(tree)) for tree in trees[length]]
        assert tuple(found[:length]) == trees[length][np.argmax(totals)]


def test_heads_that_need_no_decoding_are_exactly_the_projective_trees():
    for length in range(1, 6):
        choices = list(product(range(length), repeat=length))
        expected = [is_projective_tree([-1 if h == w else h for w, h in enumerate(heads)]) for heads in choices]
        padded = np.pad(choices, [(0, 0), (0, 2)])
        assert are_trees(padded, np.full(len(choices), length)).tolist() == expected


def textbook_lstm(weights, inputs):
    state = cell = np.zeros(len(weights) // 4)
    for vector in inputs:
        enter, forget, candidate, leave = np.split(weights @ np.r_[vector, state, 1], 4)
        cell = cell / (1 + np.exp(-forget)) + np.tanh(candidate) / (1 + np.exp(-enter))
        state = np.tanh(cell) / (1 + np.exp(-leave))
        yield state


def as_floats(stored, name):
    """A layer's matrix, with its biases as one more column."""
    weight, scale, bias = (stored[f"{name}.{part}"] for part in ("weight", "scale", "bias"))
    return np.concatenate([weight * scale[..., None].astype(float), bias[..., None]], -1)


def test_the_layers_in_fixed_point_are_close_to_the_textbook():
    network, stored = PieceNetwork(), load_file(WEIGHTS)
    sentences = [text.split() for text in ("Do they ?", "Old owls rarely hunt the mice", "Yes")]
    expected = []
    for words in sentences:
        states = network.embed([words]) / INPUT_SHRINKAGE
        for depth in range(network.about["layers"]):
            forward, backward = as_floats(stored, f"lstm{depth}")
            both = np.c_[list(textbook_lstm(forward, states)), list(textbook_lstm(backward, states[::-1]))[::-1]]
            states = states + both if depth else both
        expected += [as_floats(stored, "top") @ np.r_[state, 1] for state in states]
    lengths = np.array([len(words) for words in sentences])
    _, found = network.stack.run(network.embed(sentences), lengths, None)
    assert abs(found - expected).mean() < 0.03 * np.std(expected)


def random_stack(random, width, size):
    def layer(rows, columns):
        weights = random.integers(-127, 128, (rows, columns), np.int8)
        return Layer(weights, *random.uniform(-0.004, 0.004, (2, rows)).astype(np.float32))

    lstm = [[layer(4 * size, inputs + size) for _ in range(2)] for inputs in (width, 2 * size, 2 * size)]
    return Stack(lstm, layer(192, 2 * size))


@pytest.mark.parametrize("tile", usable_tiles())
def test_generated_code_gives_numpys_results_exactly(tile):
    random = np.random.default_rng(0)
    stack, lengths = random_stack(random, width=20, size=32), random.integers(1, 12, 23)
    vectors = random.normal(0, 9, (lengths.sum(), 20)).astype(np.float32)
    states, outputs = stack.run(vectors, lengths, tile)
    assert states.std() > 10
    for native, in_numpy in zip((states, outputs), stack.run(vectors, lengths, None)):
        assert np.array_equal(native, in_numpy)
    assert np.array_equal(outputs[: lengths[0]], stack.run(vectors[: lengths[0]], lengths[:1], tile)[1])


@pytest.mark.parametrize("weights", [WEIGHTS, LARGE_WEIGHTS])
def test_no_input_makes_a_sum_too_large_for_single_precision_to_hold_exactly(weights):
    stack = ParserNetwork(weights).stack
    assert max(layer.weights.shape[1] for layer in chain(*stack.lstm, [stack.top])) * 127 * 127 < 2**24


def test_a_sentence_is_parsed_without_loading_llvm_and_so_are_many_where_it_cannot_be_loaded():
    program = """
import sys
from qnlpc.grammars.english import EnglishParser
[one] = EnglishParser().parse(["owls hunt mice".split()])
assert "llvmlite" not in sys.modules
sys.modules["llvmlite"] = None
assert {each.steps for each in EnglishParser().parse(["owls hunt mice".split()] * 1000)} == {one.steps}
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_a_rare_word_is_its_first_and_last_piece():
    pieces = {"owl": 5, "ow": 6, "##ish": 7, "##ly": 8, "like": 9, "-": 10}
    found = [word_pieces(word, pieces) for word in ("owl", "owlishly", "owl-like", "z")]
    assert found == [(0, 5), (5, 8), (5, 9), (0, 1)]


def test_weights_are_small():
    assert sum(path.stat().st_size for path in WEIGHTS.parent.glob("*.safetensors")) < 25e6
