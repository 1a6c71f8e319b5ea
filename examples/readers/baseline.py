"""What the reader examples share: reading labelled lines, scoring a model, and the classical baselines."""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from qnlpc import Layout, read_corpus


def labelled(path):
    """(text, label) for each line."""
    return [(example.text, example.label) for example in read_corpus(path, Layout(labelled=True))]


def accuracy(model, examples):
    predictions = model.predict([text for text, _ in examples])
    return np.mean([found.label == label for found, (_, label) in zip(predictions, examples, strict=True)])


def word_counts(train, test, ngrams=1):
    """The test accuracy of logistic regression on the words, and runs of words, that a text holds."""
    counter = CountVectorizer(binary=True, ngram_range=(1, ngrams), token_pattern=r"\w+|\S")
    classifier = make_pipeline(counter, LogisticRegression(max_iter=1000))
    return classifier.fit(*zip(*train)).score(*zip(*test))


def tf_idf(train, test):
    """The test accuracy of logistic regression on tf-idf weights of the words."""
    weights = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True)
    return make_pipeline(weights, LogisticRegression(C=10, max_iter=300)).fit(*zip(*train)).score(*zip(*test))
