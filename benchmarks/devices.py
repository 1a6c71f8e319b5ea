"""Sampling speed against lambeq's TketModel, and the accuracy on emulators of a model trained on the JIT.

python benchmarks/devices.py [--data FOLDER]

FOLDER holds train.txt, dev.txt and test.txt. The default is the topics corpus of examples/corpora.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Collection
from pathlib import Path

from harness import compare, heading, lambeq_diagram, once, steady

from qnlpc import Compiler, DeviceSettings, Model, Options, Sampler, Sentence, Trainer
from qnlpc.grammars.jsonl import to_line
from qnlpc.model.prediction import Prediction, predict
from qnlpc.reporting import TolerantReporter

CORPORA = Path(__file__).parent.parent / "examples" / "corpora"
SHOTS = 8192
RUNS: list[tuple[str, str, int, dict[str, object]]] = [
    ("H2-1LE", "`-O2`", 1024, {"level": 2}),
    ("fake_bogota", "`-O0`", SHOTS, {"level": 0}),
    ("fake_bogota", "`-O0` with qubit reuse", SHOTS, {"passes": "reuse-qubits"}),
    ("fake_bogota", "`-O3`", SHOTS, {"level": 3}),
]


def speed(sentences: list[Sentence]) -> None:
    """One pass over the training set, as each step of SPSA makes twice. Imports and parsing are left out of both."""
    from lambeq import AtomicType, IQPAnsatz, RemoveCupsRewriter, TketModel
    from pytket.extensions.qiskit import AerBackend

    ansatz = IQPAnsatz({AtomicType.NOUN: 1, AtomicType.SENTENCE: 1}, n_layers=1, n_single_qubit_params=3)
    diagrams = [lambeq_diagram(json.loads(to_line(sentence.parse.pregroup))) for sentence in sentences]
    circuits = [ansatz(RemoveCupsRewriter()(diagram)) for diagram in diagrams]
    sampler = Sampler(Compiler(), "aer", DeviceSettings(shots=SHOTS))
    first = once(lambda: list(sampler.sample(sentences)))
    ours = steady(lambda: list(sampler.sample(sentences)))
    heading()
    backend = AerBackend()
    for level in (2, 0):
        config = {"backend": backend, "compilation": backend.default_compilation_pass(level), "shots": SHOTS}
        model = TketModel.from_diagrams(circuits, backend_config=config)
        model.initialise_weights()
        model(circuits[:2])
        theirs = min(once(lambda model=model: model(circuits)) for _ in range(2))
        peer, job = f"TketModel, pytket level {level}", f"{len(sentences)} sentences, {SHOTS:,} shots, Aer"
        compare(job, ours, peer, theirs)
        if level == 2:
            compare("the same, first call (compiles each shape)", first, peer, theirs)


def accuracy(model: Model, test: list[Sentence]) -> None:
    """A sentence that does not fit a device counts as wrong."""
    exact = {p.sentence.line: p for p in predict(Compiler(model=model), test)}
    print("| Backend | Level | Shots | Sentences run | Correct | Shots kept | Mean error of a probability |")
    print("|---|---|---|---|---|---|---|")
    print(f"| `jit` | | exact | {_correct(exact.values(), test)} | | |")
    for backend, label, shots, options in RUNS:
        compiler = Compiler(model=model, reporter=TolerantReporter(), **options)
        made = list(predict(compiler, test, Sampler(compiler, backend, DeviceSettings(shots=shots))))
        kept = sum(p.result.kept for p in made)
        error = sum(abs(p.probabilities - exact[p.sentence.line].probabilities).max() for p in made)
        means = f"{kept / shots / len(made):.1%} | {error / len(made):.3f}" if made else "|"
        print(f"| `{backend}` | {label} | {shots:,} | {_correct(made, test)} | {means} |", flush=True)


def _correct(made: Collection[Prediction], test: list[Sentence]) -> str:
    return f"{len(made)} | {sum(p.label == p.sentence.label for p in made)} of {len(test)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path)
    data, trainer = parser.parse_args().data, Trainer(Options(ansatz="iqp"))
    train, dev, test = (
        trainer.labelled(data / f"{part}.txt" if data else CORPORA / f"topics-{part}.txt")
        for part in ("train", "dev", "test")
    )
    accuracy(trainer.fit(train, dev), test)
    print()
    speed(train)


if __name__ == "__main__":
    main()
