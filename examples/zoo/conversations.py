"""QIN against logistic regression, on MELD's three sentiments. Needs DATA/meld/{train,dev,test}.csv.

The dev set chooses the epoch. The test set's labels are taken off before the model sees it.
"""

import numpy as np
from common import labelled, logistic_regression, parser, row, spread

from qnlpc import Layout, train
from qnlpc.corpus import read_corpus
from qnlpc.zoo.kind import words_of

options = parser(__doc__)
options.add_argument("--kinds", nargs="+", default=["qin", "qin(context=0)"])
options.add_argument("--encoder", help="a Hugging Face model to use in place of the vectors")
options.add_argument("--seeds", type=int, default=3)
options.add_argument("--epochs", type=int)
arguments = options.parse_args()
training, dev, test = (arguments.data / "meld" / f"{part}.csv" for part in ("train", "dev", "test"))
words = {"encoder": arguments.encoder} if arguments.encoder else {"vectors": arguments.vectors}
turns = list(read_corpus(test, Layout(labelled=True, dialogues=True)))
# In speech, "!" and "?" say much, so the baseline reads the same tokens as the model.
baseline = logistic_regression(labelled(training), labelled(test), c=1, analyzer=words_of, ngram_range=(1, 1))
for kind in arguments.kinds:
    figures = []
    for seed in range(arguments.seeds):
        model = train(training, dev, kind=kind, epochs=arguments.epochs, seed=seed, **words)
        found = model.predict([turn._replace(label=None) for turn in turns])
        figures.append(np.mean([each.label == turn.label for each, turn in zip(found, turns, strict=True)]))
    row(f"`{kind}`", "MELD accuracy", spread(figures), "67.9%", f"{baseline:.1%} logistic regression")
