"""Models that are trained and used under a device's errors."""

from pathlib import Path

import pytest

from qnlpc import Compiler, DeviceSettings, NoiseModel, QnlpcError, Sampler, train
from qnlpc.model.prediction import predict

ROWS = [("owls hunt mice", "wild"), ("chefs cook soup", "food"), ("foxes hunt", "wild"), ("bakers cook", "food")]


def accuracy(model, noise):
    compiler = Compiler(model=model, noise=noise)
    predictions = predict(compiler, compiler.parse([text for text, _ in ROWS]))
    return sum(each.label == label for each, (_, label) in zip(predictions, ROWS)) / len(ROWS)


@pytest.mark.parametrize("options", [{"reader": "sequential"}, {"ansatz": "iqp", "qubits": "n=0"}])
def test_training_learns_to_undo_a_readout_that_is_mostly_wrong(options):
    noise = NoiseModel(two_qubit=0.01, readout=0.9)
    aware = train(ROWS, noise=noise, **options)
    assert accuracy(aware, noise) == 1 and accuracy(aware, None) < 1


def test_the_command_trains_and_scores_under_noise(qnlpc):
    Path("flips.json").write_text('{"readout": 1}')
    Path("train.txt").write_text("".join(f"{label}\t{text}\n" for text, label in ROWS))
    trained = qnlpc("train", "train.txt", "--reader", "sequential", "--holdout", 0, "--noise", "flips.json", "-o", "m")
    assert "accuracy 100.0%" in trained.out
    assert "accuracy 100.0%" in qnlpc("predict", "train.txt", "--model", "m", "--noise", "flips.json").err
    assert "accuracy 0.0%" in qnlpc("predict", "train.txt", "--model", "m").err


def test_a_kind_with_a_closed_form_runs_its_circuits_under_noise():
    model = train(ROWS, kind="quantum-bow")
    compilers = [Compiler(model=model, noise=noise) for noise in (None, NoiseModel(readout=(0.3, 0)))]
    ideal, noisy = (next(predict(each, each.parse("owls hunt"))).probabilities for each in compilers)
    assert abs(noisy - ideal).max() > 0.01


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"level": 3}, "needs a lower level"),
        ({"kind": "qsvm"}, "cannot be trained under noise"),
        ({"ansatz": "tensor"}, "needs a circuit"),
    ],
)
def test_what_cannot_be_trained_under_noise_is_refused(options, complaint):
    with pytest.raises(QnlpcError, match=complaint):
        train(ROWS, noise=NoiseModel(readout=0.1), **options)


def test_a_truth_value_stops_early_too():
    rows = [("owls sleep", "1"), ("foxes sleep", "1"), ("owls bark", "0"), ("foxes bark", "0")]
    compiler = Compiler(model=train(rows, ansatz="iqp", qubits="s=0"))
    sampler = Sampler(compiler, "jit", DeviceSettings(shots=800, stop_early=True))
    found = list(predict(compiler, compiler.parse([text for text, _ in rows[:2]]), sampler))
    assert [(each.label, each.result.shots, len(each.result.counts)) for each in found] == [("1", 100, 1)] * 2
