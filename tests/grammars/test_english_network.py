"""The network and the decoder, each against a plain version of itself."""

from itertools import product

import numpy as np
from safetensors.numpy import load_file

from qnlpc.grammars.english.decoding import best_heads
from qnlpc.grammars.english.decoding import is_projective_tree as are_trees
from qnlpc.grammars.english.features import word_pieces
from qnlpc.grammars.english.network import WEIGHTS, PieceNetwork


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


def test_batched_lstm_matches_the_textbook():
    network, stored = PieceNetwork(), load_file(WEIGHTS)
    sentences = [text.split() for text in ("Old owls rarely hunt the mice", "Do they ?", "Yes")]
    expected = []
    for words in sentences:
        states = network.embed([words])
        for depth in range(3):
            forward, backward = stored[f"lstm{depth}"].astype(float)
            both = np.c_[list(textbook_lstm(forward, states)), list(textbook_lstm(backward, states[::-1]))[::-1]]
            states = states + both if depth else both
        expected.append(states)
    np.testing.assert_allclose(network.encode(sentences).states, np.concatenate(expected), atol=1e-4)


def test_a_rare_word_is_its_first_and_last_piece():
    pieces = {"owl": 5, "ow": 6, "##ish": 7, "##ly": 8, "like": 9, "-": 10}
    found = [word_pieces(word, pieces) for word in ("owl", "owlishly", "owl-like", "z")]
    assert found == [(0, 5), (5, 8), (5, 9), (0, 1)]


def test_weights_are_small():
    assert sum(path.stat().st_size for path in WEIGHTS.parent.glob("*.safetensors")) < 25e6
