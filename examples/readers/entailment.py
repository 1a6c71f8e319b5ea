"""The default model on SICK's entailment labels, beside logistic regression. It takes the data's folder."""

import sys
from pathlib import Path
from statistics import fmean

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import qnlpc
from qnlpc.model.task import Task
from qnlpc.training.baseline import Baseline

layout = qnlpc.Layout(pairs=True, label_column="last")
train, test = (list(qnlpc.read_corpus(Path(sys.argv[1], name), layout)) for name in ("train.tsv", "test.tsv"))
print(f"logistic regression on each side's words: {Baseline(Task.infer(train), train).assess(test)['accuracy']:.1%}")

# The same alignment without a circuit: each gate's name is a feature, and so is its mark.
aligner = qnlpc.Compiler(reader="sequential", lowercase=True)
features = TfidfVectorizer(
    analyzer=lambda pair: [part for box in pair.ir.boxes for part in (box.name, "mark " + box.name.partition(":")[2])]
)
marked = make_pipeline(features, LogisticRegression(C=10, max_iter=1000))
marked.fit(aligner.parse(train), [each.label for each in train])
print(f"logistic regression on the marked words: {marked.score(aligner.parse(test), [e.label for e in test]):.1%}")

for reader in ("syntactic", "sequential"):
    models = (qnlpc.train(train, reader=reader, seed=seed) for seed in range(3))
    print(f"{reader}: {fmean(p.label == p.sentence.label for model in models for p in model.predict(test)):.1%}")
