"""TextTN and GQLM against logistic regression and word counting.

Needs DATA/sst2/{train,dev,test}.txt, and DATA/{mr,cr,subj,mpqa}/ with one file for each class. Those four are
cross-validated in ten folds, and a tenth of each fold's training part chooses the epoch.
"""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import accuracy, labelled, logistic_regression, parser, row

from qnlpc import train
from qnlpc.textfiles import read_text
from qnlpc.zoo.kind import words_of

Rows = list[tuple[str, str]]
PUBLISHED = {"mr": "82.2%", "cr": "85.7%", "subj": "95.3%", "mpqa": "90.4%", "sst2": "95.3% with BERT"}


def splits(folder: Path, folds: int) -> Iterator[tuple[Rows, Rows | None, Rows]]:
    if (folder / "train.txt").exists():
        yield labelled(folder / "train.txt"), labelled(folder / "dev.txt"), labelled(folder / "test.txt")
        return
    rows = labelled(folder)
    random.Random(0).shuffle(rows)
    for fold in range(folds):
        yield [each for i, each in enumerate(rows) if i % 10 != fold], None, rows[fold::10]


options = parser(__doc__, "sentence-transformers/all-mpnet-base-v2")
options.add_argument("--sets", nargs="*", default=list(PUBLISHED), help="the sets for TextTN")
options.add_argument("--folds", type=int, default=10, choices=range(1, 11), help="how many of the ten to run")
options.add_argument("--epochs", type=int, default=3)
options.add_argument("--lexicon", type=Path, help="for GQLM: lines of word, tab and valence, as in vader_lexicon.txt")
arguments = options.parse_args()
for name in arguments.sets:
    figures = []
    for training, dev, test in splits(arguments.data / name, arguments.folds):
        model = train(training, dev, kind="texttn", vectors=arguments.vectors, epochs=arguments.epochs, holdout=0.1)
        figures.append((accuracy(model, test), logistic_regression(training, test)))
    ours, baseline = np.mean(figures, 0)
    task = f"{name} accuracy, {len(figures)} split(s)"
    row("`texttn`", task, f"{ours:.1%}", PUBLISHED.get(name, ""), f"{baseline:.1%} logistic regression")

if arguments.lexicon:
    entries = [line.split("\t")[:2] for line in read_text(arguments.lexicon).strip().split("\n")]
    signs = {word: np.sign(float(valence)) for word, valence in entries if word.isalpha()}
    lexicon = [(word, "pos" if sign > 0 else "neg") for word, sign in signs.items()]
    # The first fold is the dev set, on which GQLM's settings were chosen.
    test, _, _ = next(splits(arguments.data / "mr", 1))
    counted = np.mean([(sum(signs.get(w, 0) for w in words_of(text)) > 0) == (label == "pos") for text, label in test])
    ours = accuracy(train(lexicon, kind="gqlm", vectors=arguments.vectors), test)
    row("`gqlm`", "mr accuracy", f"{ours:.1%}", "62.9% on OMD", f"{counted:.1%} counting the lexicon's words")
