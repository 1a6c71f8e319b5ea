"""TextTN on a frozen encoder, against a linear head on the same. Needs DATA/{sst2,sst5}/{train,dev,test}.txt.

The linear head is logistic regression on the mean of a text's word vectors. The dev set chooses its
regularisation, and TextTN's epoch.
"""

import numpy as np
from common import MINILM, accuracy, labelled, parser, row, spread
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from qnlpc import train
from qnlpc.frontend.encoder import open_encoder
from qnlpc.zoo.kind import words_of

Rows = list[tuple[str, str]]
PUBLISHED = {"sst2": "95.3%", "sst5": "54.8%"}


def encoded(rows: Rows) -> tuple[np.ndarray, list[str]]:
    vectors = open_encoder(arguments.encoder).vectors([words_of(text) for text, _ in rows])
    return np.array([each.mean(0, dtype=np.float32) for each in vectors]), [label for _, label in rows]


def linear_head(*parts: Rows) -> float:
    found = list(map(encoded, parts))
    scaler = StandardScaler().fit(found[0][0])
    training, dev, test = ((scaler.transform(features), labels) for features, labels in found)
    heads = [LogisticRegression(C=c, max_iter=500).fit(*training) for c in (0.001, 0.01, 0.1, 1)]
    return float(max(heads, key=lambda head: head.score(*dev)).score(*test))


options = parser(__doc__, vectors=None)
options.add_argument("--encoder", default=MINILM, help=f"a Hugging Face model (default: {MINILM})")
options.add_argument("--sets", nargs="+", default=list(PUBLISHED))
options.add_argument("--seeds", type=int, default=3)
arguments = options.parse_args()
for name in arguments.sets:
    training, dev, test = (labelled(arguments.data / name / f"{part}.txt") for part in ("train", "dev", "test"))
    models = (
        train(training, dev, kind="texttn", encoder=arguments.encoder, seed=seed) for seed in range(arguments.seeds)
    )
    ours, baseline = spread([accuracy(model, test) for model in models]), linear_head(training, dev, test)
    row("`texttn --encoder`", f"{name} accuracy", ours, PUBLISHED.get(name, ""), f"{baseline:.1%} linear head")
