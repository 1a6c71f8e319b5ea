"""Sampling speed against lambeq's TketModel, and the accuracy on emulators of a model trained on the JIT.

python benchmarks/devices.py --data FOLDER    (FOLDER holds the MC task's train.txt, dev.txt and test.txt)
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from harness import compare, heading, lambeq_diagram, once, steady

from qnlpc import Compiler, DeviceSettings, Reporter, Sampler, Sentence, Trainer
from qnlpc.grammars.jsonl import to_line
from qnlpc.model.prediction import predict

SHOTS = 8192
RUNS: list[tuple[str, str, int, dict[str, object]]] = [
    ("H2-1LE", "-O2", 1024, {"level": 2}),
    ("fake_bogota", "-O0", SHOTS, {"level": 0}),
    ("fake_bogota", "-O0 with qubit reuse", SHOTS, {"passes": "reuse-qubits"}),
    ("fake_bogota", "-O3", SHOTS, {"level": 3}),
]


class Tolerant(Reporter):
    def failed(self, error: Exception) -> None:
        """A sentence that does not fit is counted, as wrong."""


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


def accuracy(trainer: Trainer, data: Path) -> None:
    model = trainer.fit(trainer.labelled(data / "train.txt"), trainer.labelled(data / "dev.txt"))
    test = trainer.labelled(data / "test.txt")
    exact = {p.sentence.line: p for p in predict(Compiler(model=model), test)}
    print("\n| Backend | Level | Shots | Sentences run | Correct | Shots kept | Mean error of a probability |")
    print("|---|---|---|---|---|---|---|")
    correct = sum(p.label == p.sentence.label for p in exact.values())
    print(f"| jit | | exact | {len(exact)} | {correct} of {len(test)} ({correct / len(test):.1%}) | | |")
    for backend, label, shots, options in RUNS:
        compiler = Compiler(model=model, reporter=Tolerant(), **options)
        made = list(predict(compiler, test, Sampler(compiler, backend, DeviceSettings(shots=shots))))
        correct = sum(p.label == p.sentence.label for p in made)
        kept = sum(p.result.kept for p in made) / shots / max(1, len(made))
        error = sum(abs(p.probabilities - exact[p.sentence.line].probabilities).max() for p in made) / max(1, len(made))
        print(
            f"| {backend} | {label} | {shots:,} | {len(made)} | {correct} of {len(test)} ({correct / len(test):.1%}) "
            f"| {kept:.1%} | {error:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", choices=["speed", "accuracy"])
    arguments, trainer = parser.parse_args(), Trainer()
    if arguments.only != "accuracy":
        speed(trainer.labelled(arguments.data / "train.txt"))
    if arguments.only != "speed":
        accuracy(trainer, arguments.data)
