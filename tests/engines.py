"""Run networks at random angles, and read the results in the oracles' terms."""

import numpy as np
import pytest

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


def check_gradient(engine, seed=0):
    """Compare the pullback of random cotangents with a finite difference along a random direction."""
    random, start = np.random.default_rng(seed), engine.angles
    results = engine.evaluate()
    cotangents, direction = [random.normal(size=each.shape) for each in results], random.normal(size=len(start))
    exact = engine.pullback(*cotangents) @ direction

    def loss(step):
        engine.angles = start + step * direction
        return sum(np.vdot(slope, value) for slope, value in zip(cotangents, engine.evaluate()))

    assert exact == pytest.approx((loss(1e-7) - loss(-1e-7)) / 2e-7, rel=1e-4, abs=1e-4)
