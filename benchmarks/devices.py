"""What the default model costs and scores on devices, loops on Selene, and sampling speed against lambeq.

With no option, accuracy on emulators for the topics corpus of examples/corpora.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from statistics import fmean

from harness import compare, heading, lambeq_diagram, once, steady

from qnlpc import Compiler, DeviceSettings, Model, Options, Sampler, Sentence, Trainer
from qnlpc.grammars.jsonl import to_line
from qnlpc.model.prediction import Prediction, predict
from qnlpc.reporting import TolerantReporter

CORPORA = Path(__file__).parent.parent / "examples" / "corpora"
SHOTS = 8192
PRICED_REVIEWS = 100
TEN_WORDS = "old owls that hunt small mice sleep in dark barns"
# The ansatz, the level, the backend and the shots. With no ansatz, training picks the default model.
RUNS = [
    (None, 2, "H2-1LE", 1024),
    (None, 2, "fake_bogota", SHOTS),
    (None, 2, "fake_kingston", SHOTS),
    ("iqp", 3, "fake_bogota", SHOTS),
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


def accuracy(train: Path, dev: Path, test: Path) -> None:
    """A sentence that does not fit a device counts as wrong."""
    print("| Model | Backend | Shots | Correct | Correct on `jit` | Shots kept | Mean error of a probability |")
    print("|---|---|---|---|---|---|---|")
    models = {ansatz: _trained(ansatz, train, dev) for ansatz in (None, "iqp")}
    for ansatz, level, backend, shots in RUNS:
        compiler = Compiler(model=models[ansatz], level=level, reporter=TolerantReporter())
        sentences = list(compiler.read(test))
        exact = list(predict(compiler, sentences))
        made = list(predict(compiler, sentences, Sampler(compiler, backend, DeviceSettings(shots=shots))))
        kept = fmean(each.result.kept / each.result.shots for each in made)
        model = f"DisCoCat, `-O{level}`" if ansatz else "Default"
        scores = " | ".join(f"{_correct(some)} of {len(sentences)}" for some in (made, exact))
        print(f"| {model} | `{backend}` | {shots:,} | {scores} | {kept:.0%} | {_error(made, exact):.3f} |", flush=True)


def prices(folder: Path) -> None:
    """What a dry run quotes for the first test reviews, and what packing does to their results on a fake Heron."""
    compiler = Compiler(model=_trained(None, folder / "train.txt"))
    every = list(compiler.read(folder / "test.txt"))
    reviews = every[:PRICED_REVIEWS]

    def sampler(backend: str, shots: int, packing: bool) -> Sampler:
        return Sampler(compiler, backend, DeviceSettings(shots=shots, packing=packing))

    print("| Device | Reviews | Shots each | Alone | Packed | Programs | Times cheaper | Packed, for each review |")
    print("|---|---|---|---|---|---|---|---|")
    cases = [("H2-1", reviews, 200), ("H2-1", every, 200)]
    cases += [("fake_kingston", reviews, shots) for shots in (200, 2000, SHOTS)] + [("fake_miami", reviews, SHOTS)]
    for backend, some, shots in cases:
        alone, packed = (sampler(backend, shots, packing).estimate(some) for packing in (False, True))
        unit, ratio = packed.unit.split()[0], alone.cost / packed.cost
        figures = f"{alone.cost:,.1f} {unit} | {packed.cost:,.1f} {unit} | {packed.programs} | {ratio:.1f}"
        print(f"| `{backend}` | {len(some):,} | {shots:,} | {figures} | {packed.cost / len(some):.3g} {unit} |")

    exact = list(predict(compiler, reviews))
    print(
        f"\n| {PRICED_REVIEWS} reviews, {SHOTS:,} shots each | Correct | Mean error of a probability |\n|---|---|---|"
    )
    print(f"| Exact | {_correct(exact)} | |")
    for packing in (False, True):
        made = list(predict(compiler, reviews, sampler("fake_kingston", SHOTS, packing)))
        print(f"| `fake_kingston`, {'packed' if packing else 'alone'} | {_correct(made)} | {_error(made, exact):.3f} |")


def loops() -> None:
    """One DisCoCat sentence at -O3, with the untrained angles of three seeds."""
    print("| Seed | Kept without loops | Kept with loops | P(0) on Selene | P(0) on the JIT | HQC on Helios |")
    print("|---|---|---|---|---|---|")
    plain, looping = (DeviceSettings(shots=2000, repeat_until_success=repeat) for repeat in (False, True))
    for seed in range(3):
        compiler = Compiler(level=3, seed=seed)
        [exact] = compiler.run(TEN_WORDS)
        [lossy], [whole] = (Sampler(compiler, "selene", s).sample(TEN_WORDS, keep_empty=True) for s in (plain, looping))
        found = "{:.3f} [{:.3f}, {:.3f}]".format(whole.probabilities[0], *whole.interval[0])
        cost = Sampler(compiler, "Helios-1", looping).estimate(TEN_WORDS).cost
        print(f"| {seed} | {lossy.kept:,} | {whole.kept:,} | {found} | {exact.probabilities[0]:.3f} | {cost:,.0f} |")


def _trained(ansatz: str | None, *files: Path) -> Model:
    trainer = Trainer(Options(ansatz=ansatz))
    return trainer.fit(*map(trainer.labelled, files))


def _correct(made: list[Prediction]) -> int:
    return sum(each.label == each.sentence.label for each in made)


def _error(made: list[Prediction], exact: list[Prediction]) -> float:
    right = {each.sentence.line: each.probabilities for each in exact}
    return fmean(abs(each.probabilities - right[each.sentence.line]).max() for each in made)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    table = parser.add_mutually_exclusive_group()
    table.add_argument("--data", type=Path, help="accuracy for the train.txt, dev.txt and test.txt of this folder")
    table.add_argument("--reviews", type=Path, help="prices for the train.txt and test.txt of this folder")
    table.add_argument("--loops", action="store_true", help="repeat-until-success on Selene")
    table.add_argument("--speed", action="store_true", help="sampling speed against lambeq's TketModel")
    asked = parser.parse_args()
    if asked.reviews:
        prices(asked.reviews)
    elif asked.loops:
        loops()
    elif asked.speed:
        speed(list(Compiler().read(CORPORA / "topics-train.txt")))
    else:
        parts = ("train.txt", "dev.txt", "test.txt")
        accuracy(*(asked.data / part if asked.data else CORPORA / f"topics-{part}" for part in parts))


if __name__ == "__main__":
    main()
