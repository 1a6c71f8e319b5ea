"""CNM, NNQLM and QMWF-LM against BM25. Needs DATA/{trecqa,wikiqa}/{train,dev,test}.tsv.

A row is a question, an answer, and 0 or 1. The dev set chooses the epoch.
"""

import random
from pathlib import Path

import numpy as np
from common import parser, row, spread

from qnlpc import Layout, train
from qnlpc.corpus import read_corpus
from qnlpc.zoo import runs
from qnlpc.zoo.ranking import retriever, score_pairs

Rows = list[tuple[str, str, int]]
PUBLISHED = {
    "bm25": {},
    "qlm": {"trecqa": "0.678 / 0.726", "wikiqa": "0.512 / 0.515"},
    "cnm": {"trecqa": "0.770 / 0.859", "wikiqa": "0.675 / 0.686"},
    "nnqlm-1": {"trecqa": "0.679 / 0.753", "wikiqa": "0.546 / 0.557"},
    "nnqlm-2": {"trecqa": "0.759 / 0.825", "wikiqa": "0.650 / 0.659"},
    "qmwf-lm": {"trecqa": "0.752", "wikiqa": "0.695"},
}


def answerable(path: Path) -> Rows:
    """Shuffled, so that nothing can gain from the file's order."""
    rows = [(each.text, str(each.second), int(str(each.label))) for each in read_corpus(path, Layout(pairs=True))]
    answered = {question for question, _, right in rows if right}
    rows = [each for each in rows if each[0] in answered]
    return random.Random(0).sample(rows, len(rows))


options = parser(__doc__)
options.add_argument("--sets", nargs="+", default=["trecqa", "wikiqa"])
options.add_argument("--kinds", nargs="+", default=list(PUBLISHED))
options.add_argument("--seeds", type=int, default=3)
options.add_argument("--epochs", type=int, default=2)
arguments = options.parse_args()
for name in arguments.sets:
    training, dev, test = (answerable(arguments.data / name / f"{part}.tsv") for part in ("train", "dev", "test"))
    pairs, relevance = [each[:2] for each in test], [each[2] for each in test]
    for kind in arguments.kinds:
        rankers = (
            [retriever(kind)]
            if kind.startswith(("bm25", "qlm"))
            else (
                train(training, dev, kind=kind, vectors=arguments.vectors, epochs=arguments.epochs, seed=seed)
                for seed in range(arguments.seeds)
            )
        )
        rankings = [runs.of_pairs(pairs, score_pairs(ranker, pairs), relevance) for ranker in rankers]
        for both in (False, True):
            found = [runs.measure(*ranking, both=both) for ranking in rankings]
            maps, mrrs = ([each[measure] for each in found] for measure in ("map", "mrr"))
            figures = f"{spread(maps, '.3f')} / {np.mean(mrrs):.3f}"
            published = "" if both else PUBLISHED.get(kind, {}).get(name, "")
            row(f"`{kind}`", f"{name}, {found[0]['queries']} questions, MAP / MRR", figures, published)
