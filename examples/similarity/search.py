"""The closest-vector search at several precisions: its queries beside plain sampling's, and how often it is right."""

import argparse
from pathlib import Path
from statistics import fmean

import qnlpc
from qnlpc import Compiler, Layout
from qnlpc.similarity import ClassSearch, ClosestVector

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="holds train.txt and test.txt, with a label before each text")
parser.add_argument("--bits", type=int, nargs="+", default=[4, 6, 8, 10, 12])
args = parser.parse_args()
train, test, layout = args.folder / "train.txt", args.folder / "test.txt", Layout(labelled=True)
compiler = Compiler(model=qnlpc.train(train, reader="sequential"))
classes = ClosestVector(compiler, list(compiler.read(train, layout=layout)))
sentences = list(classes.compiler.read(test, layout=layout))
closest = [each.label for each in classes.classify(sentences)]
print(f"Exact overlaps label {fmean(label == each.label for label, each in zip(closest, sentences)):.1%} rightly.\n")
print("| Bits | Finds the closest class | Right label | Queries | Plain sampling's |\n|---|---|---|---|---|")
for bits in args.bits:
    found = list(ClassSearch(classes, bits).classify(sentences))
    agreeing = fmean(each.label == label for each, label in zip(found, closest, strict=True))
    right, queries = fmean(each.label == each.sentence.label for each in found), fmean(each.queries for each in found)
    print(f"| {bits} | {agreeing:.1%} | {right:.1%} | {queries:,.0f} | {found[0].sampling_queries:,} |", flush=True)
