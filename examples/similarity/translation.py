"""Learn English and Spanish words from pairs of sentences, and pick the translations of held-out sentences."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from translation_corpus import write_corpus

from qnlpc import Compiler
from qnlpc.similarity import Fitting, best_matches, read_pairs, train_matches
from qnlpc.similarity.matching import choices

LEXICONS = Path(__file__).parents[1] / "lexicons"
MODELS = {
    "tree-rule": ({"qubits": "3", "layers": 2}, Fitting()),
    "discocat": ({"qubits": "2", "layers": 3}, Fitting(epochs=30, batch_size=144, learning_rate=0.02)),
}


def counting_words(train, test, nearest):
    """Ridge regression from a text's word counts to its translation's, which picks the nearest. It guesses in a tie."""
    english, spanish = (
        CountVectorizer(token_pattern=r"\S+").fit([pair[side].text for pair in train]) for side in (0, 1)
    )
    sources, targets = [pair.first.text for pair in train], [pair.second.text for pair in train]
    ridge, scores = Ridge().fit(english.transform(sources).toarray(), spanish.transform(targets).toarray()), []
    for choice in choices(test, *((9, 0) if nearest else (0, 9))):
        expected = ridge.predict(english.transform([choice[0].first.text]).toarray())
        distances = np.linalg.norm(
            spanish.transform([pair.second.text for pair in choice]).toarray() - expected, axis=1
        )
        best = np.isclose(distances, distances.min())
        scores.append(best[-1] / best.sum())
    return np.mean(scores)


def accuracy(compiler, test, nearest):
    return sum(match.is_right for match in best_matches(compiler, test, nearest=nearest)) / len(test)


def row(name, scores):
    print(f"| {name} |", *(f"{score:.1%} |" for score in scores), flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="where to write the corpus and the joint lexicon")
parser.add_argument("--readers", nargs="+", choices=MODELS, default=list(MODELS))
parser.add_argument("--part", choices=["dev", "test"], default="test")
parser.add_argument("--seeds", type=int, default=3)
args = parser.parse_args()
write_corpus(args.folder)
lexicon = args.folder / "both.lex"
lexicon.write_bytes(b"".join((LEXICONS / f"{language}-farm.lex").read_bytes() for language in ("english", "spanish")))

print("| Model | Ten drawn at random | The ten nearest |\n|---|---|---|")
for reader in args.readers:
    options, fitting = MODELS[reader]
    compiler, found = Compiler(lexicon=lexicon, reader=reader, ansatz="sim14", **options), []
    train = read_pairs(compiler, args.folder / "train.tsv")
    for seed in range(args.seeds):
        trained = Compiler(model=train_matches(compiler, train, fitting=replace(fitting, seed=seed)))
        test = read_pairs(trained, args.folder / f"{args.part}.tsv")
        found.append([accuracy(trained, test, nearest) for nearest in (False, True)])
    row(f"`{reader}`", np.mean(found, 0))
row("Counting words", [counting_words(train, test, nearest) for nearest in (False, True)])
