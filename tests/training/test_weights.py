"""Class weights and sample weights. Where one text has both labels, the best answer is their weighted share."""

import numpy as np
import pytest

import qnlpc as library
from qnlpc.ir.errors import QnlpcError

ROWS = [("owls hunt", "a")] * 3 + [("owls hunt", "b")]
LONG = {"reader": "sequential", "epochs": 300, "learning_rate": 0.02, "restarts": 1}


def absolute_cubed(probabilities, targets):
    return (abs(probabilities - targets) ** 3).sum(1)


@pytest.mark.parametrize("backend", ["jit", "numpy"])
@pytest.mark.parametrize(
    ("loss", "expected"),
    [("cross-entropy", 2 / 3), ("squared-error", 2 / 3), (absolute_cubed, 2**0.5 / (1 + 2**0.5))],
)
def test_a_weight_counts_as_so_many_copies(loss, expected, backend):
    model = library.train(ROWS, sample_weight=[1, 1, 1, 6], loss=loss, angle_map=False, backend=backend, **LONG)
    assert model.predict("owls hunt")[0].probabilities[1] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("setting", "sign"), [(None, -1), ("balanced", 0), ("b=3", 0), ({"b": 9}, 1), ("a=0.1, b=1", 1)]
)
def test_class_weights_move_the_default_model(setting, sign):
    model = library.train(ROWS * 8, class_weight=setting, reader="sequential")
    assert np.sign(round(model.predict("owls hunt")[0].probabilities[1] - 0.5, 2)) == sign


def test_the_classifier_takes_both_and_leaves_out_what_weighs_nothing():
    texts, labels = ["owls hunt"] * 4 + ["chefs cook"], [10, 10, 10, 30, 20]
    classifier = library.Classifier(reader="sequential", class_weight={30: 9}).fit(texts, labels, [1, 1, 1, 1, 0])
    assert classifier.predict(["owls hunt"]).tolist() == [30]
    assert classifier.predict_proba(["chefs cook"])[0, 1] == 0


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"sample_weight": [1, 2]}, "2 numbers, for 4 examples"),
        ({"sample_weight": [1, 1, -1, 1]}, "<rows>:3:1: a weight is a number that is not negative"),
        ({"sample_weight": [1, 1, 1, float("nan")]}, "<rows>:4:1"),
        ({"class_weight": "c=2"}, "no example has the label 'c'"),
        ({"class_weight": "even"}, "`class_weight` is balanced, or"),
        ({"class_weight": "a=0"}, "positive factors"),
    ],
)
def test_bad_weights_are_refused(keywords, message):
    with pytest.raises(QnlpcError, match=message):
        library.train(ROWS, **keywords)


def test_training_takes_parsed_sentences():
    sentences = library.Compiler().parse([text for text, _ in ROWS])
    labelled = [sentence._replace(label=label) for sentence, (_, label) in zip(sentences, ROWS)]
    sources = [ROWS, labelled, [(sentence, label) for sentence, (_, label) in zip(sentences, ROWS)]]
    assert len({library.train(source, epochs=2).arrays["angles"].tobytes() for source in sources}) == 1
