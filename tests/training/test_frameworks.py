from copy import deepcopy

import numpy as np
import pytest
import torch
from sklearn.model_selection import cross_val_score

from qnlpc import Classifier, Compiler, QnlpcError, SentenceLayer


@pytest.fixture(scope="module")
def corpus(checkout):
    lines = (checkout / "examples/corpora/topics-train.txt").read_text().splitlines()
    labels, texts = zip(*(line.split(" ", 1) for line in lines))
    return list(texts), np.array(labels)


def test_the_classifier_cross_validates(corpus):
    assert cross_val_score(Classifier(epochs=40), *corpus, cv=3, error_score="raise").mean() > 0.85


def test_probabilities_follow_the_classes(corpus):
    texts, labels = corpus
    numbers = np.where(labels == "music", 2, 10)
    classifier = Classifier(epochs=40).fit(texts, numbers)
    assert classifier.classes_[classifier.predict_proba(texts).argmax(1)].tolist() == numbers.tolist()


@pytest.mark.parametrize("new_sentence", [[], ["The teacher plays the oboe."]])
def test_the_layers_backward_pass(corpus, new_sentence):
    texts = corpus[0][:3]
    layer = SentenceLayer(Compiler(), texts).double().eval()
    batch = [texts[2], texts[0], texts[2], *new_sentence]
    assert torch.autograd.gradcheck(lambda angles: layer.results(batch, angles), layer.angles)
    expected = [result.probabilities for result in Compiler().run(batch[:3])]
    np.testing.assert_allclose(layer(batch)[:3].detach(), expected, atol=1e-5)


def test_a_hybrid_model_learns(corpus):
    texts, labels = corpus
    torch.manual_seed(0)
    network = torch.nn.Sequential(SentenceLayer(Compiler(qubits="s=2"), texts), torch.nn.Linear(4, 2))
    optimiser, wanted = torch.optim.Adam(network.parameters(), 0.1), torch.tensor(labels == "music").long()
    for _ in range(100):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(texts), wanted).backward()
        optimiser.step()
    assert (network.eval()(texts).argmax(1) == wanted).float().mean() > 0.95


@pytest.mark.parametrize("others", [slice(None, None, -1), slice(1, 3)])
def test_a_layers_state_gives_the_same_outputs_in_any_layer(tmp_path, others):
    texts = ["Owls hunt mice.", "Foxes sleep.", "Old herons catch fish.", "Mice fear owls."]
    layer, other = (torch.nn.Sequential(SentenceLayer(Compiler(), some)).eval() for some in (texts, texts[others]))
    layer[0].angles.data += torch.rand(len(layer[0].angles))
    torch.save(layer.state_dict(), tmp_path / "state")
    other.load_state_dict(torch.load(tmp_path / "state"))
    torch.save(layer, tmp_path / "whole")
    for copy in (other, deepcopy(layer), torch.load(tmp_path / "whole", weights_only=False)):
        for batch in (texts[1:3], [*texts, "Zebras sleep."]):
            assert torch.equal(copy(batch), layer(batch))
    with pytest.raises(QnlpcError, match="contradicts"):
        SentenceLayer(Compiler(ansatz="iqp-lorenz"), texts).load_state_dict(layer[0].state_dict())
