"""Test accuracy of readers with their default settings, beside logistic regression on tf-idf."""

import argparse
import gc
from pathlib import Path
from statistics import fmean

from baseline import accuracy, labelled, tf_idf

import qnlpc

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folders", type=Path, nargs="+", help="each holds train.txt and test.txt")
parser.add_argument("--readers", nargs="+", default=["syntactic", "sequential"])
parser.add_argument("--encoder", help="a Hugging Face model, which gives the words their vectors")
parser.add_argument("--seeds", type=int, default=1)
args = parser.parse_args()
# As the command does: the collector would scan the millions of small tuples of the IR over and over.
gc.set_threshold(500_000, 20, 100)
tasks = [(labelled(folder / "train.txt"), labelled(folder / "test.txt")) for folder in args.folders]


def row(name, scores):
    print(f"| {name} |", *(f"{score:.1%} |" for score in scores), flush=True)


def mean_accuracy(reader, train, test):
    models = (qnlpc.train(train, reader=reader, encoder=args.encoder, seed=seed) for seed in range(args.seeds))
    return fmean(accuracy(model, test) for model in models)


print("| Model |", *(f"{folder.name} |" for folder in args.folders))
print("|---|" + "---|" * len(tasks))
row("Logistic regression on tf-idf", [tf_idf(*task) for task in tasks])
for reader in args.readers:
    row(f"`{reader}`", [mean_accuracy(reader, *task) for task in tasks])
