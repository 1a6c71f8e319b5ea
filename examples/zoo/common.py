"""What the scripts in this folder share. Each prints rows of the table in docs/papers.md."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from qnlpc import Layout, Model
from qnlpc.corpus import read_corpus

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def parser(description: str | None, vectors: str | None = MINILM) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    result.add_argument("--data", type=Path, required=True, help="the folder that holds the data sets")
    if vectors:
        result.add_argument("--vectors", default=vectors, help=f"a file or a model (default: {vectors})")
    return result


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def spread(figures: Sequence[float], form: str = ".1%") -> str:
    """The mean of several seeds' figures, and their standard deviation."""
    return f"{np.mean(figures):{form}}" + f" ± {np.std(figures):{form}}" * (len(figures) > 1)


def labelled(path: Path) -> list[tuple[str, str]]:
    """A labelled file, or a folder with one file for each class."""
    return [(example.text, str(example.label)) for example in read_corpus(path, Layout(labelled=True))]


def accuracy(model: Model, test: list[tuple[str, str]], backend: str | None = None) -> float:
    found = model.predict([text for text, _ in test], backend)
    return sum(prediction.label == label for prediction, (_, label) in zip(found, test, strict=True)) / len(test)


def logistic_regression(
    train: list[tuple[str, str]], test: list[tuple[str, str]], c: float = 10, **options: object
) -> float:
    """The baseline's accuracy, on tf-idf of words and pairs of words. The `options` are those of its features."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline

    features = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).set_params(**options)
    pipeline = make_pipeline(features, OneVsRestClassifier(LogisticRegression(C=c, solver="liblinear", random_state=0)))
    return float(pipeline.fit(*zip(*train)).score(*zip(*test)))
