"""The default model under a device's noise: accuracy from few shots, agreement with Aer, mitigation and training."""

import argparse
import timeit
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
from harness import compare, heading

from qnlpc import Compiler, DeviceSettings, Model, Sampler, Sentence, train
from qnlpc.backends.devices import Device, open_device
from qnlpc.backends.devices.aer import recorded_noise, used_qubits
from qnlpc.backends.devices.shapes import Shapes
from qnlpc.backends.planning.routine import plan_noisy
from qnlpc.evaluation import Evaluator
from qnlpc.ir.support.collector import collector_paused
from qnlpc.noise import Noise
from qnlpc.sampling.settling import schedule

SHOTS, SEEDS, DRAWS = 200, range(3), 10
IBM, QUANTINUUM, OLD_IBM = "fake_kingston", "fake_H2-1", "fake_bogota"


@cache
def device_named(name: str) -> Device:
    """Each shape is routed once for the whole benchmark."""
    device = open_device(name)
    vars(device)["fit"] = cache(device.fit)
    return device


def probabilities(results: Iterable[Any]) -> Any:
    return np.array([result.probabilities for result in results])


def accuracy(model: Model, results: Iterable[Any]) -> float:
    return float(np.mean([model.task.answer(each.probabilities) == each.sentence.label for each in results]))


def drawn(compiler: Compiler, reviews: Sequence[Sentence], **settings: Any) -> list[list[Any]]:
    """Several runs whose shots the JIT draws, from circuits that are planned once."""
    sampler = Sampler(compiler, "jit", DeviceSettings(**settings))
    sampler.expect(DRAWS)
    return [list(sampler.sample(reviews)) for _ in range(DRAWS)]


def price(compiler: Compiler, device: Device, samples: Sequence[Any], ends: Sequence[int]) -> float:
    """What the real machine would charge for rounds that end at these shots."""
    total = 0.0
    for before, after in zip([0, *ends], ends):
        if going := [each.sentence for each in samples if each.shots > before]:
            total += Sampler(compiler, device, DeviceSettings(shots=after - before)).estimate(going).cost
    return total


def shots(model: Model, reviews: Sequence[Sentence]) -> None:
    def row(backend: str, most: int, early: bool, runs: Sequence[Sequence[Any]], cost: str = "") -> None:
        score, taken = np.mean([accuracy(model, run) for run in runs]), np.mean([[s.shots for s in r] for r in runs])
        print(
            f"| `{backend}` | {most:,}{', stopping early' * early} | {score:.1%} | {taken:,.0f} | {cost} |", flush=True
        )

    ideal = Compiler(model=model)
    print("| Backend | Shots | Accuracy | Mean shots a review | Price for all reviews |\n|---|---|---|---|---|")
    print(f"| `jit` | exact | {accuracy(model, ideal.run(reviews)):.1%} | | |")
    for device in map(device_named, (IBM, QUANTINUUM)):
        for early in (False, True):
            run = list(Sampler(ideal, device, DeviceSettings(shots=SHOTS, stop_early=early)).sample(reviews))
            cost = price(ideal, device, run, schedule(SHOTS) if early else [SHOTS])
            row(device.name, SHOTS, early, [run], f"{cost:,.0f} {device.unit}")
    noisy, name = Compiler(model=model, noise=device_named(IBM)), f"jit --noise {IBM}"
    for most, early in product((SHOTS, 10 * SHOTS), (False, True)):
        row(name, most, early, drawn(noisy, reviews, shots=most, stop_early=early))


def by_aer(compiler: Compiler, device: Device, reviews: Sequence[Sentence]) -> tuple[Any, float]:
    """The probabilities, and the time of the simulation alone. One call binds all reviews of each shape."""
    from qiskit_aer import AerSimulator

    shapes, programs, groups = Shapes(device), {}, defaultdict(list)
    for number, review in enumerate(reviews):
        (program, _), angles = shapes.fit(compiler.circuit(review))
        programs[id(program)] = program
        groups[id(program)].append((number, angles))
    circuits, bindings, read = [], [], []
    for key, program in programs.items():
        numbers, angles = zip(*groups[key])
        (qubit,), columns = device.measured_qubits(program), np.transpose(angles)
        circuits.append(program.remove_final_measurements(inplace=False))
        circuits[-1].save_probabilities([qubit])
        bindings.append({parameter: columns[parameter.index].tolist() for parameter in program.parameters})
        read += [(number, qubit) for number in numbers]
    noise = recorded_noise(device.backend.target, frozenset().union(*map(used_qubits, circuits)))
    readouts = {each["gate_qubits"][0][0]: each for each in noise.to_dict()["errors"] if each["type"] == "roerror"}
    simulator = AerSimulator(method="density_matrix", noise_model=noise, max_parallel_threads=1)
    start = process_time()
    results = simulator.run(circuits, shots=1, parameter_binds=bindings).result().results
    seconds, found = process_time() - start, np.zeros((len(reviews), 2))
    for (number, qubit), result in zip(read, results, strict=True):
        found[number] = np.dot(result.data.probabilities, readouts[qubit]["probabilities"])
    return found, seconds


def against_aer(model: Model, reviews: Sequence[Sentence]) -> float:
    """Print the times, and return the largest difference."""
    device = device_named(IBM)
    list(Compiler(model=model, noise=device).run(reviews))  # This routes the shapes, and compiles the kernels.
    plan_noisy.cache_clear()
    with collector_paused():
        start = process_time()
        expected, simulating = by_aer(Compiler(model=model), device, reviews)
        middle, compiler = process_time(), Compiler(model=model, noise=device)
        found = probabilities(compiler.run(reviews, threads=1))
        end = process_time()
    evaluator = Evaluator(threads=1)
    for review in reviews:
        evaluator.add(compiler.network(review))
    engine = evaluator.bind(compiler.angles.of)
    evaluating = min(timeit.repeat(engine.evaluate, timer=process_time, number=1))
    compare(f"Evaluating {len(reviews):,} noisy circuits", evaluating, "Aer's density matrices", simulating)
    compare("the same, with making and planning them", end - middle, "the same, with making them", middle - start)
    return float(abs(found - expected).max())


def mitigation(model: Model, reviews: Sequence[Sentence]) -> None:
    compiler, reviews = Compiler(model=model), reviews[::4]
    truth = probabilities(compiler.run(reviews))
    print(f"| Backend | `--mitigate` | Mean error of a probability, in {len(reviews)} reviews ", end="")
    print("| Intervals that hold the exact value | Their mean width | Price |\n|---|---|---|---|---|---|")
    for name, methods in [(IBM, [None, "readout", "zne", "both"]), (QUANTINUUM, [None, "both"])]:
        for method in methods:
            sampler = Sampler(compiler, device_named(name), DeviceSettings(mitigate=method))
            samples, planned = list(sampler.sample(reviews)), sampler.estimate(reviews)
            low, high = np.moveaxis([each.interval for each in samples], -1, 0)
            print(
                f"| `{name}` | {method or ''} | {abs(probabilities(samples) - truth).mean():.4f} "
                f"| {((low <= truth) & (truth <= high)).mean():.0%} | {(high - low).mean():.3f} "
                f"| {planned.cost:,.0f} {planned.unit} |",
                flush=True,
            )


def training(corpus: Path, path: Path) -> None:
    plain = [train(corpus, seed=seed) for seed in SEEDS]
    reviews = list(Compiler(model=plain[0]).read(path))
    print(f"| Noise | Trained | Accuracy under that noise | From {SHOTS} shots |\n|---|---|---|---|")
    for noise in map(Noise, (IBM, QUANTINUUM, OLD_IBM)):
        aware = [train(corpus, seed=seed, noise=noise) for seed in SEEDS]
        for how, models in [("without noise", plain), ("with `--noise`", aware)]:
            compilers = [Compiler(model=model, noise=noise) for model in models]
            exact = np.mean([accuracy(model, each.run(reviews)) for model, each in zip(models, compilers)])
            runs = [run for each in compilers for run in drawn(each, reviews, shots=SHOTS)]
            sampled = np.mean([accuracy(plain[0], run) for run in runs])
            print(f"| `{noise.name}` | {how} | {exact:.1%} | {sampled:.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["shots", "aer", "mitigation", "training"])
    parser.add_argument("--data", type=Path, required=True, help="the folder of train.txt, dev.txt and test.txt")
    parser.add_argument("--on", choices=["dev", "test"], default="test")
    asked = parser.parse_args()
    corpus, path = asked.data / "train.txt", asked.data / f"{asked.on}.txt"
    if asked.table == "training":
        return training(corpus, path)
    model = train(corpus)
    compiler = Compiler(model=model)
    if asked.table != "aer":
        return (shots if asked.table == "shots" else mitigation)(model, list(compiler.read(path)))
    heading()
    difference = max(against_aer(model, list(compiler.read(each))) for each in (path, corpus))
    return print(f"\nThe largest difference between the two, in any probability, is {difference:.1e}.")


if __name__ == "__main__":
    main()
