"""Every reader on Rotten Tomatoes reviews, each with its default settings, and the small experiment of 2022."""

import argparse
import gc
import random
from pathlib import Path
from time import process_time

from baseline import accuracy, labelled, word_counts

import qnlpc

TREES = "tree-unibox tree-rule tree-type tree-height tree-balanced stairs"
READERS = f"syntactic sequential {TREES} cups spiders discocirc discocat 2022"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, help="the folder of train.txt, dev.txt and test.txt")
parser.add_argument("--readers", nargs="+", default=READERS.split())
args = parser.parse_args()
# As the command does: the collector would scan the millions of small tuples of the IR over and over.
gc.set_threshold(500_000, 20, 100)
train, dev, test = (labelled(args.data / f"{part}.txt") for part in ("train", "dev", "test"))


def baseline(examples, held):
    scores = f"{word_counts(examples, held):.1%} | {word_counts(examples, test):.1%}"
    print(f"| logistic regression, {len(examples):,} reviews | {scores} | |", flush=True)


print("| Model | Dev | Test | CPU seconds |\n|---|---|---|---|")
baseline(train, dev)
for reader in args.readers:
    start = process_time()
    if reader == "2022":
        # The sentences of that run are not published, so these are drawn at random in its sizes.
        rng = random.Random(0)
        few, held = rng.sample(train, min(216, len(train))), rng.sample(dev, min(35, len(dev)))
        baseline(few, held)
        trainer = qnlpc.Trainer(qnlpc.Options(reader="tree-unibox", ansatz="iqp", qubits="3", layers=2))
    else:
        few, held, trainer = train, dev, qnlpc.Trainer(qnlpc.Options(reader=reader))
    model = trainer.fit(trainer.labelled(few), trainer.labelled(held))
    scores = f"{trainer.scores['dev']['accuracy']:.1%} | {accuracy(model, test):.1%}"
    print(f"| {reader} | {scores} | {process_time() - start:.0f} |", flush=True)
