"""The small experiment of 2022 on Rotten Tomatoes reviews: trees with three qubits a wire and two IQP layers."""

import argparse
import random
from pathlib import Path

from baseline import accuracy, labelled, word_counts

import qnlpc

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, help="the folder of train.txt, dev.txt and test.txt")
folder = parser.parse_args().data
train, dev, test = (labelled(folder / f"{part}.txt") for part in ("train", "dev", "test"))

# The sentences of that run are not published, so these are drawn at random in its sizes.
rng = random.Random(0)
train, dev = rng.sample(train, min(216, len(train))), rng.sample(dev, min(35, len(dev)))
trainer = qnlpc.Trainer(qnlpc.Options(reader="tree-unibox", ansatz="iqp", qubits="3", layers=2))
model = trainer.fit(trainer.labelled(train), trainer.labelled(dev))
print("| Model | Dev | Test |\n|---|---|---|")
print(f"| Logistic regression on word counts | {word_counts(train, dev):.1%} | {word_counts(train, test):.1%} |")
print(f"| The 2022 setting | {trainer.scores['dev']['accuracy']:.1%} | {accuracy(model, test):.1%} |")
