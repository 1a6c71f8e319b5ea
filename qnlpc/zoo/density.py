"""Density matrices that are estimated from observed states, and how well one explains another.

Leading axes are batches. States are real unit vectors, one to a row.
"""

from __future__ import annotations

import numpy as np

from qnlpc.ir.support.arrays import Floats

_TINY = 1e-300
_MOST_HALVINGS = 8


def mixture(states: Floats, weights: Floats) -> Floats:
    """ρ = Σ pᵢ|sᵢ⟩⟨sᵢ|, with p the weights, normalised."""
    return (states.mT * (weights / weights.sum(-1, keepdims=True))[..., None, :]) @ states


def probabilities(rho: Floats, states: Floats) -> Floats:
    """⟨s|ρ|s⟩ for each state."""
    return np.einsum("...i,...i", states @ rho, states)


def most_likely(states: Floats, counts: Floats, start: Floats, rounds: int) -> Floats:
    """Climb Σ nᵢ log⟨sᵢ|ρ|sᵢ⟩ by ρ ← GρG / tr, where G = (1 − t) + tR and R = Σ nᵢ|sᵢ⟩⟨sᵢ| / N⟨sᵢ|ρ|sᵢ⟩.

    t = 1 is the plain RρR step, which can cycle. It is halved until the likelihood does not fall.
    """
    shares, identity = counts / counts.sum(-1, keepdims=True), np.eye(start.shape[-1])
    rho, found = start.copy(), np.maximum(probabilities(start, states), _TINY)
    for _ in range(rounds):
        slope = (states.mT * (shares / found)[:, None]) @ states
        waiting = np.arange(len(rho))
        for halvings in range(_MOST_HALVINGS):
            step = identity + (slope[waiting] - identity) / 2**halvings
            tried = step @ rho[waiting] @ step
            tried /= np.einsum("...ii", tried)[:, None, None]
            now = np.maximum(probabilities(tried, states[waiting]), _TINY)
            rises = (shares[waiting] * np.log(now / found[waiting])).sum(-1) > -1e-12
            rho[waiting[rises]], found[waiting[rises]] = tried[rises], now[rises]
            if not len(waiting := waiting[~rises]):
                break
    return rho


def logarithm(rho: Floats) -> Floats:
    values, vectors = np.linalg.eigh(rho)
    return (vectors * np.log(np.maximum(values, _TINY))[..., None, :]) @ vectors.mT


def log_likelihood(rho: Floats, sigma: Floats) -> Floats:
    """tr(ρ log σ). For one ρ, it orders the σ as von Neumann's relative entropy does, in reverse."""
    return np.einsum("...ij,...ij", rho, logarithm(sigma))


def by_size(sizes: Floats) -> list[tuple[np.ndarray, int]]:
    """Group the non-zero sizes by their power of two, so that padding a group to its largest wastes little."""
    classes = np.frexp(sizes)[1]
    groups = [np.flatnonzero(classes == each) for each in np.unique(classes[sizes > 0])]
    return [(group, int(sizes[group].max())) for group in groups]
