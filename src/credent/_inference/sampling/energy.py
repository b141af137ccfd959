"""The Hamiltonian at each draw, for the diagnostics of Betancourt (arXiv 1604.00695)."""

import numpy as np

from credent._types import Array

WITH_MOMENTUM = ("hmc", "nuts", "mams", "mclmc")


def total_energy(potential: Array, dim: int) -> Array:
    """Return the potential energy (chain, draw) plus a simulated kinetic energy.

    Chains do not store momenta. The kinetic energy is Gamma(dim/2) and independent of its draw, but
    it absorbed what the potential lost since the previous draw. Ignoring that link would overstate
    the energy's movement by up to a factor of two. So it is regressed on the previous potential,
    with the slope that conservation of energy implies.
    """
    centred = potential - potential.mean(axis=1, keepdims=True)
    last = np.hstack([centred[:, :1], centred[:, :-1]])
    variance = np.maximum(np.mean(centred**2, axis=1, keepdims=True), np.finfo(float).tiny)
    correlation = np.mean(centred * last, axis=1, keepdims=True) / variance
    released = (last - correlation * centred) / (1 + correlation)
    rest = np.maximum(dim / 2 - released.var(axis=1, keepdims=True), 0)
    scatter = np.random.default_rng(0).gamma(rest, size=potential.shape) - rest
    return potential + dim / 2 + released + scatter
