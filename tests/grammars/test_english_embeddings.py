import numpy as np

from qnlpc.grammars.english.embeddings import word_vectors


def test_words_of_like_meaning_are_nearer_on_average():
    groups = ["excellent superb wonderful great", "terrible horrible awful bad", "dog puppy cat horse"]
    vectors = word_vectors(" ".join(groups).split())
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = (vectors @ vectors.T).reshape(3, 4, 3, 4)
    means = (cosines.sum((1, 3)) - 4 * np.eye(3)) / (16 - 4 * np.eye(3))
    assert means.argmax(1).tolist() == [0, 1, 2]


def test_a_vector_depends_on_neither_case_accents_nor_other_words():
    vectors = word_vectors(["Café", "owl", "cafe"])
    assert np.array_equal(vectors[0], vectors[2])
    assert np.array_equal(vectors[1], word_vectors(["OWL"])[0])


def test_every_word_has_a_vector_of_about_unit_length():
    lengths = np.linalg.norm(word_vectors(["the", "unputdownable", "1984", "?", "😀", "xx", "a" * 500, ""]), axis=1)
    assert ((lengths > 0.3) & (lengths < 3)).all()


def test_other_scripts_get_zeros():
    assert word_vectors(["東京", "сова", "owl"]).any(1).tolist() == [False, False, True]
    assert word_vectors([]).shape == (0, 128)
