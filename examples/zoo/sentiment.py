"""TextTN, waves and GQLM against logistic regression and word counting.

Needs DATA/sst2/{train,dev,test}.txt, DATA/trec/{train,test}.txt, and DATA/{mr,cr,subj,mpqa}/ with one file for each
class. Those four are cut into ten folds. Settings were chosen on the first, so the others are the test.
"""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import MINILM, accuracy, labelled, logistic_regression, parser, row

from qnlpc import train
from qnlpc.textfiles import read_text
from qnlpc.zoo.kind import words_of

Rows = list[tuple[str, str]]
PUBLISHED = {"mr": "82.2%", "cr": "85.7%", "subj": "95.3%", "mpqa": "90.4%"}


def splits(folder: Path, folds: range) -> Iterator[tuple[Rows, Rows | None, Rows]]:
    if (folder / "train.txt").exists():
        dev = labelled(folder / "dev.txt") if (folder / "dev.txt").exists() else None
        yield labelled(folder / "train.txt"), dev, labelled(folder / "test.txt")
        return
    rows = labelled(folder)
    random.Random(0).shuffle(rows)
    for fold in folds:
        yield [each for i, each in enumerate(rows) if i % 10 != fold], None, rows[fold::10]


options = parser(__doc__, "FacebookAI/roberta-base")
options.add_argument("--kinds", nargs="+", default=["texttn", "waves"])
options.add_argument("--sets", nargs="*", default=[*PUBLISHED, "sst2", "trec"])
options.add_argument("--folds", type=int, default=9, choices=range(1, 10), help="how many of the nine to run")
options.add_argument("--epochs", type=int, default=4)
options.add_argument("--lexicon-vectors", default=MINILM, help=f"for GQLM (default: {MINILM})")
options.add_argument("--lexicon", type=Path, help="for GQLM: lines of word, tab and valence, as in vader_lexicon.txt")
arguments = options.parse_args()
for name in arguments.sets:
    parts = list(splits(arguments.data / name, range(1, 1 + arguments.folds)))
    baseline = np.mean([logistic_regression(training, test) for training, _, test in parts])
    for kind in arguments.kinds:
        settings = {"kind": kind, "vectors": arguments.vectors, "epochs": arguments.epochs, "holdout": 0}
        ours = np.mean([accuracy(train(training, dev, **settings), test) for training, dev, test in parts])
        task, published = f"{name} accuracy, {len(parts)} split(s)", PUBLISHED.get(name, "") * (kind == "texttn")
        row(f"`{kind}`", task, f"{ours:.1%}", published, f"{baseline:.1%} logistic regression")

if arguments.lexicon:
    entries = [line.split("\t")[:2] for line in read_text(arguments.lexicon).strip().split("\n")]
    signs = {word: np.sign(float(valence)) for word, valence in entries if word.isalpha()}
    lexicon = [(word, "pos" if sign > 0 else "neg") for word, sign in signs.items()]
    # The first fold is the dev set, on which GQLM's settings were chosen.
    test, _, _ = next(splits(arguments.data / "mr", range(1)))
    counted = np.mean([(sum(signs.get(w, 0) for w in words_of(text)) > 0) == (label == "pos") for text, label in test])
    ours = accuracy(train(lexicon, kind="gqlm", vectors=arguments.lexicon_vectors), test)
    row("`gqlm`", "mr accuracy", f"{ours:.1%}", "62.9% on OMD", f"{counted:.1%} counting the lexicon's words")
