"""Exact evaluation beside JAX and NumPy."""

import os
import tempfile

import numpy as np
from harness import WORKLOADS, compare, heading, once, steady, workload, zipf_words
from peers import jax_job, numpy_job

from qnlpc import Compiler
from qnlpc.backends.engine import Engine
from qnlpc.backends.tape import Tape
from qnlpc.ir import Pregroup

JAX_SHAPES, NUMPY_SENTENCES = 15, 200


def our_engine(qubits: int, name: str = "varied", **options: object) -> Engine:
    compiler, words = Compiler(qubits=qubits), zipf_words()
    parses = [sentence.parse.pregroup for sentence in compiler.read(WORKLOADS / f"{name}.jsonl")]
    reworded = [Pregroup(tuple(next(words) for _ in parse.words), parse.types, parse.cups) for parse in parses]
    engine = Engine(Tape(map(compiler.network, compiler.parse(reworded))), "jit", **options)
    engine.angles = np.random.default_rng(0).uniform(0, 6, engine.tape.slot_count)
    return engine


def seconds_per_sentence(engine: Engine) -> float:
    angles = engine.angles

    def with_new_angles() -> None:
        angles[:] += 0.01
        engine.angles = angles
        engine.evaluate()

    return steady(with_new_angles) / len(engine.tape)


def main() -> None:
    records = workload("varied")
    heading()
    # JAX is timed first on a shape of its own, so that its start-up is not counted against it.
    jax_job(records[-1:], 1)()
    peer = jax_job(records[:JAX_SHAPES], 1)
    cold = once(lambda: our_engine(1).evaluate())
    compare("Plan and compile 1,000 shapes, empty cache", cold, f"JAX, {JAX_SHAPES} shapes", once(peer))
    for qubits in (1, 2):
        peer = peer if qubits == 1 else jax_job(records[:JAX_SHAPES], qubits)
        ours = seconds_per_sentence(our_engine(qubits))
        compare(
            f"Evaluate a sentence, {qubits} qubit(s) a wire", ours, "`jax.jit` per shape", steady(peer) / JAX_SHAPES
        )
    sample = records[:NUMPY_SENTENCES]
    for qubits in (3, 4):
        theirs = steady(numpy_job(sample, qubits)) / len(sample)
        compare(
            f"Evaluate a sentence, {qubits} qubits a wire",
            seconds_per_sentence(our_engine(qubits)),
            "NumPy, cached paths",
            theirs,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ["QNLPC_CACHE_DIR"] = empty
        main()
