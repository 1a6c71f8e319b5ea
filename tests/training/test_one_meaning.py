"""However a model is defined, every way of using it gives the same probabilities."""

import json
from itertools import product

import numpy as np
import pytket
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import qasm_weights, tket_weights
from own_parts import Backwards, Overrotate, Star, Stem

from qnlpc import Compiler, Model, Options, SentenceLayer, Settings, Trainer, write_folder
from qnlpc.grammars.readers import READERS
from qnlpc.passes.ansatz import ANSATZE

TEXTS = [" ".join(words) for words in product(["Owls", "The fox"], ["hunted", "saw"], ["mice.", "a frog."])]
TEXTS += ["old owls", "Wait here."]
CIRCUIT_ANSATZE = [name for name in ANSATZE.builtin if ANSATZE.load(name).makes_circuits]
PASSES = [
    None,
    "remove-swaps,bend-cups,zx,reuse-qubits",
    "bend-cups,sim4,peephole,multiply-words",
    ["bend-cups", Stem(), "zx"],
    [Star(axis="rx"), Overrotate()],
    ["remove-snakes,bend-cups,zx", Overrotate(0.5), "peephole,reuse-qubits"],
]


@settings(max_examples=40)
@given(
    reader=st.sampled_from([*READERS.builtin, Backwards()]),
    ansatz=st.sampled_from([None, *CIRCUIT_ANSATZE, Star(layers=2)]),
    rewrite=st.sampled_from([None, "determiner", "default-rewrites,curry", Stem(2)]),
    level=st.integers(0, 3),
    classes=st.integers(2, 4),
    passes=st.sampled_from(PASSES),
)
def test_every_use_of_a_model_agrees(tmp_path_factory, reader, ansatz, rewrite, level, classes, passes):
    folder, names_an_ansatz = tmp_path_factory.mktemp("model"), passes in (PASSES[2], PASSES[4])
    options = Options(reader=reader, ansatz=None if names_an_ansatz else ansatz, rewrite=rewrite)
    trainer = Trainer(options, Settings(epochs=2, restarts=1, learning_rate=0.3), passes=passes, level=level)
    trained = trainer.fit(trainer.labelled([(text, row % classes) for row, text in enumerate(TEXTS)]))
    expected = trainer.probabilities["train"]

    def check(rows, some=slice(None), atol=1e-7):
        weights = np.array([row[:classes] for row in rows])
        np.testing.assert_allclose(weights / weights.sum(1, keepdims=True), expected[some], atol=atol)

    trained.save(folder / "model")
    model = Model.load(folder / "model", classes=[Backwards, Overrotate, Star, Stem])
    assert model.definition == trained.definition
    compiler = Compiler(model=model, level=level)
    for each in (trained, model):
        check(prediction.probabilities for prediction in each.predict(TEXTS))
    check((result.probabilities for result in compiler.run(TEXTS[::-1], "numpy")), slice(None, None, -1))
    check(SentenceLayer(compiler, TEXTS[3:]).eval()(TEXTS).detach().numpy(), atol=1e-4)

    few = slice(-3, None)
    check((qasm_weights(*compiler.qasm_with_manifest(text)) for text in TEXTS[few]), few)
    write_folder(Compiler(model=model, passes=passes, level=level), TEXTS[few], folder / "tket", emit="tket")
    entries = json.loads((folder / "tket/manifest.json").read_text())["sentences"]
    circuits = [pytket.Circuit.from_dict(json.loads((folder / "tket" / each["file"]).read_text())) for each in entries]
    check(map(tket_weights, circuits, entries), few)
