"""Spearman correlation of overlaps with human judgements: SimLex-999's words, and the ellipsis sets' sentences."""

import argparse
import csv
import random
from collections import defaultdict
from pathlib import Path

import numpy as np

from qnlpc import Compiler
from qnlpc.model.vectors import load_vectors
from qnlpc.similarity import Fitting, make_pairs, overlaps, spearman, train_pairs, train_words
from qnlpc.similarity.cooccurrence import count_neighbours

SETS = {
    "SimLex-999": ("simlex999/SimLex-999.txt", "word1", "word2", "SimLex999"),
    "ELLSIM": ("ellipsis/ELLSIM.txt", "sent1", "sent2", "score"),
    "ELLDIS": ("ellipsis/ELLDIS.txt", "sent1", "sent2", "score"),
}
SEEDS = range(3)
CIRCUITS = {"reader": "spiders", "ansatz": "sim14", "qubits": "4", "layers": 2}
TENSORS = {"reader": "spiders", "ansatz": "tensor", "dimensions": "256"}
# One step too small to move anything: the words stay where their vectors put them.
UNTRAINED = {"epochs": 1, "learning_rate": 1e-12}


def judged(path, first, second, score):
    """Each pair with the mean of its ratings."""
    ratings = defaultdict(list)
    with open(path, newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            ratings[row[first], row[second]].append(float(row[score]))
    return [(*pair, np.mean(scores)) for pair, scores in ratings.items()]


def model_overlaps(model, rows):
    compiler = Compiler(model=model)
    return [value for _, value in overlaps(compiler, make_pairs(compiler, rows))]


def cosines(vectors, rows):
    sums = np.array([[sum(vectors[word] for word in text.split()) for text in row[:2]] for row in rows])
    return (sums[:, 0] * sums[:, 1]).sum(1) / np.maximum(np.linalg.norm(sums, axis=2).prod(1), 1e-30)


def trained(options, rows, **fitting):
    """A model from each seed."""
    compiler = Compiler(**options)
    pairs = make_pairs(compiler, rows)
    return [train_pairs(compiler, pairs, fitting=Fitting(seed=seed, **fitting)) for seed in SEEDS]


def report(name, label, rows, models, baseline):
    scores = [score for _, _, score in rows]
    found = [spearman(model_overlaps(model, rows), scores) for model in models]
    ours = f"{np.mean(found):.2f} ± {np.std(found, ddof=1):.2f}"
    print(f"| {name} | {label} | {len(rows)} | {ours} | {spearman(baseline, scores):.2f} |", flush=True)


def from_vectors(name, rows, source):
    vectors = load_vectors(source, {word for row in rows for text in row[:2] for word in text.split()})
    for label, options in [("tensors", TENSORS), ("circuits", CIRCUITS)]:
        models = trained(options, rows, vectors=source, **UNTRAINED)
        report(name, f"{label} from vectors", rows, models, cosines(vectors, rows))
    if " " in rows[0][0]:
        rows = random.Random(0).sample(rows, len(rows))
        train, test = rows[len(rows) // 4 :], rows[: len(rows) // 4]
        models = trained(CIRCUITS, train, vectors=source, learning_rate=0.01, epochs=50)
        report(name, "circuits trained on the other pairs", test, models, cosines(vectors, test))


def from_counts(rows, texts, most_words=4000):
    """The baseline is the cosine of two words' rows of positive pointwise mutual information."""
    words, pairs, counts = count_neighbours(texts, most_words, 5)
    fittings = [Fitting(epochs=10, batch_size=8192, seed=seed) for seed in SEEDS]
    models = [train_words(Compiler(**CIRCUITS), texts, fitting, most_words=most_words) for fitting in fittings]
    table = np.zeros((len(words), len(words)), np.float32)
    table[*pairs.T] = table[*pairs.T[::-1]] = counts
    expected = np.outer(table.sum(0), table.sum(0)) / table.sum()
    information = dict(zip(words, np.log(np.maximum(1, table / np.maximum(expected, 1e-30)))))
    known = {box.name for box in models[0].vocabulary.slots}
    rows = [row for row in rows if known.issuperset(row[:2])]
    report("SimLex-999", "circuits from counts", rows, models, cosines(information, rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds simlex999/ and ellipsis/")
    parser.add_argument("--vectors", default="google-bert/bert-base-uncased")
    parser.add_argument("--corpus", type=Path, nargs="*", default=[], help="text to count co-occurrences in")
    args = parser.parse_args()
    sets = {name: judged(args.data / path, *columns) for name, (path, *columns) in SETS.items()}
    print("| Set | Model | Pairs | Spearman | Cosine baseline |\n|---|---|---|---|---|")
    for name, rows in sets.items():
        from_vectors(name, rows, args.vectors)
    if args.corpus:
        lines = [line for path in args.corpus for line in path.read_text(errors="replace").split("\n")]
        from_counts(sets["SimLex-999"], lines)
