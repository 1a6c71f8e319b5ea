"""What `train` chooses by itself can learn: any number of classes, real values, and labels that need word order."""

import json
import random
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
import torch
from oracles import qasm_weights

from qnlpc import Compiler, Model, Options, QnlpcError, SentenceLayer, Settings, Trainer, Workers, sweep, train
from qnlpc.grammars.readers import READERS
from qnlpc.training.adam import adam_update
from qnlpc.training.loop import EpochLoop
from qnlpc.training.losses import find_loss, sharpened
from qnlpc.training.mapped import MapLearner

TRAIN = Path(__file__).parents[2] / "examples/corpora/topics-train.txt"
FILLER = "the a old small green man friends house hill walked saw near past with and then it we"
CLUES = ["owl", "cake", "harp", "ship", "rose"]


def clued(count, classes, length=8, seed=0, shares=None):
    """Sentences of filler in which one word gives the label."""
    draw, rows = random.Random(seed), []
    for clue in draw.choices(CLUES[:classes], shares, k=count):
        words = draw.choices(FILLER.split(), k=length)
        words.insert(draw.randrange(length), clue)
        rows.append((" ".join(words), clue))
    return rows


def accuracy(model, rows):
    return np.mean([each.label == label for each, (_, label) in zip(model.predict([text for text, _ in rows]), rows)])


def write(rows, name="t.txt"):
    Path(name).write_text("".join(f"{label}\t{text}\n" for text, label in rows), encoding="utf-8")
    return name


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_the_default_models_qasm_keeps_every_shot_and_gives_its_labels(qnlpc, classes):
    assert "using --reader syntactic" in qnlpc("train", write(clued(150, classes)), "-o", "m").err
    rows = clued(8, classes, seed=1)
    predicted = qnlpc("predict", write(rows), "--model", "m", "--json").rows
    assert [row["label"] for row in predicted] == [label for _, label in rows]
    qnlpc("compile", "t.txt", "--model", "m", "-o", "out")
    for entry, row in zip(json.loads(Path("out/manifest.json").read_text())["sentences"], predicted, strict=True):
        program = Path("out", entry["file"]).read_text()
        named = qasm_weights(program, entry)[:classes]
        assert not entry["postselect"] and named.sum() > 0.9
        assert named / named.sum() == pytest.approx(row["probabilities"])
        assert classes > 2 or program.count("cx ") <= 2 * 10


def test_the_default_model_learns_what_counting_words_cannot():
    animals = ["cats", "dogs", "mice", "owls", "foxes", "bees"]
    pairs = product(permutations(range(6), 2), ["chase", "follow", "watch"])
    rows = [(f"{animals[a]} {verb} {animals[b]}", str(a < 3)) for (a, b), verb in pairs if (a < 3) != (b < 3)]
    random.Random(0).shuffle(rows)
    assert accuracy(train(rows[10:]), rows[:10]) == 1


def test_many_classes_and_real_values():
    rows = [(f"The w{label}x {verb}.", str(label)) for label in range(20) for verb in ("sleeps", "eats", "runs")]
    assert accuracy(train(rows), rows) == 1
    values = dict(zip(CLUES, [-2.5, 0.5, 4.0, 7.25]))
    model = train([(text, values[clue]) for text, clue in clued(200, 4)])
    for text, clue in clued(10, 4, seed=1):
        assert model.predict(text)[0].label == pytest.approx(values[clue], abs=1)


@pytest.mark.parametrize(
    "words", [["hex", "nut", "M17", "L3", "L140", "M8"], ["сова", "лиса", "спит", "ест", "и", "не"]]
)
def test_other_text_gets_a_sequence(qnlpc, words):
    rows = [(" ".join(some), str(some[0] == words[0])) for some in permutations(words, 3) if words[0] in some]
    outcome = qnlpc("train", write(rows), "-o", "m")
    assert "using --reader sequential" in outcome.err and "accuracy 100.0%" in outcome.out


@pytest.mark.parametrize(
    "options",
    [{"ansatz": "iqp"}, {"rewrite": "determiner"}, {"qubits": "n=1"}, {"optimizer": "spsa"}, {"passes": "sim4"}],
)
def test_a_model_option_keeps_discocat(options):
    assert train(TRAIN, epochs=1, **options).definition.reader.name == "discocat"


@pytest.mark.parametrize(("classes", "options"), [(3, {}), (2, {"qubits": "2"})])
@pytest.mark.parametrize("reader", READERS.builtin)
def test_every_reader_learns_at_every_width(reader, classes, options):
    model = train(clued(150, classes, length=4), reader=reader, **options)
    assert accuracy(model, clued(40, classes, length=4, seed=1)) >= 0.9


@pytest.mark.parametrize("length", [12, 40])
@pytest.mark.parametrize("reader", ["tree-unibox", "tree-rule", "stairs", "cups"])
def test_shared_boxes_do_not_derail_long_sentences(reader, length):
    model = train(clued(150, 3, length), reader=reader, holdout=0)
    assert accuracy(model, clued(40, 3, length, seed=1)) >= 0.9


@pytest.mark.parametrize("ansatz", [None, "iqp", "sim14"])
@pytest.mark.parametrize("classes", [3, 4])
def test_no_class_is_out_of_reach(ansatz, classes):
    rows = [(f"{clue} {verb}", clue) for clue in CLUES[:classes] for verb in ("sleeps", "eats", "runs")]
    assert accuracy(train(rows, reader="spiders", ansatz=ansatz, learning_rate=0.02), rows) == 1


def test_a_tree_that_discards_learns_a_rare_class():
    rows = clued(200, 2, length=18, shares=[4, 1])
    model = train(rows, reader="tree-unibox", discard=True)
    assert accuracy(model, rows) > 0.9 and accuracy(model, clued(300, 2, length=18, seed=1)) > 0.75


@pytest.mark.parametrize("options", [[], ["--reader", "spiders"], ["--kind", "quantum-bow"]])
def test_a_small_corpus_gets_an_honest_held_out_figure(qnlpc, options):
    draw = random.Random(0)
    rows = [(" ".join(f"w{draw.randrange(999)}" for _ in range(9)), draw.choice("ab")) for _ in range(120)]
    lines = qnlpc("train", write(rows), "-o", "m", *options).out.splitlines()
    seen, unseen = (line for line in lines if "accuracy" in line)
    assert unseen.startswith("held out (120 examples)")
    assert (
        float(unseen.split("accuracy ")[1].partition("%")[0]) < 65 < float(seen.split("accuracy ")[1].partition("%")[0])
    )


def test_unseen_words_get_informed_angles():
    good, bad = "good great superb lovely fine brilliant nice", "bad awful terrible poor dreadful worst dull"
    rows = [(f"a {word} film", label) for label, words in (("+", good), ("-", bad)) for word in words.split()]
    new = {"+": "wonderful excellent beautiful splendid magnificent", "-": "horrible worse lousy stupid miserable"}
    assert accuracy(train(rows), [(f"a {word} film", label) for label in new for word in new[label].split()]) >= 0.8


def test_a_text_far_longer_than_any_in_training_does_not_turn_right_round():
    model = train(clued(150, 2))
    texts = [
        " ".join(text for text, clue in clued(count, 2, seed=1) if clue == wanted)
        for count in range(8, 80, 8)
        for wanted in CLUES[:2]
    ]
    assert [each.label for each in model.predict(texts)] == CLUES[:2] * 9
    compiler = Compiler(model=model)
    weights = qasm_weights(*compiler.qasm_with_manifest(texts[0]))
    assert weights == pytest.approx(model.predict(texts[0])[0].probabilities)
    assert weights == pytest.approx(SentenceLayer(compiler, ["owl", texts[0]])([texts[0]])[0].tolist(), abs=1e-5)


def map_learner(options, backend, loss):
    """Two epochs into training, on examples of unequal weights."""
    trainer = Trainer(options, Settings(angle_map=True, epochs=2), backend=backend)
    corpus = trainer.prepare(trainer.labelled(clued(12, 3, length=3)))
    corpus.targets["train"] *= np.linspace(0.5, 1.5, 12)[:, None]
    learner = MapLearner(corpus, trainer.settings, loss)
    EpochLoop().run(learner, learner.schedule)
    return learner


def map_gradient(learner, batch):
    learner.engine.load(**learner.state)
    learner.engine.select(batch)
    learner.objective.engine.differentiate(learner.objective.for_engine(batch), learner.survival)
    return learner.engine.gradient()


@pytest.mark.parametrize(
    "options, backend, loss",
    [
        (Options(), "jit", None),
        (Options(), "numpy", sharpened(4)),
        (Options(), "jit", find_loss(lambda found, wanted: -(wanted * found**3).sum(1))),
        (Options(reader="discocat", qubits="2"), "jit", find_loss("cross-entropy")),
        (Options(reader="tree-rule", ansatz="sim4"), "jit", find_loss("squared-error")),
    ],
)
def test_the_maps_gradient_matches_differences(options, backend, loss):
    learner = map_learner(options, backend, loss)
    gradient, weights = map_gradient(learner, np.arange(12)), learner.state["weights"]
    step = 1e-2 * np.random.default_rng(0).normal(size=len(weights)) / len(weights) ** 0.5

    def objective(at):
        angles = learner.angles(learner.state | {"weights": at})
        return learner.corpus.measure(learner.objective.loss, angles, learner.survival)["objective"]

    assert gradient @ step == pytest.approx((objective(weights + step) - objective(weights - step)) / 2, rel=2e-3)


@pytest.mark.parametrize("backend", ["jit", "numpy"])
def test_a_step_of_the_map_is_adam_on_the_penalised_loss(backend):
    learner, batch = map_learner(Options(), backend, None), np.array([7, 2])
    weights, moments = (learner.state[name].astype(float) for name in ("weights", "moments"))
    slopes = map_gradient(learner, batch) + learner.recipe.penalty / 12 * weights
    adam_update(weights, moments, slice(None), slopes, 3, 0.01 * learner.rates)
    learner.step(batch, 3, 0.01)
    np.testing.assert_allclose(learner.engine.weights, weights, atol=1e-7)
    np.testing.assert_allclose(learner.engine.moments, moments, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize("options", [{}, {"reader": "discocat", "angle_map": True}, {"reader": "cups", "qubits": "2"}])
def test_the_dev_set_gets_what_the_saved_model_gives(tmp_path, options):
    dev = [("The zebra plays an oboe.", "music"), ("Roses, which my sister prunes, grow.", "garden")]
    trainer = Trainer(
        Options(reader=options.get("reader"), qubits=options.get("qubits")), Settings(angle_map=True, epochs=3)
    )
    trainer.fit(trainer.labelled(TRAIN), trainer.labelled(dev)).save(tmp_path / "m")
    found = [each.probabilities for each in Model.load(tmp_path / "m").predict([text for text, _ in dev])]
    np.testing.assert_allclose(found, trainer.probabilities["dev"], atol=1e-6)
    seen = trainer.labelled(TRAIN)[:3]
    with_seen = Trainer(trainer.compiler.options, trainer.settings)
    with_seen.fit(trainer.labelled(TRAIN), seen)
    np.testing.assert_allclose(with_seen.probabilities["dev"], with_seen.probabilities["train"][:3], atol=1e-6)


def test_a_trained_layer_becomes_a_model_and_so_qasm(tmp_path):
    texts = ["Owls hunt mice.", "Foxes sleep.", "old herons"]
    layer = SentenceLayer(Compiler(ansatz="sim4"), texts).eval()
    layer.angles.data += torch.rand(len(layer.angles))
    layer.to_model(["no", "yes"]).save(tmp_path / "m")
    compiler = Compiler(model=tmp_path / "m")
    for text in [*texts, "Zebras sleep."]:
        weights = qasm_weights(*compiler.qasm_with_manifest(text))
        assert weights / weights.sum() == pytest.approx(layer([text])[0].tolist(), abs=1e-5)
    with pytest.raises(QnlpcError, match="from 2 to 2 different labels"):
        layer.to_model("abc")


def test_a_sweep_gives_each_setting_the_model_that_train_would():
    trials = sweep(TRAIN, grid={"angle_map": [None, False]}, seeds=1, settings=Settings(epochs=1), workers=Workers(1))
    assert [trial.model.definition.reader.name for trial in trials] == ["syntactic", "discocat"]
