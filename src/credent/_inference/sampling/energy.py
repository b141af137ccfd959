"""The Hamiltonian at each draw, for the diagnostics of Betancourt (arXiv 1604.00695)."""

import numpy as np

from credent._types import Array

WITH_MOMENTUM = ("hmc", "nuts", "mams", "mclmc")


def total_energy(potential: Array, dim: int) -> Array:
    """From the potential energy (chain, draw), with a kinetic energy simulated to go with it.

    Chains keep no momenta. A kinetic energy is Gamma(dim/2) and independent of its own draw, but
    it took up what the potential lost on the way there. Without that link, the energy would seem to
    move up to twice as freely as it did. So it is regressed on the last draw's potential, with the
    slope that conservation of energy implies.
    """
    centred = potential - potential.mean(axis=1, keepdims=True)
    last = np.hstack([centred[:, :1], centred[:, :-1]])
    variance = np.maximum(np.mean(centred**2, axis=1, keepdims=True), np.finfo(float).tiny)
    correlation = np.mean(centred * last, axis=1, keepdims=True) / variance
    released = (last - correlation * centred) / (1 + correlation)
    rest = np.maximum(dim / 2 - released.var(axis=1, keepdims=True), 0)
    scatter = np.random.default_rng(0).gamma(rest, size=potential.shape) - rest
    return potential + dim / 2 + released + scatter
