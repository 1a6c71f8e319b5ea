import tracemalloc

import numpy as np
import pytest
from oracles import diagram_tensor

import qnlpc
from qnlpc import Compiler
from qnlpc.ir import Box, Pregroup, parse_type
from qnlpc.ir.errors import LimitError, UsageError

SIZES = {"n": 3, "s": 2, "p": 5}
TYPES = ["n", "n.r s p.l n.l", "n n.l", "n", "p"]
PARSE = Pregroup(tuple("abcde"), tuple(map(parse_type, TYPES)), ((0, 1), (4, 5), (6, 7), (3, 8)))


def dense(weights, shape):
    return weights.reshape(shape)


def mps(weights, shape):
    if len(shape) <= 3:
        return dense(weights, shape)
    a, b, c, d = shape
    cores = np.split(weights, np.cumsum([2 * a, 4 * b, 4 * c]))
    return np.einsum("ai,ibj,jck,kd->abcd", *map(np.reshape, cores, [(a, 2), (2, b, 2), (2, c, 2), (2, d)]))


def spider(weights, shape):
    if len(shape) <= 2:
        return dense(weights, shape)
    a, b, c, d = shape
    cores = np.split(weights, np.cumsum([a * b, b * c]))
    return np.einsum("ab,bc,cd->abcd", *map(np.reshape, cores, [(a, b), (b, c), (c, d)]))


@pytest.mark.parametrize("backend", ["jit", "numpy"])
@pytest.mark.parametrize(("ansatz", "build"), [("tensor", dense), ("mps(bond=2)", mps), ("spider", spider)])
def test_results_match_a_plain_contraction(ansatz, build, backend):
    compiler = Compiler(ansatz=ansatz, dimensions="n=3,s=2,p=5")
    [sentence] = compiler.parse([PARSE])
    network = compiler.lowered(sentence)
    network.verify()
    slots = dict(zip(network.boxes, network.slots))

    def tensor(box):
        return build(np.array(compiler.angles.of(box, slots[box])), [SIZES[wire.atom] for wire in box.cod])

    weights = diagram_tensor(sentence.ir, lambda wire: SIZES[wire.atom], tensor) ** 2
    [result] = compiler.run([sentence], backend)
    assert result.probabilities * np.exp(result.log_norm) == pytest.approx(weights)


@pytest.mark.parametrize("ansatz", ["tensor", "mps", "spider"])
def test_wires_of_dimension_one_vanish(ansatz):
    compiler = Compiler(ansatz=ansatz, dimensions="n=1,p=1")
    assert len(next(compiler.run(compiler.parse([PARSE]))).probabilities) == 2


def test_a_wide_spider_is_never_dense():
    compiler = Compiler(reader="spiders", ansatz="tensor", dimensions="16")
    [sentence] = compiler.parse(" ".join(f"w{number}" for number in range(200)))
    tracemalloc.start()
    [result] = compiler.run([sentence], "numpy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    logs = 2 * np.log([compiler.angles.of(box, 16) for box in sentence.ir.boxes]).sum(0)
    assert result.probabilities == pytest.approx(np.exp(logs - np.logaddexp.reduce(logs)))
    assert peak < 20e6


def test_limits_are_clear():
    compiler = Compiler(ansatz="tensor", dimensions="500")
    with pytest.raises(LimitError, match="ansatz='mps'"):
        compiler.network(compiler.parse([PARSE])[0])
    for options in ({"ansatz": "mps(max_order=2)"}, {"ansatz": "spider", "dimensions": "n=0"}):
        with pytest.raises(UsageError):
            Compiler(**options)


@pytest.mark.parametrize("ansatz", ["tensor", "mps", "spider"])
def test_they_train(checkout, ansatz):
    train, dev = (checkout / f"examples/corpora/topics-{part}.txt" for part in ("train", "dev"))
    trainer = qnlpc.Trainer(qnlpc.Options(ansatz=ansatz, dimensions="n=4"), qnlpc.Settings(epochs=15, restarts=1))
    trainer.fit(trainer.labelled(train), trainer.labelled(dev))
    assert trainer.scores["dev"]["accuracy"] > 0.85


def test_words_start_along_their_vectors(tmp_path):
    (tmp_path / "v.txt").write_text("cat 1 0.1 0\nkitten 1 0 0.1\ncar 0 1 0\nroad 0 0.3 1\n")
    data = [("cat kitten", 0), ("car road other", 1)]
    options = {"reader": "spiders", "ansatz": "tensor", "dimensions": "3", "vectors": str(tmp_path / "v.txt")}
    model = qnlpc.train(data, epochs=1, restarts=1, learning_rate=1e-12, **options)
    cat, kitten, car = (np.array(model.angles.of(Box(w, (), parse_type("s")), 3)) - 1 for w in ("cat", "kitten", "car"))
    assert cat @ kitten > 0.9 * (cat @ cat) and cat @ car < 0
