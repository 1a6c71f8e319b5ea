"""Run networks at random angles, and read the results in the oracles' terms."""

import numpy as np

from qnlpc.backends.engine import Engine
from qnlpc.backends.tape import Tape


def engine_for(networks, backend="jit", seed=0, **options):
    engine = Engine(Tape(networks), backend, **options)
    engine.angles = np.random.default_rng(seed).uniform(0, 13, engine.tape.slot_count)
    return engine


def angles_of(engine, ir):
    return np.concatenate([[], *(engine.angles[engine.tape.slots_of(box)] for box in ir.boxes)])


def weights(engine):
    probabilities, log_norms = engine.evaluate()
    return probabilities[0] * np.exp(log_norms[0])
