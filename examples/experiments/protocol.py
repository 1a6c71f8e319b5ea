"""What the three experiments share: the published SPSA set-up, and a table over seeds."""

import argparse
import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from qnlpc import Compiler, DeviceSettings, Model, Sampler, Settings, Trainer, read_corpus, train
from qnlpc.model.prediction import predict
from qnlpc.noise import Noise
from qnlpc.reporting import TolerantReporter

SHOTS, ITERATIONS = 8192, 100
Pairs = Sequence[tuple[str, str]]
Errors = list[float]


def arguments(description: str | None, devices: Sequence[str], *, data: bool = True) -> argparse.Namespace:
    """`devices` are the recordings of the machines that the published experiment ran on."""
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("--data", type=Path, required=True, help="the folder of train.txt and test.txt")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--noise", nargs="*", default=devices, help="also run under the noise of these devices")
    return parser.parse_args()


def read(path: Path) -> Pairs:
    return [(example.text, str(example.label)) for example in read_corpus(path)]


def lorenz_labels(pairs: Pairs) -> Pairs:
    """Lorenz et al. read the label 1 from outcome 0."""
    return [(text, "0" if label == "1" else "1") for text, label in pairs]


def bits(probabilities: Any, targets: Any) -> Any:
    return -(targets * np.log2(np.maximum(probabilities, 1e-9))).sum(1)


def error(model: Model, pairs: Pairs, seed: int | None = None, **compiling: Any) -> float:
    """With a seed, from shots; otherwise exact. A sentence with no surviving shot counts as an error."""
    compiler = Compiler(model=model, reporter=TolerantReporter(), **compiling)
    sampler = None if seed is None else Sampler(compiler, "jit", DeviceSettings(shots=SHOTS, shot_seed=seed))
    predictions = predict(compiler, compiler.parse([text for text, _ in pairs]), sampler)
    return 1 - sum(each.label == pairs[each.sentence.line - 1][1] for each in predictions) / len(pairs)


def published(training: Pairs, test: Pairs, seed: int, noise: Noise | None, *, gain: float, **options: Any) -> Errors:
    """Uniform first angles, clipped SPSA on shots, and the last iterate. Unseen words keep random angles."""
    settings = Settings(
        optimizer="spsa(c=0.1, clip=true)",
        learning_rate=gain,
        epochs=ITERATIONS,
        spread=math.pi,
        word_dropout=0,
        seed=seed,
    )
    sampler = partial(Sampler, backend="jit", settings=DeviceSettings(shots=SHOTS, shot_seed=seed))
    trainer = Trainer(settings=settings, sampler=sampler, level=1, noise=noise, keep_last=True, **options)
    model = trainer.fit(trainer.labelled(training))
    return [error(model, pairs, seed, level=1, noise=noise) for pairs in (training, test)]


def default(training: Pairs, test: Pairs, seed: int, noise: Noise | None, **options: Any) -> Errors:
    model = train(training, seed=seed, noise=noise, **options)
    return [error(model, pairs, noise=noise) for pairs in (training, test)]


def report(runs: dict[str, Callable[[int, Noise | None], Errors]], test: Pairs, given: argparse.Namespace) -> None:
    print(f"| Set-up, mean ± s.d. of {given.seeds} seeds | Noise | Training error | Test error |\n|---|---|---|---|")
    for (name, run), noise in product(runs.items(), [None, *map(Noise, given.noise)]):
        errors = 100 * np.array([run(seed, noise) for seed in range(given.seeds)])
        cells = [f"{mean:.1f} ± {sd:.1f}%" for mean, sd in zip(errors.mean(0), errors.std(0))]
        print(f"| {name} | {noise.name if noise else 'none'} | {' | '.join(cells)} |", flush=True)
    labels = [label for _, label in test]
    print(f"| Always the commonest test label | | | {1 - max(map(labels.count, labels)) / len(labels):.1%} |")
